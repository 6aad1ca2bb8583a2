/* The statements and functions that Perfetto adds to SQLite's. */
#ifndef TK_SQL_PERFETTO_LANGUAGE_H
#define TK_SQL_PERFETTO_LANGUAGE_H

#include "base/text.h"
#include "sql/database.h"
#include "sql/perfetto/threads.h"
#include "sql/tokens.h"

/* Adds str_split, regexp, and _utid(PID, TIME) for the library. `reuses` outlives the database. */
void perfetto_install(sqlite3 *database, const struct pid_reuses *reuses);

/* For CREATE [OR REPLACE] PERFETTO, the token that says what it makes; else NULL. */
const struct sql_token *perfetto_created(const struct sql_token *first);

/* Adds the plain statements that do the work of this one; none if it is plain already. Functions
 * and modules are left to the caller. */
bool perfetto_translate(sqlite3 *database, const struct sql_tokens *tokens,
                        struct list *statements);

#endif
