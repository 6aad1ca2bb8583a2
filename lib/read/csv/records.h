/* The rows of a table to records in a feed. Each event gets just the columns that it uses. */
#ifndef TK_READ_CSV_RECORDS_H
#define TK_READ_CSV_RECORDS_H

#include "read/csv/dialect.h"
#include "read/csv/splitter.h"

struct csv_records;

/* `segment` is that of rows with no `_trace` of their own; its name must outlive them. NULL, with
 * an error, if the row is no header. */
struct csv_records *csv_records_new(const struct csv_row *header, const struct csv_dialect *dialect,
                                    struct feed *feed, const char *file, struct segment segment);
/* The caller adds the place to an error. */
bool csv_records_put(struct csv_records *records, const struct csv_row *row);
/* Whether it has a `_trace` column, and so is taken to come from tk-print. */
bool csv_records_are_ours(const struct csv_records *records);
/* Declares the columns that no row used. */
bool csv_records_finish(struct csv_records *records);
/* Accepts NULL. */
void csv_records_free(struct csv_records *records);

#endif
