/* The packets of a Perfetto trace on their way to the output, deflated if that was asked for. */
#ifndef TK_WRITE_PERFETTO_PACKETS_H
#define TK_WRITE_PERFETTO_PACKETS_H

#include "base/counters.h"
#include "base/output.h"
#include "perfetto/arena.h"
#include "perfetto/schema.h"

/* Clear of the ids that Perfetto's service gives out, so the file can be appended to its traces. */
enum { FIRST_SEQUENCE = 1 << 20 };

/* What is said of the events that are being written; see Aside in trace.proto. */
struct aside {
    bool has_true_time, is_for_viewer;
    int64_t true_time;
};

struct packets {
    struct output *output;
    struct counters *counters;
    bool compress;

    struct aside aside;      /* change it only while no bundle holds events */
    uint32_t machine;        /* which trace of the stream this is, from 0 */
    uint32_t main_sequence;  /* for all of this trace but track events; 0 until it is used */
    uint32_t sequence_count; /* given out so far */
    struct arena arena;      /* for the parts of a packet; cleared after each record */
    struct buffer batch, deflated, text;
    struct z_stream_s *deflater;
};

static inline void packets_init(struct packets *packets, struct output *output,
                                struct counters *counters, bool compress)
{
    *packets = (struct packets){.output = output, .counters = counters, .compress = compress};
}

uint32_t packets_new_sequence(struct packets *packets);
/* Opens it if need be. */
uint32_t packets_main_sequence(struct packets *packets);

/* Ends a packet of the current trace, begun with wire_begin(out, TRACE_PACKET). */
void packets_end(const struct packets *packets, struct buffer *out, size_t start,
                 uint32_t sequence);
/* Writes a packet, on the main sequence unless it names another. */
void packets_put(struct packets *packets, Pf__Packet *packet);
/* Says that two clocks showed their times at once. A `sequence` of 0 is the main one. */
void packets_put_snapshot(struct packets *packets, uint32_t sequence, Pf__Clock *one,
                          Pf__Clock *other);
/* Writes a packet that is only for tk-read. `ts` is negative for none. */
void packets_put_aside(struct packets *packets, Pf__Aside *aside, int64_t ts);
/* Writes whole framed packets. Failure is the output's. */
void packets_write(struct packets *packets, const char *bytes, size_t size);

/* Hands what is waiting to be deflated to the output. */
void packets_flush(struct packets *packets);
void packets_free(struct packets *packets);

/* Any value as valid UTF-8, which lasts as long as the value and the arena's contents do. */
struct value packets_text(struct packets *packets, struct value value);

#endif
