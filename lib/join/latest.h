/* Some fields of the latest record with each key: what --asof and --lookup look things up in. */
#ifndef TK_JOIN_LATEST_H
#define TK_JOIN_LATEST_H

#include "join/side.h"
#include "stream/type_cache.h"

enum { LATEST_LIMIT = 1 << 22, LATEST_SIZE_LIMIT = 512 << 20 };

struct taken_field {
    char *name, *source_name;
    enum hint hint;
};

struct latest {
    struct taken_field *fields;
    size_t field_count, field_capacity;
    struct side side;
    struct map entries;
    uint64_t keyless_count; /* records that were left out */

    bool takes_all;
    size_t size;
    struct type_cache bindings;
    struct buffer key, packed;
};

/* Borrows `keys`. `taken` has the new names on the left; with none, it takes every field but the
 * keys and the envelope. The names are also registered in `input`, unless that is NULL. */
void latest_init(struct latest *latest, const struct list *keys, const struct name_pairs *taken,
                 struct names *input);

/* Call it for each type before its records. Both fail past a limit. */
bool latest_declare(struct latest *latest, const struct type *type);
bool latest_put(struct latest *latest, const struct record *record);

/* Gives a value for each field, valid until the next change; all are absent if this is false. `key`
 * may be NULL. */
bool latest_find(const struct latest *latest, const struct buffer *key, struct value *values);

/* Forgets the records. */
void latest_clear(struct latest *latest);
void latest_free(struct latest *latest);

#endif
