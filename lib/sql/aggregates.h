/* The aggregates percentile(X, P) and median(X). They are exact for any number of values, and keep
 * a bounded number of them in memory. */
#ifndef TK_SQL_AGGREGATES_H
#define TK_SQL_AGGREGATES_H

#include "sql/database.h"

/* `*saw_fraction` is set if a P is between 0 and 1, where the user may have meant a share. */
void aggregates_install(sqlite3 *database, bool *saw_fraction);

#endif
