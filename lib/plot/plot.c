#include "plot/plot.h"

#include <math.h>
#include <stdlib.h>

#include "agg/intake.h"
#include "base/error.h"
#include "base/mem.h"
#include "plot/curves.h"
#include "plot/grid.h"
#include "plot/lanes.h"
#include "plot/stacks.h"
#include "write/print.h"

/* What a curve shows. */
struct curve_source {
    uint32_t group, field, element; /* the last is 0, or 1 + an index in an array */
};

struct plot {
    struct intake intake;
    const struct plot_settings *settings;
    struct output *output;
    struct int_map sources; /* of struct curve_source, in the order of the curves' numbers */
    struct curves curves;
    enum hint hint;
    enum plot_style style;
    bool has_arrays;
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

static ALWAYS_INLINE bool add_point(struct plot *plot, const struct intake_row *row,
                                    struct curve_source source, struct value value)
{
    struct intake *intake = &plot->intake;
    const struct plot_settings *settings = plot->settings;
    struct intake_field *field = &intake->values[source.field];
    struct value number = intake_number(field, value, true);
    struct interval when;
    if (!number.kind)
        return true;
    if (!timing_read(&row->binding->timing, &row->record, &when)) {
        intake->untimed++;
        return true;
    }
    if (!plot->count) {
        bool is_length = hint_is_length(field->hint);
        plot->grid = grid_new(settings->scale ? settings->scale != SCALE_LINEAR : is_length);
        plot->style = settings->style ? settings->style : is_length ? STYLE_DOTS : STYLE_STEPS;
    }
    note_extremes(plot, when.end, number);
    if (settings->kind == PLOT_HEATMAP) {
        grid_add(&plot->grid, when.end, number);
        return true;
    }
    if ((source.group = intake_group(intake, row)) == NO_KEY)
        return false;
    struct curve_source *known = int_map_put(
        &plot->sources, (int64_t)source.group << 32 | source.field << 24 | source.element);
    *known = source;
    if (plot->sources.count > KEY_SET_LIMIT)
        return error_set("more than the limit of %d curves; group by fewer fields", KEY_SET_LIMIT);
    uint32_t curve = (uint32_t)(known - (struct curve_source *)int_map_at(&plot->sources, 0));
    /* The value of an interval, such as a period of tk-stats, holds from its start to its end. */
    bool holds = plot->style == STYLE_STEPS && when.start < when.end;
    return (!holds || curves_add(&plot->curves, curve, when.start, number, false)) &&
           curves_add(&plot->curves, curve, when.end, number, holds);
}

static bool add_elements(struct plot *plot, const struct intake_row *row, uint32_t field,
                         struct value array)
{
    struct value element;
    plot->has_arrays = true;
    for (uint32_t i = 1; value_shift(&array, &element); i++)
        if (!add_point(plot, row, (struct curve_source){.field = field, .element = i}, element))
            return false;
    return true;
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct plot *plot = (struct plot *)stage;
    struct intake_row row = {0};
    while (intake_next(&plot->intake, rows, &row)) {
        for (uint32_t i = 0; i < plot->intake.value_count; i++) {
            struct value value = intake_value(&row, i);
            if (!(value_is_array(value)
                      ? add_elements(plot, &row, i, value)
                      : add_point(plot, &row, (struct curve_source){.field = i}, value)))
                return false;
        }
    }
    return row.period != PERIOD_FAILED;
}

static const char *keep_text(struct plot *plot)
{
    return label_keep(&plot->texts, &plot->text);
}

static const char *describe_value(struct plot *plot, struct value value)
{
    print_readably(&plot->text, value, plot->hint);
    return keep_text(plot);
}

static const char *summarize(struct plot *plot)
{
    struct buffer *text = &plot->text;
    if (!plot->count)
        return "no values";
    label_count(text, plot->count);
    buffer_add_text(text, plot->count == 1 ? " value, max " : " values, max ");
    print_readably(text, plot->most, plot->hint);
    buffer_add_text(text, " at ");
    print_readably(text, value_int(plot->most_at), plot->intake.clock);
    if (plot->settings->scale == SCALE_LOG && plot->settings->kind == PLOT_CURVES &&
        plot->not_positive && plot->not_positive < plot->count) {
        buffer_add_text(text, "; ");
        label_count(text, plot->not_positive);
        buffer_add_text(text, " of 0 or less are drawn at the bottom");
    }
    return keep_text(plot);
}

static void add_curve(struct plot *plot, struct chart *chart, uint32_t number, struct value peak)
{
    struct curve *curve = &chart->curves[chart->curve_count++];
    curve->name = keep_text(plot);
    curve->peak = describe_value(plot, peak);
    curve->slices = curves_slices(&plot->curves, number, &curve->count);
    curve->is_others = number == OTHER_CURVES;
}

/* The trace is a key of its own, so that no line joins two; it is named if there are several. */
static size_t named_key_count(const struct plot *plot)
{
    return plot->intake.traces_differ ? plot->intake.key_count : plot->settings->groups.count;
}

static bool names_fields(const struct plot *plot)
{
    return plot->has_arrays || plot->intake.value_count > 1;
}

static void describe_source(struct plot *plot, const struct curve_source *source)
{
    struct value keys[GROUP_FIELD_LIMIT + 1];
    groups_key(&plot->intake.periods[0].groups, source->group, keys);
    intake_describe(&plot->intake, &plot->text, keys, 0, named_key_count(plot), false);
    if (!names_fields(plot))
        return;
    buffer_repeat(&plot->text, ", ", named_key_count(plot) > 0);
    print_readably(&plot->text, value_text(plot->intake.values[source->field].name), HINT_NONE);
    if (source->element)
        value_format(&plot->text, value_int(source->element - 1));
}

static int compare_curves(const void *first, const void *second, void *context)
{
    const struct plot *plot = context;
    uint32_t i = *(const uint32_t *)first, j = *(const uint32_t *)second;
    const struct curve_source *a = int_map_at(&plot->sources, i),
                              *b = int_map_at(&plot->sources, j);
    int order = groups_compare(&a->group, &b->group, (void *)&plot->intake.periods[0].groups);
    return order ? order : plot->sources.keys[i] < plot->sources.keys[j] ? -1 : 1;
}

static void add_curves(struct plot *plot, struct chart *chart)
{
    for (size_t i = 0; i < named_key_count(plot) + names_fields(plot); i++) {
        buffer_repeat(&plot->text, ", ", i > 0);
        print_readably(&plot->text,
                       value_text(i < named_key_count(plot) ? plot->intake.keys[i].name : "field"),
                       HINT_NONE);
    }
    chart->keys = keep_text(plot);
    const struct peak *peaks = plot->curves.peaks;
    uint32_t kept[CURVE_LIMIT], count = 0;
    struct value others = NO_VALUE;
    for (uint32_t i = 0; i < plot->curves.count; i++)
        if (peaks[i].is_kept)
            kept[count++] = i;
        else if (value_compare(peaks[i].value, others) > 0)
            others = peaks[i].value;
    qsort_r(kept, count, sizeof *kept, compare_curves, plot);
    for (size_t i = 0; i < count; i++) {
        describe_source(plot, int_map_at(&plot->sources, kept[i]));
        add_curve(plot, chart, kept[i], peaks[kept[i]].value);
    }
    if (others.kind) {
        size_t left = plot->curves.count - count;
        buffer_format(&plot->text, "(%zu other%s)", left, left > 1 ? "s" : "");
        add_curve(plot, chart, OTHER_CURVES, others);
    }
}

static bool draw_chart(struct plot *plot, const char *title, const char *field)
{
    const struct plot_settings *settings = plot->settings;
    if (!curves_keep(&plot->curves, settings->svg ? CURVE_LIMIT : TEXT_CURVE_LIMIT))
        return false;
    struct chart chart = {.title = title,
                          .field = field,
                          .summary = summarize(plot),
                          .from = plot->curves.ruler.least,
                          .to = plot->curves.ruler.most,
                          .least = plot->least,
                          .most = value_to_float(plot->most),
                          .least_positive = plot->least_positive,
                          .hint = plot->hint,
                          .clock = plot->intake.clock,
                          .style = plot->style,
                          .is_log = settings->scale == SCALE_LOG};
    add_curves(plot, &chart);
    struct screen screen = screen_of(plot->output);
    if (settings->svg)
        chart_draw_svg(&chart, screen.out);
    else
        chart_draw_text(&chart, &screen);
    for (size_t i = 0; i < chart.curve_count; i++)
        free((void *)chart.curves[i].slices);
    return true;
}

static bool emit(struct intake *intake, int period)
{
    (void)period;
    struct plot *plot = (struct plot *)intake;
    const struct list *fields = &plot->settings->fields;
    const char *title = plot_title(plot->settings, fields, &plot->texts),
               *field = plot_names(fields, &plot->texts);
    if (intake->untimed && !plot->count)
        return error_set("the records with %s have no time to plot it against; "
                         "tk-hist draws its distribution",
                         field);
    plot->hint = intake->values[0].hint;
    for (size_t i = 1; i < intake->value_count; i++)
        plot->hint = intake->values[i].hint == plot->hint ? plot->hint : HINT_NONE;
    if (plot->settings->kind == PLOT_CURVES)
        return draw_chart(plot, title, field);
    struct heat heat = {.title = title,
                        .field = field,
                        .summary = summarize(plot),
                        .hint = plot->hint,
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
    int_map_free(&plot->sources);
    grid_free(&plot->grid);
    list_free(&plot->texts);
    buffer_free(&plot->text);
    intake_free(&plot->intake);
    free(plot);
}

struct stage *plot_new(const struct plot_settings *settings, struct output *output)
{
    if (settings->kind == PLOT_LANES || settings->kind == PLOT_FLAME)
        return (settings->kind == PLOT_LANES ? lanes_new : flame_new)(settings, output);
    struct plot *plot = NEW(struct plot);
    intake_init(&plot->intake, &(struct intake_calls){take, emit, close_plot}, &settings->groups,
                0);
    for (size_t i = 0; i < settings->fields.count; i++)
        intake_add_value(&plot->intake, settings->fields.items[i]);
    plot->intake.has_one_clock = true;
    if (!list_has(&settings->groups, "_trace"))
        intake_add_key(&plot->intake, "_trace");
    plot->settings = settings;
    plot->output = output;
    plot->sources = INT_MAP_OF(struct curve_source);
    plot->least = plot->least_positive = INFINITY;
    return &plot->intake.stage;
}
