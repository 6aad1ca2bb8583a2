/* Perfetto's span_join, span_left_join and span_outer_join, as statements that fill a table.
 *
 * Both sides are copied and indexed by start. Two intervals overlap if either starts within the
 * other, so two searches of a range find each pair once, in n log n, even where the intervals of
 * one side overlap each other. A side that may be missing also gets the gaps between its intervals.
 */
#ifndef TK_SQL_PERFETTO_SPAN_JOIN_H
#define TK_SQL_PERFETTO_SPAN_JOIN_H

#include "base/text.h"
#include "sql/database.h"
#include "sql/tokens.h"

/* `name` is the first token of NAME USING span_join(A [PARTITIONED P], B [PARTITIONED P]). */
bool span_join_translate(sqlite3 *database, const struct sql_token *name, struct list *statements);

#endif
