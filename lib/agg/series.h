/* A run of numbers, as ordered keys, and its percentiles. */
#ifndef TK_AGG_SERIES_H
#define TK_AGG_SERIES_H

#include "stream/value.h"

#define KEY_SIGN (UINT64_C(1) << 63)

/* Numbers are kept as keys: unsigned integers in the same order. The domain says how. */
enum domain { DOMAIN_INT, DOMAIN_UINT, DOMAIN_FLOAT };

/* The number must lie in the domain. */
static inline uint64_t key_of_number(enum domain domain, struct value number)
{
    if (domain != DOMAIN_FLOAT)
        return domain == DOMAIN_INT ? number.u ^ KEY_SIGN : number.u;
    uint64_t bits = float_bits(value_to_float(number) + 0.0); /* which makes -0 into 0 */
    return bits & KEY_SIGN ? ~bits : bits | KEY_SIGN;
}

static inline struct value number_of_key(enum domain domain, uint64_t key)
{
    if (domain == DOMAIN_FLOAT)
        return (struct value){.kind = VALUE_FLOAT, .u = key & KEY_SIGN ? key ^ KEY_SIGN : ~key};
    return domain == DOMAIN_INT ? value_int((int64_t)(key ^ KEY_SIGN)) : value_uint(key);
}

/* The tag is the caller's, and says which record the number came from. */
struct tagged_key {
    uint64_t key, tag;
};

struct series {
    const uint64_t *keys, *tags; /* `tags` may be NULL */
    const uint64_t *weights;     /* NULL if each key stands for one number */
    size_t count;
    uint64_t total;                /* of the weights */
    struct tagged_key least, most; /* only with weights */
};

static inline struct tagged_key series_at(const struct series *series, size_t index)
{
    return (struct tagged_key){series->keys[index], series->tags ? series->tags[index] : 0};
}

/* Of a series with weights: takes a key into its total and its extremes. */
static inline void series_note(struct series *series, struct tagged_key next, uint64_t weight)
{
    if (!series->total || next.key < series->least.key)
        series->least = next;
    if (!series->total || next.key >= series->most.key)
        series->most = next;
    series->total += weight;
}

enum { PERCENT_LIMIT = 256 };

/* The numbers at the ascending percents, of a series that is not empty. Equal numbers stand in
 * the order in which they came. */
void series_pick(const struct series *series, const double *percents, size_t count,
                 struct tagged_key *picks);

#endif
