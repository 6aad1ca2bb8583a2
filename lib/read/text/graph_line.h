/* The columns of a line of function_graph. Only the last is always there.
 *
 *     22.484958 |   0)    bash-137    |  d..1. | + 19.850 us   |      getname() { */
#ifndef TK_READ_TEXT_GRAPH_LINE_H
#define TK_READ_TEXT_GRAPH_LINE_H

#include "read/text/head.h"

enum graph_step {
    GRAPH_NOTHING, /* a rule, or the arrow at an interrupt */
    GRAPH_SWITCH,  /* the line's task takes the CPU */
    GRAPH_ENTRY,
    GRAPH_LEAF,
    GRAPH_EXIT,
    GRAPH_COMMENT, /* another event, in the line's body */
};

struct graph_line {
    struct line line;
    enum graph_step step;
    bool has_columns; /* without any, the text could be anything, such as C */
    int64_t depth;
    struct value duration;
    struct span function;          /* an exit need not name it */
    struct span arguments, caller; /* these and the result are printed only with options */
    struct value result;
};

/* Adds what the text tells to a `graph_line` that is zeroed, but for any head that it has. */
bool graph_line_parse(struct span text, struct graph_line *parsed);

/* Only the time and the CPU. False without the CPU. */
bool graph_line_parse_start(struct span text, struct line *line);

#endif
