/* One CTF stream, as a run of events and losses. */
#ifndef TK_READ_CTF_WORKER_STREAM_H
#define TK_READ_CTF_WORKER_STREAM_H

#include "read/ctf/worker/graph.h"
#include "read/source.h"

/* A packet can bring a late start, lost events and lost packets. */
enum { PACKET_LOSS_LIMIT = 3 };

struct ctf_stream {
    /* What ctf_stream_advance has moved to: an event, or if that is NULL, losses[0]. */
    const bt_event *event;
    struct value ts;
    struct loss losses[PACKET_LOSS_LIMIT];

    const char *name; /* the path of its first file; NULL until it has advanced */
    uint64_t lost_packets;

    bt_message_iterator *iterator;
    bt_message_array_const batch;
    uint64_t taken, batch_size;
    size_t loss_count;
    enum { LOSSES_GATHERING, LOSSES_PLACED, LOSSES_READY } loss_state;
    bool awaits_first_packet;
    const bt_clock_class *clock; /* NULL if it has none */
    int64_t clock_origin;        /* in ns */
    uint64_t frequency;
    struct value latest;
};

bool ctf_stream_open(struct ctf_stream *stream, struct ctf_graph *graph, size_t port);

/* The event before is gone. The error of a failure does not name the stream. */
enum step ctf_stream_advance(struct ctf_stream *stream);

/* Closes its file. `name` holds as long as the graph. Accepts a zeroed or closed one. */
void ctf_stream_close(struct ctf_stream *stream);

#endif
