#include "sql/query.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/mem.h"
#include "sql/connection.h"
#include "sql/pool.h"

/* A trace gathers this much of its rows, then waits for its turn and writes them as they come. */
enum { GATHER_SIZE = 1 << 20 };

struct query_work {
    struct query *query;
    char **failures; /* by trace */
    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    size_t turn;
    atomic_bool stopped;

    /* Only the trace whose turn it is touches these. */
    char *fault; /* why it stopped */
    bool saw_fraction;
    struct list changes;
    size_t valueless_count;
    const char *first_valueless;
};

/* The work on one trace. */
struct attempt {
    struct query_work *run;
    size_t index;
    const struct batch_trace *trace;
    struct connection connection;
    struct list changes;
    struct buffer rows;
    bool has_begun, has_value;
    bool is_fatal; /* the failure is not this trace's alone */
};

/* False if an earlier trace has stopped the run. */
static bool await_turn(struct attempt *attempt)
{
    struct query_work *run = attempt->run;
    pthread_mutex_lock(&run->lock);
    while (run->turn != attempt->index)
        pthread_cond_wait(&run->turn_passed, &run->lock);
    pthread_mutex_unlock(&run->lock);
    return !run->stopped;
}

static void pass_turn(struct query_work *run)
{
    pthread_mutex_lock(&run->lock);
    run->turn++;
    pthread_cond_broadcast(&run->turn_passed);
    pthread_mutex_unlock(&run->lock);
}

static bool fatal(struct attempt *attempt)
{
    attempt->is_fatal = true;
    return false;
}

static bool write_rows(struct attempt *attempt, const struct sql_statement *statement)
{
    struct sql_result *result = attempt->run->query->result;
    if (!await_turn(attempt))
        return false;
    if (statement->column_count >= FIELD_LIMIT)
        return error_set("the result has more than the limit of %d columns", FIELD_LIMIT - 1);
    for (int i = (int)result->column_count; i < statement->column_count; i++)
        result_add_column(result, statement->columns[i].name, statement->columns[i].hint);
    if (!attempt->has_begun)
        result_begin_trace(result, attempt->trace->path);
    attempt->has_begun = true;
    return (result_put_packed(result, &attempt->rows) || fatal(attempt)) && !result->is_cut;
}

static bool gather_row(struct attempt *attempt, const struct sql_statement *statement, int count)
{
    for (int i = 0; i < count; i++)
        value_pack(&attempt->rows, database_value(sqlite3_column_value(statement->handle, i)));
    return attempt->rows.size < GATHER_SIZE || write_rows(attempt, statement);
}

static bool gather_value(struct attempt *attempt, const struct sql_statement *statement,
                         uint64_t row)
{
    if (row) {
        error_store("the query must give one value for each trace, but gives more than one row for "
                    "%s; use an aggregate such as max()",
                    attempt->trace->path);
        return fatal(attempt);
    }
    attempt->has_value = sqlite3_column_type(statement->handle, 0) != SQLITE_NULL;
    return !attempt->has_value || gather_row(attempt, statement, 1);
}

static bool step_through(struct attempt *attempt, const struct sql_statement *statement,
                         bool is_last)
{
    bool wants_value = is_last && attempt->run->query->result->form == RESULT_VALUE;
    int count = is_last ? statement->column_count : 0, code = SQLITE_DONE;
    if (wants_value && count != 1) {
        error_store("the query must give one value for each trace, but has %d columns", count);
        return fatal(attempt);
    }
    for (uint64_t row = 0;
         statement->handle && (code = sqlite3_step(statement->handle)) == SQLITE_ROW; row++)
        if (wants_value ? !gather_value(attempt, statement, row)
                        : count && !gather_row(attempt, statement, count))
            return false;
    if (code != SQLITE_DONE)
        return database_fail(attempt->connection.database);
    return !count || write_rows(attempt, statement);
}

static bool execute(struct attempt *attempt, const struct list *statements)
{
    for (size_t i = 0; i < statements->count; i++) {
        const char *sql = statements->items[i];
        struct sql_statement statement;
        bool ok = connection_prepare(&attempt->connection, sql, &statement) ||
                  (!attempt->connection.failed_on_data && fatal(attempt));
        ok = ok && step_through(attempt, &statement, i + 1 == statements->count);
        if (ok && statement.changes_database)
            list_add(&attempt->changes, sql, strlen(sql));
        connection_finalize(&attempt->connection, &statement);
        if (!ok && statements->count > 1 && !attempt->has_begun)
            error_store_context("statement %zu", i + 1);
        if (!ok)
            return false;
    }
    return true;
}

/* Call it only in the trace's turn. */
static void conclude(struct attempt *attempt, bool ok)
{
    struct query_work *run = attempt->run;
    if (run->query->result->is_cut) {
        run->stopped = ok = true;
    } else if (!ok && attempt->is_fatal) {
        run->fault = mem_string(error_text());
        run->stopped = true;
    } else if (!ok) {
        run->failures[attempt->index] = mem_string(error_text());
    } else if (!attempt->has_value && !run->valueless_count++) {
        run->first_valueless = attempt->trace->path;
    }
    run->saw_fraction |= attempt->connection.percentiles.saw_fraction;
    if (ok && !attempt->index) {
        run->changes = attempt->changes;
        attempt->changes = (struct list){0};
    }
}

static int should_stop(void *context)
{
    return ((struct query_work *)context)->stopped || interrupt_seen();
}

static void run_on_trace(void *context, size_t index)
{
    struct query_work *run = context;
    const struct query *query = run->query;
    struct attempt attempt = {.run = run, .index = index, .trace = &query->batch->traces[index]};
    bool ok = false;
    if (!run->stopped) {
        ok = connection_open(&attempt.connection, query->batch, attempt.trace) || fatal(&attempt);
        sqlite3_progress_handler(attempt.connection.database, STEPS_BETWEEN_CHECKS, should_stop,
                                 run);
        ok = ok && connection_run(&attempt.connection, query->definitions) &&
             execute(&attempt, query->statements);
    }
    if (await_turn(&attempt))
        conclude(&attempt, ok);
    pass_turn(run);
    connection_close(&attempt.connection);
    list_free(&attempt.changes);
    buffer_free(&attempt.rows);
}

static bool report_failures(const struct query_work *run)
{
    struct query *query = run->query;
    size_t count = query->batch->count, alike = 0;
    while (alike < count && run->failures[alike] &&
           strcmp(run->failures[alike], run->failures[0]) == 0)
        alike++;
    if (alike == count)
        return count > 1 ? error_set("in every trace: %s", run->failures[0])
                         : error_set("%s: %s", query->batch->traces[0].path, run->failures[0]);
    for (size_t i = 0; i < count; i++) {
        if (run->failures[i])
            report_error("%s: %s", query->batch->traces[i].path, run->failures[i]);
        query->failed_count += run->failures[i] != NULL;
    }
    return true;
}

static void wrap_up(const struct query_work *run)
{
    struct query *query = run->query;
    bool lacks_values = query->result->form == RESULT_VALUE && run->valueless_count;
    if (run->saw_fraction)
        report_warning("percentile(X, P) takes a percentage: the 99th is 99, not 0.99");
    if (lacks_values)
        report_warning("traces left out because they give NULL or no row: %zu (first at %s)",
                       run->valueless_count, run->first_valueless);
    if (query->failed_count && run->changes.count)
        report_warning("what the statements created or changed is not kept");
    for (size_t i = 0; !query->failed_count && i < run->changes.count; i++)
        list_add(query->definitions, run->changes.items[i], strlen(run->changes.items[i]));
}

bool query_run(struct query *query)
{
    struct sql_batch *batch = query->batch;
    struct query_work run = {.query = query,
                             .failures = mem_alloc(batch->count, sizeof *run.failures),
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .turn_passed = PTHREAD_COND_INITIALIZER};
    batch_expect(batch, query->statements);
    bool ok = pool_run(&(struct pool_task){run_on_trace, &run, batch->count, batch->jobs, NULL}) &&
              (!run.fault || error_set("%s", run.fault));
    if (ok)
        batch_warn(batch);
    if ((ok = ok && report_failures(&run)))
        wrap_up(&run);
    for (size_t i = 0; i < batch->count; i++)
        free(run.failures[i]);
    free(run.failures);
    free(run.fault);
    list_free(&run.changes);
    return ok;
}
