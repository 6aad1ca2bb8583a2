#include "plot/lanes.h"

#include <stdlib.h>

#include "agg/intake.h"
#include "agg/spill.h"
#include "base/error.h"
#include "base/mem.h"
#include "draw/lanes.h"

enum { INTERVAL_MEMORY = 2 << 20 };

static const struct counter_kind not_intervals = {"records_not_intervals",
                                                  "records left out because they are not intervals",
                                                  true},
                                 no_room = {"intervals_not_drawn",
                                            "intervals left out of the timeline for lack of room",
                                            true};

/* No column can be chosen until the whole range of time is known, so intervals wait in this form.
 */
struct kept_interval {
    int64_t start, end;
    uint32_t group, is_idle;
};

/* A lane or a kind, under its name in a map. */
struct lane_name {
    uint64_t time;
    size_t arrival, number; /* its index in the chart; past the cap if it has none */
};

/* A group is a trace, a lane and a kind. */
struct lane_group {
    uint64_t time, busy_time;
    bool is_busy;
    struct lane_name *lane, *kind; /* the kind is NULL if it was only idle */
};

struct lane_plot {
    struct intake intake;
    const struct plot_settings *settings;
    struct output *output;
    struct spill intervals;
    struct lane_group *groups;
    size_t capacity;
    struct extent extent;
    uint64_t count, points, idle_count, idle_time, left_out;
    struct map lanes, kinds;
    struct lane_chart chart;
};

static void add_time(uint64_t *sum, uint64_t time)
{
    *sum += MIN(time, UINT64_MAX - *sum);
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct lane_plot *plot = (struct lane_plot *)stage;
    struct intake_row row = {0};
    while (intake_next(&plot->intake, rows, &row)) {
        struct interval when;
        if (timing_read(&row.binding->timing, &row.record, &when) != MOMENT_INTERVAL) {
            plot->points++;
            continue;
        }
        bool is_idle = !record_int_or(&row.record, row.binding->pid, 1) &&
                       strcmp(row.record.type->event, "sched_slice") == 0;
        struct kept_interval kept = {when.start, when.end, intake_group(&plot->intake, &row),
                                     is_idle};
        if (kept.group == NO_KEY ||
            !spill_add(&plot->intervals, &kept, sizeof kept, INTERVAL_MEMORY))
            return false;
        if (kept.group >= plot->capacity)
            GROW(plot->groups, plot->capacity, (size_t)kept.group + 1);
        struct lane_group *group = &plot->groups[kept.group];
        uint64_t time = (uint64_t)when.end - (uint64_t)when.start;
        add_time(&group->time, time);
        add_time(is_idle ? &plot->idle_time : &group->busy_time, time);
        group->is_busy |= !is_idle;
        plot->idle_count += is_idle;
        plot->count++;
        extent_add(&plot->extent, when.start);
        extent_add(&plot->extent, when.end);
    }
    return row.period != PERIOD_FAILED;
}

static struct lane_name *put_name(struct map *names, struct buffer *text, uint64_t time)
{
    bool is_new;
    struct lane_name *name = map_put(names, buffer_text(text), text->size, &is_new);
    if (is_new)
        name->arrival = names->count;
    add_time(&name->time, time);
    text->size = 0;
    return name;
}

/* Lanes arrive in the order of their values. The trace, the first key, is named if there are
 * several. */
static void name_groups(struct lane_plot *plot)
{
    const struct intake *intake = &plot->intake;
    const struct groups *groups = &intake->periods[0].groups;
    const struct list *fields = &plot->settings->fields;
    size_t first = !intake->traces_differ || list_has(fields, "_trace"), end = 1 + fields->count;
    uint32_t *order = groups_in_order(groups);
    struct buffer text = {0};
    for (uint32_t i = 0; i < groups->keys.count; i++) {
        struct lane_group *group = &plot->groups[order[i]];
        struct value keys[GROUP_FIELD_LIMIT + 1];
        groups_key(groups, order[i], keys);
        intake_describe(intake, &text, keys, first, end, false);
        group->lane = put_name(&plot->lanes, &text, group->time);
        if (!group->is_busy)
            continue;
        intake_describe(intake, &text, keys, end, intake->key_count, false);
        group->kind = put_name(&plot->kinds, &text, group->busy_time);
    }
    buffer_free(&text);
    free(order);
}

static int compare_times(const void *first, const void *second)
{
    const struct lane_name *a = *(struct lane_name *const *)first,
                           *b = *(struct lane_name *const *)second;
    return a->time > b->time || (a->time == b->time && a->arrival < b->arrival) ? -1 : 1;
}

/* Numbers the names by falling time. */
static void rank_names(struct map *names)
{
    struct lane_name **ranked = mem_alloc(names->count, sizeof *ranked), **next = ranked;
    for (struct lane_name *name = map_first(names); name; name = map_next(name))
        *next++ = name;
    qsort(ranked, names->count, sizeof *ranked, compare_times);
    for (size_t i = 0; i < names->count; i++)
        ranked[i]->number = i;
    free(ranked);
}

static void choose_lanes_and_kinds(struct lane_plot *plot)
{
    struct lane_chart *chart = &plot->chart;
    name_groups(plot);
    rank_names(&plot->lanes);
    rank_names(&plot->kinds);
    for (struct lane_name *lane = map_first(&plot->lanes); lane; lane = map_next(lane)) {
        if (lane->number < LANE_CAP) {
            lane->number = chart->lane_count++;
            chart->lanes[lane->number].name = map_key(&plot->lanes, lane, NULL);
        }
    }
    for (struct lane_name *kind = map_first(&plot->kinds); kind; kind = map_next(kind)) {
        kind->number = MIN(kind->number, KIND_OTHERS);
        chart->kinds[kind->number].name =
            kind->number == KIND_OTHERS ? "(others)" : map_key(&plot->kinds, kind, NULL);
        add_time(&chart->kinds[kind->number].time, kind->time);
    }
    if (plot->idle_count)
        chart->kinds[KIND_IDLE] = (struct lane_kind){"(idle)", plot->idle_time};
}

static void place_interval(void *context, const void *item)
{
    struct lane_plot *plot = context;
    const struct kept_interval *kept = item;
    const struct lane_group *group = &plot->groups[kept->group];
    struct lane_interval interval = {
        kept->start, kept->end, group->lane->number,
        kept->is_idle ? KIND_IDLE : group->kind->number,
        .name = kept->is_idle ? "idle" : map_key(&plot->kinds, group->kind, NULL)};
    plot->left_out += interval.lane >= LANE_CAP || !lane_chart_add(&plot->chart, interval);
}

static const char *summarize(const struct lane_plot *plot, struct list *texts)
{
    struct buffer text = {0};
    label_count(&text, plot->count);
    buffer_add_text(&text, plot->count == 1 ? " interval" : " intervals");
    if (plot->count) {
        buffer_add_text(&text, " in ");
        label_amount(&text, (uint64_t)plot->extent.last - (uint64_t)plot->extent.first,
                     hint_length(plot->intake.clock));
    }
    if (plot->left_out) {
        buffer_add_text(&text, "; no room for ");
        label_count(&text, plot->left_out);
    }
    if (plot->lanes.count > LANE_CAP)
        buffer_format(&text, ", as only the %d busiest of %zu lanes are drawn", LANE_CAP,
                      plot->lanes.count);
    const char *summary = label_keep(texts, &text);
    buffer_free(&text);
    return summary;
}

static bool emit(struct intake *intake, int period)
{
    (void)period;
    struct lane_plot *plot = (struct lane_plot *)intake;
    const struct plot_settings *settings = plot->settings;
    if (plot->points && !plot->count)
        return error_set("--lanes draws intervals, and the input has none; make them with "
                         "tk-spans, tk-latency or tk-join --pair");
    struct lane_chart *chart = &plot->chart;
    struct screen screen = screen_of(plot->output);
    struct list texts = {0};
    *chart = (struct lane_chart){.title = plot_title(settings, &settings->fields, &texts),
                                 .keys = plot_names(&settings->groups, &texts),
                                 .from = plot->extent.first,
                                 .to = plot->extent.last,
                                 .clock = intake->clock};
    choose_lanes_and_kinds(plot);
    lane_chart_begin(chart, settings->svg ? NULL : &screen);
    /* An interval ends after those that it encloses, so going backwards puts it above them. */
    bool ok =
        spill_replay(&plot->intervals, sizeof(struct kept_interval), true, place_interval, plot);
    chart->summary = summarize(plot, &texts);
    if (ok && settings->svg)
        lane_chart_draw_svg(chart, screen.out);
    else if (ok)
        lane_chart_draw_text(chart, &screen);
    counters_add(&intake->stage.counters, &not_intervals, plot->points);
    counters_add(&intake->stage.counters, &no_room, plot->left_out);
    lane_chart_free(chart);
    list_free(&texts);
    return ok;
}

static void close_lanes(struct stage *stage)
{
    struct lane_plot *plot = (struct lane_plot *)stage;
    spill_free(&plot->intervals);
    free(plot->groups);
    map_free(&plot->lanes);
    map_free(&plot->kinds);
    intake_free(&plot->intake);
    free(plot);
}

struct stage *lanes_new(const struct plot_settings *settings, struct output *output)
{
    struct lane_plot *plot = NEW(struct lane_plot);
    intake_init(&plot->intake, &(struct intake_calls){take, emit, close_lanes}, &(struct list){0},
                0);
    intake_add_key(&plot->intake, "_trace");
    for (size_t i = 0; i < settings->fields.count; i++)
        intake_add_key(&plot->intake, settings->fields.items[i]);
    for (size_t i = 0; i < settings->groups.count; i++)
        intake_add_key(&plot->intake, settings->groups.items[i]);
    plot->intake.has_one_clock = true;
    plot->settings = settings;
    plot->output = output;
    plot->extent = NO_EXTENT;
    plot->lanes = plot->kinds = MAP_OF(struct lane_name);
    return &plot->intake.stage;
}
