#include "hist/view.h"

#include <math.h>
#include <stdlib.h>

#include "base/mem.h"
#include "draw/svg.h"
#include "write/print.h"

static const struct counter_kind not_drawn = {
    "groups_not_drawn", "groups left out of the picture, which holds the largest 100", true};

/* The first is the least value, which goes in the summary. */
static const double percents[] = {0, 25, 50, 75, 95, 99, 99.9, 100};
static const char *const percent_names[] = {"", "p25", "p50", "p75", "p95", "p99", "p99.9", "max"};

void view_init(struct view *view, const struct hist_settings *settings, struct intake *intake,
               struct output *output)
{
    *view = (struct view){
        .settings = settings, .intake = intake, .output = output, .screen = screen_of(output)};
}

void view_offer(struct view *view, uint64_t total)
{
    size_t at = view->largest_count;
    for (; at && view->largest[at - 1] < total; at--)
        view->largest[at] = view->largest[at - 1];
    view->largest[at] = total;
    view->largest_count += view->largest_count < PANEL_LIMIT;
}

bool view_admits(struct view *view, uint64_t total)
{
    for (size_t i = 0; view->settings->svg && i < view->largest_count; i++) {
        if (view->largest[i] == total) {
            view->largest[i] = 0;
            return true;
        }
    }
    view->left_out += view->settings->svg;
    return !view->settings->svg;
}

bool view_draw(struct view *view, struct bars *bars, const struct value *keys, struct buffer *text)
{
    struct list texts = {0};
    bars->summary = label_keep(&texts, text);
    print_readably(text, value_text(view->settings->field), HINT_NONE);
    bars->field = label_keep(&texts, text);
    print_readably(text, value_text(view->settings->weight ? view->settings->weight : "count"),
                   HINT_NONE);
    bars->measure = label_keep(&texts, text);
    bars->unit = view_unit(view);
    if (keys)
        intake_describe(view->intake, text, keys, 0, view->settings->groups.count, true);
    bars->group = label_keep(&texts, text);
    if (view->settings->svg) {
        view->height = bars_draw_svg(bars, &view->panels, view->height, view->drawn);
    } else {
        buffer_repeat(view->screen.out, "\n", view->drawn && !bars->is_continued);
        bars_draw_text(bars, &view->screen, view->settings->vertical);
    }
    view->drawn++;
    list_free(&texts);
    buffer_free(text);
    return output_drain(view->output);
}

void view_period(struct view *view, const struct period *period)
{
    const char *trace = intake_trace(view->intake);
    struct buffer text = {0};
    buffer_add_text(&text, "== ");
    label_number(&text, value_int(period->start), view->intake->clock);
    buffer_add_text(&text, " to ");
    label_number(&text, value_int(period->end), view->intake->clock);
    if (*trace && view->intake->traces.count > 1) {
        buffer_add_text(&text, " in ");
        print_readably(&text, value_text(trace), HINT_NONE);
    }
    buffer_repeat(view->screen.out, "\n", view->drawn > 0);
    screen_paragraph(&view->screen, buffer_text(&text), BOLD);
    view->drawn = 0;
    buffer_free(&text);
}

struct list view_labels(const struct view *view, const struct bins *bins)
{
    struct value last = bins_edge(bins, bins->count - 1);
    bool single = bins->domain != DOMAIN_FLOAT && bins->top.kind != VALUE_FLOAT &&
                  bins->top.u == last.u + 1 &&
                  bins->lows[bins->count - 1] - bins->lows[0] == bins->count - 1;
    struct list labels = {0};
    struct buffer text = {0};
    for (size_t i = 0; i < bins->count + !single; i++) {
        label_number(&text, bins_edge(bins, i), view->intake->values[0].hint);
        label_keep(&labels, &text);
    }
    buffer_free(&text);
    return labels;
}

static void describe_witness(const struct view *view, const struct witness *witness,
                             struct percentile_mark *mark, struct list *texts, struct buffer *text)
{
    if (witness->clock)
        print_readably(text, value_int(witness->ts), witness->clock);
    mark->cells[MARK_TIME] = label_keep(texts, text);
    text_escape(text, witness->name, witness->name_size);
    if (witness->has_pid) {
        buffer_add_text(text, witness->has_name ? "-" : "pid ");
        value_format(text, value_int(witness->pid));
    }
    mark->cells[MARK_TASK] = label_keep(texts, text);
    if (view->intake->traces_differ || !(witness->clock || witness->has_pid || witness->has_name))
        print_readably(text, value_text(intake_trace_name(view->intake, witness->trace)),
                       HINT_NONE);
    mark->cells[MARK_TRACE] = label_keep(texts, text);
}

static double place_of(const struct distribution *distribution, uint64_t key)
{
    const struct bins *bins = distribution->bins;
    size_t bin = bins_find(bins, key);
    double low = value_to_float(bins_edge(bins, bin));
    double high = value_to_float(bins_edge(bins, bin + 1));
    double part = (value_to_float(number_of_key(bins->domain, key)) - low) / (high - low);
    return (double)bin + (distribution->labels->count > bins->count && isfinite(part) ? part : 0.5);
}

void view_summarize(const struct view *view, struct buffer *text, uint64_t count)
{
    const struct intake_field *field = &view->intake->values[0];
    uint64_t left_out = field->absent + field->not_numbers;
    label_amount(text, count, view_unit(view));
    if (view->settings->weight) {
        buffer_add_text(text, " of ");
        print_readably(text, value_text(view->settings->weight), HINT_NONE);
        return;
    }
    buffer_add_text(text, count == 1 ? " value" : " values");
    if (left_out && !view->settings->groups.count && !view->settings->every) {
        buffer_add_text(text, " in ");
        label_count(text, count + left_out);
        buffer_add_text(text, " records");
    }
}

bool view_distribution(struct view *view, const struct distribution *distribution)
{
    const struct bins *bins = distribution->bins;
    enum hint hint = view->intake->values[0].hint;
    struct bars bars = {.labels = distribution->labels->items,
                        .counts = distribution->counts,
                        .count = bins->count,
                        .are_ranges = distribution->labels->count > bins->count,
                        .are_numbers = true};
    struct tagged_key picks[COUNT_OF(percents)];
    struct list texts = {0};
    struct buffer text = {0};
    bool ok = true;
    series_pick(distribution->series, percents, COUNT_OF(percents), picks);
    for (size_t i = 1; ok && i < COUNT_OF(percents); i++) {
        struct percentile_mark *mark = &bars.marks[bars.mark_count++];
        struct witness witness = {0};
        ok = witnesses_read(distribution->witnesses, picks[i].tag, &witness);
        mark->place = place_of(distribution, picks[i].key);
        mark->cells[MARK_NAME] = percent_names[i];
        buffer_repeat(&text, "~", distribution->is_approximate && percents[i] < 100);
        print_readably(&text, number_of_key(bins->domain, picks[i].key), hint);
        mark->cells[MARK_VALUE] = label_keep(&texts, &text);
        describe_witness(view, &witness, mark, &texts, &text);
    }
    view_summarize(view, &text, distribution->series->total);
    buffer_add_text(&text, ", min ");
    print_readably(&text, number_of_key(bins->domain, picks[0].key), hint);
    if (hint != HINT_HEX) {
        double mean = distribution->mean;
        buffer_add_text(&text, distribution->is_approximate ? ", mean ~" : ", mean ");
        print_readably(&text, value_float(fabs(mean) < 1e6 ? mean : round(mean)), hint);
    }
    if (distribution->is_approximate)
        bars.note = "~ approximate, to within 0.1%: only up to 2 million values are kept exactly";
    ok = ok && view_draw(view, &bars, distribution->keys, &text);
    buffer_free(&text);
    list_free(&texts);
    return ok;
}

static void end_picture(struct view *view)
{
    size_t left_out = view->left_out;
    counters_add(&view->intake->stage.counters, &not_drawn, left_out);
    struct buffer text = {0}, *out = view->screen.out;
    buffer_add_text(&text, "Distribution of ");
    print_readably(&text, value_text(view->settings->field), HINT_NONE);
    svg_begin(out, view->height + (left_out ? 36 : 0), buffer_text(&text));
    buffer_add(out, view->panels.data, view->panels.size);
    if (left_out) {
        text.size = 0;
        buffer_format(&text, "Smaller groups that are not drawn: %zu", left_out);
        svg_text(out, SVG_MARGIN, view->height + 18, SVG_FAINT, buffer_text(&text));
    }
    svg_end(out);
    buffer_free(&text);
}

bool view_end(struct view *view)
{
    struct buffer text = {0};
    if (!view->drawn) {
        buffer_add_text(&text, "no values");
        if (!view_draw(view, &(struct bars){0}, NULL, &text))
            return false;
    }
    if (view->settings->svg)
        end_picture(view);
    return true;
}

void view_free(struct view *view)
{
    buffer_free(&view->panels);
}
