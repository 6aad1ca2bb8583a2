/* The kernel's scheduler, interrupt and power events, whatever recorded them.
 *
 * LTTng says `tid` for `pid`, gives priorities less 100 and has its own event names; perf puts
 * `sched:` before them. Bind each type once, then read its records on the kernel's terms. */
#ifndef TK_SCHED_DIALECT_H
#define TK_SCHED_DIALECT_H

#include "stream/record.h"
#include "stream/string_table.h"

/* A type without `_ts`, or without the field named here, is EVENT_OTHER. */
enum kernel_event {
    EVENT_OTHER,
    EVENT_LOSS,
    EVENT_SWITCH,         /* task.pid: the next task */
    EVENT_WAKING,         /* task.pid */
    EVENT_WAKEUP,         /* task.pid */
    EVENT_WAKEUP_NEW,     /* task.pid */
    EVENT_BLOCKED_REASON, /* task.pid; `number` is io_wait and `name` the function */
    EVENT_FORK,           /* task.pid: the child; `prev` is the parent */
    EVENT_NEW_TASK,       /* task.pid; `number` is clone_flags */
    EVENT_TASK_INFO,      /* task.pid: LTTng's dump of the tasks that already exist */
    EVENT_IRQ_ENTRY,      /* number: the irq; `name` is the handler's */
    EVENT_IRQ_EXIT,       /* number */
    EVENT_SOFTIRQ_RAISE,  /* number: the vector */
    EVENT_SOFTIRQ_ENTRY,  /* number */
    EVENT_SOFTIRQ_EXIT,   /* number */
    EVENT_FREQUENCY,      /* number: kHz; `target_cpu` is the CPU that it applies to */
    EVENT_IDLE,           /* number: the state; `target_cpu` is the CPU that it applies to */
    EVENT_VECTOR_ENTRY,   /* x86's irq_vectors and Arm's IPIs: `vector`, or else `name` */
    EVENT_VECTOR_EXIT,
    EVENT_NMI,     /* number: how long the handler that has just ended took */
    EVENT_MIGRATE, /* task.pid; it moves from the CPU `number` to `target_cpu` */
    EVENT_EXEC,    /* task.pid; until now it was `prev.pid` */
    EVENT_FREE,    /* task.pid */
    EVENT_STACK,   /* name: the kernel's stack in the current task, leaf first */
    EVENT_STATE,   /* a part of a lead-in that snapshot.h reads */
    KERNEL_EVENT_COUNT
};

/* Any field may be NULL. All but the names and the state hold integers. */
struct task_fields {
    const struct field *pid, *tgid, *comm, *prio;
};

struct dialect {
    enum kernel_event event;
    bool is_lttng;
    bool tells_all; /* records give their task's name and context, so neither need be inferred */
    bool tells_process; /* records give the process of some task */
    const struct field *ts, *cpu;
    struct task_fields current; /* from the envelope: in whose context the event fired */
    struct task_fields task, prev;
    const struct field *prev_state, *success, *target_cpu, *number, *name;
    const char *vector; /* local_timer and so on; it is static */
    const struct field *context, *flags;
    const struct field *process; /* the process name of the next task, or of a track event */
};

/* Classifies an event by its name alone, without checking its fields. */
enum kernel_event dialect_event(const char *event);

void dialect_bind(struct dialect *dialect, const struct type *type);

/* `task.prio` or `prev.prio` on the kernel's scale, where 120 is nice 0; absent if unknown. */
static inline struct value dialect_prio(const struct dialect *dialect, const struct record *record,
                                        const struct field *field)
{
    if (!field)
        return NO_VALUE;
    int64_t prio = record_int(record, field);
    /* LTTng subtracts 100, but before 2.7.1 did so only in switches. For other events we guess that
     * a value below 40 was lowered. That is wrong only for real-time priorities above 60 from an
     * old LTTng, and no analysis relies on it. */
    bool lowered = dialect->is_lttng && prio < (dialect->event == EVENT_SWITCH ? 1000 : 40);
    return value_int(lowered ? prio + 100 : prio);
}

/* Sets of kernel events. */
#define EVENT_BIT(event) (1U << (event))
enum {
    WAKE_EVENTS = EVENT_BIT(EVENT_WAKING) | EVENT_BIT(EVENT_WAKEUP) | EVENT_BIT(EVENT_WAKEUP_NEW),
    INTERRUPT_EXITS =
        EVENT_BIT(EVENT_IRQ_EXIT) | EVENT_BIT(EVENT_SOFTIRQ_EXIT) | EVENT_BIT(EVENT_VECTOR_EXIT),
    /* In the enum each entry is just before its exit, hence the shift. */
    INTERRUPT_EVENTS = INTERRUPT_EXITS | INTERRUPT_EXITS >> 1 | EVENT_BIT(EVENT_NMI),
    /* Those that name a task in their fields. */
    TASK_EVENTS = (EVENT_BIT(EVENT_IRQ_ENTRY) - EVENT_BIT(EVENT_SWITCH)) |
                  EVENT_BIT(EVENT_MIGRATE) | EVENT_BIT(EVENT_EXEC) | EVENT_BIT(EVENT_FREE),
};

/* The events of EVENT_STATE. */
#define TASK_STATE_EVENT "_task"
#define CPU_STATE_EVENT "_cpu_state"
#define INTERRUPT_STATE_EVENT "_irq"

/* Whether a wake event did wake its task. */
static inline bool dialect_woke(const struct dialect *dialect, const struct record *record)
{
    return record_int_or(record, dialect->success, 1) != 0;
}

/* A `caller` below this is no address, but an index into symbols that Perfetto did not record. */
enum { LOWEST_KERNEL_ADDRESS = 1 << 24 };

enum context { CONTEXT_UNKNOWN, CONTEXT_TASK, CONTEXT_SOFTIRQ, CONTEXT_HARDIRQ, CONTEXT_NMI };

/* As in `_context`; absent for CONTEXT_UNKNOWN. */
extern const struct value context_names[];

/* What a task's `prev_state` says of its future. */
enum departure {
    DEPARTS_ASLEEP = 1,
    DEPARTS_BLOCKED, /* asleep, and not to be woken by a signal */
    DEPARTS_RUNNABLE,
    DEPARTS_DEAD,
};

/* Caches the context or departure that each string id stands for. A zeroed one is empty. */
struct meanings {
    struct string_memo contexts, departures;
};

enum context dialect_new_context(const struct dialect *dialect, const struct record *record,
                                 struct meanings *meanings);
enum departure dialect_new_departure(const struct dialect *dialect, const struct record *record,
                                     struct meanings *meanings);

/* The cached meaning of a field's string; 0 if there is none yet, or if it is no string. */
static inline uint32_t meaning_of(struct string_memo *memo, const struct record *record,
                                  const struct field *field)
{
    return LIKELY(field && field->storage == STORAGE_STRING)
               ? string_memo_get(memo, record->strings, record_string_id(record, field))
               : 0;
}

static inline enum context dialect_context(const struct dialect *dialect,
                                           const struct record *record, struct meanings *meanings)
{
    if (!dialect->context && !dialect->flags)
        return CONTEXT_UNKNOWN;
    uint32_t note = meaning_of(&meanings->contexts, record, dialect->context);
    return LIKELY(note) ? (enum context)(note - 1) : dialect_new_context(dialect, record, meanings);
}

static inline enum departure dialect_departure(const struct dialect *dialect,
                                               const struct record *record,
                                               struct meanings *meanings)
{
    uint32_t note = meaning_of(&meanings->departures, record, dialect->prev_state);
    return LIKELY(note) ? (enum departure)note : dialect_new_departure(dialect, record, meanings);
}

void meanings_free(struct meanings *meanings);

/* TIMER, NET_RX and so on; NULL for an unknown vector. */
const char *softirq_name(int64_t vector);

#endif
