#include "sched/interrupts.h"

#include "base/number.h"

static void report_end(struct tracker *tracker, int32_t cpu, struct interrupt *interrupt,
                       int64_t now, enum outcome outcome)
{
    if (outcome == OUTCOME_WHOLE && now < interrupt->start)
        outcome = OUTCOME_BACKWARD;
    if (tracker->hooks.interrupt_ends)
        tracker->hooks.interrupt_ends(tracker->user, cpu, interrupt, now, outcome);
}

static void settle(struct cpu *cpu, int64_t now)
{
    if (cpu->depth)
        interrupt_settle(&cpu->interrupts[cpu->depth - 1], now);
}

static void pop(struct tracker *tracker, struct cpu *cpu, int64_t now, enum outcome outcome)
{
    settle(cpu, now);
    report_end(tracker, cpu->number, &cpu->interrupts[--cpu->depth], now, outcome);
    if (cpu->depth)
        cpu->interrupts[cpu->depth - 1].resumed = MAX(cpu->interrupts[cpu->depth - 1].resumed, now);
}

static bool top_is(const struct cpu *cpu, enum kernel_event entry, int64_t number)
{
    const struct interrupt *top = cpu_interrupt(cpu);
    return top && top->event == entry && top->number == number;
}

static void name_handler(struct tracker *tracker, struct interrupt *interrupt)
{
    static const struct label nmi = LABEL("nmi"), ipi = LABEL("ipi");
    const struct dialect *dialect = tracker->dialect;
    const char *fixed =
        interrupt_is_soft(interrupt) ? softirq_name(interrupt->number) : dialect->vector;
    if (interrupt->event == EVENT_NMI)
        interrupt->name = nmi;
    else if (fixed || interrupt_is_soft(interrupt))
        interrupt->name = label_from_value(&tracker->labels, value_text(fixed));
    else
        label_read(&interrupt->name, &tracker->labels, tracker->record, dialect->name);
    if (interrupt->event == EVENT_VECTOR_ENTRY && !interrupt->name.known)
        interrupt->name = ipi;
}

static void enter(struct tracker *tracker, struct cpu *cpu, enum kernel_event entry, int64_t number,
                  int64_t now)
{
    /* No softirq begins inside another handler, and no handler inside itself. */
    while (cpu->depth && (entry == EVENT_SOFTIRQ_ENTRY || cpu->depth == INTERRUPT_DEPTH ||
                          top_is(cpu, entry, number)))
        pop(tracker, cpu, now, OUTCOME_BROKEN);
    settle(cpu, now);
    struct interrupt *interrupt = &cpu->interrupts[cpu->depth++];
    *interrupt = (struct interrupt){
        .event = entry, .start = now, .number = number, .resumed = now, .piece.start = now};
    if (tracker->hooks.names_holders)
        name_handler(tracker, interrupt);
}

static void leave(struct tracker *tracker, struct cpu *cpu, enum kernel_event entry, int64_t number,
                  int64_t now)
{
    while (cpu->depth && !top_is(cpu, entry, number) &&
           (entry == EVENT_SOFTIRQ_ENTRY || !interrupt_is_soft(cpu_interrupt(cpu))))
        pop(tracker, cpu, now, OUTCOME_BROKEN);
    if (top_is(cpu, entry, number))
        pop(tracker, cpu, now, OUTCOME_WHOLE);
}

static void report_change(struct tracker *tracker, struct cpu *cpu, int64_t now)
{
    if (tracker->hooks.holder_changes)
        tracker->hooks.holder_changes(tracker->user, cpu, now);
}

/* An NMI is recorded only as it ends, with its length in nanoseconds. */
static void see_nmi(struct tracker *tracker, struct cpu *cpu, int64_t length, int64_t now)
{
    int64_t start = time_subtract(now, MAX(length, 0));
    if (tracker->dialect->ts->hint == HINT_TICK)
        return;
    if (cpu->depth)
        start = MIN(MAX(start, cpu_interrupt(cpu)->resumed), now);
    enter(tracker, cpu, EVENT_NMI, NOT_KNOWN, start);
    report_change(tracker, cpu, start);
    leave(tracker, cpu, EVENT_NMI, NOT_KNOWN, now);
}

void interrupts_see(struct tracker *tracker, struct cpu *cpu, int64_t now)
{
    enum kernel_event event = tracker->dialect->event;
    int64_t number = record_int_or(tracker->record, tracker->dialect->number, NOT_KNOWN);
    if (event == EVENT_NMI)
        see_nmi(tracker, cpu, number, now);
    else if (event == EVENT_IRQ_ENTRY || event == EVENT_SOFTIRQ_ENTRY ||
             event == EVENT_VECTOR_ENTRY)
        enter(tracker, cpu, event, number, now);
    else /* each exit follows its entry in the enum */
        leave(tracker, cpu, event - 1, number, now);
    report_change(tracker, cpu, now);
}

void interrupts_pause(struct tracker *tracker, struct cpu *cpu, int64_t pid, int64_t now)
{
    bool pauses = pid > 0 && interrupt_is_soft(cpu->interrupts);
    while (cpu->depth > pauses)
        pop(tracker, cpu, now, OUTCOME_BROKEN);
    if (!pauses)
        return;
    settle(cpu, now);
    interrupts_resume(tracker, NULL, pid, now);
    *(struct paused_softirq *)int_map_add(&tracker->paused, pid) =
        (struct paused_softirq){cpu->number, cpu->interrupts[--cpu->depth]};
}

void interrupts_resume(struct tracker *tracker, struct cpu *cpu, int64_t pid, int64_t now)
{
    struct paused_softirq *paused = int_map_find(&tracker->paused, pid);
    if (!paused)
        return;
    paused->softirq.resumed = now;
    /* The kernel keeps a task that is in a softirq on its CPU. */
    if (cpu && cpu->number == paused->cpu)
        cpu->interrupts[cpu->depth++] = paused->softirq;
    else
        report_end(tracker, paused->cpu, &paused->softirq, now, OUTCOME_BROKEN);
    int_map_remove(&tracker->paused, pid);
}

void interrupts_end_all(struct tracker *tracker, int64_t now, enum outcome outcome)
{
    for (size_t i = 0; i < tracker->cpu_count; i++)
        while (tracker->cpus[i] && tracker->cpus[i]->depth)
            pop(tracker, tracker->cpus[i], now, outcome);
    for (size_t i = 0; i < tracker->paused.count; i++) {
        struct paused_softirq *paused = int_map_at(&tracker->paused, i);
        report_end(tracker, paused->cpu, &paused->softirq, now, outcome);
    }
    int_map_free(&tracker->paused);
}
