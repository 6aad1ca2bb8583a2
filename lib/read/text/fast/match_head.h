/* A line's head, from those that were parsed before. The text must have its newline, and
 * MATCH_PADDING after that. */
#ifndef TK_READ_TEXT_FAST_MATCH_HEAD_H
#define TK_READ_TEXT_FAST_MATCH_HEAD_H

#include "base/mem.h"
#include "read/text/fast/digits.h"
#include "read/text/fast/entry.h"

enum {
    PREFIX_LIMIT = 2 * SCAN_SIZE,
    FIRST_COLON_COLUMN = 16, /* an earlier one would be an instance's */
};

/* How a head ends: the last digits of its time, then a colon, or `us`, a mark and a colon. */
struct head_ending {
    uint8_t prefix_size, digits;
    uint16_t colon;
};

/* A head up to those digits. A task gives many lines on one CPU within one second. */
struct prefix {
    _Alignas(CACHE_LINE) char text[PREFIX_LIMIT];
    int64_t ts, unit;   /* the time has zeros for the digits */
    uint64_t text_bits; /* one for each of its bytes */
    struct head_ending ending;
    uint16_t ring;
    uint8_t layout; /* as in a template */
};

/* A zeroed one is empty. */
struct prefixes {
    struct prefix slots[1 << HEAD_SLOT_BITS];
    struct head_ending ending; /* of the latest head that was parsed */
    size_t ring_count;         /* no head has had a higher ring */
};

struct found_head {
    struct line_entry entry; /* but for its body */
    uint16_t ring;
    uint8_t layout;
    struct short_head attached;
};

static inline struct prefix *find_prefix(struct prefixes *prefixes, const char *line, size_t size)
{
    /* Hashes five words, spread over the prefix. Bytes that they skip only cause collisions. */
    uint64_t hash = load_u64(line + size - 8);
    size_t step = (size - 8) / 4;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        hash = (hash << 21 | hash >> 43) + load_u64(line + size - 8 - (i + 1) * step);
    hash ^= hash >> 29;
    return &prefixes->slots[hash * UINT64_C(0x9e3779b97f4a7c15) >> (64 - HEAD_SLOT_BITS)];
}

/* The general way. False if the line is for the general reader. */
static inline bool parse_head(const char *text, struct line *line, struct found_head *found)
{
    enum { NEEDED = HEAD_HAS_TS | HEAD_HAS_CPU | HEAD_HAS_PID };
    if (!head_parse((struct span){text, rawmemchr(text, '\n')}, line) ||
        (line->head.traits & NEEDED) != NEEDED || span_size(line->comm) > SHORT_TEXT_LIMIT)
        return false;
    *found = (struct found_head){{.ts = line->head.ts, .head = PASSING_HEAD, .attached = WITH_HEAD},
                                 head_ring(line->head.cpu, line->instance),
                                 (uint8_t)(line->head.traits & HEAD_IS_PERF),
                                 {line->head, short_text_of(line->comm)}};
    return true;
}

/* The same, and remembers the prefix. Returns the body, or NULL. */
static NEVER_INLINE const char *learn_head(struct prefixes *prefixes, const char *text,
                                           struct found_head *found)
{
    struct line line;
    found->entry = (struct line_entry){0};
    if (!parse_head(text, &line, found))
        return NULL;
    prefixes->ring_count = MAX(prefixes->ring_count, (size_t)found->ring + 1);
    size_t size = (size_t)(line.fraction.at - text), digits = span_size(line.fraction);
    if (size < 8 || size >= PREFIX_LIMIT || digits > DIGIT_LIMIT || line.head.ts > INT64_MAX / 2)
        return line.body.at;
    struct prefix *prefix = find_prefix(prefixes, text, size);
    memcpy(prefix->text, text, PREFIX_LIMIT);
    prefix->text_bits = (UINT64_C(1) << size) - 1;
    prefix->ts = line.head.ts - (int64_t)decimal_digits(line.fraction.at, digits) * line.unit;
    prefix->layout = found->layout;
    prefix->ring = found->ring;
    prefix->unit = line.unit;
    prefix->ending = prefixes->ending =
        (struct head_ending){(uint8_t)size, (uint8_t)digits, (uint16_t)(line.body.at - 1 - text)};
    found->entry.head = (uint16_t)(prefix - prefixes->slots);
    return line.body.at;
}

/* For a line whose task takes more or fewer columns than the one before. */
static ALWAYS_INLINE struct head_ending move_ending(enum scanner scanner, struct head_ending ending,
                                                    const char *line)
{
    size_t colon = FIRST_COLON_COLUMN, found = SCAN_SIZE;
    for (int tries = 0; tries < 2 && found == SCAN_SIZE; tries++, colon += found)
        found = scan_first(scan_equal(scanner, line + colon, ':') &
                           scan_equal(scanner, line + colon + 1, ' '));
    size_t size = colon - (size_t)(ending.colon - ending.prefix_size);
    return (struct head_ending){size < PREFIX_LIMIT ? (uint8_t)size : 0, ending.digits,
                                (uint16_t)colon};
}

/* Where a line's prefix would be, if its head ends as the latest did. */
struct guess {
    const struct prefix *prefix; /* may be NULL */
    struct head_ending ending;
};

static ALWAYS_INLINE struct guess guess_head(enum scanner scanner, struct prefixes *prefixes,
                                             const char *line)
{
    struct guess guess = {.ending = prefixes->ending};
    if (UNLIKELY(line[guess.ending.colon] != ':'))
        guess.ending = move_ending(scanner, guess.ending, line);
    if (LIKELY(guess.ending.prefix_size >= 8)) {
        guess.prefix = find_prefix(prefixes, line, guess.ending.prefix_size);
        __builtin_prefetch(guess.prefix);
        __builtin_prefetch(&guess.prefix->ts);
    }
    return guess;
}

/* Returns the body, or NULL if the line is for the general reader. */
static ALWAYS_INLINE const char *match_head(enum scanner scanner, struct prefixes *prefixes,
                                            const char *line, const struct guess *guess,
                                            struct found_head *found)
{
    const struct prefix *prefix = guess->prefix;
    struct head_ending ending = guess->ending;
    if (UNLIKELY(!prefix))
        return learn_head(prefixes, line, found);
    const char *digits = line + ending.prefix_size, *colon = line + ending.colon;
    const char *mark = digits + ending.digits;
    uint64_t same = scan_same_twice(scanner, line, prefix->text);
    if (UNLIKELY(~same & prefix->text_bits ||
                 memcmp(&prefix->ending, &guess->ending, sizeof ending) != 0 ||
                 scan_first(~scan_digits(scanner, digits)) != ending.digits ||
                 memcmp(colon, ": ", 2) != 0 ||
                 (mark != colon && (memcmp(mark, "us", 2) != 0 || mark[2] == '\n'))))
        return learn_head(prefixes, line, found);
    found->entry = (struct line_entry){
        .ts = prefix->ts + (int64_t)decimal_digits(digits, ending.digits) * prefix->unit,
        .head = (uint16_t)(prefix - prefixes->slots)};
    found->layout = prefix->layout;
    found->ring = prefix->ring;
    return colon + 1;
}

#endif
