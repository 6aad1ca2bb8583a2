/* The intervals that have begun and not ended, each with a copy of the record that began it. */
#ifndef TK_JOIN_OPEN_SET_H
#define TK_JOIN_OPEN_SET_H

#include "base/map.h"
#include "stream/record.h"

enum { OPEN_LIMIT = 1 << 21, OPEN_SIZE_LIMIT = 512 << 20 };

/* A copy of a type, which outlives the stream's tables for as long as it is referred to. */
struct origin {
    size_t references, size, open_count;
    struct type *type;
};

/* With one reference. */
struct origin *origin_new(const struct type *type) RETURNS_NONNULL;
/* Accepts NULL. */
void origin_release(struct origin *origin);

struct open_pair {
    int64_t start;  /* the owner's to change */
    bool has_ended; /* the same; with --keep all it stays open after that */
    struct origin *origin;
    struct open_pair *earlier, *later; /* among all, in the order in which they began */
    struct open_pair *below;           /* the one before with the same key */
    struct open_pair **top;            /* its key's value in the map */
    uint32_t room;
    char bytes[]; /* the row, then the text of each interned field */
};

/* A zeroed set is empty. */
struct open_set {
    struct map tops;
    struct open_pair *first, *last, *spare;
    size_t count, size, spare_count;
};

/* The latest one with that key, or NULL. */
struct open_pair *open_set_find(const struct open_set *set, const struct buffer *key);
/* `origin` is a copy of the record's type. Fails past a limit. */
bool open_set_add(struct open_set *set, const struct buffer *key, struct origin *origin,
                  const struct record *record, int64_t start);
/* It must be the latest one with its key. */
void open_set_remove(struct open_set *set, struct open_pair *open);
/* Leaves an empty set that can be used again. */
void open_set_free(struct open_set *set);

/* One value for each field of its origin. They borrow from the interval. */
void open_pair_values(const struct open_pair *open, struct value *values);

#endif
