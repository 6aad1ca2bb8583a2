/* Every stage, with the options that a trial chooses. seeds.py counts on there being 16 entries. */
#include "harness.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/number.h"
#include "diff/diff.h"
#include "hist/hist.h"
#include "info/info.h"
#include "join/attach.h"
#include "join/pair.h"
#include "plot/plot.h"
#include "sched/latency.h"
#include "select/select.h"
#include "sort/sort.h"
#include "spans/spans.h"
#include "stats/stats.h"
#include "why/why.h"
#include "write/delimited.h"
#include "write/json.h"
#include "write/perfetto/perfetto.h"
#include "write/readable.h"
#include "write/sheets.h"

struct job {
    const struct buffer *stream;
    unsigned flags;
    char *names[2];
};

static bool has(const struct job *job, unsigned bit)
{
    return job->flags >> bit & 1;
}

static struct list names_from(struct job *job, size_t first, size_t count)
{
    return (struct list){job->names + first, count, 0};
}

static int64_t period(const struct job *job)
{
    return has(job, 7) ? NS_PER_MS : 0;
}

static void check_sink(struct stage *stage, struct output *output, const struct job *job,
                       bool is_for_terminal)
{
    struct buffer text = {0};
    run_stage(stage, job->stream, false);
    capture_close(output, &text);
    if (is_for_terminal)
        expect_no_controls(&text);
    buffer_free(&text);
}

static void print(struct job *job)
{
    struct print_options options = {.form = (enum print_form)(job->flags & 3),
                                    .fields = names_from(job, 0, has(job, 2) ? 2 : 0),
                                    .seconds = has(job, 3),
                                    .verbatim = has(job, 4)};
    struct output *output = capture_open();
    struct stage *stage = options.form == PRINT_READABLE ? readable_new(output, &options)
                          : options.form == PRINT_JSON   ? json_new(output, &options)
                          : options.fields.count ? delimited_new(output, &options, &options.fields)
                                                 : sheets_new(output, &options);
    check_sink(stage, output, job, options.form == PRINT_READABLE || options.form == PRINT_JSON);
}

static void info(struct job *job)
{
    struct output *output = capture_open();
    enum info_form form = has(job, 0) ? INFO_REPORT : has(job, 1) ? INFO_EVENTS : INFO_FIELDS;
    check_sink(info_new(output, form), output, job, true);
}

static void writepf(struct job *job)
{
    char *counter = mem_format("e.%s", job->names[0]);
    struct perfetto_options options = {.counters = {&counter, has(job, 0), 0},
                                       .counter_by = names_from(job, 1, has(job, 0) && has(job, 1)),
                                       .compress = has(job, 2) && has(job, 3)};
    struct output *output = capture_open();
    check_sink(perfetto_new(output, &options), output, job, false);
    free(counter);
}

static void hist(struct job *job)
{
    struct hist_settings settings = {.field = job->names[0],
                                     .groups = names_from(job, 1, has(job, 2)),
                                     .every = period(job),
                                     .scale = (enum scale)(job->flags & 3),
                                     .count = has(job, 3),
                                     .vertical = has(job, 4) && !has(job, 5),
                                     .svg = has(job, 5) && !has(job, 4),
                                     .bins = has(job, 6) ? 7 : 0};
    if (job->flags % 7 == 0)
        settings.weight = job->names[1];
    bool as_records = has(job, 4) && has(job, 5);
    if (!hist_check(&settings, as_records))
        return;
    if (as_records) {
        check_filter(hist_records_new(&settings, filter_writer()), job->stream);
    } else {
        struct output *output = capture_open();
        check_sink(hist_new(&settings, output), output, job, true);
    }
}

static void plot(struct job *job)
{
    struct plot_settings settings = {.kind = (enum plot_kind)(job->flags & 3),
                                     .fields =
                                         names_from(job, 0, has(job, 3) && !has(job, 2) ? 2 : 1),
                                     .groups = names_from(job, 1, has(job, 2)),
                                     .svg = has(job, 4)};
    if (settings.kind == PLOT_CURVES)
        settings.style = (enum plot_style)(job->flags >> 6 & 3);
    if (settings.kind <= PLOT_HEATMAP)
        settings.scale = has(job, 5) ? SCALE_LOG : SCALE_DEFAULT;
    if (settings.kind == PLOT_FLAME && has(job, 5))
        settings.weight = job->names[1];
    if (!plot_check(&settings))
        return;
    struct output *output = capture_open();
    check_sink(plot_new(&settings, output), output, job, true);
}

/* The stream is both sides. */
static void diff(struct job *job)
{
    struct diff_settings settings = {.groups = names_from(job, 1, has(job, 0))};
    char *aggregate = mem_format("%s(%s)", has(job, 1) ? "sum" : "p50", job->names[0]);
    if (diff_prepare(&settings, aggregate)) {
        struct stage *stage = diff_new(&settings, filter_writer());
        struct input *base = input_from_memory(job->stream->data, job->stream->size, "base");
        bool ok = stage_read(stage, base, (struct idle_hook){0});
        input_close(base);
        diff_end_base(stage);
        check_filter(stage, ok ? job->stream : &(struct buffer){0});
    }
    aggregates_free(&settings.aggregates);
    free(aggregate);
}

static void stats(struct job *job)
{
    if (has(job, 2) && has(job, 3)) {
        diff(job);
        return;
    }
    static const char *const functions[] = {"distinct", "first", "last",   "sum", "min",
                                            "max",      "mean",  "stddev", "p50", "p99.9"};
    struct stats_settings settings = {.groups = names_from(job, 1, has(job, 0)),
                                      .every = period(job)};
    struct buffer text = {0};
    buffer_add_text(&text, "count");
    for (size_t i = 0; i < (has(job, 1) ? 3 : COUNT_OF(functions)); i++)
        buffer_format(&text, ",%s(%s)", functions[i], job->names[0]);
    if (!aggregates_parse(&settings.aggregates, buffer_text(&text)))
        fault("the aggregates are refused");
    if (stats_check(&settings))
        check_filter(stats_new(&settings, filter_writer()), job->stream);
    aggregates_free(&settings.aggregates);
    buffer_free(&text);
}

static void latency(struct job *job)
{
    struct latency_options options = {.blame = !has(job, 0),
                                      .preempt = has(job, 1),
                                      .ignores_waking = has(job, 2),
                                      .pass = has(job, 3)};
    check_filter(latency_new(filter_writer(), &options), job->stream);
}

static void spans(struct job *job)
{
    struct spans_options options = {has(job, 0), has(job, 1),
                                    has(job, 2), period(job),
                                    has(job, 3), has(job, 4) ? spans_find_kinds("*") : 0};
    check_filter(spans_new(filter_writer(), &options), job->stream);
}

static void why(struct job *job)
{
    static char *any = "*";
    struct why_options options = {.events = {&any, has(job, 0), 0},
                                  .worst = has(job, 1) ? 2 : 0,
                                  .pid = has(job, 2) ? 7 : 0,
                                  .preempt = has(job, 3)};
    check_filter(why_new(filter_writer(), &options, expr_new()), job->stream);
}

static void select_some(struct job *job)
{
    struct select_options options = {.fields = names_from(job, 0, has(job, 0) ? 2 : 0),
                                     .from = {has(job, 1), NS_PER_SECOND + 20000},
                                     .to = {has(job, 2), NS_PER_SECOND + 60000},
                                     .before = {has(job, 7), 10000},
                                     .head = has(job, 3) ? 5 : -1};
    struct expr *expr = expr_new();
    char *value = mem_format("%s * 2 + len(str(%s))", job->names[0], job->names[1]);
    char *condition = has(job, 5)   ? mem_format("%s > 5", job->names[0])
                      : has(job, 6) ? mem_format("%s ~ \"*t*\"", job->names[0])
                                    : mem_string("true");
    if ((has(job, 4) && !expr_define(expr, "x", value)) || !expr_set_condition(expr, condition))
        fault("the expressions are refused");
    check_filter(select_new(filter_writer(), &options, expr), job->stream);
    free(value);
    free(condition);
}

static void sort(struct job *job)
{
    struct list fields = names_from(job, 0, 1 + has(job, 0));
    struct sort_options options = {.order = {&fields, has(job, 1)},
                                   .head = has(job, 2) ? 3 : INT64_MAX,
                                   .budget = has(job, 3) ? 2048 : 1 << 20};
    check_filter(sort_new(filter_writer(), &options), job->stream);
}

static void pair(struct job *job)
{
    struct list keys = names_from(job, 1, has(job, 0));
    struct pair_options options = {.begin = has(job, 1) ? "*" : "*_entry",
                                   .end = has(job, 1) ? "*" : "*_exit",
                                   .event = "pair",
                                   .keys = {keys, keys},
                                   .keep = (enum keep)((job->flags >> 4 & 3) % 3),
                                   .pass = has(job, 2),
                                   .open = has(job, 3),
                                   .cut = period(job)};
    check_filter(pair_new(filter_writer(), &options), job->stream);
}

static void asof(struct job *job)
{
    struct list keys = names_from(job, 1, has(job, 0));
    struct attach_options options = {.event = has(job, 1) ? "e" : "sched_wak*",
                                     .keys = {keys, keys},
                                     .taken = {{(char *[]){"taken"}, 1, 0}, names_from(job, 0, 1)}};
    check_filter(attach_new(filter_writer(), &options), job->stream);
}

/* The other side of a lookup. A stream that met only itself would have every taken name already. */
static const struct buffer *few_records(void)
{
    static const char text[] = "a-7 [000] 1.000001: e: pid=7 comm=a x=5 load={1 2} name=draw\n"
                               "b-8 [001] 1.000002: f: pid=8 comm=b x=one big=4294967296\n";
    static struct buffer stream;
    if (!stream.size &&
        !trial_read((struct trial){.bytes = text, .size = sizeof text - 1}, "ftrace", &stream))
        fault("cannot make the records");
    return &stream;
}

static void lookup(struct job *job)
{
    const struct buffer *table = has(job, 2) ? few_records() : job->stream;
    const struct buffer *input = has(job, 3) && !has(job, 2) ? few_records() : job->stream;
    struct list keys = has(job, 0) ? names_from(job, 0, 2) : names_from(job, 1, 1);
    struct attach_options options = {
        .keys = {keys, has(job, 4) ? names_from(job, 0, keys.count) : keys}};
    char *new_name = "taken";
    if (!has(job, 1))
        options.taken = (struct name_pairs){{&new_name, 1, 0}, names_from(job, 0, 1)};
    struct output *file = capture_open();
    char *path = mem_format("/proc/self/fd/%d", file->fd);
    struct stage *stage = attach_new(filter_writer(), &options);
    if (!output_write(file, table->data, table->size))
        fault("cannot store the stream");
    error_store("%s", "");
    if (attach_load(stage, path)) {
        check_filter(stage, input);
    } else {
        expect_message();
        check_filter(stage, &(struct buffer){0});
    }
    output_close(file, true);
    free(path);
}

void trial_run_tool(struct trial trial, const struct buffer *stream)
{
    static void (*const tools[16])(struct job *) = {
        print, info, writepf, hist, stats,   latency, spans,  select_some,
        sort,  pair, asof,    why,  writepf, hist,    lookup, plot};
    static char *const names[16] = {"_ts",  "_cpu", "_pid",  "_comm", "_event", "_trace",
                                    "pid",  "comm", "dur",   "start", "x",      "ratio",
                                    "name", "load", "load1", "big"};
    struct job job = {stream, trial.flags, {names[trial.fields & 15], names[trial.fields >> 4]}};
    if (job.names[0] == job.names[1])
        job.names[1] = "prio";
    tools[trial.tool % COUNT_OF(tools)](&job);
}
