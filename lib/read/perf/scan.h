/* The first pass over the records. It hands the kernel's to an order, unpacked, and perf's own to
 * the header, and it adds a note where each gap begins. */
#ifndef TK_READ_PERF_SCAN_H
#define TK_READ_PERF_SCAN_H

#include "read/perf/chains.h"
#include "read/perf/gaps.h"
#include "read/perf/header.h"
#include "read/source.h"

struct perf_scan {
    struct perf_header *header;
    struct feed *feed;
    struct perf_chains *chains;
    struct perf_order *order; /* its owner may replace it between steps */
    struct perf_gaps gaps;

    /* By perf's own rule, no record to come is earlier than `settled`. */
    int64_t latest, latest_of_round, settled;
    bool is_in_round;
    /* The samples' ids of tasks are those of a pid namespace, unlike the tracepoints'. */
    bool is_namespaced;

    /* Of the input that is being read. */
    struct input *input;
    uint64_t base, end;    /* the file's offsets of the input's start and of the records' end */
    bool is_in_order_file; /* so that its records need not be copied */
    bool needs_more;       /* the next step begins with a read */
    bool is_astray;        /* after damage, until a sample is found */
    uint64_t payload_size; /* of the bytes that still follow a record */
    bool payload_is_formats;
    int64_t drain_end; /* after Ctrl-C; else 0 */
    struct ZSTD_DCtx_s *zstd;
    struct buffer unpacked;
    uint64_t unpacked_size; /* in all */
};

/* The arguments outlive it. */
void perf_scan_init(struct perf_scan *scan, struct perf_header *header, struct perf_chains *chains,
                    struct feed *feed);
void perf_scan_free(struct perf_scan *scan);

/* Goes on to an input of records, which lie from `base` to `end` of their file. */
void perf_scan_open(struct perf_scan *scan, struct input *input, uint64_t base, uint64_t end,
                    bool is_in_order_file);

/* Takes what the input has, after one read if it `needs_more`. Damage and a cut become the header's
 * failure, and the scan goes on if it can. */
enum step perf_scan_step(struct perf_scan *scan);

/* Adds a record that was scanned before, or a note, to the order. */
bool perf_scan_keep(struct perf_scan *scan, const struct perf_record *record, uint64_t offset);

#endif
