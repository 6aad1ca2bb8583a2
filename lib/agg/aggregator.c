#include "agg/aggregator.h"

#include <stdlib.h>

#include "agg/moments.h"
#include "agg/sample.h"
#include "base/error.h"
#include "base/mem.h"

enum { GROUP_STATE_LIMIT = 1 << 30 };

_Static_assert((int)AGGREGATE_LIMIT <= (int)PERCENT_LIMIT, "one call picks all percentiles");

/* For first and last: a value that owns its bytes. */
struct kept_value {
    struct value value;
    struct buffer bytes;
};

/* One aggregate's part in each group's state, which starts with the count of its records. */
struct accumulator {
    const struct aggregate *aggregate;
    enum function function;
    size_t index, offset;
};

/* The aggregates of one field. Its percentiles come last among them, in rising order. */
struct field_aggregates {
    struct accumulator *accumulators;
    size_t count, percent_count;
    bool needs_numbers;
    double percents[AGGREGATE_LIMIT];
    struct number_sample samples[PERIOD_COUNT];
};

struct group_states {
    struct buffer states;
    struct key_set seen; /* for distinct: the place of the state, then the value */
    size_t kept_size;
};

struct aggregator {
    struct intake *intake;
    const struct aggregates *aggregates;
    struct field_aggregates *fields; /* by value field */
    size_t state_size;
    struct group_states tables[PERIOD_COUNT];
    struct buffer scratch;
};

static size_t state_size(enum function function)
{
    static const size_t sizes[] = {
        [FUNCTION_COUNT] = sizeof(uint64_t),          [FUNCTION_DISTINCT] = sizeof(uint64_t),
        [FUNCTION_FIRST] = sizeof(struct kept_value), [FUNCTION_LAST] = sizeof(struct kept_value),
        [FUNCTION_SUM] = sizeof(struct sum),          [FUNCTION_MEAN] = sizeof(struct sum),
        [FUNCTION_MIN] = sizeof(struct value),        [FUNCTION_MAX] = sizeof(struct value),
        [FUNCTION_STDDEV] = sizeof(struct spread),    [FUNCTION_PERCENTILE] = 0};
    return (sizes[function] + 7) / 8 * 8;
}

static bool refuse_size(void)
{
    return error_set("the groups need more than the limit of %d MiB; group by fewer fields, "
                     "or ask for fewer aggregates",
                     GROUP_STATE_LIMIT >> 20);
}

static bool keep_value(struct group_states *table, struct kept_value *kept, struct value value)
{
    kept->value = value;
    if (value.kind < VALUE_STRING)
        return true;
    table->kept_size -= kept->bytes.capacity;
    kept->bytes.size = 0;
    buffer_add(&kept->bytes, value.bytes, value.size);
    kept->value.bytes = buffer_text(&kept->bytes);
    table->kept_size += kept->bytes.capacity;
    return table->states.size + table->kept_size <= GROUP_STATE_LIMIT || refuse_size();
}

static bool count_if_new(struct aggregator *aggregator, struct group_states *table, uint64_t *count,
                         struct value value)
{
    uint32_t known = table->seen.count;
    aggregator->scratch.size = 0;
    buffer_add_u32(&aggregator->scratch, (uint32_t)((char *)count - table->states.data));
    value_pack(&aggregator->scratch, value_canonical(value));
    if (key_set_put(&table->seen, aggregator->scratch.data, aggregator->scratch.size) == NO_KEY)
        return error_set("distinct has met more than the limit of %d values, or of %d MiB of them; "
                         "keep fewer records with tk-select, or use --every",
                         KEY_SET_LIMIT, KEY_BYTES_LIMIT >> 20);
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
static inline bool accumulate(struct aggregator *aggregator, struct group_states *table,
                              enum function function, void *state, struct value value)
{
    switch (function) {
    case FUNCTION_COUNT:
        ++*(uint64_t *)state;
        return true;
    case FUNCTION_DISTINCT:
        return count_if_new(aggregator, table, state, value);
    case FUNCTION_FIRST:
        return ((struct kept_value *)state)->value.kind || keep_value(table, state, value);
    case FUNCTION_LAST:
        return keep_value(table, state, value);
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

static inline bool take_value(struct aggregator *aggregator, int period, uint32_t group,
                              size_t index, struct value value)
{
    struct field_aggregates *field = &aggregator->fields[index];
    struct group_states *table = &aggregator->tables[period];
    char *state = table->states.data + group * aggregator->state_size;
    struct value number = field->needs_numbers
                              ? intake_number(&aggregator->intake->values[index], value, false)
                              : NO_VALUE;
    for (size_t i = 0; value.kind && i < field->count - field->percent_count; i++) {
        const struct accumulator *each = &field->accumulators[i];
        struct value taken = each->function >= FUNCTION_SUM ? number : value;
        if (taken.kind &&
            !accumulate(aggregator, table, each->function, state + each->offset, taken))
            return false;
    }
    return !field->percent_count || !number.kind ||
           sample_add(&field->samples[period], group, number, 0);
}

static bool add_state(struct group_states *table, size_t size)
{
    if (table->states.size + table->kept_size + size > GROUP_STATE_LIMIT)
        return refuse_size();
    memset(buffer_extend(&table->states, size), 0, size);
    return true;
}

bool aggregator_take(struct aggregator *aggregator, struct rows *rows)
{
    struct intake *intake = aggregator->intake;
    struct rows local = *rows;
    struct intake_row row = {0};
    while (intake_next(intake, &local, &row)) {
        uint32_t group = intake_group(intake, &row);
        struct group_states *table = &aggregator->tables[row.period];
        size_t at = group * aggregator->state_size;
        if (group == NO_KEY ||
            (at == table->states.size && !add_state(table, aggregator->state_size)))
            return false;
        ++*(uint64_t *)(table->states.data + at);
        for (size_t i = 0; i < intake->value_count; i++)
            if (!take_value(aggregator, row.period, group, i, intake_value(&row, i)))
                return false;
    }
    *rows = local;
    return row.period != PERIOD_FAILED;
}

static bool read_result(const struct accumulator *each, const void *state, struct value *result)
{
    switch (each->function) {
    case FUNCTION_COUNT:
    case FUNCTION_DISTINCT:
        *result = value_uint(*(const uint64_t *)state);
        return true;
    case FUNCTION_SUM:
        return sum_total(state, result) ||
               error_set("the sum of %s does not fit in 64 bits; ask for its mean, "
                         "or scale it down first with tk-select -s",
                         each->aggregate->field);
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

static bool read_field(const struct field_aggregates *field, int period, uint32_t group,
                       const char *state, struct value *columns)
{
    size_t plain = field->count - field->percent_count;
    for (const struct accumulator *each = field->accumulators; each < field->accumulators + plain;
         each++)
        if (!read_result(each, state + each->offset, &columns[each->index]))
            return false;
    struct tagged_key picks[AGGREGATE_LIMIT];
    const struct number_sample *sample = &field->samples[period];
    struct series series = sample_series(sample, group);
    if (series.count)
        series_pick(&series, field->percents, field->percent_count, picks);
    for (size_t i = 0; i < field->percent_count; i++)
        columns[field->accumulators[plain + i].index] =
            series.count ? number_of_key(sample->domain, picks[i].key) : NO_VALUE;
    return true;
}

bool aggregator_read(struct aggregator *aggregator, int period, uint32_t group,
                     struct value *results)
{
    struct group_states *table = &aggregator->tables[period];
    if (group == NO_KEY && !add_state(table, aggregator->state_size))
        return false;
    const char *state = table->states.data + (group == NO_KEY ? 0 : group * aggregator->state_size);
    for (size_t i = 0; i < aggregator->aggregates->count; i++)
        if (!aggregator->aggregates->items[i].field)
            results[i] = value_uint(*(const uint64_t *)state);
    for (size_t i = 0; i < aggregator->intake->value_count; i++)
        if (!read_field(&aggregator->fields[i], period, group, state, results))
            return false;
    return true;
}

void aggregator_clear(struct aggregator *aggregator, int period)
{
    struct group_states *table = &aggregator->tables[period];
    for (size_t i = 0; i < aggregator->intake->value_count; i++) {
        struct field_aggregates *field = &aggregator->fields[i];
        sample_clear(&field->samples[period]);
        for (const struct accumulator *each = field->accumulators;
             each < field->accumulators + field->count; each++)
            if (each->function == FUNCTION_FIRST || each->function == FUNCTION_LAST)
                for (size_t at = each->offset; at < table->states.size;
                     at += aggregator->state_size)
                    buffer_free(&((struct kept_value *)(table->states.data + at))->bytes);
    }
    table->states.size = table->kept_size = 0;
    key_set_clear(&table->seen);
}

bool aggregator_close(struct aggregator *aggregator, int period, enum hint *hints,
                      bool *is_approximate)
{
    struct intake *intake = aggregator->intake;
    *is_approximate = false;
    for (size_t i = 0; i < aggregator->aggregates->count; i++)
        hints[i] = HINT_NONE;
    for (size_t i = 0; i < intake->value_count; i++) {
        struct field_aggregates *field = &aggregator->fields[i];
        if (field->percent_count && !sample_close(&field->samples[period], &intake->stage.counters))
            return false;
        *is_approximate |= field->samples[period].is_approximate;
        for (const struct accumulator *each = field->accumulators;
             each < field->accumulators + field->count; each++)
            hints[each->index] = aggregate_hint(each->aggregate, intake->values[i].hint);
    }
    return true;
}

void aggregator_free(struct aggregator *aggregator)
{
    for (int period = 0; period < PERIOD_COUNT; period++) {
        aggregator_clear(aggregator, period);
        buffer_free(&aggregator->tables[period].states);
        key_set_free(&aggregator->tables[period].seen);
        for (size_t i = 0; i < aggregator->intake->value_count; i++)
            sample_free(&aggregator->fields[i].samples[period]);
    }
    for (size_t i = 0; i < aggregator->intake->value_count; i++)
        free(aggregator->fields[i].accumulators);
    free(aggregator->fields);
    buffer_free(&aggregator->scratch);
    free(aggregator);
}

static void add_accumulator(struct aggregator *aggregator, struct field_aggregates *field,
                            size_t index)
{
    const struct aggregate *aggregate = &aggregator->aggregates->items[index];
    size_t plain = field->count - field->percent_count, at = plain;
    if (aggregate->function == FUNCTION_PERCENTILE) {
        size_t place = field->percent_count++;
        for (; place && field->percents[place - 1] > aggregate->percent; place--)
            field->percents[place] = field->percents[place - 1];
        field->percents[place] = aggregate->percent;
        at += place;
    }
    field->accumulators =
        mem_resize(field->accumulators, field->count + 1, sizeof *field->accumulators);
    memmove(field->accumulators + at + 1, field->accumulators + at,
            (field->count++ - at) * sizeof *field->accumulators);
    field->accumulators[at] =
        (struct accumulator){aggregate, aggregate->function, index, aggregator->state_size};
    field->needs_numbers |= aggregate->function >= FUNCTION_SUM;
    aggregator->state_size += state_size(aggregate->function);
}

struct aggregator *aggregator_new(struct intake *intake, const struct aggregates *aggregates)
{
    struct aggregator *aggregator = NEW(struct aggregator);
    aggregator->intake = intake;
    aggregator->aggregates = aggregates;
    aggregator->state_size = sizeof(uint64_t);
    aggregator->fields = mem_alloc(aggregates->count, sizeof *aggregator->fields);
    for (size_t i = 0; i < aggregates->count; i++) {
        const struct aggregate *aggregate = &aggregates->items[i];
        /* Beside a count of all records, a sum of only some of them would mislead. */
        if (!aggregate->field)
            intake->warns_of_absence = true;
        else
            add_accumulator(aggregator,
                            &aggregator->fields[intake_add_value(intake, aggregate->field)], i);
    }
    return aggregator;
}
