/* The part of the tracker that follows the interrupts of each CPU. */
#ifndef TK_SCHED_INTERRUPTS_H
#define TK_SCHED_INTERRUPTS_H

#include "sched/state.h"

/* Takes the record at hand, which is one of INTERRUPT_EVENTS. */
void interrupts_see(struct tracker *tracker, struct cpu *cpu, int64_t now);

/* At a switch. A softirq pauses with `pid`, if that is above 0; anything else has lost its exit. */
void interrupts_pause(struct tracker *tracker, struct cpu *cpu, int64_t pid, int64_t now);
/* The task's softirq goes on, if it has one. With no CPU it has lost its exit. */
void interrupts_resume(struct tracker *tracker, struct cpu *cpu, int64_t pid, int64_t now);

void interrupts_end_all(struct tracker *tracker, int64_t now, enum outcome outcome);

#endif
