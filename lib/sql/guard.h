/* Keeps two of SQLite's habits from giving wrong answers, by rewriting a statement or refusing it.
 *
 * SQLite takes any text to be greater than any number, so `max(latency) > '1000'` is never true.
 * Here a quoted number that meets a number counts as one, and a quoted time is an error.
 *
 * SQLite has no unsigned integers, so a value past 2^63 is stored by its bits and looks negative.
 * A column with such values is called wide. Comparing and sorting it are made unsigned, what needs
 * only its bits is left alone, and any other use is refused. */
#ifndef TK_SQL_GUARD_H
#define TK_SQL_GUARD_H

#include "base/map.h"
#include "sql/database.h"
#include "sql/tokens.h"

/* Adds the functions that rewritten statements call. */
void guard_install(sqlite3 *database);

/* `wide` holds the names of wide columns, from sql_claim_name, and gets those that the statement
 * gives to their values. Nothing has been replaced in it yet. */
bool guard_statement(struct sql_tokens *tokens, struct map *wide);

#endif
