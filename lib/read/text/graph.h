/* The function_graph tracer, as `funcgraph_entry` with `func` and `depth`, and `funcgraph_exit`
 * with those, `dur` and, where there are times, `start`. A call on one line gives both. */
#ifndef TK_READ_TEXT_GRAPH_H
#define TK_READ_TEXT_GRAPH_H

#include "read/text/known.h"
#include "read/text/reader.h"

struct graph *graph_new(void) RETURNS_NONNULL;
void graph_free(struct graph *graph);

/* The kernel's lines, which have columns of their own instead of a head. */
bool graph_is_line(struct span text);
/* With GRAPH_HOLDS_EVENT, the line is a comment around another event, which is left in `event`. */
enum graph_outcome { GRAPH_NOT_ITS_LINE, GRAPH_LINE_READ, GRAPH_HOLDS_EVENT };
enum graph_outcome graph_read_line(struct text_reader *reader, struct span text,
                                   struct line *event);

/* trace-cmd's, which are events. False if the payload is in no form that it prints. */
bool graph_read_event(struct text_reader *reader, const struct line *line,
                      const struct known_event *known, struct span event, struct span payload);

/* A call on one line ends later than the line's time, so its exit waits for its turn. This writes
 * the first, and is true, if it comes before `next` or that is NULL. */
bool graph_put_next_exit(struct text_reader *reader, const struct head *next);
bool graph_has_exits(const struct graph *graph);

/* Whether the exit of such a call on this CPU is waiting; then `*end` becomes its time. */
bool graph_is_in_call(const struct graph *graph, uint64_t cpu, struct value *end);

#endif
