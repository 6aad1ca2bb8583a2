#include "sched/watch.h"

#include <stdlib.h>

#include "base/mem.h"

/* The most legs kept for one wait. Further ones are merged into the last, with an unknown CPU. */
enum { LEG_CAP = 256 };

static void end_queue(void *user, struct task *task, int64_t now, bool was_never_there)
{
    struct watched_task *watched = (struct watched_task *)task;
    (void)user;
    if (was_never_there) {
        watched->leg_count = 0;
    } else if (watched->leg_count == LEG_CAP) {
        watched->legs[LEG_CAP - 1] = (struct leg){now, NO_CPU};
    } else {
        watched->legs = mem_resize(watched->legs, watched->leg_count + 1, sizeof *watched->legs);
        watched->legs[watched->leg_count++] = (struct leg){now, task->cpu};
    }
}

static void begin_phase(void *user, struct task *task)
{
    (void)user;
    ((struct watched_task *)task)->leg_count = 0;
}

void watch_end_task(void *user, struct task *task, bool has_died)
{
    (void)user, (void)has_died;
    free(((struct watched_task *)task)->legs);
}

static void end_turn(void *user, struct cpu *cpu, int64_t now, enum outcome outcome)
{
    cpu_history_end_turn(&((struct watch *)user)->history, cpu, now, outcome);
}

static void end_interrupt(void *user, int32_t cpu, struct interrupt *interrupt, int64_t now,
                          enum outcome outcome)
{
    cpu_history_end_interrupt(&((struct watch *)user)->history, cpu, interrupt, now, outcome);
}

static void change_holder(void *user, struct cpu *cpu, int64_t now)
{
    cpu_history_see_holder(&((struct watch *)user)->history, cpu, now);
}

void watch_add_hooks(struct tracker_hooks *hooks)
{
    hooks->names_holders = true;
    hooks->queue_ends = end_queue;
    hooks->phase_begins = begin_phase;
    hooks->task_ends = hooks->task_ends ? hooks->task_ends : watch_end_task;
    hooks->turn_ends = end_turn;
    hooks->interrupt_ends = end_interrupt;
    hooks->holder_changes = change_holder;
}

bool watch_see_other(struct watch *watch, const struct analysis_binding *binding,
                     const struct record *record)
{
    const struct timeline *timeline = &watch->analysis.tracker.timeline;
    enum kernel_event event = binding->tracking.dialect.event;
    if (!analysis_see_other(&watch->analysis, binding, record))
        return false;
    if (event == EVENT_LOSS)
        cpu_history_restart(&watch->history, MAX(timeline->latest, timeline->blind_until));
    watch->has_lead_in = event == EVENT_STATE || (watch->has_lead_in && event != EVENT_LOSS);
    return true;
}
