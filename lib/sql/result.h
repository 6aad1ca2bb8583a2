/* The rows of a query as records: one segment a trace, and one field a column. */
#ifndef TK_SQL_RESULT_H
#define TK_SQL_RESULT_H

#include "base/text.h"
#include "stream/shape.h"

#define PATH_COLUMN "trace_file_path"

enum result_form {
    RESULT_TEXT,   /* a table that ends with PATH_COLUMN; its numbers have no units */
    RESULT_STREAM, /* the same, with units, as the event `row` */
    RESULT_VALUE,  /* an event with units and without PATH_COLUMN, for a histogram */
};

struct sql_result {
    enum result_form form;
    struct writer *writer; /* the caller sets it before the first trace */
    /* The fields' names, complete before the first row is written. They all differ. */
    struct list header;
    uint64_t rows, row_limit; /* the caller may set the second; 0 is none */
    bool is_cut;              /* rows past the limit were left out */
    bool has_text;            /* in the first column */

    size_t column_count;
    enum hint *hints;
    const char *path;
    struct shape *shape;
    struct value *values;
};

void result_init(struct sql_result *result, enum result_form form);

/* Once for each column, before the first trace. */
void result_add_column(struct sql_result *result, const char *name, enum hint hint);

void result_begin_trace(struct sql_result *result, const char *path);
/* Writes rows that value_pack has made, and empties the buffer. False if the writer has failed,
 * and after Ctrl-C. */
bool result_put_packed(struct sql_result *result, struct buffer *packed);

void result_free(struct sql_result *result);

#endif
