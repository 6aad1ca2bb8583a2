/* Follows the tasks and CPUs of one trace: each task's phase, who woke it and where it is queued,
 * and what holds each CPU. tk-latency(1) gives the rules. An analysis hears of changes through its
 * hooks, and keeps its own state behind the tracker's in each task and CPU. */
#ifndef TK_SCHED_TRACKER_H
#define TK_SCHED_TRACKER_H

#include "sched/tracking.h"

/* The tracker must not move. */
void tracker_init(struct tracker *tracker, const struct tracker_hooks *hooks, void *user);

/* Takes a record whose type `is_plain`. False if it was ignored because it lies in a gap of lost
 * events. */
bool tracker_see(struct tracker *tracker, const struct tracking *tracking,
                 const struct record *record, int64_t now);

/* Takes a `_lost` record, and ends all that is open. Fails if the loss is told so late that a wait
 * which has already ended may be false. */
bool tracker_see_loss(struct tracker *tracker, const struct record *record);

/* Ends all that is open, and forgets the tasks and what held the CPUs: after lost events, or with
 * OUTCOME_OPEN at the end of a trace. */
void tracker_end_all(struct tracker *tracker, int64_t now, enum outcome outcome);

/* Call it at the end of a trace. False if some CPUs were not recorded and tasks moved between those
 * and the recorded ones, since any wait or sleep may then hide a run. */
bool tracker_has_followed_tasks(const struct tracker *tracker);

/* Call it after each frame, to keep memory bounded. False, with an error, past a limit. */
bool tracker_tidy(struct tracker *tracker);

/* Calls only task_ends and cpu_ends. Leaves it ready for another trace. */
void tracker_clear(struct tracker *tracker);

#endif
