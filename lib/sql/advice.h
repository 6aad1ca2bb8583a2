/* What to tell the user about a statement that SQLite refuses. */
#ifndef TK_SQL_ADVICE_H
#define TK_SQL_ADVICE_H

#include "sql/library.h"
#include "sql/tokens.h"
#include "sql/vtable.h"

/* Sets the error from the database's, with what the user may have meant, and returns false. */
bool advise(sqlite3 *database, const struct vtables *vtables, const struct sql_library *library,
            const struct sql_tokens *tokens);

#endif
