#include "sched/snapshot.h"

#include <stddef.h>

#include "stream/shape.h"

enum { PART_LIMIT = 24 };

/* A field of a record, and where a struct holds it. */
struct state_part {
    const char *name;
    size_t offset, size; /* of an integer, or of a label */
    enum hint hint;
};

#define PART(type, name, member, hint)                                                             \
    {                                                                                              \
        name, offsetof(type, member), sizeof((type *)0)->member, hint                              \
    }

static const struct state_part task_parts[] = {
    PART(struct task, "pid", pid, HINT_NONE),
    PART(struct task, "comm", comm, HINT_NONE),
    PART(struct task, "prio", prio, HINT_NONE),
    PART(struct task, "phase", phase, HINT_NONE),
    PART(struct task, "since", since, HINT_TIME),
    PART(struct task, "cpu", cpu, HINT_NONE),
    PART(struct task, "aim", aim, HINT_NONE),
    PART(struct task, "wakes", wakes, HINT_NONE),
    PART(struct task, "woken_early", woken_early, HINT_NONE),
    PART(struct task, "departure", departure, HINT_NONE),
    PART(struct task, "state", state, HINT_NONE),
    PART(struct task, "waker_pid", waker.pid, HINT_NONE),
    PART(struct task, "waker_comm", waker.comm, HINT_NONE),
    PART(struct task, "waker_context", waker.context, HINT_NONE),
    PART(struct task, "activated", activation.start, HINT_TIME),
    PART(struct task, "activated_before", activation.previous_start, HINT_TIME),
    PART(struct task, "latency", activation.latency, HINT_DURATION),
    PART(struct task, "run", activation.run, HINT_DURATION),
    PART(struct task, "preempted", activation.preempted, HINT_DURATION),
    {0},
};

static const struct state_part cpu_parts[] = {
    PART(struct cpu, "cpu", number, HINT_NONE),
    PART(struct cpu, "has_switched", has_switched, HINT_NONE),
    PART(struct cpu, "holder", pid, HINT_NONE),
    PART(struct cpu, "since", since, HINT_TIME),
    PART(struct cpu, "prio", prio, HINT_NONE),
    PART(struct cpu, "comm", comm, HINT_NONE),
    PART(struct cpu, "previous", previous_pid, HINT_NONE),
    PART(struct cpu, "idle_state", idle_state, HINT_NONE),
    PART(struct cpu, "broken_at", broken_at, HINT_TIME),
    PART(struct cpu, "keeps_breaking", keeps_breaking, HINT_NONE),
    {0},
};

static const struct state_part interrupt_parts[] = {
    PART(struct interrupt, "number", number, HINT_NONE),
    PART(struct interrupt, "name", name, HINT_NONE),
    PART(struct interrupt, "since", start, HINT_TIME),
    PART(struct interrupt, "resumed", resumed, HINT_TIME),
    PART(struct interrupt, "self", self, HINT_DURATION),
    {0},
};

/* The words that stand for enum kernel_event in a stream. */
static const char *const entry_words[KERNEL_EVENT_COUNT] = {
    [EVENT_SWITCH] = "switch", [EVENT_WAKING] = "waking",       [EVENT_WAKEUP] = "wakeup",
    [EVENT_IRQ_ENTRY] = "irq", [EVENT_VECTOR_ENTRY] = "vector", [EVENT_SOFTIRQ_ENTRY] = "softirq"};

static struct value get_part(const struct state_part *part, const char *from)
{
    const void *at = from + part->offset;
    if (part->size == sizeof(struct label))
        return label_value(at);
    int64_t number = part->size == sizeof(int64_t)   ? *(const int64_t *)at
                     : part->size == sizeof(int32_t) ? *(const int32_t *)at
                                                     : *(const uint8_t *)at;
    return number == NOT_KNOWN ? NO_VALUE : value_int(number);
}

static int64_t number_in(const struct record *record, const char *name)
{
    return record_int_or(record, type_find_int(record->type, name), NOT_KNOWN);
}

static void set_parts(struct tracker *tracker, const struct state_part *parts, char *to,
                      const struct record *record)
{
    for (const struct state_part *part = parts; part->name; part++) {
        void *at = to + part->offset;
        int64_t number = number_in(record, part->name);
        if (part->size == sizeof(struct label))
            label_read(at, &tracker->labels, record, type_find(record->type, part->name));
        else if (part->size == sizeof(int64_t))
            *(int64_t *)at = number;
        else if (part->size == sizeof(int32_t))
            *(int32_t *)at = number >= 0 && number < CPU_LIMIT ? (int32_t)number : NO_CPU;
        else
            *(uint8_t *)at = (uint8_t)number;
    }
}

/* Writes the records of one event: the parts of a struct, and then some more fields. */
struct state_writer {
    struct writer *writer;
    const struct state_part *parts;
    struct shape *shape;
};

static struct state_writer open_writer(struct writer *writer, const char *event, const char *trace,
                                       enum hint clock, const struct state_part *parts,
                                       const char *const *more)
{
    struct shape *shape = shape_new(event, trace, TYPE_MARKER | TYPE_LEAD_IN);
    for (const struct state_part *part = parts; part->name; part++)
        shape_add(shape, part->name,
                  part->hint == HINT_TIME       ? hint_point(clock)
                  : part->hint == HINT_DURATION ? hint_length(clock)
                                                : HINT_NONE);
    for (; *more; more++)
        shape_add(shape, *more, HINT_NONE);
    return (struct state_writer){writer, parts, shape};
}

static void put(const struct state_writer *writer, const void *from, const struct value *more)
{
    struct value values[PART_LIMIT];
    size_t count = 0;
    for (const struct state_part *part = writer->parts; part->name; part++)
        values[count++] = get_part(part, from);
    while (count < shape_count(writer->shape))
        values[count++] = *more++;
    shape_put(writer->shape, writer->writer, values);
}

static void put_interrupt(const struct state_writer *writer, const struct interrupt *interrupt,
                          int32_t cpu, struct value paused_with)
{
    put(writer, interrupt,
        (struct value[]){value_text(entry_words[interrupt->event]), value_int(cpu), paused_with});
}

static void write_cpus(const struct tracker *tracker, struct writer *writer, const char *trace,
                       enum hint clock)
{
    struct state_writer cpus = open_writer(writer, CPU_STATE_EVENT, trace, clock, cpu_parts,
                                           (const char *const[]){"recorded", NULL});
    struct state_writer interrupts =
        open_writer(writer, INTERRUPT_STATE_EVENT, trace, clock, interrupt_parts,
                    (const char *const[]){"kind", "cpu", "paused_with", NULL});
    struct buffer recorded = {0};
    for (size_t i = 0; i < KERNEL_EVENT_COUNT; i++)
        if (entry_words[i] && tracker->seen & EVENT_BIT(i))
            buffer_add_sized(&recorded, entry_words[i], strlen(entry_words[i]));
    for (size_t i = 0; i < tracker->cpu_count; i++) {
        const struct cpu *cpu = tracker->cpus[i];
        if (cpu && cpu->is_heard)
            put(&cpus, cpu,
                (struct value[]){value_bytes(VALUE_STRING_ARRAY, recorded.data, recorded.size)});
        for (size_t depth = 0; cpu && depth < cpu->depth; depth++)
            put_interrupt(&interrupts, &cpu->interrupts[depth], cpu->number, NO_VALUE);
    }
    for (size_t i = 0; i < tracker->paused.count; i++) {
        const struct paused_softirq *paused = int_map_at(&tracker->paused, i);
        put_interrupt(&interrupts, &paused->softirq, paused->cpu,
                      value_int(tracker->paused.keys[i]));
    }
    buffer_free(&recorded);
    shape_free(cpus.shape);
    shape_free(interrupts.shape);
}

static void put_task(const struct state_writer *writer, const struct tracker *tracker,
                     const struct task *task)
{
    struct process process = processes_find(&tracker->processes, task->pid);
    /* Leave out a process name that is only its main thread's: that thread has its own record, and
     * may yet be renamed. */
    if (value_compare(process_name(process), processes_comm(&tracker->processes, process.tgid.i)) ==
        0)
        process.name = NULL;
    put(writer, task, (struct value[]){process.tgid, process_name(process)});
}

void snapshot_write(struct tracker *tracker, struct writer *writer, const char *trace,
                    enum hint clock)
{
    write_cpus(tracker, writer, trace, clock);
    struct state_writer tasks = open_writer(writer, TASK_STATE_EVENT, trace, clock, task_parts,
                                            (const char *const[]){"tgid", "process", NULL});
    for (size_t i = 0; i < tracker->tasks.count; i++)
        put_task(&tasks, tracker, int_map_at(&tracker->tasks, i));
    const struct int_map *named = &tracker->processes.tasks;
    for (size_t i = 0; i < named->count; i++) {
        struct task task = task_unknown(named->keys[i]);
        task.comm =
            label_from_value(&tracker->labels, processes_comm(&tracker->processes, task.pid));
        if (!tracker_find(tracker, task.pid))
            put_task(&tasks, tracker, &task);
    }
    shape_free(tasks.shape);
}

static enum kernel_event event_of_word(struct value word)
{
    for (enum kernel_event event = 0; event < KERNEL_EVENT_COUNT; event++)
        if (entry_words[event] && value_is(word, entry_words[event]))
            return event;
    return EVENT_OTHER;
}

static void read_task(struct tracker *tracker, const struct record *record)
{
    int64_t pid = number_in(record, "pid"), phase = number_in(record, "phase");
    if (pid == NOT_KNOWN || !pid || phase <= PHASE_UNKNOWN || phase > PHASE_PREEMPTED ||
        tracker_find(tracker, pid))
        return;
    struct task *task = tracker_task(tracker, pid);
    set_parts(tracker, task_parts, (char *)task, record);
    task->woken_early = number_in(record, "woken_early") == 1;
    task->has_run = task->departure;
    if ((unsigned)task->waker.context > CONTEXT_NMI)
        task->waker.context = CONTEXT_UNKNOWN;
    if (tracker->hooks.phase_begins)
        tracker->hooks.phase_begins(tracker->user, task);
}

static void read_cpu(struct tracker *tracker, struct cpu *cpu, const struct record *record)
{
    struct value recorded = record_value(record, type_find(record->type, "recorded"));
    set_parts(tracker, cpu_parts, (char *)cpu, record);
    cpu->has_switched = number_in(record, "has_switched") == 1;
    cpu->is_heard = true;
    for (struct value word; value_is_array(recorded) && value_shift(&recorded, &word);)
        tracker->seen |= EVENT_BIT(event_of_word(word)) & ~tracker->ignored;
}

static void read_interrupt(struct tracker *tracker, struct cpu *cpu, const struct record *record)
{
    struct interrupt interrupt = {
        .event = event_of_word(record_value(record, type_find(record->type, "kind")))};
    int64_t pid = number_in(record, "paused_with");
    set_parts(tracker, interrupt_parts, (char *)&interrupt, record);
    interrupt.piece.start = interrupt.start;
    if (!(EVENT_BIT(interrupt.event) & INTERRUPT_EVENTS & ~tracker->ignored))
        return;
    if (pid != NOT_KNOWN)
        *(struct paused_softirq *)int_map_put(&tracker->paused, pid) =
            (struct paused_softirq){cpu->number, interrupt};
    else if (cpu->depth < INTERRUPT_DEPTH)
        cpu->interrupts[cpu->depth++] = interrupt;
}

void snapshot_read(struct tracker *tracker, const struct dialect *dialect,
                   const struct record *record)
{
    const char *event = record->type->event;
    tracker->record = NULL;
    bool has_switches = !(tracker->ignored & EVENT_BIT(EVENT_SWITCH));
    if (strcmp(event, TASK_STATE_EVENT) == 0) {
        processes_see(&tracker->processes, dialect, record);
        if (has_switches)
            read_task(tracker, record);
        return;
    }
    struct cpu *cpu = tracker_cpu(tracker, number_in(record, "cpu"));
    if (cpu && strcmp(event, INTERRUPT_STATE_EVENT) == 0)
        read_interrupt(tracker, cpu, record);
    else if (cpu && has_switches)
        read_cpu(tracker, cpu, record);
}
