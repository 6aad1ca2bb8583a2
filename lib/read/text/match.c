#include "read/text/match.h"

#include "base/mem.h"
#include "kernel/task_state.h"

enum {
    PREFIX_LIMIT = 2 * SCAN_SIZE,
    BATCH = 32,
    PREFIX_BITS = 11,
    DIGIT_LIMIT = 15,        /* for a number that needs no check of its range */
    FIRST_COLON_COLUMN = 16, /* an earlier one would be an instance's */
    ENTRY_LIMIT = sizeof(struct entry) + TEMPLATE_FIELD_LIMIT * sizeof(union string_cell),
};

/* How a head ends: the last digits of its time, then a colon, or `us`, a mark and a colon. */
struct ending {
    uint8_t prefix_size, digits, colon;
};

/* A head up to those digits. A task gives many lines on one CPU within one second. */
struct prefix {
    char text[PREFIX_LIMIT];
    struct head head; /* with zeros for the digits */
    struct short_text comm;
    int64_t unit;
    uint64_t text_bits; /* one for each of its bytes */
    struct ending ending;
};

/* A line whose head has been read. */
struct pending {
    struct head head;
    struct short_text comm;
    const char *body;                /* NULL if the head is for the general reader */
    const struct template *template; /* the first that may fit */
};

struct matcher {
    struct prefix prefixes[1 << PREFIX_BITS];
    struct ending ending; /* of the latest line */
    const struct templates *templates;
    enum scanner scanner;
};

struct matcher *matcher_new(const struct templates *templates, enum scanner scanner)
{
    struct matcher *matcher = NEW(struct matcher);
    matcher->templates = templates;
    matcher->scanner = scanner;
    return matcher;
}

/* From 1 to 8 digits: pairs, then fours, then all. */
static inline uint64_t eight_digits(const char *text, size_t count)
{
    uint64_t x = (load_u64(text) & EACH_BYTE(0x0f)) << (64 - 8 * count);
    x = (x * (10 << 8 | 1) >> 8) & UINT64_C(0x00ff00ff00ff00ff);
    x = (x * (100 << 16 | 1) >> 16) & UINT64_C(0x0000ffff0000ffff);
    return x * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* From 1 to DIGIT_LIMIT. */
static ALWAYS_INLINE uint64_t decimal_digits(const char *text, size_t count)
{
    if (LIKELY(count <= 8))
        return eight_digits(text, count);
    return eight_digits(text, count - 8) * 100000000 + eight_digits(text + count - 8, 8);
}

static ALWAYS_INLINE uint64_t same_64(enum scanner scanner, const char *a, const char *b)
{
    return scan_same(scanner, a, b) | (uint64_t)scan_same(scanner, a + SCAN_SIZE, b + SCAN_SIZE)
                                          << 32;
}

static inline struct prefix *find_prefix(struct matcher *matcher, const char *line, size_t size)
{
    uint64_t hash = load_u64(line + size - 8);
    for (size_t i = 0; i + 8 < size; i += 8)
        hash = (hash << 21 | hash >> 43) + load_u64(line + i);
    hash ^= hash >> 29;
    return &matcher->prefixes[hash * UINT64_C(0x9e3779b97f4a7c15) >> (64 - PREFIX_BITS)];
}

static const char *line_end(const char *at)
{
    return rawmemchr(at, '\n');
}

/* The general way, which remembers the prefix. Returns the body, or NULL. */
static const char *parse_head(struct matcher *matcher, const char *text, struct pending *entry)
{
    enum { NEEDED = HEAD_HAS_TS | HEAD_HAS_CPU | HEAD_HAS_PID };
    struct line line;
    if (!head_parse((struct span){text, line_end(text)}, &line) ||
        (line.head.traits & NEEDED) != NEEDED || span_size(line.comm) > SHORT_TEXT_LIMIT)
        return NULL;
    entry->head = line.head;
    entry->comm = short_text_of(line.comm);
    size_t size = (size_t)(line.fraction.at - text), digits = span_size(line.fraction);
    if (size < 8 || size >= PREFIX_LIMIT || digits > DIGIT_LIMIT || line.head.ts > INT64_MAX / 2)
        return line.body.at;
    struct prefix *prefix = find_prefix(matcher, text, size);
    memcpy(prefix->text, text, PREFIX_LIMIT);
    prefix->text_bits = (UINT64_C(1) << size) - 1;
    prefix->head = line.head;
    prefix->head.ts -= (int64_t)decimal_digits(line.fraction.at, digits) * line.unit;
    prefix->comm = entry->comm;
    prefix->unit = line.unit;
    prefix->ending = matcher->ending =
        (struct ending){(uint8_t)size, (uint8_t)digits, (uint8_t)(line.body.at - 1 - text)};
    return line.body.at;
}

/* For a line whose task takes more or fewer columns than the one before. */
static ALWAYS_INLINE struct ending move_ending(enum scanner scanner, struct ending ending,
                                               const char *line)
{
    size_t colon = FIRST_COLON_COLUMN, found = SCAN_SIZE;
    for (int tries = 0; tries < 2 && found == SCAN_SIZE; tries++, colon += found)
        found = scan_first(scan_equal(scanner, line + colon, ':') &
                           scan_equal(scanner, line + colon + 1, ' '));
    size_t size = colon - (size_t)(ending.colon - ending.prefix_size);
    return (struct ending){size < PREFIX_LIMIT ? (uint8_t)size : 0, ending.digits, (uint8_t)colon};
}

static ALWAYS_INLINE const char *match_head(enum scanner scanner, struct matcher *matcher,
                                            const char *line, struct pending *entry)
{
    struct ending ending = matcher->ending;
    if (UNLIKELY(line[ending.colon] != ':'))
        ending = move_ending(scanner, ending, line);
    if (UNLIKELY(ending.prefix_size < 8))
        return parse_head(matcher, line, entry);
    const struct prefix *prefix = find_prefix(matcher, line, ending.prefix_size);
    const char *digits = line + ending.prefix_size, *colon = line + ending.colon;
    const char *mark = digits + ending.digits;
    uint64_t same = same_64(scanner, line, prefix->text);
    if (UNLIKELY(~same & prefix->text_bits || prefix->ending.prefix_size != ending.prefix_size ||
                 prefix->ending.digits != ending.digits || prefix->ending.colon != ending.colon ||
                 scan_first(~scan_digits(scanner, digits)) != ending.digits ||
                 memcmp(colon, ": ", 2) != 0 ||
                 (mark != colon && (memcmp(mark, "us", 2) != 0 || mark[2] == '\n'))))
        return parse_head(matcher, line, entry);
    entry->head = prefix->head;
    entry->head.ts =
        prefix->head.ts + (int64_t)decimal_digits(digits, ending.digits) * prefix->unit;
    entry->comm = prefix->comm;
    return colon + 1;
}

static ALWAYS_INLINE void set_string(union string_cell *cell, const char *text, size_t size)
{
    static const unsigned char keep[2 * sizeof *cell] = {255, 255, 255, 255, 255, 255, 255, 255,
                                                         255, 255, 255, 255, 255, 255, 255, 255};
    if (LIKELY(size <= SHORT_TEXT_LIMIT)) {
        const unsigned char *mask = keep + sizeof *cell - size;
        store_u64(cell, load_u64(text) & load_u64(mask));
        store_u64((char *)cell + 8,
                  (load_u64(text + 8) & load_u64(mask + 8)) | (uint64_t)size << 56);
    } else {
        cell->far.bytes = text;
        cell->far.size = (uint32_t)size;
        cell->text.size = STRING_IS_FAR;
    }
}

/* Each of these fills a cell and returns the end of the hole, or NULL if it does not fit. */

static const char *take_odd_decimal(const char *at, uint64_t *cell)
{
    struct span rest = {at + (*at == '-'), line_end(at)};
    struct span text = {at, span_take_all(&rest, is_digit).end};
    struct value number = text_to_integer(text);
    *cell = number.u;
    return number.kind == VALUE_INT && !text_is_plain(text) ? text.end : NULL;
}

static ALWAYS_INLINE const char *take_decimal(enum scanner scanner, const char *at, uint64_t *cell)
{
    /* Most are short, and for those one word gives the answer sooner than a vector. */
    uint64_t word = load_u64(at) ^ EACH_BYTE('0');
    uint64_t others = (word | (word + EACH_BYTE(0x7f - 9))) & EACH_BYTE(0x80);
    if (LIKELY(others && !(others & 0x80))) {
        size_t count = (size_t)__builtin_ctzll(others) / 8;
        *cell = eight_digits(at, count);
        return at + count;
    }
    size_t count = scan_first(~scan_digits(scanner, at));
    if (count - 1 >= DIGIT_LIMIT)
        return take_odd_decimal(at, cell);
    *cell = decimal_digits(at, count);
    return at + count;
}

static const char *take_hex(const char *at, uint64_t *cell)
{
    struct span rest = {at, at + SCAN_SIZE};
    if (!span_take(&rest, "0x"))
        return NULL;
    struct value number = text_to_hex(span_take_all(&rest, is_hex_digit));
    *cell = number.u;
    return number.kind ? rest.at : NULL;
}

static const char *take_state(const struct template *template, const struct template_step *step,
                              const char *at, void *cell)
{
    char letters[TASK_STATE_ROOM] = "";
    uint64_t number;
    if (!(at = take_decimal(SCAN_BASELINE, at, &number)))
        return NULL;
    struct value state = task_state_decode((int64_t)number, template->kernel_version, letters);
    if (state.kind == VALUE_INT && step->hole == HOLE_STATE_NUMBER)
        *(uint64_t *)cell = number;
    else if (state.kind == VALUE_STRING && step->hole == HOLE_STATE_LETTERS &&
             state.size <= SHORT_TEXT_LIMIT)
        *(struct short_text *)cell =
            short_text_of((struct span){state.bytes, state.bytes + state.size});
    else
        return NULL;
    return at;
}

static ALWAYS_INLINE const char *take_text(enum scanner scanner, enum hole hole, size_t back,
                                           const char *at, union string_cell *cell)
{
    size_t size = 0, found;
    do {
        found = scan_first(scan_equal(scanner, at + size, '=') |
                           scan_at_most(scanner, at + size, hole == HOLE_WORD ? ' ' : ' ' - 1));
        size += found;
    } while (UNLIKELY(found == SCAN_SIZE));
    size -= back;
    if (UNLIKELY(size - 1 >= HOLE_SIZE_LIMIT))
        return NULL;
    char first = at[0], last = at[size - 1];
    if (UNLIKELY(first == ' ' || last == ' ' || last == ','))
        return NULL;
    if (hole != HOLE_NAME && UNLIKELY(!is_letter(first) || last == ']') &&
        !text_is_plain((struct span){at, at + size}))
        return NULL;
    set_string(cell, at, size);
    return at + size;
}

static ALWAYS_INLINE const char *take_name_before_pid(enum scanner scanner, const char *at,
                                                      union string_cell *cell)
{
    uint32_t stops = scan_equal(scanner, at, '[') | scan_equal(scanner, at, '=') |
                     scan_at_most(scanner, at, ' ' - 1);
    uint32_t colons = scan_equal(scanner, at, ':') & (stops ^ (stops - 1));
    if (!stops || !colons || *at == ' ')
        return NULL;
    size_t size = (size_t)(31 - __builtin_clz(colons));
    set_string(cell, at, size);
    return at + size;
}

static const char *take_rare(const struct template *template, const struct template_step *step,
                             const char *at, void *cell)
{
    const char *end = at;
    if (step->hole == HOLE_HEX)
        return take_hex(at, cell);
    if (step->hole == HOLE_CONSTANT)
        set_string(cell, step->constant.at, span_size(step->constant));
    else if (step->hole == HOLE_REST)
        end = line_end(at), set_string(cell, at, (size_t)(end - at));
    else
        return take_state(template, step, at, cell);
    return end;
}

static ALWAYS_INLINE const char *take_hole(enum scanner scanner, const struct template *template,
                                           const struct template_step *step, const char *at,
                                           void *cell)
{
    /* Tests of bits, which the compiler leaves as branches; a jump table is predicted worse. */
    unsigned hole = 1U << step->hole;
    if (hole & 1U << HOLE_DECIMAL)
        return take_decimal(scanner, at, cell);
    if (hole & 1U << HOLE_NAME)
        return take_text(scanner, HOLE_NAME, step->back, at, cell);
    if (hole & 1U << HOLE_WORD)
        return take_text(scanner, HOLE_WORD, step->back, at, cell);
    if (hole & 1U << HOLE_TEXT)
        return take_text(scanner, HOLE_TEXT, step->back, at, cell);
    if (hole & 1U << HOLE_NAME_AND_PID)
        return take_name_before_pid(scanner, at, cell);
    return hole & 1U << HOLE_NONE ? at : take_rare(template, step, at, cell);
}

/* No hole takes a newline, and only the last literal has one. */
static ALWAYS_INLINE bool match_body(enum scanner scanner, const struct template *template,
                                     const char *at, struct entry *entry)
{
    if (~same_64(scanner, at, template->opening) & template->opening_bits)
        return false;
    at += template->opening_size;
    for (const struct template_step *step = template->steps, *end = template->steps_end; step < end;
         step++) {
        at = take_hole(scanner, template, step, at, (char *)entry + step->cell);
        if (UNLIKELY(!at || ~scan_same(scanner, at, step->literal) & step->literal_bits))
            return false;
        at += step->literal_size;
    }
    return true;
}

bool template_fits(const struct template *template, const char *body)
{
    uint64_t entry[ENTRY_LIMIT / sizeof(uint64_t)];
    return match_body(SCAN_BASELINE, template, body, (struct entry *)entry);
}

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
    while (starts[count] > lines.end)
        count--;
    return MIN(count, BATCH);
}

static ALWAYS_INLINE bool match_templates(enum scanner scanner, const struct pending *line,
                                          struct entry *entry)
{
    for (const struct template *template = line->template; template; template = template->next) {
        if (template->layout == (line->head.traits & HEAD_IS_PERF) &&
            match_body(scanner, template, line->body, entry)) {
            entry->template = template;
            entry->head = line->head;
            entry->comm = line->comm;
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
            batch[i].body = match_head(scanner, matcher, starts[i], &batch[i]);
        for (struct pending *line = batch; line < batch + count; line++)
            line->template = line->body
                                 ? matcher->templates->buckets[template_bucket(scanner, line->body)]
                                 : NULL;
        char *at = buffer_room(entries, count * ENTRY_LIMIT);
        for (size_t i = 0; i < count; i++) {
            struct entry *entry = (struct entry *)at;
            bool matched = match_templates(scanner, &batch[i], entry);
            if (LIKELY(matched)) {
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
