/* The names that track events use over and over, kept once for the whole trace. An item then holds
 * only a text's place here, and the second pass finds its id in the writer without a search. Only
 * so many are kept; items spell out the rest. */
#ifndef TK_READ_PERFETTO_SHARED_TEXTS_H
#define TK_READ_PERFETTO_SHARED_TEXTS_H

#include "base/int_map.h"
#include "stream/value.h"

/* Text, with its id in the writer for as long as the epoch lasts. */
struct cached_text {
    struct value text;
    unsigned epoch;
    uint16_t id;
};

/* A zeroed one is empty. */
struct shared_texts {
    char *pool; /* which never moves: a struct cached_text for each, and then its bytes */
    size_t size;
    struct int_map places; /* by hash */
};

/* The kept copy, which lasts as long as `texts`. Absent if the text is empty or long, if it has a
 * NUL, or if there is no room. */
struct value shared_text_keep(struct shared_texts *texts, struct value text);

void shared_texts_free(struct shared_texts *texts);

/* `place` is where the bytes are, and is never 0. */
static inline struct cached_text *shared_text_at(const struct shared_texts *texts, size_t place)
{
    return (struct cached_text *)(void *)(texts->pool + place) - 1;
}

/* 0 unless the string is a kept copy. If it lies in one, it must begin where that does. */
static inline uint32_t shared_text_place(const struct shared_texts *texts, struct value text)
{
    size_t place = (uintptr_t)text.bytes - (uintptr_t)texts->pool;
    return place < texts->size && shared_text_at(texts, place)->text.size == text.size
               ? (uint32_t)place
               : 0;
}

/* In place of a kind, for a place. */
enum { VALUE_SHARED = VALUE_STRING_ARRAY + 1 };

/* As value_pack, but a kept copy goes by its place. */
static ALWAYS_INLINE void shared_pack(const struct shared_texts *texts, struct buffer *out,
                                      struct value value)
{
    uint32_t place = value.kind == VALUE_STRING ? shared_text_place(texts, value) : 0;
    if (value.kind >= VALUE_STRING && !place) {
        value_pack(out, value);
        return;
    }
    char *to = buffer_room(out, 1 + sizeof value.u);
    out->size += 1 + (place ? sizeof place : value.kind ? sizeof value.u : 0);
    *to = (char)(place ? VALUE_SHARED : (int)value.kind);
    store_u64(to + 1, place ? place : value.u);
}

/* A value, and where it is kept, if it is. */
struct shared_value {
    struct value value;
    struct cached_text *kept;
};

static ALWAYS_INLINE struct shared_value shared_unpack(const struct shared_texts *texts,
                                                       const char **at)
{
    if (**at != VALUE_SHARED)
        return (struct shared_value){value_unpack(at), NULL};
    struct cached_text *kept = shared_text_at(texts, load_u32(*at + 1));
    *at += 1 + sizeof(uint32_t);
    return (struct shared_value){value_string(kept->text.bytes, kept->text.size), kept};
}

#endif
