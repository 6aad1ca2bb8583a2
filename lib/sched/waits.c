#include "sched/waits.h"

#include "stream/loss.h"

enum { FIRST_SWEEP = 1 << 15, AGAIN_SHIFT = 4 };

static const struct counter_kind drop_kinds[DROP_COUNT] = {
    [DROP_AT_LOSS] = {"waits_across_loss", "waits dropped because events were lost during them",
                      true},
    [DROP_IN_GAP] = {"wakes_in_gap", "wake events ignored because they lie in a gap", false},
    [DROP_AT_SWITCH] = {"wakes_of_running", "wakes dropped because the task was running already",
                        false},
    [DROP_NEGATIVE] = {"waits_negative",
                       "waits dropped because time steps back, which 'tk-sort _ts' repairs", true},
    [DROP_AT_END] = {"waits_open", "waits left out because the trace ends during them", true},
    [DROP_BLAME] =
        {"waits_unblamed",
         "waits with no culprit, because switches are missing or the wait is longer than "
         "the history",
         true},
};

static const struct counter_kind doubted_kind = {
    "waits_doubted",
    "waits that may be too long, because switches are missing; record and keep those of every CPU",
    true};

struct waiter {
    struct task task;
    struct waker waker;
};

struct cpu {
    bool known; /* whether `pid` and `comm` are */
    bool in_softirq;
    unsigned hardirq_depth;
    int64_t pid;
    struct label comm;
    uint64_t aimed; /* finished waits whose wake named this CPU */
    struct cpu_history history;
};

void waits_init(struct waits *waits, const struct latency_options *options)
{
    *waits = (struct waits){.options = *options,
                            .tasks = INT_MAP_OF(struct waiter),
                            .cpus = INT_MAP_OF(struct cpu),
                            .processes.labels = &waits->labels,
                            .sweep_at = FIRST_SWEEP,
                            .blind_until = INT64_MIN,
                            .broken_at = INT64_MIN};
}

static bool is_waiting(const struct waits *waits, enum phase phase)
{
    return phase == PHASE_WOKEN || (phase == PHASE_PREEMPTED && waits->options.preempt);
}

static void drop_all(struct waits *waits, enum drop reason)
{
    for (size_t i = 0; i < waits->tasks.count; i++)
        waits->dropped[reason] +=
            is_waiting(waits, ((struct task *)int_map_at(&waits->tasks, i))->phase);
    for (size_t i = 0; i < waits->cpus.count; i++)
        history_free(&waits->historian, &((struct cpu *)int_map_at(&waits->cpus, i))->history);
    int_map_free(&waits->tasks);
    int_map_free(&waits->cpus);
    memset(waits->near_cpus, 0, sizeof waits->near_cpus);
}

static void see_loss(struct waits *waits, const struct record *record)
{
    struct loss loss = loss_read(record);
    drop_all(waits, DROP_AT_LOSS);
    if (loss.until.kind)
        waits->blind_until = MAX(waits->blind_until, loss.until.i);
}

static NEVER_INLINE struct cpu *find_cpu(struct waits *waits, int64_t number)
{
    struct cpu *cpu = int_map_find(&waits->cpus, number);
    if (!cpu) {
        cpu = int_map_add(&waits->cpus, number);
        memset(waits->near_cpus, 0, sizeof waits->near_cpus); /* they may have moved */
    }
    if ((uint64_t)number < NEAR_CPU_COUNT)
        waits->near_cpus[number] = cpu;
    return cpu;
}

static ALWAYS_INLINE struct cpu *cpu_numbered(struct waits *waits, int64_t number)
{
    struct cpu *cpu = (uint64_t)number < NEAR_CPU_COUNT ? waits->near_cpus[number] : NULL;
    return LIKELY(cpu) ? cpu : find_cpu(waits, number);
}

static ALWAYS_INLINE struct cpu *cpu_of(struct waits *waits, const struct dialect *dialect,
                                        const struct record *record)
{
    return LIKELY(dialect->cpu) ? cpu_numbered(waits, record_int(record, dialect->cpu)) : NULL;
}

static enum context context_of(const struct cpu *cpu)
{
    return cpu->hardirq_depth ? CONTEXT_HARDIRQ
           : cpu->in_softirq  ? CONTEXT_SOFTIRQ
                              : CONTEXT_UNKNOWN;
}

static void find_waker(struct waits *waits, const struct dialect *dialect,
                       const struct record *record, struct waker *waker)
{
    waker->pid = record_int_or(record, dialect->current.pid, NO_PID);
    label_read(&waker->comm, &waits->labels, record, dialect->current.comm);
    waker->context = dialect_context(dialect, record, &waits->meanings);
    const struct cpu *cpu = dialect->tells_all ? NULL : cpu_of(waits, dialect, record);
    if (!cpu)
        return;
    /* LTTng's context may be numbered in a pid namespace; its switches never are. */
    if (cpu->known && (waker->pid == NO_PID || (dialect->is_lttng && waker->pid != cpu->pid) ||
                       (waker->pid == cpu->pid && !waker->comm.known))) {
        waker->pid = cpu->pid;
        waker->comm = cpu->comm;
    }
    if (!waker->context)
        waker->context = context_of(cpu);
}

void waits_see_wake(struct waits *waits, const struct dialect *dialect, const struct record *record)
{
    int64_t now = record_int(record, dialect->ts);
    if (dialect->event == EVENT_WAKING && waits->options.ignores_waking)
        return;
    waits->has_wakes = true;
    int64_t pid = record_int(record, dialect->task.pid);
    if (!pid || !dialect_woke(dialect, record))
        return;
    if (UNLIKELY(now < waits->blind_until)) {
        waits->dropped[DROP_IN_GAP]++;
        return;
    }
    struct waiter *waiter = int_map_put(&waits->tasks, pid);
    struct waker *waker = &waiter->waker;
    uint8_t wake = (uint8_t)(1 << (dialect->event - EVENT_WAKING));
    if (task_wake(&waiter->task, dialect->event, now) == WAKE_NOTHING) {
        waker->wakes |= (uint8_t)(wake | (waker->wakes & wake) << AGAIN_SHIFT);
        return;
    }
    uint64_t target = (uint64_t)record_int_or(record, dialect->target_cpu, CPU_LIMIT);
    waker->target = (uint16_t)MIN(target, CPU_LIMIT);
    waker->wakes = wake;
    find_waker(waits, dialect, record, waker);
}

static void see_interrupt(struct waits *waits, const struct dialect *dialect,
                          const struct record *record, int64_t now)
{
    waits->has_interrupts = true;
    struct cpu *cpu = now < waits->blind_until ? NULL : cpu_of(waits, dialect, record);
    if (!cpu || dialect->event == EVENT_SOFTIRQ_RAISE)
        return;
    if (dialect->event == EVENT_IRQ_ENTRY) {
        cpu->hardirq_depth++;
    } else if (dialect->event == EVENT_IRQ_EXIT) {
        cpu->hardirq_depth -= cpu->hardirq_depth > 0;
    } else {
        cpu->in_softirq = dialect->event == EVENT_SOFTIRQ_ENTRY;
        cpu->hardirq_depth = 0;
    }
    if (waits->options.blame)
        history_add_context(&waits->historian, &cpu->history, now, context_of(cpu));
}

static void add_run(struct waits *waits, struct cpu *cpu, const struct dialect *dialect,
                    const struct record *record, int64_t now)
{
    /* If the task that leaves is not the one that came, switches are missing in between. */
    int64_t pid = record_int_or(record, dialect->prev.pid, cpu->known ? cpu->pid : NO_PID);
    if (dialect->prev.comm)
        label_read(&cpu->comm, &waits->labels, record, dialect->prev.comm);
    history_add_run(&waits->historian, &cpu->history, now,
                    cpu->known && pid != cpu->pid ? NO_PID : pid, &cpu->comm);
    if (context_of(cpu))
        history_add_context(&waits->historian, &cpu->history, now, CONTEXT_UNKNOWN);
}

static void switch_out(struct waits *waits, const struct dialect *dialect,
                       const struct record *record, int64_t now)
{
    int64_t pid = record_int_or(record, dialect->prev.pid, 0);
    if (!pid)
        return;
    enum departure departure = dialect_departure(dialect, record, &waits->meanings);
    struct task *task = int_map_put(&waits->tasks, pid);
    waits->dropped[DROP_AT_SWITCH] += task->phase == PHASE_WOKEN;
    task_switch_out(task, departure, now);
    if (LIKELY(departure != DEPARTS_DEAD))
        return;
    processes_forget(&waits->processes, pid);
    /* A sweep would do the same, but only once the table had outgrown the cache. */
    if (task_phase_before_run(task) == PHASE_ASLEEP)
        int_map_remove(&waits->tasks, pid);
}

static bool switch_in(struct waits *waits, int64_t pid, int64_t now, struct wait *wait)
{
    struct waiter *waiter = int_map_put(&waits->tasks, pid);
    enum phase phase = task_phase_before_run(&waiter->task);
    wait->start = waiter->task.since;
    task_switch_in(&waiter->task, now);
    if (!is_waiting(waits, phase))
        return false;
    wait->waker = phase == PHASE_PREEMPTED ? NULL : &waiter->waker;
    waits->dropped[DROP_NEGATIVE] += now < wait->start;
    return now >= wait->start;
}

/* Counts a wait whose task may have run unseen, with no marker to say so. The kernel wakes a task
 * again only once it has run. This may move the CPUs. */
static void doubt(struct waits *waits, const struct wait *wait, bool has_cpus)
{
    const struct waker *waker = wait->waker;
    if (waits->broken_at > wait->start || (waker && waker->wakes >> AGAIN_SHIFT))
        waits->doubted++;
    else if (has_cpus && waker && waker->target < CPU_LIMIT)
        cpu_numbered(waits, waker->target)->aimed++;
}

bool waits_see_switch(struct waits *waits, const struct dialect *dialect,
                      const struct record *record, struct wait *wait)
{
    int64_t now = record_int(record, dialect->ts);
    waits->has_switches = true;
    if (UNLIKELY(now < waits->blind_until))
        return false;
    int64_t pid = record_int(record, dialect->task.pid);
    bool blames = waits->options.blame;
    struct cpu *cpu = cpu_of(waits, dialect, record);
    if (cpu) {
        if (UNLIKELY(record_int_or(record, dialect->prev.pid, cpu->pid) != cpu->pid) && cpu->known)
            waits->broken_at = now;
        if (blames)
            add_run(waits, cpu, dialect, record, now);
        cpu->known = true;
        cpu->pid = pid;
        cpu->comm.known = false;
        if (blames || !dialect->tells_all)
            label_read(&cpu->comm, &waits->labels, record, dialect->task.comm);
        /* No switch happens inside an interrupt, so an open one has lost its exit. */
        cpu->in_softirq = false;
        cpu->hardirq_depth = 0;
    }
    switch_out(waits, dialect, record, now);
    if (!pid || !switch_in(waits, pid, now, wait))
        return false;
    wait->blamed =
        blames && cpu && history_blame(&waits->historian, &cpu->history, wait->start, &wait->blame);
    waits->dropped[DROP_BLAME] += blames && !wait->blamed;
    doubt(waits, wait, cpu);
    return true;
}

void waits_see_other(struct waits *waits, const struct dialect *dialect,
                     const struct record *record)
{
    if (dialect_is_interrupt(dialect))
        see_interrupt(waits, dialect, record, record_int(record, dialect->ts));
    else if (dialect->event == EVENT_LOSS)
        see_loss(waits, record);
}

bool waits_need(const struct waits *waits, const struct dialect *dialect)
{
    if (dialect_is_interrupt(dialect))
        return waits->options.blame || !dialect->tells_all;
    return (dialect->event && dialect->event < EVENT_IRQ_ENTRY) || dialect->tells_process;
}

/* A sleeping task is no different from one not yet seen, so it can go. */
static void sweep(struct waits *waits)
{
    struct int_map *tasks = &waits->tasks;
    for (size_t i = tasks->count; i-- > 0;)
        if (task_phase_before_run(int_map_at(tasks, i)) == PHASE_ASLEEP)
            int_map_remove(tasks, tasks->keys[i]);
    waits->sweep_at = MIN(MAX(FIRST_SWEEP, 2 * tasks->count), TASK_LIMIT);
}

bool waits_tidy(struct waits *waits)
{
    if (waits->tasks.count > waits->sweep_at)
        sweep(waits);
    return task_counts_ok(waits->tasks.count, waits->cpus.count) && label_store_ok(&waits->labels);
}

void waits_free(struct waits *waits)
{
    drop_all(waits, DROP_AT_END);
    processes_free(&waits->processes);
    label_store_free(&waits->labels);
    meanings_free(&waits->meanings);
    historian_free(&waits->historian);
}

void waits_end_trace(struct waits *waits, struct counters *counters)
{
    struct latency_options options = waits->options;
    /* A CPU that was named but never switched has probably not been recorded. */
    for (size_t i = 0; i < waits->cpus.count; i++) {
        const struct cpu *cpu = int_map_at(&waits->cpus, i);
        waits->doubted += cpu->known ? 0 : cpu->aimed;
    }
    counters_add(counters, &doubted_kind, waits->doubted);
    waits_free(waits);
    for (size_t i = 0; i < DROP_COUNT; i++)
        counters_add(counters, &drop_kinds[i], waits->dropped[i]);
    waits_init(waits, &options);
}
