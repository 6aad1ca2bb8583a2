#include "agg/sample.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/mem.h"

/* Arrays grow in steps up to SMALL numbers, and then go straight to their full size: untouched
 * pages cost nothing. After a fold they shrink to about twice the number of buckets. */
enum { SMALL = 1 << 16, FOLDED_CAPACITY = 1 << 18, PAGE = 1 << 16 };

static const struct counter_kind approximated = {
    "approximate_percentiles",
    "results whose percentiles are approximate, to within 0.1%, as they are past 2 million values",
    true};

/* Asks for huge pages, since page faults would otherwise be most of the cost. */
static void *move_array(void *old, size_t count, size_t capacity, size_t size)
{
    char *array = mem_resize(NULL, capacity, size);
    size_t skipped = -(uintptr_t)array % PAGE;
    if (capacity > SMALL)
        madvise(array + skipped, (capacity * size - skipped) / PAGE * PAGE, MADV_HUGEPAGE);
    if (old)
        memcpy(array, old, count * size);
    free(old);
    return array;
}

static void resize(struct number_sample *sample, size_t capacity)
{
    sample->keys = move_array(sample->keys, sample->count, capacity, sizeof *sample->keys);
    if (sample->on_fold)
        sample->tags = move_array(sample->tags, sample->count, capacity, sizeof *sample->tags);
    if (sample->is_weighted)
        sample->weights =
            move_array(sample->weights, sample->count, capacity, sizeof *sample->weights);
    if (sample->owners)
        sample->owners =
            move_array(sample->owners, sample->count, capacity, sizeof *sample->owners);
    sample->capacity = capacity;
}

static void swap(uint64_t *array, size_t a, size_t b)
{
    uint64_t kept = array[a];
    array[a] = array[b];
    array[b] = kept;
}

/* Brings each series together, in place and in order of arrival, and notes where it ends. */
static void arrange(struct number_sample *sample)
{
    free(sample->ends);
    uint32_t *ends = sample->ends = mem_alloc(sample->series_count + 1, sizeof *ends);
    uint32_t *places = sample->owners;
    if (!places) {
        ends[0] = (uint32_t)sample->count;
        return;
    }
    for (size_t i = 0; i < sample->count; i++)
        ends[places[i] + 1]++;
    for (size_t i = 1; i < sample->series_count; i++)
        ends[i] += ends[i - 1];
    for (size_t i = 0; i < sample->count; i++)
        places[i] = ends[places[i]]++;
    /* Each swap puts one number in its place. Going through the array, rather than following each
     * cycle of swaps to its end, lets the cache misses overlap. */
    for (bool moved = true; moved;) {
        moved = false;
        for (size_t i = 0; i < sample->count; i++) {
            uint32_t to = places[i];
            if (to == i)
                continue;
            swap(sample->keys, i, to);
            if (sample->tags)
                swap(sample->tags, i, to);
            if (sample->weights)
                swap(sample->weights, i, to);
            places[i] = places[to];
            places[to] = to;
            moved = true;
        }
    }
}

static struct series fresh_series(const struct number_sample *sample, uint32_t index)
{
    size_t start = index ? sample->ends[index - 1] : 0, count = sample->ends[index] - start;
    struct series series = {.keys = sample->keys + start,
                            .tags = sample->tags ? sample->tags + start : NULL,
                            .weights = sample->weights ? sample->weights + start : NULL,
                            .count = count,
                            .total = sample->weights ? 0 : count};
    for (size_t i = 0; series.weights && i < count; i++)
        series_note(&series, series_at(&series, i), series.weights[i]);
    return series;
}

static bool fold(struct number_sample *sample, bool is_last)
{
    struct bucket_table table = {0};
    arrange(sample);
    GROW(sample->buckets, sample->buckets_capacity, sample->series_count);
    for (uint32_t i = 0; i < sample->series_count && sample->bucket_total <= FOLDED_LIMIT; i++) {
        struct series series = fresh_series(sample, i);
        struct buckets *buckets = &sample->buckets[i];
        sample->bucket_total -= buckets->all.count;
        if (series.count)
            sample->is_approximate |= buckets_add(buckets, &series, sample->domain, &table);
        sample->bucket_total += buckets->all.count;
    }
    bucket_table_free(&table);
    sample->count = 0;
    if (sample->bucket_total > FOLDED_LIMIT)
        return error_set("the percentiles of so many groups need more than the limit of %d "
                         "different values; group by fewer fields, or use --every",
                         FOLDED_LIMIT);
    if (is_last)
        return true;
    size_t capacity = MIN(MAX(2 * sample->bucket_total, FOLDED_CAPACITY), EXACT_LIMIT);
    if (capacity != sample->capacity)
        resize(sample, capacity);
    return !sample->on_fold || sample->on_fold(sample, sample->context);
}

static uint64_t convert(struct number_sample *sample, enum domain from, uint64_t key)
{
    struct value number = number_of_key(from, key);
    key = key_of_number(sample->domain, number);
    sample->is_approximate |= value_compare(number, number_of_key(sample->domain, key)) != 0;
    return key;
}

static void change_domain(struct number_sample *sample, enum domain domain)
{
    enum domain from = sample->domain;
    sample->domain = domain;
    for (size_t i = 0; i < sample->count; i++)
        sample->keys[i] = convert(sample, from, sample->keys[i]);
    for (size_t i = 0; i < sample->buckets_capacity; i++) {
        struct buckets *buckets = &sample->buckets[i];
        for (size_t j = 0; j < buckets->all.count; j++)
            buckets->words[j] = convert(sample, from, buckets->words[j]);
        buckets->all.least.key = convert(sample, from, buckets->all.least.key);
        buckets->all.most.key = convert(sample, from, buckets->all.most.key);
    }
}

static bool has_negatives(const struct number_sample *sample)
{
    bool found = false;
    for (size_t i = 0; i < sample->count; i++)
        found |= sample->keys[i] < KEY_SIGN;
    for (size_t i = 0; i < sample->buckets_capacity; i++)
        found |= sample->buckets[i].all.count && sample->buckets[i].all.least.key < KEY_SIGN;
    return found;
}

static uint64_t make_key(struct number_sample *sample, struct value number)
{
    if (sample->domain == DOMAIN_INT && number.kind == VALUE_UINT)
        change_domain(sample, has_negatives(sample) ? DOMAIN_FLOAT : DOMAIN_UINT);
    else if (sample->domain != DOMAIN_FLOAT &&
             (number.kind == VALUE_FLOAT ||
              (sample->domain == DOMAIN_UINT && number.kind == VALUE_INT && number.i < 0)))
        change_domain(sample, DOMAIN_FLOAT);
    if (sample->domain == DOMAIN_FLOAT && number.kind != VALUE_FLOAT)
        return convert(sample, number.kind == VALUE_INT ? DOMAIN_INT : DOMAIN_UINT,
                       number.kind == VALUE_INT ? number.u ^ KEY_SIGN : number.u);
    return key_of_number(sample->domain, number);
}

bool sample_add_any(struct number_sample *sample, uint32_t series, struct value number,
                    uint64_t tag, uint64_t weight)
{
    if (!sample->capacity)
        resize(sample, 1024);
    if (series && !sample->owners)
        sample->owners = mem_alloc(sample->capacity, sizeof *sample->owners);
    sample->series_count = MAX(sample->series_count, series + 1);
    sample->keys[sample->count] = make_key(sample, number);
    if (sample->tags)
        sample->tags[sample->count] = tag;
    if (sample->weights)
        sample->weights[sample->count] = weight;
    if (sample->owners)
        sample->owners[sample->count] = series;
    if (++sample->count < sample->capacity)
        return true;
    if (sample->buckets || sample->count > EXACT_LIMIT)
        return fold(sample, false);
    resize(sample, sample->capacity < SMALL / 4 ? sample->capacity * 4 : EXACT_LIMIT + 1);
    return true;
}

void sample_retag(struct number_sample *sample, uint64_t (*change)(void *context, uint64_t tag),
                  void *context)
{
    for (size_t i = 0; i < sample->buckets_capacity; i++) {
        struct buckets *buckets = &sample->buckets[i];
        if (!buckets->all.count)
            continue;
        for (size_t j = 2 * buckets->all.count; j < 3 * buckets->all.count; j++)
            buckets->words[j] = change(context, buckets->words[j]);
        buckets->all.least.tag = change(context, buckets->all.least.tag);
        buckets->all.most.tag = change(context, buckets->all.most.tag);
    }
}

bool sample_close(struct number_sample *sample, struct counters *counters)
{
    if (!sample->buckets)
        arrange(sample);
    else if (!fold(sample, true))
        return false;
    counters_add(counters, &approximated, sample->is_approximate);
    return true;
}

struct series sample_series(const struct number_sample *sample, uint32_t series)
{
    if (series >= sample->series_count || (sample->buckets && !sample->buckets[series].all.count))
        return (struct series){0};
    if (!sample->buckets)
        return fresh_series(sample, series);
    const struct buckets *buckets = &sample->buckets[series];
    struct series folded = buckets->all;
    folded.keys = buckets->words;
    folded.weights = folded.keys + folded.count;
    folded.tags = sample->tags ? folded.weights + folded.count : NULL;
    return folded;
}

void sample_clear(struct number_sample *sample)
{
    for (size_t i = 0; i < sample->buckets_capacity; i++)
        free(sample->buckets[i].words);
    free(sample->buckets);
    sample->buckets = NULL;
    sample->buckets_capacity = sample->bucket_total = sample->count = sample->series_count = 0;
    sample->domain = DOMAIN_INT;
    sample->is_approximate = false;
}

void sample_free(struct number_sample *sample)
{
    sample_clear(sample);
    free(sample->keys);
    free(sample->tags);
    free(sample->weights);
    free(sample->owners);
    free(sample->ends);
}
