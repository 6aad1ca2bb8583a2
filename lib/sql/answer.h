/* The forms in which a query is answered. */
#ifndef TK_SQL_ANSWER_H
#define TK_SQL_ANSWER_H

#include "sql/batch.h"

enum answer_form { ANSWER_CSV, ANSWER_TABLE, ANSWER_HISTOGRAM, ANSWER_VHISTOGRAM, ANSWER_COUNT };

/* What lasts from one query to the next. */
struct session {
    struct sql_batch *batch;
    struct output *output;
    bool verbatim; /* as in struct print_options */

    uint64_t row_limit; /* of a table; 0 for none */

    struct list definitions; /* the statements that made views and tables */
    size_t failed_count;     /* the most traces on which one query has failed */
};

void session_init(struct session *session, struct sql_batch *batch, struct output *output,
                  bool verbatim);

/* These fail as query_run does. */
bool answer_print(struct session *session, const struct list *statements, enum answer_form form);
/* The caller ends the stream. */
bool answer_stream(struct session *session, const struct list *statements, struct writer *writer);

void session_free(struct session *session);

#endif
