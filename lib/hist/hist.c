#include "hist/hist.h"

#include <stdlib.h>

#include "agg/summary.h"
#include "base/error.h"
#include "base/mem.h"
#include "hist/counts.h"

struct hist_store {
    struct number_sample sample; /* a series for each group */
    struct witnesses witnesses;
    struct tallies tallies; /* for --count, where the field is the last key */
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
    bool is_plain = hist->output && !intake->key_count && !intake->every && !intake->weight;
    struct intake_row row = {0};
    while (intake_next(intake, &local, &row)) {
        struct value number = intake_number(intake->values, intake_value(&row, 0), true);
        uint64_t weight = 0;
        if (number.kind && !intake_weight(intake, &row, &weight))
            return false;
        if (!weight)
            continue;
        struct hist_store *store = &hist->stores[row.period];
        uint32_t group = intake_group(intake, &row);
        uint64_t tag =
            hist->output ? witnesses_tag(&store->witnesses, row.binding, &row.record) : 0;
        if (group == NO_KEY || store->witnesses.failed ||
            !(intake->weight ? sample_add_any(&store->sample, group, number, tag, weight)
                             : sample_add(&store->sample, group, number, tag)))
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
        struct tallies *tallies = &hist->stores[row.period].tallies;
        uint64_t weight;
        if (!intake_weight(intake, &row, &weight) ||
            (weight &&
             !tallies_count(tallies, groups_find(&tallies->groups, &row.binding->plan, &row.record),
                            weight)))
            return false;
    }
    *rows = local;
    return row.period != PERIOD_FAILED;
}

static bool put_tallies(struct hist *hist, const struct period *period,
                        const struct tallies *tallies)
{
    enum hint unit = intake_weight_unit(&hist->intake);
    summary_begin(&hist->summary, period, &unit, false);
    struct value *values = summary_keys(&hist->summary);
    struct tally_reader reader = tallies_read(tallies);
    for (bool ok = true; ok && tally_next(&reader); ok = summary_put(&hist->summary))
        values[keys_unpack(reader.key, reader.key_size, values)] = value_uint(reader.count);
    return tally_reader_close(&reader);
}

static bool emit_tallies(struct hist *hist, const struct period *period, struct hist_store *store)
{
    struct tallies *tallies = &store->tallies;
    bool ok = tallies_close(tallies) && (hist->output ? counts_draw(&hist->view, tallies)
                                                      : put_tallies(hist, period, tallies));
    tallies_clear(tallies);
    return ok;
}

/* A group's empty bins at either end are left out, unless the user chose how many there are. */
static bool put_bins(struct hist *hist, const struct period *period, uint32_t group,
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
    return writer_ok(hist->summary.writer);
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

static bool emit_groups(struct hist *hist, const struct period *period, struct hist_store *store)
{
    const struct number_sample *sample = &store->sample;
    const struct groups *groups = &period->groups;
    struct bins bins;
    make_bins(hist, sample, &bins);
    struct list labels = hist->output ? view_labels(&hist->view, &bins) : (struct list){0};
    uint64_t *counts = mem_alloc(bins.count, sizeof *counts);
    uint32_t *order = groups_in_order(groups);
    for (uint32_t i = 0; hist->settings->svg && i < groups->keys.count; i++)
        view_offer(&hist->view, sample_series(sample, i).total);
    bool ok = true;
    for (uint32_t i = 0; ok && i < groups->keys.count; i++) {
        struct value keys[GROUP_FIELD_LIMIT];
        struct series series = sample_series(sample, order[i]);
        if (hist->output && !view_admits(&hist->view, series.total))
            continue;
        double mean = bins_count(&bins, &series, counts);
        groups_key(groups, order[i], keys);
        struct distribution distribution = {
            keys, &bins, &labels, counts, &series, &store->witnesses, mean, sample->is_approximate};
        ok = hist->output ? view_distribution(&hist->view, &distribution)
                          : put_bins(hist, period, order[i], &bins, counts);
    }
    free(order);
    free(counts);
    list_free(&labels);
    bins_free(&bins);
    return ok;
}

static bool emit_bins(struct hist *hist, const struct period *period, struct hist_store *store)
{
    if (!sample_close(&store->sample, &hist->intake.stage.counters))
        return false;
    enum hint hint = hist->intake.values[0].hint,
              hints[] = {hint, hint, intake_weight_unit(&hist->intake)};
    if (!hist->output)
        summary_begin(&hist->summary, period, hints, store->sample.is_approximate);
    bool ok = !period->groups.keys.count || emit_groups(hist, period, store);
    sample_clear(&store->sample);
    witnesses_clear(&store->witnesses);
    return ok;
}

static bool emit(struct intake *intake, int index)
{
    struct hist *hist = (struct hist *)intake;
    const struct period *period = &intake->periods[index];
    if (hist->output && period->is_open)
        view_period(&hist->view, period);
    return (hist->settings->count ? emit_tallies : emit_bins)(hist, period, &hist->stores[index]) &&
           (hist->output ? view_end(&hist->view) : summary_end(&hist->summary));
}

static void close_hist(struct stage *stage)
{
    struct hist *hist = (struct hist *)stage;
    for (size_t i = 0; i < PERIOD_COUNT; i++) {
        sample_free(&hist->stores[i].sample);
        witnesses_free(&hist->stores[i].witnesses);
        tallies_free(&hist->stores[i].tallies);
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
    intake_weigh_by(&hist->intake, settings->weight);
    for (size_t i = 0; i < PERIOD_COUNT; i++)
        hist->stores[i].sample.is_weighted = settings->weight;
    return hist;
}

struct stage *hist_new(const struct hist_settings *settings, struct output *output)
{
    struct hist *hist = make_hist(settings);
    hist->output = output;
    view_init(&hist->view, settings, &hist->intake, output);
    for (struct hist_store *store = hist->stores; store < hist->stores + PERIOD_COUNT; store++) {
        store->sample.on_fold = witnesses_collect;
        store->sample.context = &store->witnesses;
    }
    return &hist->intake.stage;
}

static const char *count_column(const struct hist_settings *settings)
{
    return settings->weight ? "weight" : "count";
}

struct stage *hist_records_new(const struct hist_settings *settings, struct writer *writer)
{
    struct hist *hist = make_hist(settings);
    summary_init(&hist->summary, &hist->intake, writer, "hist");
    if (!settings->count)
        list_split(&hist->summary.names, "low,high");
    summary_add_column(&hist->summary, count_column(settings));
    return &hist->intake.stage;
}

bool hist_check(const struct hist_settings *settings, bool as_records)
{
    const char *taken[8] = {count_column(settings)}, **next = taken + 1;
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
