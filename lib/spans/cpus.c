#include "spans/cpus.h"

struct span_cpu {
    struct cpu cpu;
    struct piece turn;
    bool is_cut; /* otherwise the piece starts with the turn */
};

static void write_turn(struct spans *spans, struct span_cpu *own, int64_t now, enum ending ending)
{
    const struct tracker *tracker = &spans->analysis.tracker;
    struct cpu *cpu = &own->cpu;
    const struct field *state = ending == ENDS_WHOLE ? tracker->dialect->prev_state : NULL;
    struct result_row row;
    if (!own->is_cut)
        own->turn.start = cpu->since;
    if (!span_begin(spans, &row, SPAN_TURN, &own->turn, now, ending, NOT_KNOWN))
        return;
    struct process process = spans_process(spans, cpu->pid, NO_VALUE);
    result_time(&row, now);
    result_number(&row, true, cpu->number);
    result_task(&row, cpu->pid, &cpu->comm, process.tgid);
    result_if_known(&row, cpu->prio);
    result_field(&row, tracker->record, state);
    span_times(&row, &own->turn, now);
    result_process(&row, process);
    span_end(spans, &row, ending, false);
    if (own->turn.ticket)
        span_amend(spans, &own->turn, "end_state", record_value(tracker->record, state));
}

static void end_turn(void *user, struct cpu *cpu, int64_t now, enum outcome outcome)
{
    struct spans *spans = user;
    struct span_cpu *own = (struct span_cpu *)cpu;
    if (!cpu->has_switched)
        return;
    if (cpu->pid)
        spans_measure(spans, SPAN_TURN, cpu->since, now, outcome);
    if (spans_keep(spans, SPAN_TURN, &own->turn, cpu->since, outcome))
        write_turn(spans, own, now, ending_of(outcome));
    span_confirm(spans, &own->turn);
    own->is_cut = false;
}

static void write_interrupt(struct spans *spans, int32_t cpu, struct interrupt *interrupt,
                            int64_t now, enum ending ending)
{
    struct result_row row;
    if (!span_begin(spans, &row, SPAN_IRQ, &interrupt->piece, now, ending, NOT_KNOWN))
        return;
    result_time(&row, now);
    result_number(&row, true, cpu);
    result_label(&row, &spans->interrupt_kinds[interrupt_is_soft(interrupt)]);
    result_label(&row, &interrupt->name);
    result_if_known(&row, interrupt->number);
    span_times(&row, &interrupt->piece, now);
    result_number(&row, interrupt->self >= 0, interrupt->self);
    span_end(spans, &row, ending, false);
}

static void end_interrupt(void *user, int32_t cpu, struct interrupt *interrupt, int64_t now,
                          enum outcome outcome)
{
    struct spans *spans = user;
    spans_measure(spans, SPAN_IRQ, interrupt->start, now, outcome);
    if (spans_keep(spans, SPAN_IRQ, &interrupt->piece, interrupt->start, outcome))
        write_interrupt(spans, cpu, interrupt, now, ending_of(outcome));
    span_confirm(spans, &interrupt->piece);
}

void cpus_add_hooks(struct tracker_hooks *hooks, unsigned kinds)
{
    hooks->cpu_size = sizeof(struct span_cpu);
    hooks->names_holders = kinds & (SPAN_BIT(SPAN_TURN) | SPAN_BIT(SPAN_IRQ));
    hooks->turn_ends = kinds & SPAN_BIT(SPAN_TURN) ? end_turn : NULL;
    hooks->interrupt_ends = kinds & SPAN_BIT(SPAN_IRQ) ? end_interrupt : NULL;
}

static void cut_interrupt(struct spans *spans, int32_t cpu, struct interrupt *interrupt,
                          bool is_innermost, int64_t now, enum ending ending)
{
    spans->cut_count++;
    if (now <= interrupt->piece.start)
        return;
    bool is_known = interrupt->resumed <= now;
    if (is_innermost)
        interrupt_settle(interrupt, now);
    write_interrupt(spans, cpu, interrupt, now, ending);
    interrupt->self = is_known ? 0 : UNKNOWN_TOTAL;
}

void cpus_cut(struct spans *spans, int64_t now, enum ending ending)
{
    struct tracker *tracker = &spans->analysis.tracker;
    for (size_t i = 0; i < tracker->cpu_count; i++) {
        struct span_cpu *own = (struct span_cpu *)tracker->cpus[i];
        if (own && own->cpu.has_switched && tracker->hooks.turn_ends) {
            write_turn(spans, own, now, ending);
            own->is_cut = true;
        }
        for (size_t depth = own ? own->cpu.depth : 0; depth-- > 0;)
            cut_interrupt(spans, own->cpu.number, &own->cpu.interrupts[depth],
                          depth + 1 == own->cpu.depth, now, ending);
    }
    for (size_t i = 0; i < tracker->paused.count; i++) {
        struct paused_softirq *paused = int_map_at(&tracker->paused, i);
        cut_interrupt(spans, paused->cpu, &paused->softirq, false, now, ending);
    }
}

void cpus_measure_unswitched(struct spans *spans)
{
    const struct tracker *tracker = &spans->analysis.tracker;
    for (size_t i = 0; tracker->seen & EVENT_BIT(EVENT_SWITCH) && i < tracker->cpu_count; i++) {
        const struct cpu *cpu = tracker->cpus[i];
        const struct task *task =
            cpu && !cpu->has_switched ? tracker_find(tracker, cpu->pid) : NULL;
        if (task && task->phase == PHASE_SEEN && !spans->is_thinned)
            spans_measure(spans, SPAN_TURN, task->since, tracker->timeline.latest, OUTCOME_OPEN);
    }
}
