#include "read/text/match.h"

#include "base/mem.h"
#include "read/text/match_body.h"
#include "read/text/match_head.h"

enum { BATCH = 32, MEMO_BITS = 10, MEMO_BLOCKS = 5, MEMO_CELLS = 11 };

/* The compiler makes whatever vectors it has of this. */
typedef uint64_t block __attribute__((vector_size(SCAN_SIZE)));

/* A body that was matched before. The same few tasks wake and replace each other over and over, so
 * nine lines in ten of a scheduler's trace repeat a recent one in all but the head. */
struct memo {
    block text[MEMO_BLOCKS]; /* zeros follow the newline */
    const struct template *template;
    uint64_t cells[MEMO_CELLS];
};

struct matcher {
    struct prefixes prefixes;
    struct memo memos[1 << MEMO_BITS];
    char masks[2 * sizeof(block[MEMO_BLOCKS])]; /* ones, then as many zeros */
    const struct templates *templates;
    enum scanner scanner;
};

/* A line on its way through a batch. */
struct pending {
    struct guess guess;
    struct short_head head;
    struct span body;  /* NULL if the head is for the general reader */
    struct memo *memo; /* where the body would be; NULL if it is too long for one */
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
        /* Without a branch for the first, since there is one about every other time. */
        starts[count + 1] = at + 1 + __builtin_ctzll(bits | UINT64_C(1) << 63);
        count += bits != 0;
        while (UNLIKELY(bits &= bits - 1))
            starts[++count] = at + 1 + __builtin_ctzll(bits);
    }
    while (count > 1 && starts[count] > lines.end)
        count--;
    return MIN(count, BATCH);
}

static ALWAYS_INLINE void load_block(const struct matcher *matcher, struct span body, size_t index,
                                     block *to)
{
    block mask;
    memcpy(to, body.at + index * sizeof *to, sizeof *to);
    memcpy(&mask, matcher->masks + (MEMO_BLOCKS + index) * sizeof mask - span_size(body),
           sizeof mask);
    *to &= mask;
}

static ALWAYS_INLINE struct memo *find_memo(struct matcher *matcher, struct span body)
{
    block sum = {0}, text;
    if (UNLIKELY(!body.at || span_size(body) > sizeof matcher->memos->text))
        return NULL;
#pragma GCC unroll 8
    for (size_t i = 0; i < MEMO_BLOCKS; i++) {
        load_block(matcher, body, i, &text);
        sum += (sum << 5) + text;
    }
    sum ^= sum >> 29;
    uint64_t hash = sum[0] * UINT64_C(0x9e3779b97f4a7c15) + sum[1] * UINT64_C(0xbf58476d1ce4e5b9) +
                    sum[2] * UINT64_C(0x94d049bb133111eb) + sum[3] * UINT64_C(0xd6e8feb86659fd93);
    struct memo *memo = &matcher->memos[hash >> (64 - MEMO_BITS)];
    for (size_t i = 0; i < sizeof *memo; i += CACHE_LINE)
        __builtin_prefetch((const char *)memo + i);
    return memo;
}

static ALWAYS_INLINE bool recall(const struct matcher *matcher, const struct pending *line,
                                 struct entry *entry)
{
    const struct memo *memo = line->memo;
    block differs = {0}, text;
    if (UNLIKELY(!memo))
        return false;
#pragma GCC unroll 8
    for (size_t i = 0; i < MEMO_BLOCKS; i++) {
        load_block(matcher, line->body, i, &text);
        differs |= text ^ memo->text[i];
    }
    if (differs[0] | differs[1] | differs[2] | differs[3] ||
        memo->template->layout != (line->head.head.traits & HEAD_IS_PERF))
        return false;
    entry->template = memo->template;
    memcpy(entry->integers, memo->cells, sizeof memo->cells);
    return true;
}

static ALWAYS_INLINE void remember(const struct matcher *matcher, const struct pending *line,
                                   const struct entry *entry)
{
    struct memo *memo = line->memo;
    if (!memo || entry->template->entry_size > entry_offset(MEMO_CELLS, 0))
        return;
    /* A long string points into its chunk, which will not last. */
    for (size_t i = 0; i < entry->template->string_count; i++)
        if (entry_strings(entry)[i].text.size == STRING_IS_FAR)
            return;
    for (size_t i = 0; i < MEMO_BLOCKS; i++)
        load_block(matcher, line->body, i, &memo->text[i]);
    memo->template = entry->template;
    memcpy(memo->cells, entry->integers, sizeof memo->cells);
}

static ALWAYS_INLINE bool match_templates(enum scanner scanner, const struct matcher *matcher,
                                          const struct pending *line, struct entry *entry)
{
    const char *body = line->body.at;
    const struct template *template =
        body ? matcher->templates->buckets[template_bucket(scanner, body)] : NULL;
    for (; template; template = template->next) {
        if (template->layout == (line->head.head.traits & HEAD_IS_PERF) &&
            match_body(scanner, template, body, entry)) {
            entry->template = template;
            remember(matcher, line, entry);
            return true;
        }
    }
    return false;
}

/* Each loop does one thing to a batch of lines, so that the processor can overlap them. */
static ALWAYS_INLINE void match_lines(enum scanner scanner, struct matcher *matcher,
                                      struct span lines, struct buffer *entries)
{
    const char *starts[BATCH + 2 * SCAN_SIZE + 1];
    struct pending batch[BATCH];
    bool in_run = false;
    entries->size = 0;
    for (size_t count; lines.at < lines.end; lines.at = starts[count]) {
        count = find_lines(scanner, lines, starts);
        for (size_t i = 0; i < count; i++)
            batch[i].guess = guess_head(scanner, &matcher->prefixes, starts[i]);
        for (size_t i = 0; i < count; i++) {
            batch[i].body.at =
                match_head(scanner, &matcher->prefixes, starts[i], &batch[i].guess, &batch[i].head);
            batch[i].body.end = starts[i + 1];
        }
        for (size_t i = 0; i < count; i++)
            batch[i].memo = find_memo(matcher, batch[i].body);
        char *at = buffer_room(entries, count * ENTRY_LIMIT);
        for (size_t i = 0; i < count; i++) {
            struct entry *entry = (struct entry *)at;
            bool matched = LIKELY(recall(matcher, &batch[i], entry)) ||
                           match_templates(scanner, matcher, &batch[i], entry);
            if (LIKELY(matched)) {
                entry->head = batch[i].head.head;
                entry->comm = batch[i].head.comm;
                at += entry->template->entry_size;
            } else if (in_run) {
                entry[-1].lines.end = starts[i + 1];
            } else {
                *entry = (struct entry){.lines = {starts[i], starts[i + 1]}};
                at += sizeof *entry;
            }
            in_run = !matched;
        }
        entries->size = (size_t)(at - entries->data);
    }
}

FOR_AVX2 static void match_with_avx2(struct matcher *matcher, struct span lines,
                                     struct buffer *entries)
{
    match_lines(SCAN_AVX2, matcher, lines, entries);
}

void matcher_run(struct matcher *matcher, struct span lines, struct buffer *entries)
{
    if (matcher->scanner == SCAN_AVX2)
        match_with_avx2(matcher, lines, entries);
    else if (matcher->scanner == SCAN_BASELINE)
        match_lines(SCAN_BASELINE, matcher, lines, entries);
    else
        match_lines(SCAN_PORTABLE, matcher, lines, entries);
}
