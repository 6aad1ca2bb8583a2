/* sched_switch's prev_state: the kernel's letters, and the numbers behind them, which have changed
 * with the kernel's version. */
#ifndef TK_KERNEL_TASK_STATE_H
#define TK_KERNEL_TASK_STATE_H

#include "stream/value.h"

/* Kernel versions are major * 100 + minor: 414 for 4.14. 0 is unknown. */
int kernel_version_parse(const char *release);

enum { TASK_STATE_ROOM = 64 };

/* The letters (R, R+, S, D, D|K, I, ...) that the tracepoint of that version prints for the number
 * that it records, written to `room`. With an unknown version: 0 is R, 1 S, 2 D, no bit in the low
 * byte R+, and the rest stays a number. */
struct value task_state_decode(int64_t state, int version, char room[TASK_STATE_ROOM]);

/* The reverse, for a known version. False if that kernel has no such letters. */
bool task_state_encode(struct value letters, int version, int64_t *state);

#endif
