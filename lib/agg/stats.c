#include "agg/stats.h"

#include <stdlib.h>

#include "agg/moments.h"
#include "agg/sample.h"
#include "agg/summary.h"
#include "base/error.h"
#include "base/mem.h"

enum { STATE_LIMIT = 1 << 30 };

_Static_assert((int)AGGREGATE_LIMIT <= (int)PERCENT_LIMIT, "one call picks all percentiles");

/* For first and last. */
struct held {
    struct value value;
    struct buffer bytes;
};

/* One aggregate's part in each group's state, which starts with the count of its records. */
struct step {
    const struct aggregate *aggregate;
    enum function function;
    size_t index, offset;
};

/* What is done with one field. Its percentiles come last among its steps, in rising order. */
struct job {
    struct step *steps;
    size_t step_count, percent_count;
    bool needs_numbers;
    double percents[AGGREGATE_LIMIT];
    struct sample samples[BATCH_COUNT];
};

struct table {
    struct buffer states;
    struct key_set seen; /* for distinct: the place of the state, then the value */
    size_t held_size;
};

struct stats {
    struct intake intake;
    const struct stats_settings *settings;
    struct summary summary;
    struct job *jobs; /* by value field */
    size_t state_size;
    struct table tables[BATCH_COUNT];
    struct buffer scratch;
};

static size_t state_size(enum function function)
{
    static const size_t sizes[] = {
        [FUNCTION_COUNT] = sizeof(uint64_t),       [FUNCTION_DISTINCT] = sizeof(uint64_t),
        [FUNCTION_FIRST] = sizeof(struct held),    [FUNCTION_LAST] = sizeof(struct held),
        [FUNCTION_SUM] = sizeof(struct sum),       [FUNCTION_MEAN] = sizeof(struct sum),
        [FUNCTION_MIN] = sizeof(struct value),     [FUNCTION_MAX] = sizeof(struct value),
        [FUNCTION_STDDEV] = sizeof(struct spread), [FUNCTION_PERCENTILE] = 0};
    return (sizes[function] + 7) / 8 * 8;
}

static bool refuse_size(void)
{
    return error_set("the groups need more than the limit of %d MiB; group by fewer fields, "
                     "or ask for fewer aggregates",
                     STATE_LIMIT >> 20);
}

static bool hold(struct table *table, struct held *held, struct value value)
{
    held->value = value;
    if (value.kind < VALUE_STRING)
        return true;
    table->held_size -= held->bytes.capacity;
    held->bytes.size = 0;
    buffer_add(&held->bytes, value.bytes, value.size);
    held->value.bytes = buffer_text(&held->bytes);
    table->held_size += held->bytes.capacity;
    return table->states.size + table->held_size <= STATE_LIMIT || refuse_size();
}

static bool count_if_new(struct stats *stats, struct table *table, uint64_t *count,
                         struct value value)
{
    uint32_t known = table->seen.count;
    stats->scratch.size = 0;
    buffer_add_u32(&stats->scratch, (uint32_t)((char *)count - table->states.data));
    value_pack(&stats->scratch, value_canonical(value));
    if (key_set_put(&table->seen, stats->scratch.data, stats->scratch.size) == NO_KEY)
        return error_set("distinct has met more than the limit of %d values, or of %d MiB of them; "
                         "keep fewer records with tk-select, or use --every",
                         KEY_LIMIT, KEY_BYTES_LIMIT >> 20);
    *count += table->seen.count - known;
    return true;
}

static inline void keep_extreme(struct value *extreme, struct value number, bool greatest)
{
    int order = number.kind == VALUE_INT && extreme->kind == VALUE_INT
                    ? (number.i > extreme->i) - (number.i < extreme->i)
                    : value_compare(number, *extreme);
    if (!extreme->kind || (greatest ? order > 0 : order < 0))
        *extreme = number;
}

/* The value is not absent. */
static inline bool take_step(struct stats *stats, struct table *table, enum function function,
                             void *state, struct value value)
{
    switch (function) {
    case FUNCTION_COUNT:
        ++*(uint64_t *)state;
        return true;
    case FUNCTION_DISTINCT:
        return count_if_new(stats, table, state, value);
    case FUNCTION_FIRST:
        return ((struct held *)state)->value.kind || hold(table, state, value);
    case FUNCTION_LAST:
        return hold(table, state, value);
    case FUNCTION_MIN:
    case FUNCTION_MAX:
        keep_extreme(state, value, function == FUNCTION_MAX);
        return true;
    case FUNCTION_STDDEV:
        spread_add(state, value);
        return true;
    default:
        sum_add(state, value);
        return true;
    }
}

static inline bool take_value(struct stats *stats, int batch, uint32_t group, size_t field,
                              struct value value)
{
    struct job *job = &stats->jobs[field];
    struct table *table = &stats->tables[batch];
    char *state = table->states.data + group * stats->state_size;
    struct value number =
        job->needs_numbers ? intake_number(&stats->intake.values[field], value, false) : NO_VALUE;
    for (size_t i = 0; value.kind && i < job->step_count - job->percent_count; i++) {
        const struct step *step = &job->steps[i];
        struct value taken = step->function >= FUNCTION_SUM ? number : value;
        if (taken.kind && !take_step(stats, table, step->function, state + step->offset, taken))
            return false;
    }
    return !job->percent_count || !number.kind ||
           sample_add(&job->samples[batch], group, number, 0);
}

static bool add_state(struct table *table, size_t size)
{
    if (table->states.size + table->held_size + size > STATE_LIMIT)
        return refuse_size();
    memset(buffer_extend(&table->states, size), 0, size);
    return true;
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct stats *stats = (struct stats *)stage;
    struct intake *intake = &stats->intake;
    struct rows local = *rows;
    struct intake_row row = {0};
    while (intake_next(intake, &local, &row)) {
        uint32_t group = intake_group(intake, &row);
        struct table *table = &stats->tables[row.batch];
        size_t at = group * stats->state_size;
        if (group == NO_KEY || (at == table->states.size && !add_state(table, stats->state_size)))
            return false;
        ++*(uint64_t *)(table->states.data + at);
        for (size_t i = 0; i < intake->value_count; i++)
            if (!take_value(stats, row.batch, group, i, intake_value(&row, i)))
                return false;
    }
    *rows = local;
    return row.batch != BATCH_FAILED;
}

static bool read_step(const struct step *step, const void *state, struct value *result)
{
    switch (step->function) {
    case FUNCTION_COUNT:
    case FUNCTION_DISTINCT:
        *result = value_uint(*(const uint64_t *)state);
        return true;
    case FUNCTION_SUM:
        return sum_total(state, result) ||
               error_set("the sum of %s does not fit in 64 bits; ask for its mean, "
                         "or scale it down first with tk-select -s",
                         step->aggregate->field);
    case FUNCTION_MEAN:
        *result = sum_mean(state);
        return true;
    case FUNCTION_STDDEV:
        *result = spread_deviation(state);
        return true;
    default:
        *result = *(const struct value *)state;
        return true;
    }
}

static bool read_job(const struct job *job, int batch, uint32_t group, const char *state,
                     struct value *columns)
{
    size_t plain = job->step_count - job->percent_count;
    for (const struct step *step = job->steps; step < job->steps + plain; step++)
        if (!read_step(step, state + step->offset, &columns[step->index]))
            return false;
    struct pick picks[AGGREGATE_LIMIT];
    const struct sample *sample = &job->samples[batch];
    struct series series = sample_series(sample, group);
    if (series.count)
        series_pick(&series, job->percents, job->percent_count, picks);
    for (size_t i = 0; i < job->percent_count; i++)
        columns[job->steps[plain + i].index] =
            series.count ? number_of_key(sample->domain, picks[i].key) : NO_VALUE;
    return true;
}

/* NO_KEY stands for the one row of an empty input. */
static bool put_row(struct stats *stats, int batch, uint32_t group)
{
    const struct aggregates *aggregates = &stats->settings->aggregates;
    const char *state =
        stats->tables[batch].states.data + (group == NO_KEY ? 0 : group * stats->state_size);
    struct value *columns = summary_row(&stats->summary, &stats->intake.batches[batch], group);
    for (size_t i = 0; i < aggregates->count; i++)
        if (!aggregates->items[i].field)
            columns[i] = value_uint(*(const uint64_t *)state);
    for (size_t i = 0; i < stats->intake.value_count; i++)
        if (!read_job(&stats->jobs[i], batch, group, state, columns))
            return false;
    summary_put(&stats->summary);
    return writer_ok(stats->summary.writer);
}

static void clear_table(struct stats *stats, int batch)
{
    struct table *table = &stats->tables[batch];
    for (size_t i = 0; i < stats->intake.value_count; i++) {
        struct job *job = &stats->jobs[i];
        sample_clear(&job->samples[batch]);
        for (const struct step *step = job->steps; step < job->steps + job->step_count; step++)
            if (step->function == FUNCTION_FIRST || step->function == FUNCTION_LAST)
                for (size_t at = step->offset; at < table->states.size; at += stats->state_size)
                    buffer_free(&((struct held *)(table->states.data + at))->bytes);
    }
    table->states.size = table->held_size = 0;
    key_set_clear(&table->seen);
}

static bool begin_results(struct stats *stats, int batch)
{
    struct intake *intake = &stats->intake;
    enum hint hints[AGGREGATE_LIMIT];
    bool is_approximate = false;
    for (size_t i = 0; i < stats->settings->aggregates.count; i++)
        hints[i] = HINT_NONE;
    for (size_t i = 0; i < intake->value_count; i++) {
        struct job *job = &stats->jobs[i];
        if (job->percent_count && !sample_close(&job->samples[batch], &intake->stage.counters))
            return false;
        is_approximate |= job->samples[batch].is_approximate;
        for (const struct step *step = job->steps; step < job->steps + job->step_count; step++)
            hints[step->index] = aggregate_hint(step->aggregate, intake->values[i].hint);
    }
    summary_begin(&stats->summary, intake, &intake->batches[batch], hints, is_approximate);
    return true;
}

static bool emit(struct intake *intake, int batch)
{
    struct stats *stats = (struct stats *)intake;
    const struct groups *groups = &intake->batches[batch].groups;
    bool ok = begin_results(stats, batch);
    if (ok && !groups->keys.count && !intake->key_count)
        ok = add_state(&stats->tables[batch], stats->state_size) && put_row(stats, batch, NO_KEY);
    uint32_t *order = groups_in_order(groups);
    for (uint32_t i = 0; ok && i < groups->keys.count; i++)
        ok = put_row(stats, batch, order[i]);
    free(order);
    clear_table(stats, batch);
    return ok && summary_end(&stats->summary, intake);
}

static void close_stats(struct stage *stage)
{
    struct stats *stats = (struct stats *)stage;
    for (int batch = 0; batch < BATCH_COUNT; batch++) {
        clear_table(stats, batch);
        buffer_free(&stats->tables[batch].states);
        key_set_free(&stats->tables[batch].seen);
        for (size_t i = 0; i < stats->intake.value_count; i++)
            sample_free(&stats->jobs[i].samples[batch]);
    }
    for (size_t i = 0; i < stats->intake.value_count; i++)
        free(stats->jobs[i].steps);
    free(stats->jobs);
    buffer_free(&stats->scratch);
    summary_free(&stats->summary);
    intake_free(&stats->intake);
    free(stats);
}

static void add_step(struct stats *stats, struct job *job, size_t index)
{
    const struct aggregate *aggregate = &stats->settings->aggregates.items[index];
    size_t plain = job->step_count - job->percent_count, at = plain;
    if (aggregate->function == FUNCTION_PERCENTILE) {
        size_t place = job->percent_count++;
        for (; place && job->percents[place - 1] > aggregate->percent; place--)
            job->percents[place] = job->percents[place - 1];
        job->percents[place] = aggregate->percent;
        at += place;
    }
    job->steps = mem_resize(job->steps, job->step_count + 1, sizeof *job->steps);
    memmove(job->steps + at + 1, job->steps + at, (job->step_count++ - at) * sizeof *job->steps);
    job->steps[at] = (struct step){aggregate, aggregate->function, index, stats->state_size};
    job->needs_numbers |= aggregate->function >= FUNCTION_SUM;
    stats->state_size += state_size(aggregate->function);
}

struct stage *stats_new(const struct stats_settings *settings, struct writer *writer)
{
    struct stats *stats = NEW(struct stats);
    struct intake *intake = &stats->intake;
    intake_init(intake, &settings->groups, settings->every);
    intake->stage.take = take;
    intake->stage.close = close_stats;
    intake->stage.mirror = settings->every ? writer : NULL;
    intake->emit = emit;
    stats->settings = settings;
    stats->summary = (struct summary){.writer = writer, .event = "stats"};
    stats->state_size = sizeof(uint64_t);
    stats->jobs = mem_alloc(settings->aggregates.count, sizeof *stats->jobs);
    for (size_t i = 0; i < settings->aggregates.count; i++) {
        const struct aggregate *aggregate = &settings->aggregates.items[i];
        list_add(&stats->summary.names, aggregate->column, strlen(aggregate->column));
        /* Beside a count of all records, a sum of only some of them would mislead. */
        if (!aggregate->field)
            intake->warns_of_absence = true;
        else
            add_step(stats, &stats->jobs[intake_add_value(intake, aggregate->field)], i);
    }
    return &intake->stage;
}

bool stats_check(const struct stats_settings *settings)
{
    static const char *const own[] = {PERIOD_COLUMNS, APPROXIMATE_COLUMN, NULL};
    const char *const *taken = settings->every ? own : own + 3;
    const struct aggregates *aggregates = &settings->aggregates;
    for (size_t i = 0; i < aggregates->count; i++) {
        const char *column = aggregates->items[i].column;
        bool clashes = list_has(&settings->groups, column);
        for (size_t j = 0; j < i; j++)
            clashes |= strcmp(column, aggregates->items[j].column) == 0;
        for (const char *const *name = taken; *name; name++)
            clashes |= strcmp(column, *name) == 0;
        if (clashes)
            return error_set("two columns would be called %s; put NAME= before the aggregate",
                             column);
    }
    return intake_check_keys(&settings->groups, taken);
}
