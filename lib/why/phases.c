#include "why/phases.h"

#include <stdlib.h>

#include "base/mem.h"
#include "sched/sleep.h"

enum { FIRST_PHASE_COUNT = 1024 };

static uint32_t link_to(const struct phases *phases, uint64_t number)
{
    return number >= phases->oldest ? (uint32_t)(phases->latest - number) : 0;
}

static struct past_phase *add(struct phases *phases)
{
    if (UNLIKELY(++phases->latest >= phases->capacity) && phases->capacity < phases->limit) {
        phases->capacity = MAX(2 * phases->capacity, FIRST_PHASE_COUNT);
        phases->ring = mem_resize(phases->ring, phases->capacity, sizeof *phases->ring);
    }
    phases->oldest += phases->latest - phases->oldest == phases->capacity;
    return phases_at(phases, phases->latest);
}

uint64_t phases_enter(struct phases *phases, struct cpu_history *history, struct traced_task *task,
                      int64_t now, bool stands)
{
    const struct watched_task *watched = &task->watched;
    const struct task *own = &watched->task;
    uint32_t leg_count = task_is_waiting(own) ? watched->leg_count : 0;
    int64_t start = MAX(own->since, task->entered_until);
    uint64_t latest = task->latest;
    for (uint32_t i = 0; i <= leg_count; i++) {
        struct leg leg = i < leg_count ? watched->legs[i] : (struct leg){now, own->cpu};
        struct past_phase *entry = add(phases);
        *entry = (struct past_phase){.start = start,
                                     .end = MAX(MIN(leg.end, now), start),
                                     .pid = own->pid,
                                     .previous = link_to(phases, latest),
                                     .comm = cpu_history_number(history, &own->comm),
                                     .cpu = (int16_t)leg.cpu,
                                     .prio = cpu_history_prio(own->prio),
                                     .phase = (uint8_t)own->phase,
                                     .io_wait = -1};
        if (own->phase == PHASE_ASLEEP) {
            entry->letter = cpu_history_number(history, &own->state);
            entry->function = cpu_history_number(history, &task->function);
            entry->io_wait = (int8_t)(task->io_wait - 1);
        }
        start = entry->end;
        latest = phases->latest;
    }
    if (stands) {
        task->latest = latest;
        task->entered_until = now;
    }
    return latest;
}

void phases_enter_woken(struct phases *phases, struct cpu_history *history,
                        struct traced_task *task, int64_t now)
{
    struct tracker *tracker = history->tracker;
    const struct waker *waker = &task->watched.task.waker;
    bool is_by_task = waker->context <= CONTEXT_TASK && waker->pid > 0 && waker->pid <= INT32_MAX &&
                      waker->pid != task->watched.task.pid;
    struct traced_task *other =
        is_by_task ? (struct traced_task *)tracker_find(tracker, waker->pid) : NULL;
    enum phase phase = other ? other->watched.task.phase : PHASE_UNKNOWN;
    if (phase == PHASE_RUNNING || phase == PHASE_SEEN)
        phases_enter(phases, history, other, now, true);
    task->sleep = phases_enter(phases, history, task, now, true);
    struct past_phase *sleep = phases_at(phases, task->sleep);
    if (is_by_task) {
        sleep->waker = other ? link_to(phases, other->latest) : 0;
        sleep->waker_pid = (int32_t)waker->pid;
        sleep->by = cpu_history_number(history, &waker->comm);
        return;
    }
    const struct field *number = tracker->dialect->cpu;
    const struct cpu *cpu =
        number ? tracker_cpu(tracker, record_int(tracker->record, number)) : NULL;
    const struct interrupt *interrupt = cpu ? cpu_interrupt(cpu) : NULL;
    sleep->by_holder = waker->context == CONTEXT_SOFTIRQ  ? HOLDER_SOFTIRQ
                       : waker->context > CONTEXT_SOFTIRQ ? HOLDER_HARDIRQ
                       : !waker->pid                      ? HOLDER_TASK
                                                          : HOLDER_UNKNOWN;
    /* A hard interrupt that was not recorded may have come inside a softirq that was. */
    if (interrupt && interrupt_is_soft(interrupt) == (waker->context == CONTEXT_SOFTIRQ))
        sleep->by = cpu_history_number(history, &interrupt->name);
}

/* sched_blocked_reason comes just after the wake, or from Linux 6.1 on as the task leaves its
 * CPU. */
void phases_see_reason(struct phases *phases, struct cpu_history *history,
                       const struct dialect *dialect, const struct record *record)
{
    struct tracker *tracker = history->tracker;
    struct traced_task *task =
        (struct traced_task *)tracker_find(tracker, record_int(record, dialect->task.pid));
    if (!task)
        return;
    struct sleep_reason reason = sleep_read_reason(&tracker->labels, dialect, record);
    int8_t io_wait = (int8_t)(reason.io_wait.kind ? reason.io_wait.i != 0 : -1);
    struct past_phase *sleep = phases_at(phases, task->sleep);
    if (task->watched.task.phase != PHASE_WOKEN) {
        task->io_wait = (int8_t)(io_wait + 1);
        task->function = reason.function;
    } else if (sleep && sleep->end == task->watched.task.since) {
        sleep->io_wait = io_wait;
        sleep->function = cpu_history_number(history, &reason.function);
    }
}

void phases_free(struct phases *phases)
{
    free(phases->ring);
}
