#include "plot/plot.h"

#include <math.h>
#include <stdlib.h>

#include "agg/intake.h"
#include "base/error.h"
#include "base/mem.h"
#include "plot/curves.h"
#include "plot/grid.h"
#include "write/print.h"

struct plot {
    struct intake intake;
    const struct plot_settings *settings;
    struct output *output;
    struct curves curves;
    struct grid grid;
    uint64_t count, not_positive;
    double least, least_positive;
    struct value most;
    int64_t most_at;
    struct list texts; /* of the drawing */
    struct buffer text;
};

static void note_extremes(struct plot *plot, int64_t ts, struct value number)
{
    double y = value_to_float(number);
    if (!plot->count++ || y > value_to_float(plot->most)) {
        plot->most = number;
        plot->most_at = ts;
    }
    plot->least = MIN(plot->least, y);
    if (y > 0)
        plot->least_positive = MIN(plot->least_positive, y);
    else
        plot->not_positive++;
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct plot *plot = (struct plot *)stage;
    struct intake *intake = &plot->intake;
    const struct plot_settings *settings = plot->settings;
    for (struct record record; rows_next(rows, &record);) {
        const struct intake_binding *binding = intake_bind(intake, record.type);
        if (!binding)
            return false;
        if (binding->is_marker)
            continue;
        struct value number =
            intake_number(intake->values, record_column(&record, binding->values[0]), true);
        intake->untimed += number.kind && !binding->timing.ts;
        if (!number.kind || !binding->timing.ts)
            continue;
        int64_t ts = record_int(&record, binding->timing.ts);
        if (!plot->count)
            plot->grid = grid_new(settings->scale ? settings->scale != SCALE_LINEAR
                                                  : hint_is_length(intake->values->hint));
        note_extremes(plot, ts, number);
        if (settings->heatmap) {
            grid_add(&plot->grid, ts, number);
            continue;
        }
        uint32_t group = groups_find(&intake->periods[0].groups, &binding->plan, &record);
        if (group == NO_KEY)
            return false;
        curves_add(&plot->curves, group, ts, number);
    }
    return true;
}

/* Takes the text that has gathered. */
static const char *keep_text(struct plot *plot)
{
    list_add(&plot->texts, plot->text.data, plot->text.size);
    plot->text.size = 0;
    return plot->texts.items[plot->texts.count - 1];
}

static const char *describe_value(struct plot *plot, struct value value)
{
    print_readably(&plot->text, value, plot->intake.values->hint);
    return keep_text(plot);
}

static const char *summarize(struct plot *plot)
{
    struct buffer *text = &plot->text;
    if (!plot->count)
        return "no values";
    label_count(text, plot->count);
    buffer_add_text(text, plot->count == 1 ? " value, max " : " values, max ");
    print_readably(text, plot->most, plot->intake.values->hint);
    buffer_add_text(text, " at ");
    print_readably(text, value_int(plot->most_at), plot->intake.clock);
    if (plot->settings->scale == SCALE_LOG && !plot->settings->heatmap && plot->not_positive &&
        plot->not_positive < plot->count) {
        buffer_add_text(text, "; ");
        label_count(text, plot->not_positive);
        buffer_add_text(text, " of 0 or less are drawn at the bottom");
    }
    return keep_text(plot);
}

static void add_curve(struct plot *plot, struct chart *chart, uint32_t group, struct value peak)
{
    struct curve *curve = &chart->curves[chart->curve_count++];
    curve->name = keep_text(plot);
    curve->peak = describe_value(plot, peak);
    curve->slices = curves_slices(&plot->curves, group, &curve->count);
    curve->is_others = group == OTHER_GROUPS;
}

/* The trace is a key of its own, so that no line joins two; it is named if there are several. */
static void add_curves(struct plot *plot, struct chart *chart)
{
    const struct intake *intake = &plot->intake;
    const struct groups *groups = &intake->periods[0].groups;
    size_t key_count = intake->traces_differ ? intake->key_count : plot->settings->groups.count;
    for (size_t i = 0; i < key_count; i++) {
        buffer_repeat(&plot->text, ", ", i > 0);
        print_readably(&plot->text, value_text(intake->keys[i].name), HINT_NONE);
    }
    chart->keys = keep_text(plot);
    curves_keep(&plot->curves, plot->settings->svg ? CURVE_LIMIT : TEXT_CURVE_LIMIT);
    uint32_t *order = groups_in_order(groups);
    struct value keys[GROUP_FIELD_LIMIT + 1], others = NO_VALUE;
    for (uint32_t i = 0; i < groups->keys.count; i++) {
        const struct peak *peak = &plot->curves.peaks[order[i]];
        if (peak->is_kept) {
            groups_key(groups, order[i], keys);
            intake_describe(intake, &plot->text, keys, key_count, false);
            add_curve(plot, chart, order[i], peak->value);
        } else if (value_compare(peak->value, others) > 0) {
            others = peak->value;
        }
    }
    free(order);
    if (others.kind) {
        size_t count = groups->keys.count - chart->curve_count;
        buffer_format(&plot->text, "(%zu other%s)", count, count > 1 ? "s" : "");
        add_curve(plot, chart, OTHER_GROUPS, others);
    }
}

static void draw_chart(struct plot *plot, const char *field)
{
    const struct plot_settings *settings = plot->settings;
    enum hint hint = plot->intake.values->hint;
    enum plot_style usual = hint_is_length(hint) ? STYLE_DOTS : STYLE_STEPS;
    struct chart chart = {.field = field,
                          .summary = summarize(plot),
                          .from = plot->curves.ruler.least,
                          .to = plot->curves.ruler.most,
                          .least = plot->least,
                          .most = value_to_float(plot->most),
                          .least_positive = plot->least_positive,
                          .hint = hint,
                          .clock = plot->intake.clock,
                          .style = settings->style ? settings->style : usual,
                          .is_log = settings->scale == SCALE_LOG};
    add_curves(plot, &chart);
    struct screen screen = screen_of(plot->output);
    if (settings->svg)
        chart_draw_svg(&chart, screen.out);
    else
        chart_draw_text(&chart, &screen);
    for (size_t i = 0; i < chart.curve_count; i++)
        free((void *)chart.curves[i].slices);
}

static bool emit(struct intake *intake, int period)
{
    (void)period;
    struct plot *plot = (struct plot *)intake;
    if (intake->untimed && !plot->count)
        return error_set("the records with %s have no time to plot it against; "
                         "tk-hist draws its distribution",
                         plot->settings->field);
    const char *field = describe_value(plot, value_text(plot->settings->field));
    if (!plot->settings->heatmap) {
        draw_chart(plot, field);
        return true;
    }
    struct heat heat = {.field = field,
                        .summary = summarize(plot),
                        .hint = intake->values->hint,
                        .clock = intake->clock};
    uint64_t *counts = grid_to_heat(&plot->grid, &heat);
    heat_draw_svg(&heat, &plot->output->buffer);
    free(counts);
    return true;
}

static void close_plot(struct stage *stage)
{
    struct plot *plot = (struct plot *)stage;
    curves_free(&plot->curves);
    grid_free(&plot->grid);
    list_free(&plot->texts);
    buffer_free(&plot->text);
    intake_free(&plot->intake);
    free(plot);
}

struct stage *plot_new(const struct plot_settings *settings, struct output *output)
{
    struct plot *plot = NEW(struct plot);
    intake_init(&plot->intake, &(struct intake_calls){take, emit, close_plot}, &settings->groups,
                0);
    intake_add_value(&plot->intake, settings->field);
    plot->intake.has_one_clock = true;
    if (!list_has(&settings->groups, "_trace"))
        intake_add_key(&plot->intake, "_trace");
    plot->settings = settings;
    plot->output = output;
    plot->least = plot->least_positive = INFINITY;
    return &plot->intake.stage;
}

bool plot_check(const struct plot_settings *settings)
{
    if (settings->heatmap && (settings->groups.count || settings->style))
        return error_set("a heat map takes no -g and no --style; pick records with tk-select");
    return intake_check_keys(&settings->groups, NULL);
}
