/* The tables of a set of traces: the union of their events and fields, under names that SQL can
 * tell apart. It comes out the same in whatever order the traces are merged. */
#ifndef TK_SQL_CATALOG_H
#define TK_SQL_CATALOG_H

#include "sql/analysis.h"

enum {
    SQL_TABLE_LIMIT = 20000,
    SQL_FIELD_BYTES_LIMIT = 64 << 20, /* for what is noted of the fields of all tables */
    SQL_COLUMN_LIMIT = 2000,          /* SQLite's own */
    SQL_ELEMENT_LIMIT = 256,          /* elements of an array that are columns too */
};

/* What the traces say of one field. */
struct sql_field {
    uint64_t rank;              /* orders by where it first appears */
    unsigned kinds, hints;      /* a bit for each enum value_kind in a row, and each enum hint */
    uint64_t filled;            /* rows that have it */
    uint64_t strings, decimals; /* rows in which it is text, and text such as 45.5 */
    size_t length;              /* of the longest array */
    bool is_wide;               /* some value is past 2^63 */
};

/* How a column's value comes from its field's. */
enum column_form {
    FORM_PLAIN,
    FORM_DECIMAL, /* text such as 45.5 becomes a number */
    FORM_END,     /* the field plus `dur` */
    /* Only in selection.h's tables. */
    FORM_NUMBER, /* the row's */
    FORM_FIELDS, /* all but the envelope, as a JSON object */
    FORM_NULL,
};

struct sql_column {
    char *name;
    const char *field;
    size_t index; /* of the element, if it is one */
    bool is_element, is_hidden, is_never_null;
    bool sorts_as_int; /* every row has a signed integer */
    unsigned kinds;
    enum hint hint;
    enum column_form form;
};

struct sql_table {
    const char *event;
    bool is_every_event;
    bool has_wide;    /* some field has a value past 2^63 */
    bool is_left_out; /* in the catalog of one stream: an analysis could not give it */
    enum sql_analysis analysis;
    uint64_t rank, rows;
    size_t traces;     /* how many traces have rows of it */
    struct map fields; /* name to struct sql_field */

    char *name; /* from sql_catalog_name_tables */
    /* From sql_catalog_fix_columns, and never changed during a query. */
    struct sql_column *columns;
    size_t column_count;
};

/* A zeroed one is empty. */
struct sql_catalog {
    struct map tables; /* of struct sql_table */
    size_t field_bytes;
    bool holds_several;               /* the stream holds several traces */
    bool is_incomplete;               /* the stream says that it was thinned or reordered */
    const struct sql_table *too_wide; /* the first with more fields than SQL has room for */
};

/* How many rows one stream has for each table. */
struct row_tally {
    struct tally_entry {
        const struct sql_table *table;
        uint64_t rows;
        bool is_left_out;
    } * entries;
    size_t count;
    uint64_t rows;
};

/* Finds or adds. Neither tables nor fields ever move. */
struct sql_table *sql_catalog_table(struct sql_catalog *catalog, const char *event,
                                    enum sql_analysis analysis) RETURNS_NONNULL;
struct sql_field *sql_catalog_field(struct sql_catalog *catalog, struct sql_table *table,
                                    const char *name) RETURNS_NONNULL;

/* False, with an error, past a limit on tables or fields. */
bool sql_catalog_check_size(const struct sql_catalog *catalog);

/* Adds what one stream of the trace at `position` holds, and fills in its tally. */
void sql_catalog_merge(struct sql_catalog *catalog, const struct sql_catalog *more, size_t position,
                       struct row_tally *tally);

/* Names the tables, and warns of those that cannot have their event's name. Returns them in
 * alphabetical order, for free(). */
struct sql_table **sql_catalog_name_tables(struct sql_catalog *catalog) RETURNS_NONNULL;
/* Does nothing the second time. */
void sql_catalog_fix_columns(struct sql_table *table);

/* Leaves a result as it was before any trace was merged into it. */
void sql_catalog_clear_table(struct sql_table *table);

/* False, with an error, if some traces count nanoseconds and others ticks. */
bool sql_catalog_check_clocks(const struct sql_catalog *catalog, bool *counts_ticks);

void sql_catalog_free(struct sql_catalog *catalog);

/* NULL if the stream does not declare the table. */
const struct tally_entry *tally_find(const struct row_tally *tally, const struct sql_table *table);

#endif
