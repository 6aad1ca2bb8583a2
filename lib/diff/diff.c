#include "diff/diff.h"

#include <math.h>
#include <stdlib.h>

#include "agg/aggregator.h"
#include "agg/summary.h"
#include "base/error.h"
#include "base/mem.h"
#include "diff/permutation.h"
#include "diff/ranks.h"

enum { RUN_VALUE_LIMIT = 2000000, ENOUGH_RECORDS = 20 };
enum { BASE, NEW_RUNS, SIDE_COUNT };

#define DIFF_COLUMNS "base", "new", "base_runs", "new_runs", "ratio", "p", "verdict"

/* The aggregate of one group in one run. */
struct run_value {
    struct value value;
    uint32_t group, run;
    bool is_thin; /* a percentile of too few records */
};

/* One side of one group. */
struct run_set {
    struct value *values; /* sorted */
    size_t count, thin_count;
};

struct diff {
    struct intake intake; /* its last key is the trace */
    const struct diff_settings *settings;
    struct aggregator *aggregator;
    struct summary summary;
    struct groups groups, traces;
    struct buffer key;
    struct run_value *values;
    size_t count, capacity;
    uint32_t run_count, base_count;
    enum hint hint;
};

static bool take(struct stage *stage, struct rows *rows)
{
    return aggregator_take(((struct diff *)stage)->aggregator, rows);
}

static uint32_t put_key(struct diff *diff, struct groups *groups, const struct value *values,
                        size_t count)
{
    diff->key.size = 0;
    buffer_room(&diff->key, 0);
    for (size_t i = 0; i < count; i++)
        value_pack(&diff->key, values[i]);
    return groups_put(groups, &diff->key);
}

static bool add_value(struct diff *diff, struct run_value value)
{
    if (diff->count == RUN_VALUE_LIMIT)
        return error_set("more than the limit of %d values, one for each group in each run; group "
                         "by fewer fields",
                         RUN_VALUE_LIMIT);
    GROW(diff->values, diff->capacity, diff->count + 1);
    diff->values[diff->count++] = value;
    return true;
}

/* Whether a percentile has too few records. It is then just their maximum or minimum, which depends
 * on how many there are. */
static bool is_thin(const struct aggregate *aggregate, uint64_t records)
{
    double tail = MIN(aggregate->percent, 100 - aggregate->percent);
    return aggregate->function == FUNCTION_PERCENTILE && tail > 0 && records < ENOUGH_RECORDS &&
           (double)records * tail < 50;
}

static bool add_group(struct diff *diff, uint32_t group)
{
    const struct aggregate *aggregate = diff->settings->aggregates.items;
    struct value keys[GROUP_FIELD_LIMIT + 1], results[2] = {0};
    size_t count = groups_key(&diff->intake.periods[0].groups, group, keys) - 1;
    uint32_t number = put_key(diff, &diff->groups, keys, count),
             trace = put_key(diff, &diff->traces, keys + count, 1);
    if (number == NO_KEY || trace == NO_KEY ||
        !aggregator_read(diff->aggregator, 0, group, results))
        return false;
    if (results[0].kind && (!value_is_number(results[0]) || !isfinite(value_to_float(results[0]))))
        return error_set("%s is not a finite number in every run, so it cannot be compared",
                         aggregate->column);
    return !results[0].kind ||
           add_value(diff, (struct run_value){results[0], number, diff->run_count + trace,
                                              is_thin(aggregate, results[1].u)});
}

/* A segment with no records is a run too. */
static bool emit(struct intake *intake, int period)
{
    struct diff *diff = (struct diff *)intake;
    enum hint hints[2];
    bool is_approximate, ok = aggregator_close(diff->aggregator, period, hints, &is_approximate);
    for (uint32_t i = 0; ok && i < intake->periods[period].groups.keys.count; i++)
        ok = add_group(diff, i);
    diff->hint = ok ? hints[0] : HINT_NONE;
    diff->run_count += MAX(diff->traces.keys.count, 1);
    groups_clear(&diff->traces);
    aggregator_clear(diff->aggregator, period);
    return ok;
}

void diff_end_base(struct stage *stage)
{
    struct diff *diff = (struct diff *)stage;
    diff->base_count = diff->run_count;
}

static int compare_by_run(const void *first, const void *second)
{
    const struct run_value *a = first, *b = second;
    return a->group < b->group || (a->group == b->group && a->run < b->run) ? -1 : 1;
}

static int compare_values(const void *a, const void *b)
{
    return value_compare(*(const struct value *)a, *(const struct value *)b);
}

/* In a run that lacks a group, its count or its sum is 0. Its other aggregates have no value. */
static bool add_zeros(struct diff *diff)
{
    enum function function = diff->settings->aggregates.items[0].function;
    if (function != FUNCTION_COUNT && function != FUNCTION_DISTINCT && function != FUNCTION_SUM)
        return true;
    size_t at = 0, end = diff->count;
    qsort(diff->values, end, sizeof *diff->values, compare_by_run);
    for (uint32_t group = 0; group < diff->groups.keys.count; group++)
        for (uint32_t run = 0; run < diff->run_count; run++)
            if (at < end && diff->values[at].group == group && diff->values[at].run == run)
                at++;
            else if (!add_value(diff, (struct run_value){value_int(0), group, run, false}))
                return false;
    return true;
}

/* The values of all groups, in the two forms that the two tests take. */
struct comparison {
    struct run_set (*sets)[SIDE_COUNT];
    struct scored_group *scored;
    struct value *values;
    struct run_score *scores;
};

static struct comparison compare_runs(struct diff *diff)
{
    size_t group_count = diff->groups.keys.count;
    struct comparison all = {
        mem_alloc(group_count, sizeof *all.sets), mem_alloc(group_count, sizeof *all.scored),
        mem_alloc(diff->count, sizeof *all.values), mem_alloc(diff->count, sizeof *all.scores)};
    qsort(diff->values, diff->count, sizeof *diff->values, compare_by_run);
    for (size_t group = 0, at = 0; group < group_count; group++) {
        struct run_set *sets = all.sets[group];
        size_t first = at;
        for (; at < diff->count && diff->values[at].group == group; at++) {
            const struct run_value *each = &diff->values[at];
            all.values[at] = each->value;
            all.scores[at] = (struct run_score){value_to_float(each->value), each->run};
            sets[each->run >= diff->base_count].count++;
            sets[each->run >= diff->base_count].thin_count += each->is_thin;
        }
        bool can_tell = permutation_can_tell(sets[BASE].count, sets[NEW_RUNS].count);
        for (size_t side = BASE; side < SIDE_COUNT; side++) {
            sets[side].values = all.values + first + (side == BASE ? 0 : sets[BASE].count);
            qsort(sets[side].values, sets[side].count, sizeof *all.values, compare_values);
            can_tell &= 2 * sets[side].thin_count < sets[side].count;
        }
        all.scored[group] =
            (struct scored_group){all.scores + first, can_tell ? at - first : 0, false};
    }
    permutation_test(all.scored, group_count, diff->base_count, diff->run_count - diff->base_count);
    return all;
}

/* Runs are few, so picking the lower of the middle two, as tk-stats may, would hide a rise. */
static struct value median(const struct run_set *set)
{
    if (!set->count)
        return NO_VALUE;
    struct value low = set->values[(set->count - 1) / 2], high = set->values[set->count / 2];
    if (low.kind != VALUE_FLOAT && high.kind == low.kind && (high.u - low.u) % 2 == 0)
        return (struct value){.kind = low.kind, .u = low.u + (high.u - low.u) / 2};
    return value_float(value_to_float(low) / 2 + value_to_float(high) / 2);
}

static bool lies_above(const struct run_set *a, const struct run_set *b)
{
    return value_compare(a->values[0], b->values[b->count - 1]) > 0;
}

static const char *judge(const struct diff *diff, const struct run_set *sets,
                         const struct scored_group *scored, struct rank_test test)
{
    if (!scored->count)
        return "unsure";
    double base = value_to_float(median(&sets[BASE])),
           change = value_to_float(median(&sets[NEW_RUNS])) - base;
    if (change * test.direction <= fabs(base) * diff->settings->threshold / 100)
        return "same";
    if (test.p >= 0.05 && !lies_above(&sets[BASE], &sets[NEW_RUNS]) &&
        !lies_above(&sets[NEW_RUNS], &sets[BASE]))
        return "same";
    return !scored->stands_out ? "unsure" : change > 0 ? "higher" : "lower";
}

static bool put_row(struct diff *diff, uint32_t group, const struct comparison *all)
{
    const struct run_set *sets = all->sets[group];
    struct value base = median(&sets[BASE]), latest = median(&sets[NEW_RUNS]);
    bool has_both = base.kind && latest.kind;
    struct rank_test test = has_both ? rank_test(sets[BASE].values, sets[BASE].count,
                                                 sets[NEW_RUNS].values, sets[NEW_RUNS].count)
                                     : (struct rank_test){0};
    const char *verdict = judge(diff, sets, &all->scored[group], test);
    if (diff->settings->fail && strcmp(verdict, "higher") == 0)
        diff->intake.stage.status = status_worse(diff->intake.stage.status, STATUS_MATCHED);
    struct value columns[] = {base,
                              latest,
                              value_uint(sets[BASE].count),
                              value_uint(sets[NEW_RUNS].count),
                              has_both && value_to_float(base) != 0
                                  ? value_float(value_to_float(latest) / value_to_float(base))
                                  : NO_VALUE,
                              has_both ? value_float(test.p) : NO_VALUE,
                              value_text(verdict)};
    struct value *keys = summary_keys(&diff->summary);
    memcpy(keys + groups_key(&diff->groups, group, keys), columns, sizeof columns);
    return summary_put(&diff->summary);
}

static bool conclude(struct intake *intake)
{
    struct diff *diff = (struct diff *)intake;
    /* A verdict on part of a run would mislead. */
    if (intake->stage.status == STATUS_INTERRUPTED)
        return true;
    if (!diff->base_count || diff->base_count == diff->run_count)
        return error_set("the %s stream holds no trace", diff->base_count ? "new" : "base");
    intake->key_count--; /* the rows do not name the trace */
    if (!intake->key_count)
        put_key(diff, &diff->groups, NULL, 0);
    GROW(diff->values, diff->capacity, 1);
    if (!add_zeros(diff))
        return false;
    enum hint hints[7] = {diff->hint, diff->hint};
    summary_begin(&diff->summary, &intake->periods[0], hints, false);
    struct comparison all = compare_runs(diff);
    uint32_t *order = groups_in_order(&diff->groups);
    bool ok = true, has_judged = false;
    for (uint32_t i = 0; ok && i < diff->groups.keys.count; i++) {
        ok = put_row(diff, order[i], &all);
        has_judged |= all.scored[i].count > 0;
    }
    free(order);
    free(all.sets);
    free(all.scored);
    free(all.values);
    free(all.scores);
    return ok && summary_end(&diff->summary) &&
           (has_judged || !diff->settings->fail ||
            error_set("--fail cannot judge, as the runs or their records are too few; it takes 4 "
                      "runs a side, or 20 against 1"));
}

static void close_diff(struct stage *stage)
{
    struct diff *diff = (struct diff *)stage;
    aggregator_free(diff->aggregator);
    summary_free(&diff->summary);
    groups_free(&diff->groups);
    groups_free(&diff->traces);
    buffer_free(&diff->key);
    free(diff->values);
    intake_free(&diff->intake);
    free(diff);
}

struct stage *diff_new(const struct diff_settings *settings, struct writer *writer)
{
    static const char *const columns[] = {DIFF_COLUMNS};
    struct diff *diff = NEW(struct diff);
    intake_init(&diff->intake, &(struct intake_calls){take, emit, close_diff}, &settings->groups,
                0);
    intake_add_key(&diff->intake, "_trace");
    diff->intake.conclude = conclude;
    diff->settings = settings;
    diff->aggregator = aggregator_new(&diff->intake, &settings->aggregates);
    summary_init(&diff->summary, &diff->intake, writer, "diff");
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        summary_add_column(&diff->summary, columns[i]);
    return &diff->intake.stage;
}

bool diff_prepare(struct diff_settings *settings, const char *aggregate)
{
    struct aggregates *aggregates = &settings->aggregates;
    if (!aggregates_parse(aggregates, aggregate))
        return false;
    if (aggregates->count != 1)
        return error_set("give one aggregate, such as 'p99(latency)'");
    if (list_has(&settings->groups, "_trace"))
        return error_set("each trace is one run, so -g cannot name _trace");
    if (aggregates->items[0].function == FUNCTION_PERCENTILE)
        aggregates->items[aggregates->count++] = (struct aggregate){
            .function = FUNCTION_COUNT, .field = mem_string(aggregates->items[0].field)};
    return intake_check_keys(&settings->groups, (const char *const[]){DIFF_COLUMNS, NULL});
}
