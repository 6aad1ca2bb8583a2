/* Writes the record of a line that fits a template, laying out the row directly. */
#ifndef TK_READ_TEXT_FAST_ROWS_H
#define TK_READ_TEXT_FAST_ROWS_H

#include "read/text/fast/match.h"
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
    /* Equal for layouts in which a head gives the same bytes. The high half is the writer's
     * epoch. */
    uint64_t envelope_form;
    bool has_narrow_pid;
};

/* Returns the layout of the row, which is then the writer's latest. NULL if it wrote none, or one
 * that depends on more than the line, or one that needed a new type. */
const struct row_layout *rows_put(struct text_reader *reader, struct string_cache *cache,
                                  const struct short_head *head, const struct body *body);

#endif
