/* Chrome's benchmark metadata, from KEY=VALUE pairs or from a record. */
#ifndef TK_WRITE_PERFETTO_BENCHMARK_H
#define TK_WRITE_PERFETTO_BENCHMARK_H

#include "base/text.h"
#include "stream/record.h"
#include "write/perfetto/packets.h"

/* Fills the message, whose text is in the pairs or the packets' arena. The last of a key counts,
 * but story_tags add up. False, with an error, for an unknown key or a value that it cannot take.
 */
bool benchmark_parse(Pf__Benchmark *benchmark, const struct list *pairs, struct packets *packets);

/* Adds a pair for each field of a `benchmark_metadata` that the message can hold. */
void benchmark_read(struct list *pairs, const struct record *record, struct packets *packets);

#endif
