/* Holding signals off: over steps that a handler must not come between, and while starting threads,
 * which inherit the mask and so leave signals to the thread that started them. */
#ifndef TK_BASE_SIGNALS_H
#define TK_BASE_SIGNALS_H

#include <signal.h>
#include <stddef.h>

/* Blocks all of them in this thread. Returns the mask to restore. */
static inline sigset_t signals_block(void)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    return previous;
}

static inline void signals_restore(const sigset_t *previous)
{
    pthread_sigmask(SIG_SETMASK, previous, NULL);
}

#endif
