/* Runs statements on every trace of a batch, several traces at a time, and writes the rows of the
 * last statement in the order of the traces. */
#ifndef TK_SQL_QUERY_H
#define TK_SQL_QUERY_H

#include "sql/batch.h"
#include "sql/result.h"

struct query {
    struct sql_batch *batch;
    const struct list *statements;
    /* Earlier statements that changed the database, which run first. If the query succeeds on all
     * traces, those of its own are added. */
    struct list *definitions;
    struct sql_result *result; /* with RESULT_VALUE, a trace may give one value at most */
    size_t failed_count;       /* traces on which it failed; each has been reported */
};

/* False if the query itself is at fault, if it fails alike on all traces, if the result cannot be
 * written, and after Ctrl-C. A trace on which it fails gives no rows, unless it had given more than
 * a megabyte of them by then. */
bool query_run(struct query *query);

#endif
