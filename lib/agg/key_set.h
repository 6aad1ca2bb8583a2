/* Numbers distinct byte strings from 0, in order of arrival, at about 16 bytes each beside their
 * own. A zeroed set is empty. */
#ifndef TK_AGG_KEY_SET_H
#define TK_AGG_KEY_SET_H

#include "stream/value.h"

enum { KEY_SET_LIMIT = 4000000, KEY_BYTES_LIMIT = 256 << 20 };

#define NO_KEY UINT32_MAX

struct key_set {
    uint32_t count;
    uint32_t *slots; /* 0, or 1 + a key's number under the top bits of its hash */
    uint32_t *ends;
    size_t slot_count;
    struct buffer bytes;
};

/* Finds or adds the key. NO_KEY, with no error set, if that would pass a limit. */
uint32_t key_set_put(struct key_set *set, const char *key, size_t size);

static inline const char *key_set_at(const struct key_set *set, uint32_t number, size_t *size)
{
    uint32_t start = number ? set->ends[number - 1] : 0;
    *size = set->ends[number] - start;
    return set->bytes.data + start;
}

/* Empties it in time that is in proportion to what it held. */
void key_set_clear(struct key_set *set);
void key_set_free(struct key_set *set);

#endif
