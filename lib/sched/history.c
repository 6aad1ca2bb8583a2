#include "sched/history.h"

#include <stdlib.h>

#include "base/mem.h"

/* A CPU's ring doubles up to RING_LIMIT entries, as long as all together fit in RINGS_LIMIT. */
enum { FIRST_RING_SIZE = 128, RING_LIMIT = 1 << 17, RINGS_LIMIT = 1 << 18 };

enum { NAME_CAP = 1 << 16 };

void cpu_history_init(struct cpu_history *history, struct tracker *tracker)
{
    *history = (struct cpu_history){
        .tracker = tracker, .start = INT64_MIN, .name_numbers = MAP_OF(uint32_t), .name_count = 1};
    GROW(history->names, history->name_capacity, 1);
}

static uint32_t look_up(struct cpu_history *history, const struct label *label)
{
    uint32_t *number = map_put(&history->name_numbers, label_value(label).bytes, label->size, NULL);
    if (!*number) {
        GROW(history->names, history->name_capacity, history->name_count + 1);
        history->names[history->name_count] = *label;
        *number = (uint32_t)history->name_count++;
    }
    return *number;
}

uint32_t cpu_history_number(struct cpu_history *history, const struct label *label)
{
    const struct record *record = history->tracker->record;
    if (!label->known)
        return 0;
    if (!record || label->epoch != record->strings->epoch)
        return look_up(history, label);
    uint32_t number = string_memo_get(&history->name_memo, record->strings, label->id);
    return LIKELY(number)
               ? number
               : string_memo_set(&history->name_memo, label->id, look_up(history, label));
}

static void add(struct cpu_history *history, struct holdings *holdings, struct holding holding)
{
    if (holdings->count) {
        struct holding *last = holdings_at(holdings, holdings->count - 1);
        if (!last->holder)
            holdings->unknown_until = MAX(holding.start, last->start);
        if (holding.start <= last->start) {
            holding.start = last->start;
            *last = holding;
            return;
        }
    }
    if (UNLIKELY(holdings->count == holdings->capacity) &&
        (!holdings->capacity || (holdings->capacity < RING_LIMIT &&
                                 history->entry_count + holdings->capacity <= RINGS_LIMIT))) {
        size_t capacity = MAX(2 * holdings->capacity, FIRST_RING_SIZE);
        history->entry_count += capacity - holdings->capacity;
        holdings->ring = mem_resize(holdings->ring, capacity, sizeof holding);
        holdings->capacity = capacity;
    }
    holdings->oldest += holdings->count - holdings->oldest == holdings->capacity;
    *holdings_at(holdings, holdings->count++) = holding;
}

static struct holdings *holdings_of(struct cpu_history *history, int32_t cpu)
{
    if (UNLIKELY((size_t)cpu >= history->cpu_count))
        GROW(history->cpus, history->cpu_count, (size_t)cpu + 1);
    struct holdings *holdings = &history->cpus[cpu];
    if (UNLIKELY(!holdings->count)) {
        *holdings = (struct holdings){.unknown_until = INT64_MIN, .lacks_task = true};
        add(history, holdings,
            (struct holding){history->start, NO_PID, 0, NO_PRIO, NO_IDLE_STATE, HOLDER_TASK});
    }
    return holdings;
}

void cpu_history_see_holder(struct cpu_history *history, const struct cpu *cpu, int64_t now)
{
    const struct interrupt *interrupt = cpu_interrupt(cpu);
    struct holding holding = {now, NO_PID, 0, NO_PRIO, NO_IDLE_STATE, HOLDER_TASK};
    if (interrupt) {
        holding.pid = 0;
        holding.name = cpu_history_number(history, &interrupt->name);
        holding.holder = interrupt_is_soft(interrupt) ? HOLDER_SOFTIRQ : HOLDER_HARDIRQ;
    } else if (cpu->has_switched) {
        holding.pid = cpu->pid;
        holding.name = cpu_history_number(history, &cpu->comm);
        holding.prio = cpu_history_prio(cpu->prio);
    }
    if (!interrupt && cpu->idle_state >= 0 && cpu->idle_state <= INT8_MAX)
        holding.idle_state = (int8_t)cpu->idle_state;
    struct holdings *holdings = holdings_of(history, cpu->number);
    holdings->lacks_task |= holding.pid == NO_PID;
    add(history, holdings, holding);
}

static void name_first_task(struct cpu_history *history, struct holdings *holdings, int64_t pid,
                            const struct label *comm, int64_t prio)
{
    for (uint64_t at = holdings->oldest; at < holdings->count; at++) {
        struct holding *holding = holdings_at(holdings, at);
        if (holding->pid != NO_PID)
            continue;
        holding->pid = pid;
        holding->name = cpu_history_number(history, comm);
        holding->prio = cpu_history_prio(prio);
    }
    holdings->lacks_task = false;
}

static void forget_since(struct holdings *holdings, int64_t since, int64_t now)
{
    for (uint64_t at = holdings_find(holdings, MAX(since, holdings->unknown_until));
         at < holdings->count; at++)
        holdings_at(holdings, at)->holder = HOLDER_UNKNOWN;
    holdings->unknown_until = MAX(holdings->unknown_until, now);
}

void cpu_history_end_turn(struct cpu_history *history, const struct cpu *cpu, int64_t now,
                          enum outcome outcome)
{
    struct tracker *tracker = history->tracker;
    if (outcome == OUTCOME_WHOLE || !tracker->record)
        return;
    const struct task_fields *prev = &tracker->dialect->prev;
    struct holdings *holdings = holdings_of(history, cpu->number);
    if (cpu->has_switched || !prev->pid) {
        forget_since(holdings, cpu->since, now);
        holdings->lacks_task = false;
        return;
    }
    struct label comm;
    struct value prio = dialect_prio(tracker->dialect, tracker->record, prev->prio);
    label_read(&comm, &tracker->labels, tracker->record, prev->comm);
    name_first_task(history, holdings, record_int(tracker->record, prev->pid), &comm,
                    prio.kind ? prio.i : NOT_KNOWN);
}

void cpu_history_end_interrupt(struct cpu_history *history, int32_t cpu,
                               const struct interrupt *interrupt, int64_t now, enum outcome outcome)
{
    if (outcome == OUTCOME_BROKEN)
        forget_since(holdings_of(history, cpu), interrupt->start, now);
}

const struct holdings *cpu_history_of(struct cpu_history *history, int32_t number)
{
    const struct cpu *cpu = number == NO_CPU ? NULL : tracker_cpu(history->tracker, number);
    if (!cpu || !cpu->is_heard)
        return NULL;
    struct holdings *holdings = holdings_of(history, number);
    /* On a CPU that has yet to switch, its other events may have shown who holds it. */
    if (UNLIKELY(holdings->lacks_task) && cpu->pid != NO_PID) {
        const struct task *task = tracker_find(history->tracker, cpu->pid);
        name_first_task(history, holdings, cpu->pid, task ? &task->comm : &cpu->comm, NOT_KNOWN);
    }
    return holdings;
}

uint64_t holdings_find(const struct holdings *holdings, int64_t time)
{
    /* Most times are recent, so the search widens from the end. */
    uint64_t after = holdings->count, step = 1, at = after - 1;
    for (; at > holdings->oldest && holdings_at(holdings, at)->start > time; step *= 2) {
        after = at;
        at -= MIN(step, at - holdings->oldest);
    }
    while (at + 1 < after) {
        uint64_t middle = at + (after - at) / 2;
        *(holdings_at(holdings, middle)->start > time ? &after : &at) = middle;
    }
    return at;
}

void cpu_history_free(struct cpu_history *history)
{
    for (size_t i = 0; i < history->cpu_count; i++)
        free(history->cpus[i].ring);
    free(history->cpus);
    free(history->names);
    map_free(&history->name_numbers);
    string_memo_free(&history->name_memo);
}

void cpu_history_restart(struct cpu_history *history, int64_t start)
{
    struct tracker *tracker = history->tracker;
    unsigned generation = history->generation;
    cpu_history_free(history);
    cpu_history_init(history, tracker);
    history->generation = generation + 1;
    history->start = start;
    tracker->record = NULL;
    for (size_t i = 0; i < tracker->cpu_count; i++)
        if (tracker->cpus[i] && (tracker->cpus[i]->has_switched || tracker->cpus[i]->depth))
            cpu_history_see_holder(history, tracker->cpus[i], start);
}

void cpu_history_tidy(struct cpu_history *history)
{
    if (history->name_count > NAME_CAP)
        cpu_history_restart(history, history->tracker->timeline.latest);
}
