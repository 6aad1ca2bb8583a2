#include "agg/buckets.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/mem.h"

/* Buckets step by 1, 2 or 5 in the fourth digit, and also break at powers of two. So none is wider
 * than a thousandth of its floor, and none straddles the round edge of a histogram's bin. */
static uint64_t floor_of_magnitude(uint64_t x)
{
    if (x < 2000)
        return x;
    static uint64_t powers[17];
    for (size_t i = 0; !powers[COUNT_OF(powers) - 1]; i++)
        powers[i] = i ? powers[i - 1] * 10 : 1;
    unsigned top_bit = 63 - (unsigned)__builtin_clzll(x), digits = (top_bit * 1233 >> 12) - 3;
    digits += digits < 16 && x / 10000 >= powers[digits];
    uint64_t unit = powers[digits], lead = x / 1000;
    uint64_t step = unit * (1U + (lead >= 2 * unit) + 3U * (lead >= 5 * unit));
    return MAX(x - x % step, UINT64_C(1) << top_bit);
}

/* Equal for the keys of one bucket, and for no others. */
static uint64_t floor_of_key(enum domain domain, uint64_t key)
{
    if (domain == DOMAIN_FLOAT) {
        bool subnormal = !(number_of_key(domain, key).u >> 52 & 0x7ff);
        return subnormal ? key : key >> 42 << 42;
    }
    if (domain == DOMAIN_UINT)
        return floor_of_magnitude(key);
    return key >= KEY_SIGN ? KEY_SIGN + floor_of_magnitude(key - KEY_SIGN)
                           : KEY_SIGN - 1 - floor_of_magnitude(KEY_SIGN - 1 - key);
}

static uint32_t *find_slot(const struct bucket_table *table, uint64_t floor)
{
    size_t i = hash_u64(floor) & table->mask;
    while (table->slots[i] && table->buckets[table->slots[i] - 1].floor != floor)
        i = (i + 1) & table->mask;
    return &table->slots[i];
}

static void index_buckets(struct bucket_table *table, size_t room)
{
    size_t size = 8;
    while (size < 2 * room)
        size *= 2;
    GROW(table->buckets, table->capacity, size / 2);
    free(table->slots);
    table->slots = mem_alloc(size, sizeof *table->slots);
    table->mask = size - 1;
    for (size_t i = 0; i < table->count; i++)
        *find_slot(table, table->buckets[i].floor) = (uint32_t)i + 1;
}

/* Buckets that a change of domain has brought together stay apart, so that errors do not add up. */
static void load(struct bucket_table *table, const struct buckets *buckets, enum domain domain,
                 bool tagged)
{
    size_t count = table->count = buckets->all.count;
    GROW(table->buckets, table->capacity, count);
    for (size_t i = 0; i < count; i++)
        table->buckets[i] =
            (struct bucket){floor_of_key(domain, buckets->words[i]), buckets->words[i],
                            buckets->words[count + i], tagged ? buckets->words[2 * count + i] : 0};
    index_buckets(table, count + 1);
}

static void store(const struct bucket_table *table, struct buckets *buckets, bool tagged)
{
    size_t count = buckets->all.count = table->count;
    buckets->words = mem_resize(buckets->words, count * (tagged ? 3 : 2), sizeof *buckets->words);
    for (size_t i = 0; i < count; i++) {
        buckets->words[i] = table->buckets[i].key;
        buckets->words[count + i] = table->buckets[i].weight;
        if (tagged)
            buckets->words[2 * count + i] = table->buckets[i].tag;
    }
}

bool buckets_add(struct buckets *buckets, const struct series *series, enum domain domain,
                 struct bucket_table *table)
{
    bool has_rounded = false;
    load(table, buckets, domain, series->tags);
    for (size_t i = 0; i < series->count; i++) {
        struct tagged_key pick = series_at(series, i);
        uint64_t weight = series->weights ? series->weights[i] : 1;
        series_note(&buckets->all, pick, weight);
        uint64_t floor = floor_of_key(domain, pick.key);
        uint32_t *slot = find_slot(table, floor);
        if (LIKELY(*slot)) {
            table->buckets[*slot - 1].weight += weight;
            has_rounded |= table->buckets[*slot - 1].key != pick.key;
            continue;
        }
        table->buckets[table->count++] = (struct bucket){floor, pick.key, weight, pick.tag};
        *slot = (uint32_t)table->count;
        if (2 * table->count > table->mask)
            index_buckets(table, 2 * table->count);
    }
    store(table, buckets, series->tags);
    return has_rounded;
}

void bucket_table_free(struct bucket_table *table)
{
    free(table->buckets);
    free(table->slots);
}
