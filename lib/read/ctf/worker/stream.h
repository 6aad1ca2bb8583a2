/* One CTF stream from the library, as a run of events and losses. */
#ifndef TK_READ_CTF_WORKER_STREAM_H
#define TK_READ_CTF_WORKER_STREAM_H

#include "read/ctf/clock.h"
#include "read/ctf/worker/events.h"
#include "read/ctf/worker/graph.h"
#include "read/source.h"

/* A packet can bring lost events and lost packets. */
enum { PACKET_LOSS_LIMIT = 2 };

struct library_stream {
    /* What library_stream_advance has moved to: an event, or if that is NULL, losses[0]. */
    const bt_event *event;
    struct value ts;
    struct loss losses[PACKET_LOSS_LIMIT];

    const char *name; /* the path of its first file; NULL until it has advanced */
    struct ctf_trace *trace;

    struct ctf_events *events;
    bt_message_iterator *iterator;
    bt_message_array_const batch;
    uint64_t taken, batch_size;
    size_t loss_count;
    enum { LOSSES_GATHERING, LOSSES_PLACED, LOSSES_READY } loss_state;
    bool has_packet;
    struct ctf_clock clock; /* zeroed if it has none */
    struct value latest;
};

bool library_stream_open(struct library_stream *stream, struct ctf_graph *graph, size_t port,
                         struct ctf_events *events);

/* Frees the previous event. The error of a failure does not name the stream. */
enum step library_stream_advance(struct library_stream *stream);

/* Closes its file. Accepts a zeroed or closed one. */
void library_stream_close(struct library_stream *stream);

#endif
