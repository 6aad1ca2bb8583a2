/* Parses one trace in a tk-read process, which keeps a reader's crash or memory away from the
 * other traces. Safe on several threads at once. */
#ifndef TK_SQL_LOAD_H
#define TK_SQL_LOAD_H

#include "sql/scratch.h"
#include "stream/stage.h"

struct load {
    const char *reader, *path;
    size_t jobs; /* tk-read's own -j */
    bool tasks;  /* as for tk-read */
    struct sql_scratch *scratch;
    struct scratch_area *area; /* takes the stream */
    struct stage *stage;       /* reads it as it arrives */
    struct list *warnings;     /* takes tk-read's */
};

/* The tk-read beside this program, for free(). NULL if there is none. */
char *load_find_reader(void);

/* The error, like each warning, names the trace. */
bool load_trace(const struct load *load);

#endif
