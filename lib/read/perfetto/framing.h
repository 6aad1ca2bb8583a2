/* Takes a Perfetto trace apart into packets, and opens those that are compressed. */
#ifndef TK_READ_PERFETTO_FRAMING_H
#define TK_READ_PERFETTO_FRAMING_H

#include "read/perfetto/scan.h"
#include "read/source.h"

/* For one packet, and for what a compressed one holds. */
enum { PACKET_LIMIT = 64 << 20 };

enum probe framing_probe(const char *head, size_t size, bool whole);

struct framing {
    struct input *input;
    struct buffer inflated;
    struct cursor inner; /* the packets in it that are still to be read */
    struct z_stream_s *zlib;
    struct ZSTD_DCtx_s *zstd;
    size_t astray; /* bytes passed over since damage, until a packet is found */
};

static inline void framing_init(struct framing *framing, struct input *input)
{
    *framing = (struct framing){.input = input};
}

/* Gives the scan about a megabyte of packets. It tells the scan of damage, and goes on. */
enum step framing_step(struct framing *framing, struct scan *scan);
void framing_free(struct framing *framing);

#endif
