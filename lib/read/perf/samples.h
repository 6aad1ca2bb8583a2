/* Puts the records, in time order, into the feed. */
#ifndef TK_READ_PERF_SAMPLES_H
#define TK_READ_PERF_SAMPLES_H

#include "read/feed.h"
#include "read/perf/chains.h"
#include "read/perf/header.h"

struct perf_samples;

/* The arguments outlive it. With `is_namespaced`, the ids of tasks in perf's records are not those
 * in its tracepoints. */
struct perf_samples *perf_samples_new(struct perf_header *header, struct perf_chains *chains,
                                      struct feed *feed, bool is_namespaced) RETURNS_NONNULL;
/* Accepts NULL. */
void perf_samples_free(struct perf_samples *samples);

/* On failure the error names the file. */
bool perf_samples_put(struct perf_samples *samples, const struct perf_record *record);

/* Like perf_samples_put, for one or more plain samples. Ask perf_samples_takes_plain first. */
bool perf_samples_takes_plain(const struct perf_samples *samples);
bool perf_samples_put_plain(struct perf_samples *samples, const struct perf_next *next);

#endif
