/* Stack traces, which take a line for each frame. One becomes a record with `size` and the array
 * `caller`, once the next event shows that it is whole. The functions that read are true if the
 * text is of their kind. */
#ifndef TK_READ_TEXT_STACK_H
#define TK_READ_TEXT_STACK_H

#include "read/text/reader.h"

struct text_stack *stack_new(void) RETURNS_NONNULL;
void stack_free(struct text_stack *stack);

/* The kernel's `<stack trace>`. */
bool stack_read_title(struct text_reader *reader, const struct line *line, struct span body);
/* trace-cmd's `kernel_stack:`. */
bool stack_read_event(struct text_reader *reader, const struct line *line, struct span event,
                      struct span payload);
/* ` => function`, or a line of perf's call chain. */
bool stack_read_frame(struct text_reader *reader, struct span text);

void stack_settle(struct text_reader *reader);

#endif
