#include "agg/cells.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/mem.h"

/* Cells step by 1, 2 or 5 in the fourth digit, and also break at powers of two. So none is wider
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

/* Equal for the keys of one cell, and for no others. */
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

static uint32_t *find_slot(const struct cell_table *table, uint64_t floor)
{
    size_t i = hash_u64(floor) & table->mask;
    while (table->slots[i] && table->cells[table->slots[i] - 1].floor != floor)
        i = (i + 1) & table->mask;
    return &table->slots[i];
}

static void index_cells(struct cell_table *table, size_t room)
{
    size_t size = 8;
    while (size < 2 * room)
        size *= 2;
    GROW(table->cells, table->capacity, size / 2);
    free(table->slots);
    table->slots = mem_alloc(size, sizeof *table->slots);
    table->mask = size - 1;
    for (size_t i = 0; i < table->count; i++)
        *find_slot(table, table->cells[i].floor) = (uint32_t)i + 1;
}

/* Cells that a change of domain has brought together stay apart, so that errors do not add up. */
static void load(struct cell_table *table, const struct cells *cells, enum domain domain,
                 bool tagged)
{
    size_t count = table->count = cells->count;
    GROW(table->cells, table->capacity, count);
    for (size_t i = 0; i < count; i++)
        table->cells[i] =
            (struct cell){floor_of_key(domain, cells->words[i]), cells->words[i],
                          cells->words[count + i], tagged ? cells->words[2 * count + i] : 0};
    index_cells(table, count + 1);
}

static void store(const struct cell_table *table, struct cells *cells, bool tagged)
{
    size_t count = cells->count = table->count;
    cells->words = mem_resize(cells->words, count * (tagged ? 3 : 2), sizeof *cells->words);
    for (size_t i = 0; i < count; i++) {
        cells->words[i] = table->cells[i].key;
        cells->words[count + i] = table->cells[i].weight;
        if (tagged)
            cells->words[2 * count + i] = table->cells[i].tag;
    }
}

static int compare_cells(const void *a, const void *b)
{
    uint64_t x = ((const struct cell *)a)->key, y = ((const struct cell *)b)->key;
    return (x > y) - (x < y);
}

void cells_add(struct cells *cells, const struct series *series, enum domain domain,
               struct cell_table *table, bool sorts)
{
    load(table, cells, domain, series->tags);
    for (size_t i = 0; i < series->count; i++) {
        struct pick pick = {series->keys[i], series->tags ? series->tags[i] : 0};
        if (!cells->total || pick.key < cells->least.key)
            cells->least = pick;
        if (!cells->total++ || pick.key >= cells->most.key)
            cells->most = pick;
        uint64_t floor = floor_of_key(domain, pick.key);
        uint32_t *slot = find_slot(table, floor);
        if (LIKELY(*slot)) {
            table->cells[*slot - 1].weight++;
            continue;
        }
        table->cells[table->count++] = (struct cell){floor, pick.key, 1, pick.tag};
        *slot = (uint32_t)table->count;
        if (2 * table->count > table->mask)
            index_cells(table, 2 * table->count);
    }
    if (sorts)
        qsort(table->cells, table->count, sizeof *table->cells, compare_cells);
    store(table, cells, series->tags);
}

void cell_table_free(struct cell_table *table)
{
    free(table->cells);
    free(table->slots);
}
