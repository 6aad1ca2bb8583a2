/* All that one line leaves for the next, and how each kind of line writes its record. */
#ifndef TK_READ_TEXT_READER_H
#define TK_READ_TEXT_READER_H

#include "read/payload/payload.h"
#include "read/text/comm.h"
#include "read/text/gaps.h"

enum line_outcome {
    LINE_READ,
    LINE_UNKNOWN, /* it is no event */
    LINE_FAILED,  /* with an error */
    LINE_CUT,     /* `reader->is_cut`, and something is plainly missing */
};

struct text_reader {
    /* Writes what is held back and must come before an event with this head; with NULL, all. */
    void (*settle)(struct text_reader *reader, const struct head *next);
    struct feed *feed;
    const char *name; /* of the input */
    uint64_t line_number;
    bool is_embedded; /* in a page, whose own end shows whether it is whole */
    bool is_cut;      /* the line has no newline, so it may be only the start of one */
    bool waiting;     /* a record is held back until a later line completes it or passes its time */

    struct payloads *payloads;
    struct fields fields;
    struct map kinds; /* event name to struct event_kind */
    struct task_table tasks;
    struct head previous; /* of the latest line that had one */
    struct short_text previous_comm;
    struct buffer long_comm; /* that line's, if `previous_comm` is empty */
    bool counts_ticks, has_events;
    uint64_t first_stray_line; /* the first that is no part of a trace, or 0 */

    /* From the header. */
    char tracer[32];
    int kernel_version;
    unsigned flag_count, context_column; /* in its legend */
    enum { DUMP_NONE, DUMP_OF_PROCESSES, DUMP_OF_THREADS } dump_table;
    bool knows_tgids;
    uint64_t header_line, last_line_due; /* both 0 unless it counts the entries */

    struct gaps gaps;
    struct text_stack *stack;
    struct graph *graph;
    struct templates *templates; /* NULL if none are to be made */
};

/* Comes before each event, whether it is wanted or not. */
static inline void reader_arrive(struct text_reader *reader, const struct head *head)
{
    reader->has_events = true;
    if (UNLIKELY(reader->waiting || reader->gaps.due < reader->line_number))
        reader->settle(reader, head);
}

/* Adds what the lines before the first event tell about a head. */
void reader_complete_head(struct text_reader *reader, struct head *head);

/* The line's envelope, with the task's name filled in. It holds until the next line. */
void reader_envelope(struct text_reader *reader, const struct line *line, struct value *envelope);

/* Writes an event with `reader->fields`, after reader_arrive. */
void reader_put(struct text_reader *reader, const struct line *line, struct span event);

#endif
