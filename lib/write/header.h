/* The union of the columns of many types, for a CSV header. A zeroed one is empty. */
#ifndef TK_WRITE_HEADER_H
#define TK_WRITE_HEADER_H

#include "write/print.h"

enum { COLUMN_LIMIT = 16384 };

struct header {
    struct map columns; /* name to struct header_column */
    bool has_events;    /* then the envelope comes first */
};

struct header_column {
    bool is_scalar;
    size_t length; /* the longest array; the caller raises it as it meets them */
};

/* False past COLUMN_LIMIT. */
bool header_add_type(struct header *header, const struct type *type);
/* The column of a field of a type that was added. It does not move. */
struct header_column *header_column(const struct header *header, const struct field *field);

/* Adds the names to `out`, with arrays as load0, load1 and so on, and then those keys of `last`
 * that are new. False past COLUMN_LIMIT. */
bool header_names(const struct header *header, const struct map *last, struct list *out);

void header_free(struct header *header);

#endif
