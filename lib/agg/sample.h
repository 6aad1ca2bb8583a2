/* The numbers of one field, in several series, kept for their percentiles.
 *
 * Up to EXACT_LIMIT numbers are kept as they are. Past that they are folded into cells, each less
 * than 0.1% wide, that keep a count and the first number that fell in them. A series' least and
 * greatest number stay exact. Each number may carry a tag. A zeroed sample is empty. */
#ifndef TK_AGG_SAMPLE_H
#define TK_AGG_SAMPLE_H

#include "base/counters.h"
#include "stream/value.h"

enum { EXACT_LIMIT = 2000000, FOLDED_LIMIT = 8000000 };

#define KEY_SIGN (UINT64_C(1) << 63)

/* Numbers are kept as keys: unsigned integers in the same order. How depends on what has come. */
enum domain { DOMAIN_INT, DOMAIN_UINT, DOMAIN_FLOAT };

/* The number must lie in the domain. */
uint64_t key_of_number(enum domain domain, struct value number);

static inline struct value number_of_key(enum domain domain, uint64_t key)
{
    if (domain == DOMAIN_FLOAT)
        return (struct value){.kind = VALUE_FLOAT, .u = key & KEY_SIGN ? key ^ KEY_SIGN : ~key};
    return domain == DOMAIN_INT ? value_int((int64_t)(key ^ KEY_SIGN)) : value_uint(key);
}

struct pick {
    uint64_t key, tag;
};

struct series {
    const uint64_t *keys, *tags; /* `tags` is NULL unless the sample keeps them */
    const uint64_t *weights;     /* NULL if each key stands for one number */
    size_t count;
    uint64_t total;          /* of the weights */
    struct pick least, most; /* only with weights */
};

struct sample {
    /* Set this for tags to be kept. After each fold it may change them with sample_retag. */
    bool (*on_fold)(struct sample *sample, void *context);
    void *context;

    enum domain domain;
    bool is_approximate; /* folded, or integers had to be rounded to floats */

    uint64_t *keys, *tags;
    uint32_t *owners; /* the series of each key; NULL while all are of series 0 */
    size_t count, capacity;
    uint32_t series_count, *ends;
    struct cells *cells; /* by series; NULL before the first fold */
    size_t cells_capacity, cell_total;
};

bool sample_add_any(struct sample *sample, uint32_t series, struct value number, uint64_t tag);

/* The number is not NaN. Fails past FOLDED_LIMIT. */
static ALWAYS_INLINE bool sample_add(struct sample *sample, uint32_t series, struct value number,
                                     uint64_t tag)
{
    size_t at = sample->count;
    if (UNLIKELY(number.kind != VALUE_INT || sample->domain != DOMAIN_INT ||
                 at + 1 >= sample->capacity || series >= sample->series_count))
        return sample_add_any(sample, series, number, tag);
    sample->keys[at] = number.u ^ KEY_SIGN;
    if (sample->tags)
        sample->tags[at] = tag;
    if (sample->owners)
        sample->owners[at] = series;
    sample->count = at + 1;
    return true;
}

void sample_retag(struct sample *sample, uint64_t (*change)(void *context, uint64_t tag),
                  void *context);

/* Ends the adding, and counts the sample among the approximate if it is. Fails past FOLDED_LIMIT.
 */
bool sample_close(struct sample *sample, struct counters *counters);

/* Of a closed sample. A series that got no number is empty. */
struct series sample_series(const struct sample *sample, uint32_t series);

enum { PERCENT_LIMIT = 256 };

/* The numbers at the ascending percents, of a series that is not empty. Equal numbers stand in the
 * order in which they came. */
void series_pick(const struct series *series, const double *percents, size_t count,
                 struct pick *picks);

/* Empties it for use again. */
void sample_clear(struct sample *sample);
void sample_free(struct sample *sample);

#endif
