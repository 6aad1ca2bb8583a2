/* The numbers of one field, in several series, kept for their percentiles.
 *
 * Up to EXACT_LIMIT numbers are kept as they are; past that they are folded into buckets. A series'
 * least and greatest number stay exact. Each number may carry a tag. A zeroed sample is empty. */
#ifndef TK_AGG_SAMPLE_H
#define TK_AGG_SAMPLE_H

#include "agg/buckets.h"
#include "base/counters.h"

enum { EXACT_LIMIT = 2000000, FOLDED_LIMIT = 8000000 };

struct number_sample {
    /* Set this for tags to be kept. After each fold it may change them with sample_retag. */
    bool (*on_fold)(struct number_sample *sample, void *context);
    void *context;
    bool is_weighted; /* set this for weights to be kept */

    enum domain domain;
    bool is_approximate; /* a number was rounded, to its bucket or to a float */

    uint64_t *keys, *tags, *weights;
    uint32_t *owners; /* the series of each key; NULL while all are of series 0 */
    size_t count, capacity;
    uint32_t series_count, *ends;
    struct buckets *buckets; /* by series; NULL before the first fold */
    size_t buckets_capacity, bucket_total;
};

/* The number is not NaN, and counts `weight` times, which is above 0. Fails past FOLDED_LIMIT. */
bool sample_add_any(struct number_sample *sample, uint32_t series, struct value number,
                    uint64_t tag, uint64_t weight);

/* The same, and quicker, for a sample without weights. */
static ALWAYS_INLINE bool sample_add(struct number_sample *sample, uint32_t series,
                                     struct value number, uint64_t tag)
{
    size_t at = sample->count;
    if (UNLIKELY(number.kind != VALUE_INT || sample->domain != DOMAIN_INT ||
                 at + 1 >= sample->capacity || series >= sample->series_count))
        return sample_add_any(sample, series, number, tag, 1);
    sample->keys[at] = number.u ^ KEY_SIGN;
    if (sample->tags)
        sample->tags[at] = tag;
    if (sample->owners)
        sample->owners[at] = series;
    sample->count = at + 1;
    return true;
}

void sample_retag(struct number_sample *sample, uint64_t (*change)(void *context, uint64_t tag),
                  void *context);

/* Ends the adding, and counts the sample among the approximate if it is. Fails past FOLDED_LIMIT.
 */
bool sample_close(struct number_sample *sample, struct counters *counters);

/* Of a closed sample. A series that got no number is empty. */
struct series sample_series(const struct number_sample *sample, uint32_t series);

/* Empties it for use again. */
void sample_clear(struct number_sample *sample);
void sample_free(struct number_sample *sample);

#endif
