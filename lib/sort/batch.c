#include "sort/batch.h"

#include <stdlib.h>

#include "base/mem.h"

/* Fewer entries than this are not worth counting into buckets. */
enum { RADIX_LEAST = 64, RADIX_BITS = 8, RADIX_SIZE = 1 << RADIX_BITS };

/* Strings that agree in more bytes than this are compared whole, which bounds the recursion. */
enum { DEPTH_LIMIT = 96 };

struct plan {
    uint16_t id;
    size_t string_count;
    uint16_t string_offsets[];
};

void batch_init(struct batch *batch, const struct order *order)
{
    *batch = (struct batch){.order = order};
    string_table_init(&batch->strings);
}

void batch_free(struct batch *batch)
{
    for (size_t i = 0; i < batch->type_count; i++)
        free(batch->types[i]);
    free(batch->types);
    free(batch->entries);
    buffer_free(&batch->rows);
    string_table_free(&batch->strings);
    type_cache_free(&batch->columns);
    type_cache_free(&batch->plans);
    string_memo_free(&batch->ids);
}

static const struct plan *make_plan(struct batch *batch, const struct type *type)
{
    struct plan *plan = type_cache_add(
        &batch->plans, type, sizeof *plan + type->field_count * sizeof *plan->string_offsets);
    for (size_t i = 0; i < type->field_count; i++)
        if (storage_is_interned(type->fields[i].storage))
            plan->string_offsets[plan->string_count++] = type->fields[i].offset;
    plan->id = (uint16_t)batch->type_count++;
    GROW(batch->types, batch->type_capacity, batch->type_count);
    size_t encoded_size;
    batch->types[plan->id] = type_copy(type, plan->id, NULL, &encoded_size);
    /* The type counts twice, to allow for what is cached about it. */
    batch->size += 2 * (sizeof *type + type->field_count * sizeof *type->fields) + encoded_size +
                   batch->order->fields->count * sizeof(struct column);
    return plan;
}

static uint16_t own_string(struct batch *batch, const struct string_table *strings, uint16_t id)
{
    uint32_t note = string_memo_get(&batch->ids, strings, id);
    if (UNLIKELY(!note)) {
        struct value text = string_table_get(strings, id);
        batch->size += text.size + 1 + sizeof(struct string_entry);
        note = string_memo_set(&batch->ids, id,
                               string_table_add(&batch->strings, text.bytes, text.size));
    }
    return (uint16_t)note;
}

void batch_add(struct batch *batch, const struct record *record, struct rank rank)
{
    const struct plan *plan = type_cache_get(&batch->plans, record->type);
    if (UNLIKELY(!plan))
        plan = make_plan(batch, record->type);
    if (UNLIKELY(batch->count == batch->capacity)) {
        batch->capacity = MAX(2 * batch->capacity, 1024);
        batch->entries = mem_resize(batch->entries, batch->capacity, sizeof *batch->entries);
    }
    batch->entries[batch->count++] =
        (struct batch_entry){rank.number, (uint32_t)batch->rows.size, rank.exact};
    size_t size = record->type->row_size;
    char *row = buffer_extend(&batch->rows, size);
    /* A copy of fixed size is inlined. It may overrun, since both rows have PADDING. */
    memcpy(row, record->row, 48);
    if (UNLIKELY(size > 48))
        memcpy(row + 48, record->row + 48, size - 48);
    store_u16(row, plan->id);
    for (size_t i = 0; i < plan->string_count; i++) {
        size_t at = plan->string_offsets[i];
        store_u16(row + at, own_string(batch, record->strings, load_u16(record->row + at)));
    }
    batch->size += size + 2 * sizeof *batch->entries;
}

struct keyed batch_keyed(struct batch *batch, const struct batch_entry *entry)
{
    struct record record = batch_record(batch, entry);
    return (struct keyed){record, order_columns(batch->order, &batch->columns, record.type)};
}

/* Some entries, which agree in all keys before `key`, and in the first `depth` bytes of that. */
struct entry_range {
    struct batch *batch;
    struct batch_entry *entries;
    size_t count, key, depth;
};

static int compare_entries(const void *left, const void *right, void *context)
{
    const struct entry_range *span = context;
    const struct batch_entry *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    struct keyed x = batch_keyed(span->batch, a), y = batch_keyed(span->batch, b);
    int sign = order_compare(span->batch->order, &x, &y, span->key);
    return sign ? sign : (a->offset > b->offset) - (a->offset < b->offset);
}

static void sort_by_comparing(struct entry_range span)
{
    for (size_t i = 1; i < span.count; i++) {
        if (compare_entries(&span.entries[i - 1], &span.entries[i], &span) > 0) {
            qsort_r(span.entries, span.count, sizeof *span.entries, compare_entries, &span);
            return;
        }
    }
}

static void distribute(const struct batch_entry *from, struct batch_entry *to, size_t count,
                       int shift)
{
    size_t starts[RADIX_SIZE] = {0};
    for (size_t i = 0; i < count; i++)
        starts[from[i].rank >> shift & (RADIX_SIZE - 1)]++;
    for (size_t digit = 0, total = 0; digit < RADIX_SIZE; digit++) {
        total += starts[digit];
        starts[digit] = total - starts[digit];
    }
    for (size_t i = 0; i < count; i++)
        to[starts[from[i].rank >> shift & (RADIX_SIZE - 1)]++] = from[i];
}

/* A radix sort, over just the bits in which ranks differ. Absent values would make that all of
 * them, so they are set aside first. */
static void sort_by_rank(struct batch_entry *entries, size_t count)
{
    size_t sorted = 1;
    while (sorted < count && entries[sorted - 1].rank <= entries[sorted].rank)
        sorted++;
    if (sorted == count)
        return;
    struct batch_entry *spare = mem_resize(NULL, count, sizeof *spare), *from = entries;
    uint64_t differing = 0;
    size_t present = 0;
    for (size_t i = 0; i < count; i++) {
        if (entries[i].rank == UINT64_MAX) {
            spare[i - present] = entries[i];
        } else {
            entries[present++] = entries[i];
            differing |= entries[i].rank ^ entries[0].rank;
        }
    }
    memcpy(entries + present, spare, (count - present) * sizeof *spare);
    while (differing) {
        int shift = __builtin_ctzll(differing);
        struct batch_entry *to = from == entries ? spare : entries;
        distribute(from, to, present, shift);
        differing &= ~((uint64_t)(RADIX_SIZE - 1) << shift);
        from = to;
    }
    if (from == spare)
        memcpy(entries, spare, present * sizeof *spare);
    free(spare);
}

static struct value key_value(struct entry_range span, const struct batch_entry *entry)
{
    struct keyed keyed = batch_keyed(span.batch, entry);
    return order_value(&keyed.record, keyed.columns[span.key]);
}

static struct rank rank_of_entry(struct entry_range span, const struct batch_entry *entry)
{
    struct keyed keyed = batch_keyed(span.batch, entry);
    if (!span.depth)
        return order_rank(span.batch->order, &keyed.record, keyed.columns[span.key]);
    struct value text = record_column(&keyed.record, keyed.columns[span.key]);
    return order_rank_value(span.batch->order,
                            value_string(text.bytes + span.depth, text.size - span.depth));
}

static void rank_again(struct entry_range span)
{
    for (struct batch_entry *entry = span.entries; entry < span.entries + span.count; entry++) {
        struct rank rank = rank_of_entry(span, entry);
        *entry = (struct batch_entry){rank.number, entry->offset, rank.exact};
    }
}

static void sort_span(struct entry_range span);

/* Entries of one rank go on to the next key, or to the next bytes of their strings. */
static void sort_tie(struct entry_range tie, bool exact)
{
    if (exact) {
        tie.depth = 0;
        if (++tie.key == tie.batch->order->fields->count)
            return;
    } else if (tie.depth < DEPTH_LIMIT && key_value(tie, tie.entries).kind == VALUE_STRING) {
        tie.depth += RANK_TEXT_SIZE;
    } else {
        sort_by_comparing(tie);
        return;
    }
    rank_again(tie);
    sort_span(tie);
}

static void sort_span(struct entry_range span)
{
    if (span.count < RADIX_LEAST) {
        sort_by_comparing(span);
        return;
    }
    sort_by_rank(span.entries, span.count);
    struct entry_range tie = span;
    for (struct batch_entry *end = span.entries + span.count; tie.entries < end;
         tie.entries += tie.count) {
        bool exact = true;
        for (tie.count = 0;
             tie.entries + tie.count < end && tie.entries[tie.count].rank == tie.entries->rank;)
            exact &= tie.entries[tie.count++].exact;
        if (tie.count > 1)
            sort_tie(tie, exact);
    }
}

void batch_sort(struct batch *batch)
{
    sort_span((struct entry_range){batch, batch->entries, .count = batch->count});
}
