#include "why/explain.h"

#include <stdlib.h>

#include "base/mem.h"

/* The walk goes back in time. Each step follows one task down to `floor`. */
struct chain_step {
    uint64_t at;
    int64_t floor;
    size_t link;
};

static bool is_alike(const struct cause *a, const struct cause *b)
{
    return a->link == b->link && a->state == b->state && a->kind == b->kind && a->by == b->by &&
           a->by_pid == b->by_pid && a->by_prio == b->by_prio && a->cpu == b->cpu &&
           a->idle_state == b->idle_state && a->comm == b->comm && a->kind != CAUSE_SLEEP;
}

static void add_cause(struct explanation *explanation, const struct cause *cause)
{
    size_t count = explanation->cause_count;
    if (count && is_alike(&explanation->causes[count - 1], cause)) {
        explanation->causes[count - 1].start = cause->start;
        return;
    }
    if (UNLIKELY(explanation->cause_count == explanation->cause_capacity))
        GROW(explanation->causes, explanation->cause_capacity, explanation->cause_count + 1);
    explanation->causes[explanation->cause_count++] = *cause;
}

static struct cause unknown_cause(const struct explanation *explanation, size_t link, int64_t start,
                                  int64_t end)
{
    return (struct cause){.start = start,
                          .end = end,
                          .by_pid = NO_PID,
                          .link = link,
                          .comm = explanation->links[link].comm,
                          .cpu = NO_CPU,
                          .prio = NO_PRIO,
                          .by_prio = NO_PRIO,
                          .io_wait = -1,
                          .idle_state = NO_IDLE_STATE};
}

/* Fills in the cause from what held the CPU. `cause->state` must be set already. */
static void judge(struct cause *cause, const struct holding *holding, int64_t pid)
{
    bool runs = cause->state == STATE_RUNNING;
    if (!holding_is_known(holding) ||
        (holding->holder == HOLDER_TASK && !runs && holding->pid == pid)) {
        cause->state = STATE_UNKNOWN;
    } else if (holding->holder != HOLDER_TASK) {
        cause->kind = holding->holder == HOLDER_SOFTIRQ ? CAUSE_SOFTIRQ : CAUSE_HARDIRQ;
        cause->by = holding->name;
    } else if (runs) {
        cause->kind = CAUSE_SELF;
    } else if (!holding->pid) {
        cause->kind = CAUSE_IDLE;
        cause->idle_state = holding->idle_state;
    } else {
        cause->kind = CAUSE_TASK;
        cause->by = holding->name;
        cause->by_pid = holding->pid;
        cause->by_prio = holding->prio;
    }
}

/* Splits `whole`, in which the task ran on a CPU or was queued for it, by what held that CPU. */
static void add_by_holder(struct explanation *explanation, struct cpu_history *history,
                          struct cause whole, int64_t pid)
{
    const struct holdings *holdings = cpu_history_of(history, whole.cpu);
    for (uint64_t at = holdings ? holdings_find(holdings, whole.end - 1) : 0;
         holdings && whole.end > whole.start; at--) {
        const struct holding *holding = holdings_at(holdings, at);
        struct cause cause = whole;
        if (holding->start >= whole.end)
            break;
        whole.end = cause.start = MAX(holding->start, whole.start);
        judge(&cause, holding, pid);
        add_cause(explanation, &cause);
        if (at == holdings->oldest)
            break;
    }
    whole.state = STATE_UNKNOWN;
    if (whole.end > whole.start)
        add_cause(explanation, &whole);
}

static void add_phase(struct explanation *explanation, struct cpu_history *history,
                      const struct past_phase *phase, struct cause cause)
{
    cause.comm = phase->comm;
    cause.prio = phase->prio;
    if (phase->phase != PHASE_ASLEEP) {
        cause.cpu = phase->cpu;
        cause.state = PHASE_BIT(phase->phase) & WAITING_PHASES ? STATE_RUNNABLE : STATE_RUNNING;
        add_by_holder(explanation, history, cause, phase->pid);
        return;
    }
    cause.state = STATE_SLEEPING;
    cause.kind = CAUSE_SLEEP;
    cause.by = phase->by;
    cause.by_holder = phase->by_holder;
    cause.letter = phase->letter;
    cause.function = phase->function;
    cause.io_wait = phase->io_wait;
    add_cause(explanation, &cause);
}

static void add_step(struct explanation *explanation, struct chain_link link, uint64_t at,
                     int64_t floor)
{
    if (UNLIKELY(explanation->link_count == explanation->link_capacity)) {
        GROW(explanation->links, explanation->link_capacity, explanation->link_count + 1);
        GROW(explanation->steps, explanation->step_capacity, explanation->link_capacity);
    }
    explanation->steps[link.depth] = (struct chain_step){at, floor, explanation->link_count};
    explanation->links[explanation->link_count++] = link;
}

static void reverse_causes(struct explanation *explanation)
{
    for (size_t i = 0, j = explanation->cause_count; i + 1 < j; i++, j--) {
        struct cause first = explanation->causes[i];
        explanation->causes[i] = explanation->causes[j - 1];
        explanation->causes[j - 1] = first;
    }
}

void explain(struct explanation *explanation, const struct phases *phases,
             struct cpu_history *history, uint64_t latest)
{
    const struct subject *subject = &explanation->subject;
    explanation->cause_count = explanation->link_count = 0;
    add_step(explanation,
             (struct chain_link){.pid = subject->pid, .comm = subject->comm, .prio = subject->prio},
             latest, subject->start);
    for (int64_t depth = 0, now = subject->end; depth >= 0;) {
        struct chain_step *step = &explanation->steps[depth];
        uint64_t at = step->at;
        const struct past_phase *phase = phases_at(phases, at);
        int64_t known_until = phase ? MAX(MIN(phase->end, now), step->floor) : step->floor;
        if (known_until < now) {
            struct cause unknown = unknown_cause(explanation, step->link, known_until, now);
            add_cause(explanation, &unknown);
            now = known_until;
        }
        if (now <= step->floor || !phase) {
            depth--;
            continue;
        }
        step->at = phases_follow(at, phase->previous);
        int64_t start = MAX(phase->start, step->floor);
        if (start >= now)
            continue;
        if (!phase->waker_pid) {
            add_phase(explanation, history, phase,
                      unknown_cause(explanation, step->link, start, now));
            now = start;
            continue;
        }
        const struct past_phase *waker = phases_at(phases, phases_follow(at, phase->waker));
        depth++;
        add_step(explanation,
                 (struct chain_link){step->link, depth, phase->waker_pid,
                                     waker ? waker->comm : phase->by, phase->letter,
                                     phase->function, (int16_t)(waker ? waker->prio : NO_PRIO)},
                 phases_follow(at, phase->waker), start);
    }
    reverse_causes(explanation);
    explanation->names = cpu_history_name(history, 0);
}

struct name_copier {
    const struct label *from;
    struct explanation *to;
    struct int_map numbers;
    size_t capacity;
};

static void copy_name(struct name_copier *copier, uint32_t *name)
{
    uint32_t *number = *name ? int_map_put(&copier->numbers, *name) : name;
    if (*name && !*number) {
        *number = (uint32_t)copier->numbers.count;
        GROW(copier->to->names, copier->capacity, (size_t)*number + 1);
        copier->to->names[*number] =
            label_from_value(&copier->to->labels, label_value(&copier->from[*name]));
    }
    *name = *number;
}

struct explanation explanation_copy(const struct explanation *explanation, const char *trace)
{
    struct explanation copy = {.subject = explanation->subject,
                               .trace = mem_string(trace),
                               .cause_count = explanation->cause_count,
                               .link_count = explanation->link_count};
    struct name_copier copier = {explanation->names, &copy, INT_MAP_OF(uint32_t), 0};
    GROW(copy.names, copier.capacity, 1);
    copy.causes = mem_alloc(copy.cause_count, sizeof *copy.causes);
    copy.links = mem_alloc(copy.link_count, sizeof *copy.links);
    copy_name(&copier, &copy.subject.name);
    copy_name(&copier, &copy.subject.comm);
    for (size_t i = 0; i < copy.cause_count; i++) {
        struct cause *cause = &copy.causes[i];
        *cause = explanation->causes[i];
        copy_name(&copier, &cause->comm);
        copy_name(&copier, &cause->by);
        copy_name(&copier, &cause->letter);
        copy_name(&copier, &cause->function);
    }
    for (size_t i = 0; i < copy.link_count; i++) {
        struct chain_link *link = &copy.links[i];
        *link = explanation->links[i];
        copy_name(&copier, &link->comm);
        copy_name(&copier, &link->letter);
        copy_name(&copier, &link->function);
    }
    int_map_free(&copier.numbers);
    return copy;
}

void explanation_free(struct explanation *explanation)
{
    if (explanation->trace)
        free(explanation->names);
    free(explanation->trace);
    free(explanation->causes);
    free(explanation->links);
    free(explanation->steps);
    label_store_free(&explanation->labels);
}
