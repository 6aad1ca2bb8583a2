/* Call chains. Since Linux 6.19 the part in user space may come later, in a record of its own, and
 * the sample holds only a cookie that leads to it. */
#ifndef TK_READ_PERF_CHAINS_H
#define TK_READ_PERF_CHAINS_H

#include "base/sorter.h"
#include "read/perf/maps.h"
#include "read/perf/order.h"

/* A zeroed one is empty. */
struct perf_chains {
    struct sorter cookies;   /* in the scan: samples and later parts, sorted by cookie */
    struct int_map deferred; /* in the merge: the later parts that samples still need */
    size_t deferred_size;

    /* What perf_chains_spell made: two arrays of strings. */
    struct buffer callers, dsos;
    size_t count;
    bool is_cut, lacks_user;
};

/* In the scan, for samples that have a chain and for each PERF_DEFERRED_CHAIN. */
void perf_chains_see(struct perf_chains *chains, const struct perf_record *record, bool big_endian);
/* Before the order is sealed: adds a PERF_NOTE_CHAIN ahead of the first sample that needs it. */
bool perf_chains_join(struct perf_chains *chains, const struct perf_layout *layout,
                      struct perf_order *order);

/* In the merge, for each PERF_NOTE_CHAIN and PERF_DEFERRED_CHAIN. */
void perf_chains_take(struct perf_chains *chains, const struct perf_record *record,
                      bool big_endian);
/* Names the frames of a sample, leaf first. */
void perf_chains_spell(struct perf_chains *chains, struct perf_maps *maps,
                       const struct perf_record *sample, bool big_endian);

/* Appends "symbol+0x1c", "file+0x1234" or "0xffffffff81000000". */
void perf_add_frame(struct buffer *out, struct perf_location location);

void perf_chains_free(struct perf_chains *chains);

#endif
