/* The part of the tracker that follows the interrupts of each CPU. */
#ifndef TK_SCHED_INTERRUPTS_H
#define TK_SCHED_INTERRUPTS_H

#include "sched/state.h"

/* Takes the record at hand, which is one of INTERRUPT_EVENTS. */
void interrupts_see(struct tracker *tracker, struct cpu *cpu, int64_t now);

/* Call it at a switch. An open softirq is set aside until the task `pid` runs again, if `pid` is
 * above 0. Any other open handler ends as OUTCOME_BROKEN, since its exit must be missing. */
void interrupts_pause(struct tracker *tracker, struct cpu *cpu, int64_t pid, int64_t now);
/* Resumes the task's paused softirq, if it has one. If `cpu` is NULL, or is not the CPU on which it
 * paused, the softirq ends as OUTCOME_BROKEN instead. */
void interrupts_resume(struct tracker *tracker, struct cpu *cpu, int64_t pid, int64_t now);

void interrupts_end_all(struct tracker *tracker, int64_t now, enum outcome outcome);

#endif
