#include "sched/tracking.h"

#include "stream/interval.h"

static struct int_reader reader_of(const struct field *field, int64_t otherwise)
{
    return field ? (struct int_reader){field->mask, field->sign, field->sign, field->offset}
                 : (struct int_reader){.flip = (uint64_t)otherwise};
}

/* Perfetto's own records name the task that they are about, which need not be running. */
static bool names_an_owner(const struct type *type)
{
    static const char *const events[] = {"track_event", "counter", "log"};
    for (size_t i = 0; i < COUNT_OF(events); i++)
        if (strcmp(type->event, events[i]) == 0)
            return true;
    return false;
}

static bool is_small_number(const struct field *field)
{
    return field && field->storage >= STORAGE_U8 && field->storage <= STORAGE_U32;
}

static bool is_string(const struct field *field)
{
    return field && field->storage == STORAGE_STRING;
}

static bool is_whole_task(const struct task_fields *task)
{
    return is_small_number(task->pid) && is_string(task->comm) && task->prio;
}

static bool is_usual(const struct dialect *dialect, enum kernel_event event)
{
    if (!dialect->ts || dialect->ts->storage != STORAGE_I64 || !is_small_number(dialect->cpu) ||
        dialect->is_lttng)
        return false;
    if (event == EVENT_SWITCH)
        return is_whole_task(&dialect->prev) && is_whole_task(&dialect->task) &&
               is_string(dialect->prev_state);
    return is_small_number(dialect->current.pid) &&
           (!(EVENT_BIT(event) & WAKE_EVENTS) ||
            (is_whole_task(&dialect->task) && is_string(dialect->current.comm) &&
             is_small_number(dialect->target_cpu) && !dialect->success));
}

void tracker_bind(struct tracker *tracker, struct tracking *tracking, const struct type *type)
{
    const unsigned followed = EVENT_BIT(EVENT_SWITCH) | WAKE_EVENTS | INTERRUPT_EVENTS |
                              EVENT_BIT(EVENT_FORK) | EVENT_BIT(EVENT_NEW_TASK) |
                              EVENT_BIT(EVENT_IDLE) | EVENT_BIT(EVENT_MIGRATE) |
                              EVENT_BIT(EVENT_EXEC) | EVENT_BIT(EVENT_FREE);
    /* These change the CPU's task, or may be recorded long after it has changed. */
    const unsigned unseen =
        EVENT_BIT(EVENT_SWITCH) | EVENT_BIT(EVENT_EXEC) | EVENT_BIT(EVENT_STACK);
    struct dialect *dialect = &tracking->dialect;
    dialect_bind(dialect, type);
    unsigned bit = EVENT_BIT(dialect->event) & followed & ~tracker->ignored;
    tracker->seen |= bit;
    /* Without names_holders, interrupts serve only to find a waker's context, which this format
     * gives anyway. */
    if (bit & INTERRUPT_EVENTS && !tracker->hooks.names_holders && dialect->tells_all)
        bit = 0;
    if (bit == EVENT_BIT(EVENT_IDLE) && !tracker->hooks.names_holders)
        bit = 0;
    tracking->event = bit ? dialect->event : EVENT_OTHER;
    /* LTTng's context may be numbered in a pid namespace. In an interval, `_pid` is the task that
     * it is about, which need not be running. */
    tracking->shows_task = dialect->current.pid && !dialect->is_lttng && !timing_find(type).start &&
                           !(EVENT_BIT(dialect->event) & unseen) && !names_an_owner(type);
    tracking->ts = reader_of(dialect->ts, 0);
    tracking->cpu = reader_of(dialect->cpu, NO_CPU);
    tracking->pid = reader_of(dialect->task.pid, 0);
    tracking->prio = reader_of(dialect->task.prio, NOT_KNOWN);
    tracking->prev_pid = reader_of(dialect->prev.pid, NO_PID);
    tracking->prev_prio = reader_of(dialect->prev.prio, NOT_KNOWN);
    tracking->target_cpu = reader_of(dialect->target_cpu, NO_CPU);
    tracking->current = reader_of(dialect->current.pid, NO_PID);
    tracking->is_plain =
        dialect->ts && !(type->flags & TYPE_MARKER) && dialect->event != EVENT_LOSS;
    tracking->is_usual = tracking->is_plain && is_usual(dialect, tracking->event);
    tracking->names_tasks = dialect->tells_process || EVENT_BIT(dialect->event) & TASK_EVENTS;
}
