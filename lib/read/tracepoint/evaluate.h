/* Works out arguments of a print format that depend on one number, such as a task's state. They are
 * C expressions with __print_flags and __print_symbolic. */
#ifndef TK_READ_TRACEPOINT_EVALUATE_H
#define TK_READ_TRACEPOINT_EVALUATE_H

#include "read/span.h"

enum { LABEL_ROOM = 128 };

/* Joins the strings that the comma-separated `arguments` give, where REC->`variable` is `number`.
 * False if they use anything else, such as a constant that the kernel left as a name. */
bool evaluate_label(struct span arguments, const char *variable, uint64_t number,
                    char label[LABEL_ROOM]);

#endif
