/* Brings the input in chunks, each once the gaps that begin in it are known (gaps.h). While a CPU
 * is silent it surveys on ahead: in a file by reading that part twice, and in a stream by keeping
 * a backlog. Live input is held back only briefly. */
#ifndef TK_READ_TEXT_SUPPLY_H
#define TK_READ_TEXT_SUPPLY_H

#include "read/source.h"
#include "read/text/backlog.h"
#include "read/text/chunks.h"
#include "read/text/reader.h"

struct supply {
    struct input *input;
    struct text_reader *reader;
    struct chunk_queue *chunks;
    size_t chunk_size;
    size_t surveyed; /* chunks past those that were taken */
    char *failure;   /* of a read, kept until the chunks before it are taken */

    uint64_t queued_to, surveyed_to, end; /* in a file; the end is unknown until it is surveyed */

    struct backlog backlog;
    int64_t waited;       /* for live input, in all */
    int64_t last_arrival; /* `waited`, when the chunk that was taken last had come */
    int64_t flowed_at;    /* `waited`, when a recording last brought much */
    uint64_t flow_bytes;  /* how much had come by then */
};

void supply_init(struct supply *supply, struct input *input, struct text_reader *reader,
                 enum scanner scanner);
void supply_free(struct supply *supply);

/* With STEP_MORE, `*chunk` is the next, or NULL if this call only looked ahead. The reader must
 * have read all chunks before it. */
enum step supply_next(struct supply *supply, const struct chunk **chunk);

#endif
