/* Some fields of the latest record with each key: what --asof and --lookup look things up in. */
#ifndef TK_JOIN_LATEST_H
#define TK_JOIN_LATEST_H

#include "join/past.h"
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
    struct past_store pasts;

    bool takes_all;
    size_t size;
    struct type_cache bindings;
    struct buffer packed;
};

/* Borrows `keys`. `taken` has the new names on the left; with none, it takes every field but the
 * keys and the envelope. The names are also registered in `input`, unless that is NULL. */
void latest_init(struct latest *latest, const struct list *keys, const struct name_pairs *taken,
                 struct names *input, size_t history_cap);

/* Call it for each type before its records. Fails past a limit. */
bool latest_declare(struct latest *latest, const struct type *type);

/* Packs the record's key, as key_pack does. */
bool latest_pack_key(const struct latest *latest, const struct record *record, struct buffer *key);

/* Gives the key the record's values from `since` on, which must not be before the last time. With
 * `continues`, its former values held until then; otherwise nothing is known of the time before.
 * Fails past a limit. */
bool latest_put(struct latest *latest, const struct buffer *key, const struct record *record,
                int64_t since, bool continues);

/* What the key had at `time`, until the next change; INT64_MAX gives the latest. `key` may be NULL.
 * False if that has been forgotten. */
bool latest_find(const struct latest *latest, const struct buffer *key, int64_t time,
                 struct held_value *found);

/* A value for each field. All are absent if nothing was found. */
void latest_unpack(const struct latest *latest, const struct held_value *found,
                   struct value *values);

/* Forgets the records. */
void latest_clear(struct latest *latest);
void latest_free(struct latest *latest);

#endif
