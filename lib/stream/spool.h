/* A stream kept in a scratch file, to be read again. */
#ifndef TK_STREAM_SPOOL_H
#define TK_STREAM_SPOOL_H

#include "stream/stage.h"

struct spool {
    struct writer *writer; /* NULL once sealed */
    struct output *output;
};

bool spool_open(struct spool *spool);
/* Ends the stream and frees the writer; done by the two calls below if need be. */
bool spool_seal(struct spool *spool);
/* The stream from its start, for input_close. One at a time. NULL on failure. */
struct input *spool_input(struct spool *spool);
/* Feeds the whole stream to a stage, which the caller finishes. */
bool spool_replay(struct spool *spool, struct stage *stage);
/* Accepts a zeroed spool. */
void spool_close(struct spool *spool);

#endif
