/* Records held in memory, with types and strings of their own, to be sorted there. */
#ifndef TK_SORT_BATCH_H
#define TK_SORT_BATCH_H

#include "sort/order.h"

struct batch_entry {
    uint64_t rank;
    uint32_t offset; /* of the row; it also tells the order of arrival */
    bool exact;
};

struct batch {
    const struct order *order;
    struct batch_entry *entries;
    size_t count, capacity;
    size_t size; /* the bytes that it takes, and will take while it is sorted */

    struct buffer rows;
    struct string_table strings;
    struct type **types;
    size_t type_count, type_capacity;
    struct type_cache columns; /* of its own types */

    /* Of the stream that the records come from. */
    struct type_cache plans;
    struct string_memo ids;
};

void batch_init(struct batch *batch, const struct order *order);
void batch_free(struct batch *batch);

/* Whether it has taken `budget` bytes, which must be under 3 GiB, or its tables have no room for
 * one more record. */
static inline bool batch_is_full(const struct batch *batch, size_t budget)
{
    return batch->size >= budget || batch->strings.count >= ID_COUNT - FIELD_LIMIT - 1 ||
           batch->type_count == ID_COUNT;
}

/* Copies the record. `rank` is that of its first key. */
void batch_add(struct batch *batch, const struct record *record, struct rank rank);

/* Valid until the next batch_add. */
static inline struct record batch_record(const struct batch *batch, const struct batch_entry *entry)
{
    const char *row = batch->rows.data + entry->offset;
    return (struct record){batch->types[load_u16(row)], row, &batch->strings};
}

struct keyed batch_keyed(struct batch *batch, const struct batch_entry *entry);

/* Stable. It spoils the ranks, so do it once. */
void batch_sort(struct batch *batch);

#endif
