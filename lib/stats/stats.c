#include "stats/stats.h"

#include <stdlib.h>

#include "agg/aggregator.h"
#include "agg/summary.h"
#include "base/error.h"
#include "base/mem.h"

struct stats {
    struct intake intake;
    struct aggregator *aggregator;
    struct summary summary;
};

static bool take(struct stage *stage, struct rows *rows)
{
    return aggregator_take(((struct stats *)stage)->aggregator, rows);
}

static bool put_row(struct stats *stats, int period, uint32_t group)
{
    struct value *columns = summary_row(&stats->summary, &stats->intake.periods[period], group);
    return aggregator_read(stats->aggregator, period, group, columns) &&
           summary_put(&stats->summary);
}

static bool emit(struct intake *intake, int period)
{
    struct stats *stats = (struct stats *)intake;
    const struct groups *groups = &intake->periods[period].groups;
    enum hint hints[AGGREGATE_LIMIT];
    bool is_approximate;
    if (!aggregator_close(stats->aggregator, period, hints, &is_approximate))
        return false;
    summary_begin(&stats->summary, &intake->periods[period], hints, is_approximate);
    bool ok = groups->keys.count || intake->key_count || put_row(stats, period, NO_KEY);
    uint32_t *order = groups_in_order(groups);
    for (uint32_t i = 0; ok && i < groups->keys.count; i++)
        ok = put_row(stats, period, order[i]);
    free(order);
    aggregator_clear(stats->aggregator, period);
    return ok && summary_end(&stats->summary);
}

static void close_stats(struct stage *stage)
{
    struct stats *stats = (struct stats *)stage;
    aggregator_free(stats->aggregator);
    summary_free(&stats->summary);
    intake_free(&stats->intake);
    free(stats);
}

struct stage *stats_new(const struct stats_settings *settings, struct writer *writer)
{
    struct stats *stats = NEW(struct stats);
    const struct aggregates *aggregates = &settings->aggregates;
    intake_init(&stats->intake, &(struct intake_calls){take, emit, close_stats}, &settings->groups,
                settings->every);
    stats->aggregator = aggregator_new(&stats->intake, aggregates);
    summary_init(&stats->summary, &stats->intake, writer, "stats");
    for (size_t i = 0; i < aggregates->count; i++)
        summary_add_column(&stats->summary, aggregates->items[i].column);
    return &stats->intake.stage;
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
