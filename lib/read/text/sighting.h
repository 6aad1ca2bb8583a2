/* What one line tells about gaps. It takes nothing from other lines, so any thread can ask. */
#ifndef TK_READ_TEXT_SIGHTING_H
#define TK_READ_TEXT_SIGHTING_H

#include "read/text/head.h"

/* So much of a line's start decides what is sighted in it. */
enum { SIGHTING_SIZE = 1024 };

/* How the body of a line begins in which perf tells of a loss. */
#define PERF_LOSS " PERF_RECORD_LOST lost "

enum sight {
    SIGHT_NOTHING,
    SIGHT_EVENT,
    SIGHT_LOSS,   /* the ring buffer has lost events since its previous one */
    SIGHT_HEADER, /* of a finished recording; `count` CPUs may have lost their first events */
};

struct line_sighting {
    enum sight sight;
    uint32_t line;      /* in its chunk, from 1 */
    uint16_t cpu, ring; /* see head_ring; only a loss has `cpu` */
    bool has_cpu, is_perf;
    struct value ts, count;
};

/* The text may have its line's end. */
struct line_sighting sighting_of(struct span text);

/* How many entries a header says are in the buffer, and how many were written. */
bool sighting_read_totals(struct span text, int64_t *kept, int64_t *written);

#endif
