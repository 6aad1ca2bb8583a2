#include "sql/batch.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/mem.h"
#include "sql/load.h"
#include "sql/pool.h"
#include "sql/survey.h"
#include "sql/syntax.h"
#include "stream/loss.h"

/* Past this many traces with warnings, the others are only counted. */
enum { WARNED_TRACES = 10 };

struct job {
    struct sql_batch *batch;
    const char *reader;            /* for loading */
    const struct sql_table *table; /* for an analysis */
    struct counters *counters;     /* one for each trace, so that "first in" is the first given */
};

/* Finishes a stream, made or failed: merges its catalog `own` into the batch's, and frees `own`. */
static void settle(struct sql_batch *batch, size_t index, struct kept_stream *stream,
                   struct sql_catalog *own, bool ok)
{
    stream->is_made = ok || !interrupt_seen();
    pthread_mutex_lock(&batch->catalog_lock);
    /* batch_open refuses a catalog that is past a limit, so it need not grow further. */
    if (ok && (batch->tables || sql_catalog_check_size(&batch->catalog)))
        sql_catalog_merge(&batch->catalog, own, index, &stream->tally);
    pthread_mutex_unlock(&batch->catalog_lock);
    sql_catalog_free(own);
    if (!ok && stream->is_made)
        stream->failure = mem_string(error_text());
    if (!ok)
        scratch_discard(&batch->scratch, &stream->area);
}

static bool run_job(struct job *job, void (*work)(void *, size_t), const char *progress,
                    struct counters *total)
{
    const struct sql_batch *batch = job->batch;
    job->counters = mem_alloc(batch->count, sizeof *job->counters);
    bool ok = pool_run(&(struct pool_task){work, job, batch->count, batch->jobs, progress});
    for (size_t i = 0; i < batch->count; i++) {
        counters_merge(total, &job->counters[i]);
        counters_free(&job->counters[i]);
    }
    free(job->counters);
    return ok;
}

static void load_one(void *context, size_t index)
{
    const struct job *job = context;
    struct sql_batch *batch = job->batch;
    struct batch_trace *trace = &batch->traces[index];
    struct sql_catalog own = {0};
    struct stage *survey = sql_survey_new(&own, false);
    survey->spare_trace = batch->spare_trace;
    bool ok = load_trace(&(struct load){.reader = job->reader,
                                        .path = trace->path,
                                        .jobs = MAX(batch->jobs / batch->count, 1),
                                        .tasks = batch->is_perfetto,
                                        .scratch = &batch->scratch,
                                        .area = &trace->streams[ANALYSIS_NONE].area,
                                        .stage = survey,
                                        .warnings = &trace->warnings});
    if (ok) {
        counters_merge(&job->counters[index], &survey->upstream);
        pthread_mutex_lock(&batch->catalog_lock);
        batch->status = status_worse(batch->status, survey->status);
        batch->saw_live |= survey->saw_live;
        pthread_mutex_unlock(&batch->catalog_lock);
    }
    stage_close(survey);
    trace->holds_several = own.holds_several;
    trace->is_incomplete = own.is_incomplete;
    settle(batch, index, &trace->streams[ANALYSIS_NONE], &own, ok);
}

static void free_stream(struct kept_stream *stream)
{
    free(stream->area.ranges);
    free(stream->tally.entries);
    free(stream->failure);
    *stream = (struct kept_stream){0};
}

static void free_trace(struct batch_trace *trace)
{
    for (size_t i = 0; i < ANALYSIS_COUNT; i++)
        free_stream(&trace->streams[i]);
    pid_reuses_free(&trace->reuses);
    list_free(&trace->warnings);
}

static void report_and_drop_broken(struct sql_batch *batch)
{
    size_t kept = 0, warned = 0;
    for (size_t i = 0; i < batch->count; i++) {
        struct batch_trace *trace = &batch->traces[i];
        if (trace->warnings.count && warned++ < WARNED_TRACES)
            for (size_t line = 0; line < trace->warnings.count; line++)
                report_warning("%s", trace->warnings.items[line]);
        list_free(&trace->warnings);
        if (!trace->streams[ANALYSIS_NONE].failure) {
            batch->traces[kept++] = *trace;
            continue;
        }
        report_error("%s", trace->streams[ANALYSIS_NONE].failure);
        free_trace(trace);
    }
    batch->broken_count = batch->count - kept;
    batch->count = kept;
    if (warned <= WARNED_TRACES)
        return;
    report_warning("%zu more traces have warnings, which tk-read gives; totals follow",
                   warned - WARNED_TRACES);
    counters_warn(&batch->counters);
    loss_warn(&batch->counters, batch->broken_count > 0);
}

/* These are there whatever the traces hold. Coming first, they keep their names. */
static void add_standing_tables(struct sql_catalog *catalog, bool is_perfetto)
{
    for (const struct result_table *each = result_tables; each->name; each++)
        if (is_perfetto || each->analysis < ANALYSIS_THREADS)
            sql_catalog_table(catalog, each->name, each->analysis);
    struct stage *survey = sql_survey_new(catalog, false);
    struct writer *writer = stage_inlet(survey);
    loss_declare(writer, NULL, false);
    writer_flush(writer);
    stage_close(survey);
}

/* Ctrl-C is how a live source ends. If it has cut nothing else short, the queries go ahead. */
static bool excuse_interrupt(const struct sql_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        if (!batch->traces[i].streams[ANALYSIS_NONE].is_made)
            return false;
    if (batch->saw_live)
        interrupt_clear();
    return batch->saw_live;
}

bool batch_open(struct sql_batch *batch, const struct list *paths, struct batch_options options)
{
    *batch = (struct sql_batch){.is_perfetto = options.perfetto,
                                .spare_trace = options.spare_trace,
                                .options.open = options.open,
                                .options.uses_thread = options.jobs > paths->count,
                                .jobs = MIN(options.jobs, BATCH_JOB_LIMIT),
                                .traces = mem_alloc(paths->count, sizeof *batch->traces),
                                .count = paths->count,
                                .catalog_lock = PTHREAD_MUTEX_INITIALIZER,
                                .making_lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < paths->count; i++)
        batch->traces[i].path = paths->items[i];
    add_standing_tables(&batch->catalog, batch->is_perfetto);
    char *reader = load_find_reader();
    struct job job = {.batch = batch, .reader = reader};
    bool ok = reader && scratch_open(&batch->scratch) &&
              (run_job(&job, load_one, "loading", &batch->counters) || excuse_interrupt(batch));
    free(reader);
    if (!ok)
        return false;
    report_and_drop_broken(batch);
    bool counts_ticks;
    if (!sql_catalog_check_size(&batch->catalog) ||
        !sql_catalog_check_clocks(&batch->catalog, &counts_ticks))
        return false;
    if (counts_ticks && batch->is_perfetto)
        return error_set("Perfetto's tables count nanoseconds, but " TICKS_CURE);
    batch->tables = sql_catalog_name_tables(&batch->catalog);
    batch->table_count = batch->catalog.tables.count;
    batch->by_name = MAP_OF(struct sql_table *);
    for (size_t i = 0; i < batch->table_count; i++) {
        struct sql_table *table = batch->tables[i];
        *(struct sql_table **)sql_put_name(&batch->by_name, table->name, NULL) = table;
        /* A stored `latency` has put its fields in the table, and batch_expect would lose them by
         * clearing it. So blame from the start. */
        batch->options.blames |= table->analysis == ANALYSIS_LATENCY && table->fields.count;
    }
    return (batch->count || error_set("no trace could be read")) &&
           (!batch->is_perfetto || batch_make_table(batch, batch_find_table(batch, THREAD_EVENT)));
}

void batch_close(struct sql_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        free_trace(&batch->traces[i]);
    free(batch->traces);
    free(batch->tables);
    counters_free(&batch->counters);
    counters_free(&batch->unreported);
    sql_catalog_free(&batch->catalog);
    map_free(&batch->used);
    map_free(&batch->by_name);
    scratch_close(&batch->scratch);
}

struct sql_table *batch_find_table(const struct sql_batch *batch, const char *name)
{
    struct sql_table **found = sql_find_name(&batch->by_name, name);
    return found ? *found : NULL;
}

void batch_expect(struct sql_batch *batch, const struct list *statements)
{
    bool blames = !statements;
    for (size_t i = 0; !blames && i < statements->count; i++)
        blames = analysis_needs_blame(statements->items[i]);
    if (batch->options.blames || !blames)
        return;
    batch->options.blames = true;
    for (size_t i = 0; i < batch->count; i++) {
        scratch_discard(&batch->scratch, &batch->traces[i].streams[ANALYSIS_LATENCY].area);
        free_stream(&batch->traces[i].streams[ANALYSIS_LATENCY]);
    }
    sql_catalog_clear_table(sql_catalog_table(&batch->catalog, "latency", ANALYSIS_LATENCY));
}

/* A stored stream may hold results already, and then those are the table. */
static enum sql_analysis source_of(const struct batch_trace *trace, const struct sql_table *table)
{
    return !table->analysis || tally_find(&trace->streams[ANALYSIS_NONE].tally, table)
               ? ANALYSIS_NONE
               : table->analysis;
}

struct trace_keeper {
    struct sql_scratch *scratch;
    struct scratch_area *area;
    struct sink survey;
};

static bool keep(void *context, const char *bytes, size_t size)
{
    const struct trace_keeper *keeper = context;
    return scratch_append(keeper->scratch, keeper->area, bytes, size) &&
           keeper->survey.take(keeper->survey.context, bytes, size);
}

/* Among many traces, a count that names no place at least names its trace. */
static void take_counters(struct counters *counters, const struct counters *more, const char *path)
{
    counters_merge(counters, more);
    for (struct counter *each = map_first(&counters->map); each; each = map_next(each))
        if (!each->place)
            each->place = mem_string(path);
}

static void analyse_one(void *context, size_t index)
{
    const struct job *job = context;
    struct sql_batch *batch = job->batch;
    struct batch_trace *trace = &batch->traces[index];
    struct kept_stream *stream = &trace->streams[source_of(trace, job->table)];
    if (stream->is_made)
        return;
    struct sql_catalog own = {0};
    struct stage *survey = sql_survey_new(&own, true);
    struct stage_link link;
    struct trace_keeper keeper = {&batch->scratch, &stream->area, stage_link_open(&link, survey)};
    struct writer *writer = writer_new((struct sink){keep, &keeper});
    struct analysis_job work = {.analysis = job->table->analysis,
                                .options = batch->options,
                                .scratch = &batch->scratch,
                                .events = &trace->streams[ANALYSIS_NONE].area,
                                .reuses = &trace->reuses,
                                .writer = writer};
    bool ok = analysis_run(&work) && writer_end(writer, STATUS_OK, NULL, NULL);
    stream->lacks_events = work.lacks_events && !trace->is_incomplete;
    if (stream->lacks_events && !strstr(error_text(), trace->path))
        error_store_context("%s", trace->path);
    /* These two pass over the same events. */
    if (trace->streams[ANALYSIS_SCHED].is_made || trace->streams[ANALYSIS_STATES].is_made)
        counters_remove(&work.counters, &(struct counter_kind){.name = "spans_events_in_gap"});
    if (ok)
        take_counters(&job->counters[index], &work.counters, trace->path);

    counters_free(&work.counters);
    writer_free(writer);
    stage_link_close(&link);
    stage_close(survey);
    settle(batch, index, stream, &own, ok);
}

/* How many traces lack the events for a result, and the first of them. */
static size_t count_lacking(const struct sql_batch *batch, const struct sql_table *table,
                            const struct batch_trace **first)
{
    size_t count = 0;
    for (const struct batch_trace *trace = batch->traces; trace < batch->traces + batch->count;
         trace++)
        if (trace->streams[source_of(trace, table)].lacks_events && !count++)
            *first = trace;
    return count;
}

static bool make_result(struct sql_batch *batch, const struct sql_table *table)
{
    struct job job = {.batch = batch, .table = table};
    const struct batch_trace *first = NULL;
    if (!run_job(&job, analyse_one, table->name, &batch->unreported))
        return false;
    if (count_lacking(batch, table, &first) == batch->count && first)
        return error_set("no trace has the table %s: %s", table->name,
                         first->streams[table->analysis].failure);
    return true;
}

bool batch_make_table(struct sql_batch *batch, struct sql_table *table)
{
    pthread_mutex_lock(&batch->making_lock);
    bool ok = table->columns || !table->analysis || make_result(batch, table);
    if (ok)
        sql_catalog_fix_columns(table);
    if (ok && table->analysis)
        map_put(&batch->used, table->name, strlen(table->name), NULL);
    pthread_mutex_unlock(&batch->making_lock);
    return ok;
}

bool batch_find_part(const struct sql_batch *batch, const struct batch_trace *trace,
                     const struct sql_table *table, struct table_part *part)
{
    const struct kept_stream *stream = &trace->streams[source_of(trace, table)];
    const struct tally_entry *entry = tally_find(&stream->tally, table);
    *part = (struct table_part){&batch->scratch, &stream->area, table, entry ? entry->rows : 0,
                                stream->tally.rows};
    if (table->is_every_event)
        part->rows = part->stream_rows;
    if (trace->streams[ANALYSIS_THREADS].failure)
        return error_set("%s", trace->streams[ANALYSIS_THREADS].failure);
    if (entry && entry->is_left_out)
        return error_set("cannot make %s: " THINNED_CURE, table->name);
    return !stream->failure || stream->lacks_events ||
           error_set("cannot make %s: %s", table->name, stream->failure);
}

void batch_warn(struct sql_batch *batch)
{
    counters_warn(&batch->unreported);
    counters_free(&batch->unreported);
    for (size_t i = 0; i < batch->table_count; i++) {
        const struct sql_table *table = batch->tables[i];
        const struct batch_trace *first = NULL;
        if (!map_find(&batch->used, table->name, strlen(table->name)))
            continue;
        size_t count = count_lacking(batch, table, &first);
        if (count)
            report_warning("%s is empty in %zu of %zu traces: %s", table->name, count, batch->count,
                           first->streams[table->analysis].failure);
    }
    map_free(&batch->used);
}
