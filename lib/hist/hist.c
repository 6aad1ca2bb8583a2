#include "hist/hist.h"

#include <stdlib.h>

#include "agg/summary.h"
#include "base/error.h"
#include "base/mem.h"
#include "hist/view.h"

static const struct counter_kind not_drawn = {
    "groups_not_drawn", "groups left out of the picture, which holds the largest 100", true};

struct hist_store {
    struct number_sample sample; /* a series for each group */
    struct witnesses witnesses;
    /* With --count the field is the last key, so these are by group and value. */
    uint64_t *tallies;
    size_t tally_capacity;
};

struct hist {
    struct intake intake;
    const struct hist_settings *settings;
    struct hist_store stores[PERIOD_COUNT];
    struct output *output; /* NULL when it writes records */
    struct view view;
    struct summary summary;
};

/* The fast path for one histogram of integers. It takes the records of the same type that follow
 * `first`, until one needs a new origin or the sample is full. Returns where it stopped. */
static const char *take_run(struct hist_store *store, const struct intake_binding *binding,
                            const struct record *first, const char *end)
{
    struct number_sample *sample = &store->sample;
    const struct field field = *binding->values[0].field;
    const struct witness_plan plan = witness_plan_of(&store->witnesses, binding, first);
    const size_t size = first->type->row_size;
    const uint16_t id = first->type->id;
    uint64_t *keys = sample->keys, *tags = sample->tags;
    size_t count = sample->count, limit = sample->capacity - 1;
    struct record record = {.row = first->row + size};
    for (; (size_t)(end - record.row) >= size && load_u16(record.row) == id && count < limit &&
           witness_plan_tag(&plan, &record, &tags[count], NULL);
         record.row += size)
        keys[count++] = (uint64_t)record_int(&record, &field) ^ KEY_SIGN;
    sample->count = count;
    return record.row;
}

static bool take_numbers(struct stage *stage, struct rows *rows)
{
    struct hist *hist = (struct hist *)stage;
    struct intake *intake = &hist->intake;
    struct rows local = *rows;
    bool is_plain = hist->output && !intake->key_count && !intake->every;
    struct intake_row row = {0};
    while (intake_next(intake, &local, &row)) {
        struct value number = intake_number(intake->values, intake_value(&row, 0), true);
        if (!number.kind)
            continue;
        struct hist_store *store = &hist->stores[row.period];
        uint32_t group = intake_group(intake, &row);
        uint64_t tag =
            hist->output ? witnesses_tag(&store->witnesses, row.binding, &row.record) : 0;
        if (group == NO_KEY || store->witnesses.failed ||
            !sample_add(&store->sample, group, number, tag))
            return false;
        unsigned storage = row.binding->values[0].field->storage;
        if (is_plain && store->sample.domain == DOMAIN_INT && storage_is_int(storage) &&
            storage != STORAGE_U64)
            local.at = take_run(store, row.binding, &row.record, local.end);
    }
    *rows = local;
    return row.period != PERIOD_FAILED;
}

static bool take_tallies(struct stage *stage, struct rows *rows)
{
    struct hist *hist = (struct hist *)stage;
    struct intake *intake = &hist->intake;
    struct rows local = *rows;
    struct intake_row row = {0};
    while (intake_next(intake, &local, &row)) {
        if (!intake_value(&row, 0).kind) {
            intake->values[0].absent++;
            continue;
        }
        struct hist_store *store = &hist->stores[row.period];
        uint32_t group = intake_group(intake, &row);
        if (group == NO_KEY)
            return false;
        if (group >= store->tally_capacity)
            GROW(store->tallies, store->tally_capacity, (size_t)group + 1);
        store->tallies[group]++;
    }
    *rows = local;
    return row.period != PERIOD_FAILED;
}

/* One histogram's groups, from `first` in the order of keys: a single one, unless they are tallies.
 */
struct panel {
    uint32_t first, count;
    uint64_t total;
};

struct panels {
    uint32_t *order;
    struct panel *items;
    size_t count, capacity, left_out;
};

static bool share_keys(const struct groups *groups, uint32_t a, uint32_t b, size_t count)
{
    struct value first[GROUP_FIELD_LIMIT + 1], second[GROUP_FIELD_LIMIT + 1];
    groups_key(groups, a, first);
    groups_key(groups, b, second);
    while (count && value_compare(first[count - 1], second[count - 1]) == 0)
        count--;
    return !count;
}

static int compare_by_place(const void *a, const void *b)
{
    return ((const struct panel *)a)->first < ((const struct panel *)b)->first ? -1 : 1;
}

static int compare_by_size(const void *a, const void *b)
{
    uint64_t x = ((const struct panel *)a)->total, y = ((const struct panel *)b)->total;
    return x == y ? compare_by_place(a, b) : x > y ? -1 : 1;
}

static struct panels find_panels(const struct hist *hist, const struct groups *groups,
                                 const struct hist_store *store)
{
    const struct hist_settings *settings = hist->settings;
    struct panels panels = {.order = groups_in_order(groups)};
    for (uint32_t i = 0; i < groups->keys.count; i++) {
        uint32_t group = panels.order[i];
        if (!i || !settings->count ||
            !share_keys(groups, panels.order[i - 1], group, settings->groups.count)) {
            GROW(panels.items, panels.capacity, panels.count + 1);
            panels.items[panels.count++].first = i;
        }
        panels.items[panels.count - 1].count++;
        panels.items[panels.count - 1].total +=
            settings->count ? store->tallies[group] : sample_series(&store->sample, group).total;
    }
    if (settings->svg && panels.count > PANEL_LIMIT) {
        qsort(panels.items, panels.count, sizeof *panels.items, compare_by_size);
        panels.left_out = panels.count - PANEL_LIMIT;
        panels.count = PANEL_LIMIT;
        qsort(panels.items, panels.count, sizeof *panels.items, compare_by_place);
    }
    return panels;
}

static void draw_tallies(struct hist *hist, const struct groups *groups,
                         const struct hist_store *store, const uint32_t *members, size_t count)
{
    struct value keys[GROUP_FIELD_LIMIT + 1];
    struct value_count *tallies = mem_alloc(count, sizeof *tallies);
    for (size_t i = 0; i < count; i++) {
        size_t key_count = groups_key(groups, members[i], keys);
        tallies[i] = (struct value_count){keys[key_count - 1], store->tallies[members[i]]};
    }
    view_tallies(&hist->view, keys, tallies, count);
    free(tallies);
}

static bool is_written(struct hist *hist)
{
    return hist->output ? output_drain(hist->output) : writer_ok(hist->summary.writer);
}

static bool emit_tallies(struct hist *hist, const struct period *period, struct hist_store *store,
                         const struct panels *panels)
{
    if (!hist->output)
        summary_begin(&hist->summary, period, &(enum hint){HINT_NONE}, false);
    for (uint32_t i = 0; !hist->output && i < period->groups.keys.count; i++) {
        *summary_row(&hist->summary, period, panels->order[i]) =
            value_uint(store->tallies[panels->order[i]]);
        summary_put(&hist->summary);
    }
    for (size_t i = 0; hist->output && i < panels->count && is_written(hist); i++)
        draw_tallies(hist, &period->groups, store, panels->order + panels->items[i].first,
                     panels->items[i].count);
    for (uint32_t i = 0; i < period->groups.keys.count; i++)
        store->tallies[i] = 0;
    return is_written(hist);
}

/* A group's empty bins at either end are left out, unless the user chose how many there are. */
static void put_bins(struct hist *hist, const struct period *period, uint32_t group,
                     const struct bins *bins, const uint64_t *counts)
{
    size_t first = 0, end = bins->count;
    while (!hist->settings->bins && !counts[first])
        first++;
    while (!hist->settings->bins && !counts[end - 1])
        end--;
    struct value *columns = summary_row(&hist->summary, period, group);
    for (size_t i = first; i < end; i++) {
        columns[0] = bins_edge(bins, i);
        columns[1] = bins_edge(bins, i + 1);
        columns[2] = value_uint(counts[i]);
        summary_put(&hist->summary);
    }
}

/* All groups have the same bins, so that they can be compared. */
static void make_bins(const struct hist *hist, const struct number_sample *sample,
                      struct bins *bins)
{
    struct bounds bounds = NO_BOUNDS;
    for (uint32_t i = 0; i < sample->series_count; i++) {
        struct series series = sample_series(sample, i);
        bounds_add(&bounds, &series, sample->domain);
    }
    bins_make(bins, bounds, sample->domain, hist->settings->scale, hist->intake.values[0].hint,
              (size_t)hist->settings->bins);
}

static bool emit_bins(struct hist *hist, const struct period *period, struct hist_store *store,
                      const struct panels *panels)
{
    const struct number_sample *sample = &store->sample;
    enum hint hint = hist->intake.values[0].hint;
    if (!hist->output)
        summary_begin(&hist->summary, period, (enum hint[]){hint, hint, HINT_NONE},
                      sample->is_approximate);
    if (!panels->count)
        return true;
    struct bins bins;
    make_bins(hist, sample, &bins);
    struct list labels = hist->output ? view_labels(&hist->view, &bins) : (struct list){0};
    uint64_t *counts = mem_alloc(bins.count, sizeof *counts);
    bool ok = true;
    for (size_t i = 0; ok && i < panels->count; i++) {
        uint32_t group = panels->order[panels->items[i].first];
        struct value keys[GROUP_FIELD_LIMIT];
        struct series series = sample_series(sample, group);
        double mean = bins_count(&bins, &series, counts);
        groups_key(&period->groups, group, keys);
        if (hist->output)
            ok = view_distribution(&hist->view,
                                   &(struct distribution){keys, &bins, &labels, counts, &series,
                                                          &store->witnesses, mean,
                                                          sample->is_approximate});
        else
            put_bins(hist, period, group, &bins, counts);
        ok = ok && is_written(hist);
    }
    free(counts);
    list_free(&labels);
    bins_free(&bins);
    return ok;
}

static bool emit(struct intake *intake, int index)
{
    struct hist *hist = (struct hist *)intake;
    const struct period *period = &intake->periods[index];
    struct hist_store *store = &hist->stores[index];
    if (!sample_close(&store->sample, &intake->stage.counters))
        return false;
    struct panels panels = find_panels(hist, &period->groups, store);
    if (hist->output && period->is_open)
        view_period(&hist->view, period);
    bool ok = (hist->settings->count ? emit_tallies : emit_bins)(hist, period, store, &panels);
    if (ok && hist->output) {
        if (!panels.count)
            view_nothing(&hist->view);
        view_end(&hist->view, panels.left_out);
    }
    counters_add(&intake->stage.counters, &not_drawn, panels.left_out);
    free(panels.order);
    free(panels.items);
    sample_clear(&store->sample);
    witnesses_clear(&store->witnesses);
    return ok && (hist->output || summary_end(&hist->summary));
}

static void close_hist(struct stage *stage)
{
    struct hist *hist = (struct hist *)stage;
    for (size_t i = 0; i < PERIOD_COUNT; i++) {
        sample_free(&hist->stores[i].sample);
        witnesses_free(&hist->stores[i].witnesses);
        free(hist->stores[i].tallies);
    }
    view_free(&hist->view);
    summary_free(&hist->summary);
    intake_free(&hist->intake);
    free(hist);
}

static struct hist *make_hist(const struct hist_settings *settings)
{
    struct hist *hist = NEW(struct hist);
    hist->settings = settings;
    struct intake_calls calls = {settings->count ? take_tallies : take_numbers, emit, close_hist};
    intake_init(&hist->intake, &calls, &settings->groups, settings->every);
    intake_add_value(&hist->intake, settings->field);
    if (settings->count)
        intake_add_key(&hist->intake, settings->field);
    return hist;
}

struct stage *hist_new(const struct hist_settings *settings, struct output *output)
{
    struct hist *hist = make_hist(settings);
    hist->output = output;
    view_init(&hist->view, settings, &hist->intake, output);
    for (struct hist_store *store = hist->stores; store < hist->stores + PERIOD_COUNT; store++)
        store->sample =
            (struct number_sample){.on_fold = witnesses_collect, .context = &store->witnesses};
    return &hist->intake.stage;
}

struct stage *hist_records_new(const struct hist_settings *settings, struct writer *writer)
{
    struct hist *hist = make_hist(settings);
    summary_init(&hist->summary, &hist->intake, writer, "hist");
    list_split(&hist->summary.names, settings->count ? "count" : "low,high,count");
    return &hist->intake.stage;
}

bool hist_check(const struct hist_settings *settings, bool as_records)
{
    const char *taken[8] = {"count"}, **next = taken + 1;
    if (as_records && (settings->svg || settings->vertical))
        return error_set("--records writes a stream, so it does not go with --vertical or SVG");
    if (settings->svg && settings->every)
        return error_set("one picture cannot show --every; try tk-plot --heatmap");
    if (settings->count && (settings->bins || settings->scale))
        return error_set("--count has a bar for each value, so it takes no bins and no scale");
    if (settings->count && list_has(&settings->groups, settings->field))
        return error_set("--count tallies %s, so -g need not name it", settings->field);
    if (!settings->count) {
        *next++ = "low";
        *next++ = "high";
        *next++ = APPROXIMATE_COLUMN;
    }
    if (settings->every)
        memcpy(next, (const char *[]){PERIOD_COLUMNS}, 3 * sizeof *next);
    for (next = taken; as_records && settings->count && *next; next++)
        if (strcmp(*next, settings->field) == 0)
            return error_set("the result has a column %s of its own; "
                             "copy the field with 'tk-select -s NAME=%s' and tally that",
                             *next, *next);
    return intake_check_keys(&settings->groups, as_records ? taken : NULL);
}
