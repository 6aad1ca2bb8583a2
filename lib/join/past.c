#include "join/past.h"

#include <stdlib.h>

#include "base/mem.h"

struct change {
    int64_t since, until;
    size_t offset; /* of its bytes */
};

struct past_values {
    struct past_values *next;
    struct past *owner;
    struct change *changes;
    size_t count, capacity;
    struct buffer bytes;
};

/* What a key's arrays take at the least. */
enum { PAST_COST = 1024 };

void past_store_init(struct past_store *store, size_t cap)
{
    *store = (struct past_store){.cap = cap, .latest = INT64_MIN, .horizon = INT64_MIN};
}

/* The index of the first value that holds past `time`. */
static size_t find(const struct past_values *values, int64_t time)
{
    size_t low = 0;
    for (size_t high = values->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (values->changes[middle].until <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void append(struct past_values *values, struct held_value value, size_t size)
{
    GROW(values->changes, values->capacity, values->count + 1);
    values->changes[values->count++] =
        (struct change){value.since, value.until, values->bytes.size};
    buffer_add(&values->bytes, value.bytes, size);
}

static void free_arrays(struct past_values *values)
{
    free(values->changes);
    buffer_free(&values->bytes);
}

/* The rest is copied, so that a key that was once busy does not keep its room. */
static void forget_first(struct past_values *values, size_t count)
{
    struct past_values kept = {values->next, values->owner, .count = 0};
    for (size_t i = count; i < values->count; i++) {
        const struct change *change = &values->changes[i];
        size_t end = i + 1 < values->count ? change[1].offset : values->bytes.size;
        append(
            &kept,
            (struct held_value){change->since, change->until, values->bytes.data + change->offset},
            end - change->offset);
    }
    free_arrays(values);
    *values = kept;
}

static void forget_until(struct past_store *store, int64_t horizon)
{
    for (struct past_values **link = &store->first, *values; (values = *link);) {
        size_t count = find(values, horizon);
        values->owner->has_forgotten |= count > 0;
        forget_first(values, count);
        if (values->count) {
            link = &values->next;
            continue;
        }
        *link = values->next;
        values->owner->values = NULL;
        free(values);
    }
}

void past_store_add(struct past_store *store, struct past *past, struct held_value value,
                    size_t size)
{
    if (store->added > store->cap / 2) {
        forget_until(store, store->horizon);
        store->horizon = store->latest;
        store->added = 0;
    }
    if (!past->values) {
        past->values = NEW(struct past_values);
        *past->values = (struct past_values){store->first, past, .count = 0};
        store->first = past->values;
        store->added += PAST_COST;
    }
    append(past->values, value, size);
    store->added += sizeof(struct change) + size;
    store->latest = MAX(store->latest, value.until);
}

bool past_find(const struct past *past, int64_t latest_since, int64_t time,
               struct held_value *value)
{
    const struct past_values *values = past->values;
    int64_t first = values && values->count ? values->changes[0].since : latest_since;
    if (!values || time < first) {
        *value = (struct held_value){INT64_MIN, first, NULL};
        return !past->has_forgotten;
    }
    const struct change *change = &values->changes[find(values, time)];
    *value = (struct held_value){change->since, change->until, values->bytes.data + change->offset};
    return true;
}

void past_clear(struct past *past)
{
    if (past->values)
        forget_first(past->values, past->values->count);
    past->has_forgotten = false;
}

void past_store_clear(struct past_store *store)
{
    for (struct past_values *values; (values = store->first); free(values)) {
        store->first = values->next;
        free_arrays(values);
    }
    past_store_init(store, store->cap);
}
