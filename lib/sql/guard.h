/* Keeps two of SQLite's habits from giving wrong answers, by rewriting a statement or refusing it.
 *
 * SQLite takes any text to be greater than any number, so `max(latency) > '1000'` is never true.
 * Here a quoted number that meets a number counts as one, and a quoted time is an error.
 *
 * SQLite has no unsigned integers. A value past 2^63 is called wide, and is a blob as in
 * database.h, which compares rightly wherever it goes. But SQLite would round it to compute with
 * it, so then it is an error, unless only its bits are needed. */
#ifndef TK_SQL_GUARD_H
#define TK_SQL_GUARD_H

#include "sql/database.h"
#include "sql/tokens.h"

/* Adds the functions that rewritten statements call. */
void guard_install(sqlite3 *database);

/* `*has_wide` says whether the statement may meet a wide value. With `reads_unsigned`, a literal
 * past 2^63 becomes a wide value, and sets `*has_wide`. */
bool guard_statement(struct sql_tokens *tokens, bool reads_unsigned, bool *has_wide);

#endif
