#include "read/text/fast/match.h"

#include "base/mem.h"
#include "read/text/fast/match_body.h"
#include "read/text/fast/match_head.h"

enum { BATCH = 32, TEXT_BLOCKS = 5 };

/* The compiler maps this to whatever vectors the processor has. */
typedef uint64_t block __attribute__((vector_size(SCAN_SIZE)));

/* The text of the body that a slot holds. Zeros follow the newline. */
struct body_text {
    block blocks[TEXT_BLOCKS];
};

struct matcher {
    struct prefixes prefixes;
    struct body_text texts[PASSING_BODY];
    uint8_t layouts[PASSING_BODY];            /* of their templates */
    char masks[2 * sizeof(struct body_text)]; /* ones, then as many zeros */
    const struct templates *templates;
    enum scanner scanner;
    struct ring_end {
        int64_t ts;    /* negative if it has none */
        uint32_t line; /* 0 if the lines have had no event of this ring buffer */
    } rings[TEXT_CPU_LIMIT];
};

/* A line on its way through a batch. */
struct batched_line {
    struct body_text text; /* if the body is short enough */
    struct guess guess;
    struct span body; /* NULL if the head is for the general reader */
    size_t slot;      /* where the body would be */
    struct found_head head;
};

struct matcher *matcher_new(const struct templates *templates, enum scanner scanner)
{
    struct matcher *matcher = mem_alloc_aligned(sizeof *matcher);
    memset(matcher->masks, UINT8_MAX, sizeof matcher->masks / 2);
    matcher->templates = templates;
    matcher->scanner = scanner;
    return matcher;
}

/* Up to BATCH lines. `starts` also gets the start of the one after them. */
static ALWAYS_INLINE size_t find_lines(enum scanner scanner, struct span lines, const char **starts)
{
    size_t count = 0;
    starts[0] = lines.at;
    for (const char *at = lines.at; count < BATCH && at < lines.end; at += 2 * SCAN_SIZE) {
        uint64_t bits = scan_equal(scanner, at, '\n') |
                        (uint64_t)scan_equal(scanner, at + SCAN_SIZE, '\n') << 32;
        /* About every other block has a newline, so a branch on the first would be mispredicted. */
        starts[count + 1] = at + 1 + __builtin_ctzll(bits | UINT64_C(1) << 63);
        count += bits != 0;
        while (UNLIKELY(bits &= bits - 1))
            starts[++count] = at + 1 + __builtin_ctzll(bits);
    }
    while (count > 1 && starts[count] > lines.end)
        count--;
    return MIN(count, BATCH);
}

static ALWAYS_INLINE size_t find_slot(const struct matcher *matcher, struct span body,
                                      struct body_text *text)
{
    block sum = {0}, part, mask;
    if (UNLIKELY(!body.at || span_size(body) > sizeof(struct body_text)))
        return PASSING_BODY;
    const char *masks = matcher->masks + (sizeof *text - span_size(body));
#pragma GCC unroll 8
    for (size_t i = 0; i < TEXT_BLOCKS; i++) {
        memcpy(&part, body.at + i * sizeof part, sizeof part);
        memcpy(&mask, masks + i * sizeof mask, sizeof mask);
        sum += (sum << 5) + (text->blocks[i] = part & mask);
    }
    sum ^= sum >> 29;
    uint64_t hash = sum[0] * UINT64_C(0x9e3779b97f4a7c15) + sum[1] * UINT64_C(0xbf58476d1ce4e5b9) +
                    sum[2] * UINT64_C(0x94d049bb133111eb) + sum[3] * UINT64_C(0xd6e8feb86659fd93);
    size_t slot = (size_t)(hash >> (64 - BODY_SLOT_BITS));
    for (size_t i = 0; i < sizeof(struct body_text); i += CACHE_LINE)
        __builtin_prefetch((const char *)&matcher->texts[slot] + i);
    return slot;
}

static ALWAYS_INLINE bool is_remembered(enum scanner scanner, const struct matcher *matcher,
                                        const struct batched_line *line)
{
    block differs = {0};
    if (UNLIKELY(line->slot == PASSING_BODY))
        return false;
#pragma GCC unroll 8
    for (size_t i = 0; i < TEXT_BLOCKS; i++)
        differs |= line->text.blocks[i] ^ matcher->texts[line->slot].blocks[i];
    return scan_equal(scanner, (const char *)&differs, 0) == UINT32_MAX &&
           matcher->layouts[line->slot] == line->head.layout;
}

/* Returns the slot that the body takes. */
static ALWAYS_INLINE size_t remember(struct matcher *matcher, const struct batched_line *line,
                                     const struct body *body)
{
    if (line->slot == PASSING_BODY || body->template->body_size > BODY_SLOT_SIZE)
        return PASSING_BODY;
    /* A long string points into its chunk, which will not last. */
    for (size_t i = 0; i < body->template->string_count; i++)
        if (body_strings(body)[i].text.size == STRING_IS_FAR)
            return PASSING_BODY;
    matcher->texts[line->slot] = line->text;
    matcher->layouts[line->slot] = line->head.layout;
    return line->slot;
}

static ALWAYS_INLINE bool match_templates(enum scanner scanner, const struct templates *templates,
                                          const char *text, unsigned layout, struct body *body)
{
    const struct template *each = templates->buckets[template_bucket(scanner, text)];
    while (each && !(each->layout == layout && match_body(scanner, each, text, body)))
        each = each->next;
    return (body->template = each);
}

/* Where entries are being written. */
struct entry_cursor {
    char *at;
    bool in_run; /* the latest has lines attached, which the next line may join */
};

static ALWAYS_INLINE void add_entry(enum scanner scanner, struct matcher *matcher,
                                    const struct batched_line *line, struct span text,
                                    struct entry_cursor *tail)
{
    struct line_entry *entry = (struct line_entry *)tail->at;
    char *at = (char *)(entry + 1);
    *entry = line->head.entry;
    entry->body = (uint16_t)line->slot;
    if (UNLIKELY(line->head.entry.attached))
        at = mempcpy(at, &line->head.attached, sizeof line->head.attached);
    struct body *body = (struct body *)at;
    if (LIKELY(is_remembered(scanner, matcher, line))) {
        *tail = (struct entry_cursor){at, false};
    } else if (line->body.at && match_templates(scanner, matcher->templates, line->body.at,
                                                line->head.layout, body)) {
        entry->attached |= WITH_BODY;
        entry->body = (uint16_t)remember(matcher, line, body);
        *tail = (struct entry_cursor){at + body->template->body_size, false};
    } else if (tail->in_run && !entry->attached) {
        ((struct span *)entry)[-1].end = text.end;
    } else {
        entry->attached |= WITH_LINES;
        *tail = (struct entry_cursor){mempcpy(at, &text, sizeof text), true};
    }
}

static void sight_ring(struct matcher *matcher, size_t ring, struct buffer *sightings)
{
    struct ring_end *last = &matcher->rings[ring];
    if (!last->line)
        return;
    struct line_sighting seen = {.sight = SIGHT_EVENT,
                                 .line = last->line,
                                 .ring = (uint16_t)ring,
                                 .has_cpu = true,
                                 .ts = last->ts < 0 ? NO_VALUE : value_int(last->ts)};
    buffer_add(sightings, &seen, sizeof seen);
    last->line = 0;
}

/* Adds the first event of the lines, unless something else is sighted first. */
static void sight_next_event(struct span lines, uint32_t number, struct buffer *sightings)
{
    struct line_sighting seen = {0};
    for (; !seen.sight && !span_is_empty(lines); lines.at++) {
        seen = sighting_of(span_take_all(&lines, is_not_newline));
        seen.line = number++;
    }
    if (seen.sight == SIGHT_EVENT)
        buffer_add(sightings, &seen, sizeof seen);
}

/* For a line that may be no ordinary event. `rest` is what follows it. */
static NEVER_INLINE void sight_line(struct matcher *matcher, const char *text, struct span rest,
                                    uint32_t number, struct buffer *sightings)
{
    struct line_sighting seen = sighting_of((struct span){text, rest.at});
    seen.line = number;
    if (seen.sight == SIGHT_EVENT && seen.has_cpu) {
        matcher->rings[seen.ring] = (struct ring_end){seen.ts.kind ? seen.ts.i : -1, number};
        matcher->prefixes.ring_count = MAX(matcher->prefixes.ring_count, (size_t)seen.ring + 1);
    } else if (seen.sight > SIGHT_EVENT) {
        sight_ring(matcher, seen.ring, sightings);
        buffer_add(sightings, &seen, sizeof seen);
        sight_next_event(rest, number + 1, sightings);
    }
}

/* Each loop does one thing to a batch of lines, so that the processor can overlap them. */
static ALWAYS_INLINE void match_lines(enum scanner scanner, struct matcher *matcher,
                                      struct span lines, struct matches *matches)
{
    struct buffer *entries = &matches->entries;
    uint32_t number = 0;
    const char *starts[BATCH + 2 * SCAN_SIZE + 1];
    struct batched_line batch[BATCH];
    struct entry_cursor tail = {0};
    for (size_t count; lines.at < lines.end; lines.at = starts[count]) {
        count = find_lines(scanner, lines, starts);
        for (size_t i = 0; i < count; i++)
            batch[i].guess = guess_head(scanner, &matcher->prefixes, starts[i]);
        for (size_t i = 0; i < count; i++) {
            batch[i].body.at =
                match_head(scanner, &matcher->prefixes, starts[i], &batch[i].guess, &batch[i].head);
            batch[i].body.end = starts[i + 1];
            number++;
            if (LIKELY(batch[i].body.at && memcmp(batch[i].body.at, PERF_LOSS, 4) != 0))
                matcher->rings[batch[i].head.ring] =
                    (struct ring_end){batch[i].head.entry.ts, number};
            else
                sight_line(matcher, starts[i], (struct span){starts[i + 1], lines.end}, number,
                           &matches->sightings);
        }
        if (!matcher->templates)
            continue;
        for (size_t i = 0; i < count; i++)
            batch[i].slot = find_slot(matcher, batch[i].body, &batch[i].text);
        tail.at = buffer_room(entries, count * ENTRY_LIMIT);
        for (size_t i = 0; i < count; i++)
            add_entry(scanner, matcher, &batch[i], (struct span){starts[i], starts[i + 1]}, &tail);
        entries->size = (size_t)(tail.at - entries->data);
    }
    matches->line_count = number;
}

FOR_AVX2 static void match_with_avx2(struct matcher *matcher, struct span lines,
                                     struct matches *matches)
{
    match_lines(SCAN_AVX2, matcher, lines, matches);
}

void matcher_run(struct matcher *matcher, struct span lines, struct matches *matches)
{
    matches->entries.size = matches->sightings.size = 0;
    sight_next_event(lines, 1, &matches->sightings);
    if (matcher->scanner == SCAN_AVX2)
        match_with_avx2(matcher, lines, matches);
    else if (matcher->scanner == SCAN_BASELINE)
        match_lines(SCAN_BASELINE, matcher, lines, matches);
    else
        match_lines(SCAN_PORTABLE, matcher, lines, matches);
    for (size_t ring = 0; ring < matcher->prefixes.ring_count; ring++)
        sight_ring(matcher, ring, &matches->sightings);
}

bool match_alone(const struct templates *templates, const char *text, struct buffer *entries)
{
    struct line line;
    struct found_head found;
    entries->size = 0;
    struct line_entry *entry = (struct line_entry *)buffer_room(entries, ENTRY_LIMIT);
    if (!parse_head(text, &line, &found))
        return false;
    struct body *body = mempcpy(entry + 1, &found.attached, sizeof found.attached);
    if (!match_templates(SCAN_BASELINE, templates, line.body.at, found.layout, body))
        return false;
    *entry = (struct line_entry){line.head.ts, PASSING_HEAD, PASSING_BODY, WITH_HEAD | WITH_BODY};
    entries->size = (size_t)((char *)body - entries->data) + body->template->body_size;
    return true;
}
