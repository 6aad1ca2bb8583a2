/* The aggregates percentile(X, P) and median(X). They are exact for any number of values, and keep
 * a bounded number of them in memory. */
#ifndef TK_SQL_AGGREGATES_H
#define TK_SQL_AGGREGATES_H

#include "sql/database.h"

struct percentile_rule {
    bool interpolates; /* between the two nearest values, as Perfetto's does */
    bool saw_fraction; /* a P was between 0 and 1, where the user may have meant a share */
};

/* The rule outlives the database. */
void aggregates_install(sqlite3 *database, struct percentile_rule *rule);

#endif
