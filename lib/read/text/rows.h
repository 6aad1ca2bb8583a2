/* What the general reader does for a line, done for one that fits a template: the row is laid out
 * here. */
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

/* A row holds its type's id, its time, the rest of its envelope and then its fields. */
enum { ROW_TIME_OFFSET = 2, ROW_ENVELOPE_OFFSET = 10 };

struct row_layout {
    const struct type *type;
    size_t fields_offset;
    /* The writer's epoch in the high half. Where two are equal, one head gives the same bytes. */
    uint64_t envelope_form;
    bool has_narrow_pid;
};

/* Returns the layout of the row, which is then the writer's latest. NULL if it wrote none, or one
 * that depends on more than the line, or one that took the long way. */
const struct row_layout *rows_put(struct reader *reader, struct string_cache *cache,
                                  const struct short_head *head, const struct body *body);

#endif
