/* The first Ctrl-C, as a flag that long loops test and a descriptor that waits include. */
#ifndef TK_BASE_INTERRUPT_H
#define TK_BASE_INTERRUPT_H

#include <stdbool.h>

/* Makes the descriptor. Call it before installing the signal handler. */
bool interrupt_setup(void);
/* Safe in a signal handler. */
void interrupt_raise(void);
bool interrupt_seen(void);
/* For a shell that goes on after Ctrl-C. */
void interrupt_clear(void);
/* Readable once interrupted; -1, which poll ignores, without interrupt_setup. */
int interrupt_fd(void);

#endif
