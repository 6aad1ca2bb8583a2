/* The table that CREATE VIRTUAL TABLE x USING tk_event('EVENT', FIELD [AS NAME], ...) describes:
 * the same rows as an event's own table, with just those columns. It is empty if no trace has the
 * event, and a column is NULL if none has the field, so one script serves all traces.
 *
 * The event '*' is every record. It has the envelope, and `_fields` for the others as JSON. Any
 * event has the field `rowid`. */
#ifndef TK_SQL_SELECTION_H
#define TK_SQL_SELECTION_H

#include "sql/batch.h"

/* From SQLite's arguments, of which there is at least one. NULL on failure. */
struct sql_table *selection_new(struct sql_batch *batch, const char *const *arguments, size_t count,
                                const struct sql_table **source);
/* Accepts NULL. */
void selection_free(struct sql_table *table);

#endif
