#include "spans/threads.h"

#include <inttypes.h>
#include <stdio.h>

#include "sched/task.h"

struct thread {
    struct task task;
    struct label comm, state; /* no state until the trace has told one */
    struct value cpu;         /* while it runs */
    bool blocked;
    struct reason reason; /* where that comes before the wake, as from Linux 6.1 on */
    uint64_t ticket;      /* of its latest blocked state */
};

struct run {
    int64_t pid, start;
    struct value prio;
    struct label comm;
};

static const struct label runnable = {.text = "R", .size = 1, .known = true};

void threads_init(struct threads *threads, struct results *results, struct stacks *stacks)
{
    *threads = (struct threads){.results = results,
                                .stacks = stacks,
                                .by_pid = INT_MAP_OF(struct thread),
                                .by_cpu = INT_MAP_OF(struct run)};
}

static struct label label_of(struct threads *threads, const struct record *record,
                             const struct field *field)
{
    struct label label;
    label_read(&label, &threads->results->labels, record, field);
    return label;
}

static void write_run(struct threads *threads, int64_t cpu, struct run *run, int64_t now,
                      enum ending ending, struct value end_state)
{
    struct span span = {.at = {[SPAN_CPU] = value_int(cpu),
                               [SPAN_PID] = value_int(run->pid),
                               [SPAN_COMM] = label_value(&run->comm),
                               [SPAN_PRIO] = run->prio,
                               [SPAN_STATE] = end_state}};
    if (!results_time(threads->results, &span, run->start, now, ending))
        return;
    results_put(threads->results, SPAN_SCHED, &span);
    run->start = now;
}

static void write_state(struct threads *threads, int64_t pid, struct thread *thread, int64_t now,
                        enum ending ending)
{
    struct span span = {.at = {[SPAN_CPU] = thread->cpu,
                               [SPAN_PID] = value_int(pid),
                               [SPAN_COMM] = label_value(&thread->comm),
                               [SPAN_STATE] = label_value(&thread->state)}};
    if (!thread->state.known ||
        !results_time(threads->results, &span, thread->task.since, now, ending))
        return;
    if (thread->blocked) {
        span.at[SPAN_IO_WAIT] = thread->reason.io_wait;
        span.at[SPAN_FUNCTION] = label_value(&thread->reason.function);
        if (ending == ENDS_WHOLE && !thread->reason.io_wait.kind)
            thread->ticket = reasons_await(&threads->results->holdback, now);
    }
    results_put(threads->results, SPAN_THREAD_STATE, &span);
    thread->task.since = now;
}

static void change_state(struct threads *threads, int64_t pid, struct thread *thread, int64_t now,
                         const struct label *state)
{
    write_state(threads, pid, thread, now, ENDS_WHOLE);
    if (threads->results->options.by_state)
        stacks_change_state(threads->stacks, pid, now, &thread->state, state);
    thread->state = *state;
    thread->cpu = NO_VALUE;
    thread->blocked = false;
}

/* For an event that the thread's state rules out: the one in between was not recorded. */
static void drop_state(struct threads *threads, struct thread *thread, enum span_drop why)
{
    threads->results->dropped[why] += thread->state.known;
    thread->state.known = false;
}

static void see_wake(struct threads *threads, const struct dialect *dialect,
                     const struct record *record, int64_t now)
{
    int64_t pid = record_int(record, dialect->task.pid);
    if (!pid || !dialect_woke(dialect, record))
        return;
    struct thread *thread = int_map_put(&threads->by_pid, pid);
    struct task task = thread->task;
    if (task_wake(&task, dialect->event, now) == WAKE_STARTS_WAIT) {
        change_state(threads, pid, thread, now, &runnable);
        if (dialect->task.comm)
            thread->comm = label_of(threads, record, dialect->task.comm);
    }
    thread->task = task;
}

/* Text gives msleep+0x18/0x24, where the binary formats give msleep. */
static struct label function_of(struct threads *threads, struct value caller)
{
    char text[sizeof "0xffffffffffffffff"];
    if (caller.kind == VALUE_STRING) {
        caller.size = (uint32_t)strcspn(caller.bytes, "+");
    } else if (caller.kind && caller.u >= LOWEST_KERNEL_ADDRESS) {
        snprintf(text, sizeof text, "0x%" PRIx64, caller.u);
        caller = value_text(text);
    } else {
        caller = NO_VALUE;
    }
    return label_from_value(&threads->results->labels, caller);
}

static void see_reason(struct threads *threads, const struct dialect *dialect,
                       const struct record *record)
{
    struct thread *thread = int_map_put(&threads->by_pid, record_int(record, dialect->task.pid));
    struct reason reason = {.io_wait = record_value(record, dialect->number)};
    reason.function = function_of(threads, record_value(record, dialect->name));
    if (!thread->ticket || !reasons_settle(&threads->results->holdback, thread->ticket, &reason))
        thread->reason = reason;
}

static void switch_out(struct threads *threads, const struct dialect *dialect,
                       const struct record *record, int64_t pid, int64_t now)
{
    struct thread *thread = int_map_put(&threads->by_pid, pid);
    enum departure departure = dialect_departure(dialect, record, &threads->meanings);
    struct label state = label_of(threads, record, dialect->prev_state);
    /* A thread first seen in a wake may have been running all along. */
    if (thread->task.phase != PHASE_RUNNING)
        drop_state(threads, thread,
                   thread->task.phase == PHASE_WOKEN ? SPAN_DROP_UNBEGUN : SPAN_DROP_BROKEN);
    if (dialect->prev.comm)
        thread->comm = label_of(threads, record, dialect->prev.comm);
    change_state(threads, pid, thread, now, &state);
    task_switch_out(&thread->task, departure, now);
    thread->blocked = departure == DEPARTS_BLOCKED;
    if (departure == DEPARTS_DEAD) {
        int_map_remove(&threads->by_pid, pid);
        processes_forget(&threads->results->processes, pid);
    }
}

static void switch_in(struct threads *threads, const struct dialect *dialect,
                      const struct record *record, int64_t pid, int64_t now)
{
    struct thread *thread = int_map_put(&threads->by_pid, pid);
    if (thread->task.phase == PHASE_RUNNING)
        drop_state(threads, thread, SPAN_DROP_BROKEN);
    if (thread->state.known && task_phase_before_run(&thread->task) == PHASE_WOKEN) {
        thread->state = runnable;
        thread->blocked = false;
    }
    thread->comm = label_of(threads, record, dialect->task.comm);
    /* With no wake there is no reason to wait for. */
    thread->blocked &= thread->reason.io_wait.kind && thread->task.phase == PHASE_ASLEEP;
    change_state(threads, pid, thread, now, &state_running);
    task_switch_in(&thread->task, now);
    thread->cpu = record_value(record, dialect->cpu);
    if (thread->ticket)
        reasons_settle(&threads->results->holdback, thread->ticket, NULL);
    thread->ticket = 0;
    thread->reason = (struct reason){0};
}

static void see_switch(struct threads *threads, const struct dialect *dialect,
                       const struct record *record, int64_t now)
{
    int64_t next = record_int(record, dialect->task.pid);
    int64_t prev = record_int_or(record, dialect->prev.pid, 0);
    if (dialect->cpu) {
        int64_t cpu = record_int(record, dialect->cpu);
        struct run *run = int_map_find(&threads->by_cpu, cpu);
        if (!run) {
            run = int_map_add(&threads->by_cpu, cpu);
        } else if (dialect->prev.pid && run->pid == prev) {
            write_run(threads, cpu, run, now, ENDS_WHOLE,
                      record_value(record, dialect->prev_state));
        } else {
            /* Switches are missing, so when either task came or left is not known. */
            int64_t pids[] = {run->pid, prev};
            threads->results->dropped[SPAN_DROP_BROKEN]++;
            for (size_t i = 0; i < COUNT_OF(pids); i++) {
                struct thread *thread = int_map_find(&threads->by_pid, pids[i]);
                if (thread && thread->task.phase == PHASE_RUNNING && (i || thread->cpu.i == cpu))
                    drop_state(threads, thread, SPAN_DROP_BROKEN);
            }
        }
        *run = (struct run){next, now, dialect_prio(dialect, record, dialect->task.prio),
                            label_of(threads, record, dialect->task.comm)};
    }
    if (prev)
        switch_out(threads, dialect, record, prev, now);
    if (next)
        switch_in(threads, dialect, record, next, now);
}

void threads_see(struct threads *threads, const struct dialect *dialect,
                 const struct record *record, int64_t now)
{
    if (dialect->event == EVENT_SWITCH)
        see_switch(threads, dialect, record, now);
    else if (dialect->event >= EVENT_WAKING && dialect->event <= EVENT_WAKEUP_NEW)
        see_wake(threads, dialect, record, now);
    else if (dialect->event == EVENT_BLOCKED_REASON)
        see_reason(threads, dialect, record);
}

void threads_write_all(struct threads *threads, int64_t now, enum ending ending)
{
    for (size_t i = 0; i < threads->by_cpu.count; i++)
        write_run(threads, threads->by_cpu.keys[i], int_map_at(&threads->by_cpu, i), now, ending,
                  NO_VALUE);
    for (size_t i = 0; i < threads->by_pid.count; i++)
        write_state(threads, threads->by_pid.keys[i], int_map_at(&threads->by_pid, i), now, ending);
}

uint64_t threads_drop_all(struct threads *threads)
{
    uint64_t count = threads->by_cpu.count;
    for (size_t i = 0; i < threads->by_pid.count; i++)
        count += ((const struct thread *)int_map_at(&threads->by_pid, i))->state.known;
    int_map_free(&threads->by_pid);
    int_map_free(&threads->by_cpu);
    return count;
}

void threads_free(struct threads *threads)
{
    threads_drop_all(threads);
    meanings_free(&threads->meanings);
}
