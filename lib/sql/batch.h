/* A set of traces, each parsed once and kept as a stream in scratch space, and their tables. */
#ifndef TK_SQL_BATCH_H
#define TK_SQL_BATCH_H

#include <pthread.h>

#include "sql/catalog.h"
#include "sql/scratch.h"

/* Each job takes a handful of descriptors, of which there may be only 1,024. */
enum { BATCH_JOB_LIMIT = 64 };

struct kept_stream {
    struct scratch_area area;
    struct row_tally tally;
    bool is_made;
    bool lacks_events; /* the analysis found nothing to work on, as `failure` says */
    char *failure;
};

struct batch_trace {
    const char *path;
    /* The events at ANALYSIS_NONE; then what each analysis gave, once a query has needed it. */
    struct kept_stream streams[ANALYSIS_COUNT];
    struct pid_reuses reuses; /* with `perfetto` */
    struct list warnings;
    bool holds_several; /* the file holds several traces, which only `_trace` tells apart */
    bool is_incomplete; /* thinned or reordered, so a failed analysis is a real error */
};

struct batch_options {
    size_t jobs;
    bool open;                             /* as for tk-latency and tk-spans */
    bool perfetto;                         /* statements see Perfetto's tables in place of ours */
    void (*spare_trace)(const char *path); /* as in struct stage; it is called on any thread */
};

struct sql_batch {
    bool is_perfetto;
    void (*spare_trace)(const char *path);
    size_t jobs;
    struct batch_trace *traces; /* those that could be read, in the order given */
    size_t count, broken_count;
    struct sql_table **tables; /* by name */
    size_t table_count;
    struct counters counters; /* tk-read's, over all traces */
    enum status status;
    bool saw_live;

    struct analysis_options options;
    struct map by_name; /* of pointers to the tables, from sql_put_name */
    struct sql_scratch scratch;
    struct sql_catalog catalog;
    struct counters unreported; /* of analyses */
    pthread_mutex_t catalog_lock, making_lock;
    struct map used; /* the names of results, since the last batch_warn */
};

/* Reads the traces, whose paths outlive the batch, and reports each that is broken. False if none
 * is left, and after a Ctrl-C that did more than end live sources. Close the batch either way. */
bool batch_open(struct sql_batch *batch, const struct list *paths, struct batch_options options);
void batch_close(struct sql_batch *batch);

/* NULL if there is none. */
struct sql_table *batch_find_table(const struct sql_batch *batch, const char *name);

/* Call it before the statements run, or with NULL before any use at all. An analysis leaves out
 * its costly columns until some statement may read them. */
void batch_expect(struct sql_batch *batch, const struct list *statements);

/* Gives the table its columns, after running its analysis on all traces if it has one. False if no
 * trace has the events for that. Safe on several threads at once. */
bool batch_make_table(struct sql_batch *batch, struct sql_table *table);

/* Where one trace has the rows of a table. */
struct table_part {
    const struct sql_scratch *scratch;
    const struct scratch_area *area;
    const struct sql_table *table;
    uint64_t rows, stream_rows;
};

/* For a table that is made. False if its analysis failed on this trace. */
bool batch_find_part(const struct sql_batch *batch, const struct batch_trace *trace,
                     const struct sql_table *table, struct table_part *part);

/* After a query: warns of what the analyses dropped, and of traces that had nothing for them. */
void batch_warn(struct sql_batch *batch);

#endif
