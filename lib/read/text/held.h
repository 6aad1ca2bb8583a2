/* A record's envelope, kept while later lines are read. */
#ifndef TK_READ_TEXT_HELD_H
#define TK_READ_TEXT_HELD_H

#include "read/text/reader.h"

/* simpleperf names a thread after its command line. A longer name is left out. */
enum { HELD_COMM_LIMIT = 256 };

struct held {
    struct value envelope[ENVELOPE_COUNT];
    char comm[HELD_COMM_LIMIT];
};

static inline void held_keep(struct held *held, struct text_reader *reader, const struct line *line)
{
    struct value *comm = &held->envelope[ENVELOPE_COMM];
    reader_envelope(reader, line, held->envelope);
    if (comm->size > sizeof held->comm)
        *comm = NO_VALUE;
    if (comm->size)
        memcpy(held->comm, comm->bytes, comm->size);
}

/* A held envelope may have been moved since it was kept. */
static inline void held_put(struct held *held, struct text_reader *reader, const char *event,
                            const struct fields *fields)
{
    held->envelope[ENVELOPE_COMM].bytes = held->comm;
    payloads_put(reader->payloads, held->envelope, span_of(event), fields);
}

#endif
