/* The key of a short message in a cache of what such messages gave. It is made, hashed and compared
 * with no branch on its size. */
#ifndef TK_READ_PERFETTO_SHORT_KEY_H
#define TK_READ_PERFETTO_SHORT_KEY_H

#include "base/buffer.h"
#include "base/hash.h"

enum { SHORT_KEY_WORDS = 4, SHORT_KEY_LIMIT = 8 * SHORT_KEY_WORDS };

struct short_key {
    uint64_t words[SHORT_KEY_WORDS]; /* with zeros after the message's end */
    uint64_t tag;
};

/* The message has at most SHORT_KEY_LIMIT bytes, and PADDING after it. `context` stands for all
 * else that matters, in up to 56 bits, and is not 0. */
static ALWAYS_INLINE struct short_key short_key_of(struct cursor message, uint64_t context)
{
    static const uint64_t masks[2 * SHORT_KEY_WORDS] = {UINT64_MAX, UINT64_MAX, UINT64_MAX,
                                                        UINT64_MAX};
    size_t size = cursor_left(&message);
    struct short_key key = {.tag = context << 8 | size};
#pragma GCC unroll 4
    for (size_t i = 0; i < SHORT_KEY_WORDS; i++)
        key.words[i] = load_u64(message.at + 8 * i) &
                       load_u64((const char *)masks + SHORT_KEY_LIMIT - size + 8 * i);
    return key;
}

/* Its place in a table of 2^bits. */
static ALWAYS_INLINE size_t short_key_slot(const struct short_key *key, int bits)
{
    uint64_t hash = key->tag;
#pragma GCC unroll 4
    for (size_t i = 0; i < SHORT_KEY_WORDS; i++)
        hash = (hash << 21 | hash >> 43) + key->words[i];
    return (size_t)((hash ^ hash >> 29) * HASH_MULTIPLIER >> (64 - bits));
}

static ALWAYS_INLINE bool short_key_equals(const struct short_key *a, const struct short_key *b)
{
    return a->tag == b->tag && a->words[0] == b->words[0] && a->words[1] == b->words[1] &&
           a->words[2] == b->words[2] && a->words[3] == b->words[3];
}

#endif
