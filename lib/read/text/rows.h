/* Entries to records: what the general reader does for a line, but with the row laid out here. */
#ifndef TK_READ_TEXT_ROWS_H
#define TK_READ_TEXT_ROWS_H

#include "read/text/match.h"
#include "read/text/reader.h"

enum { STRING_CACHE_BITS = 10 };

/* The writer's ids for short strings. A zeroed one is empty. */
struct string_cache {
    unsigned epoch;
    struct cached_string {
        struct short_text text;
        uint16_t id;
    } slots[1 << STRING_CACHE_BITS];
};

/* Takes entries up to the first run of other lines, which it returns, or up to `end`. */
const char *rows_put(struct reader *reader, struct string_cache *cache, const char *entries,
                     const char *end);

#endif
