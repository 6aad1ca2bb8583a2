#include "read/perfetto/shared_texts.h"

#include <stdlib.h>

#include "base/mem.h"

enum { POOL_SIZE = 1 << 20, SHARED_SIZE_LIMIT = 1024 };

struct value shared_text_keep(struct shared_texts *texts, struct value text)
{
    if (!text.size || text.size > SHARED_SIZE_LIMIT || memchr(text.bytes, 0, text.size))
        return NO_VALUE;
    uint32_t hash = hash_bytes(text.bytes, text.size);
    const size_t *known = int_map_find(&texts->places, hash);
    if (known) {
        struct value kept = shared_text_at(texts, *known)->text;
        return value_compare(kept, text) == 0 ? kept : NO_VALUE;
    }
    size_t place = texts->size + sizeof(struct cached_text);
    if (place + text.size >= POOL_SIZE)
        return NO_VALUE;
    if (!texts->pool)
        *texts = (struct shared_texts){mem_alloc(1, POOL_SIZE + PADDING), 0, INT_MAP_OF(size_t)};
    *(size_t *)int_map_add(&texts->places, hash) = place;
    texts->size = (place + text.size + 8) & ~(size_t)7;
    return shared_text_at(texts, place)->text =
               value_string(memcpy(texts->pool + place, text.bytes, text.size), text.size);
}

void shared_texts_free(struct shared_texts *texts)
{
    free(texts->pool);
    int_map_free(&texts->places);
}
