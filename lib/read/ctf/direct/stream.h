/* One CTF stream, decoded into batches of events and losses.
 *
 * Its packets may lie in several files, in any order and more than once, as overlapping snapshots
 * leave them. No file is kept open. Damage costs the rest of its packet, or of its file if it is in
 * a packet's header, and becomes a loss that carries the error. */
#ifndef TK_READ_CTF_DIRECT_STREAM_H
#define TK_READ_CTF_DIRECT_STREAM_H

#include "read/ctf/direct/decode.h"
#include "stream/loss.h"

/* What a packet's header and context say. */
struct ctf_packet {
    const struct ctf_channel *channel;
    uint64_t roles[CTF_ROLE_COUNT]; /* 0 for those that it lacks */
    struct value begin, end, cpu;   /* only the first is never absent */
};

struct ctf_file {
    const char *path;
    uint64_t size;
    struct ctf_packet first;
};

/* Reads the size and the first packet's header. */
bool ctf_file_open(struct ctf_file *file, const char *path, const struct ctf_metadata *metadata,
                   struct ctf_decoder *decoder);

/* The loss of events, if any, that a stream's first packet tells of. */
bool ctf_packet_first_loss(const struct ctf_packet *packet, struct loss *loss);

/* A batch is a run of these. */
struct ctf_item {
    struct ctf_class *class; /* NULL for a loss */
    int64_t time;
    uint32_t size; /* with all that follows it */
    bool is_plain;
    /* In their place, a loss has a struct ctf_lost, and a plain event what plain.h says. */
    struct value values[];
};

struct ctf_lost {
    struct loss loss;
    struct value packets, failure; /* a count and a message, where there is one */
};

struct ctf_stream;

/* The files, of which there is at least one, must outlive it. `window_size` is how much is read at
 * a time. */
struct ctf_stream *ctf_stream_new(const struct ctf_metadata *metadata, const struct ctf_file *files,
                                  size_t file_count, size_t window_size) RETURNS_NONNULL;

/* Fills the batch up to `size` bytes, or with one larger item. Returns the time that it has
 * reached, or AHEAD_END; only then may the batch be empty. */
int64_t ctf_stream_fill(struct ctf_stream *stream, struct ctf_decoder *decoder,
                        struct buffer *batch, size_t size);

void ctf_stream_free(struct ctf_stream *stream);

#endif
