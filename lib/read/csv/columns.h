/* The header of a table, and what kind of table that makes it. */
#ifndef TK_READ_CSV_COLUMNS_H
#define TK_READ_CSV_COLUMNS_H

#include "base/text.h"
#include "read/csv/splitter.h"

#define NO_COLUMN SIZE_MAX

/* A zeroed one can be freed. */
struct csv_columns {
    struct list names;
    size_t ts, event, trace, start, dur; /* indexes, or NO_COLUMN */
    size_t clock;                        /* a last column `_clock`, which is not among the names */
    bool holds_events;                   /* rather than the rows of a TYPE_TABLE */
};

bool csv_columns_read(struct csv_columns *columns, const struct csv_row *header);
/* Whether the row says the same again, as where two files were joined. */
bool csv_columns_repeat(const struct csv_columns *columns, const struct csv_row *row);

#endif
