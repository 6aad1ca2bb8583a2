/* The values that the keys of an as-of join had before their latest, as far back as memory allows.
 * A value is any run of bytes. */
#ifndef TK_JOIN_PAST_H
#define TK_JOIN_PAST_H

#include "base/buffer.h"

/* A value and the time over which it held: from `since` to just before `until`. */
struct held_value {
    int64_t since, until;
    const char *bytes; /* NULL if there was none */
};

/* Of one key. A zeroed one is empty. */
struct past {
    struct past_values *values;
    bool has_forgotten;
};

struct past_store {
    struct past_values *first;
    size_t cap, added;
    int64_t latest, horizon; /* what ended by the horizon goes next */
};

/* It holds from half of `cap` bytes to all of them. */
void past_store_init(struct past_store *store, size_t cap);

/* Adds a value that begins where the key's last one ended. `past` must not move. */
void past_store_add(struct past_store *store, struct past *past, struct held_value value,
                    size_t size);

/* The value at `time`, which is before that of the key's latest value, `latest_since`. It is valid
 * until the next past_store_add. False if it has been forgotten. */
bool past_find(const struct past *past, int64_t latest_since, int64_t time,
               struct held_value *value);

/* Forgets one key's values, as if it had had none. */
void past_clear(struct past *past);
/* Leaves an empty store. Every past must go with it. */
void past_store_clear(struct past_store *store);

#endif
