/* Sorts records by time, and then by arrival, in bounded memory. It notes only where each run of
 * ordered records lies in the file, and then merges the runs from there. Records that lie in no
 * file are first copied to a scratch file. A record without a time stays after the one before it. A
 * sample that perf stored twice is given once. */
#ifndef TK_READ_PERF_ORDER_H
#define TK_READ_PERF_ORDER_H

#include "read/perf/records.h"

#define PERF_NO_OFFSET UINT64_MAX

struct perf_order;

/* `fd` is the file that offsets refer to, and `name` its name. The arguments outlive it. */
struct perf_order *perf_order_new(const struct perf_layout *layout, int fd,
                                  const char *name) RETURNS_NONNULL;
/* Accepts NULL. */
void perf_order_free(struct perf_order *order);

/* Of `record` it needs only the time and the bytes. These may be several records that go on in
 * order from the one that was added last; the time is then that of the last of them. */
bool perf_order_add(struct perf_order *order, const struct perf_record *record, uint64_t offset);
/* The bytes of all records that had no offset. */
uint64_t perf_order_copied(const struct perf_order *order);

/* After the last record. */
bool perf_order_seal(struct perf_order *order);

enum { PERF_PLAIN_COUNT = 256 };

/* One of: some plain samples, one record of any kind, or only repeats. `size` is 0 at the end. */
struct perf_next {
    size_t size;    /* of their bytes */
    size_t repeats; /* samples that were passed over */
    const struct perf_record *record;
    size_t count;
    struct occurrence events[PERF_PLAIN_COUNT];
    int32_t tgids[PERF_PLAIN_COUNT];
};

/* What it gives lasts until the next call. Samples after `plain_until` come as records. */
bool perf_order_next(struct perf_order *order, int64_t plain_until, struct perf_next *next);

#endif
