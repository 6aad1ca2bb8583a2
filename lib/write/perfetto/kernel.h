/* Records that the viewer knows as ftrace events: the scheduler's, and those of interrupts, power,
 * clocks and a few more, from every dialect. */
#ifndef TK_WRITE_PERFETTO_KERNEL_H
#define TK_WRITE_PERFETTO_KERNEL_H

#include "base/int_map.h"
#include "sched/dialect.h"
#include "write/perfetto/bundles.h"
#include "write/perfetto/owners.h"

/* How the records of one type become one kind of ftrace event. */
struct kernel_binding {
    uint32_t id; /* in FtraceEvent; 0 if they do not */
    size_t count;
    struct kernel_slot {
        const struct field *field;
        uint32_t number;
        enum {
            SLOT_TEXT,
            SLOT_INT32,
            SLOT_UINT32,
            SLOT_64,
            SLOT_PRIO,
            SLOT_SYMBOL,
            SLOT_HANDLED
        } form;
    } slots[FTRACE_FIELD_LIMIT];
    const struct field *irqs_off;
    bool is_viewed; /* unlike an interrupt vector that the viewer only lists */
};

/* May mark the dialect as LTTng's, for an event that it has no name for. */
void kernel_bind(struct kernel_binding *binding, struct dialect *dialect, const struct type *type);

struct kernel {
    struct bundles *bundles;
    struct owners *owners;
    struct meanings meanings;
    struct string_memo clean_texts, states;
    struct int_map shown; /* a task to the hash of the `_comm` that tk-read has been told */
    struct recent_name {
        uint64_t key; /* as in struct sched_task */
        int32_t task;
    } recent[1024]; /* those that were seen last, by task */
    struct map symbols;
    size_t symbol_bytes;
    struct buffer body;
    bool has_release, has_waking;
};

void kernel_init(struct kernel *kernel, struct bundles *bundles, struct owners *owners);

/* False, with nothing written, if a value does not fit the event's message. */
bool kernel_put(struct kernel *kernel, const struct kernel_binding *binding,
                const struct dialect *dialect, const struct record *record, int64_t ts);

/* Tells tk-read the record's `_comm`, if that is news. The kernel's events name a task as it was
 * then, while `_comm` may be its last name. */
void kernel_tell_name(struct kernel *kernel, int32_t task, struct value name, int64_t ts);

/* Learns of threads and processes from a record, whether or not it became an ftrace event. */
void kernel_note_tasks(struct kernel *kernel, const struct dialect *dialect,
                       const struct record *record, int64_t ts);

/* An id as Perfetto holds them; -1 if it is absent or out of range. */
static inline int32_t record_id(const struct record *record, const struct field *field)
{
    int64_t id = record_int_or(record, field, -1);
    return id < 0 || id > INT32_MAX ? -1 : (int32_t)id;
}

static inline struct sighting record_sighting(const struct record *record,
                                              const struct task_fields *task, int64_t ts)
{
    return (struct sighting){.ts = ts,
                             .pid = record_id(record, task->pid),
                             .tgid = record_id(record, task->tgid),
                             .tgid_is_sure = true,
                             .name = record_value(record, task->comm)};
}

static ALWAYS_INLINE void kernel_show_name(struct kernel *kernel, const struct dialect *dialect,
                                           const struct record *record, int64_t ts)
{
    int64_t pid = record_int(record, dialect->current.pid);
    int32_t task = task_or_idle((int32_t)pid, (size_t)record_int_or(record, dialect->cpu, 0));
    uint64_t key =
        (uint64_t)record->strings->epoch << 16 | record_string_id(record, dialect->current.comm);
    struct recent_name *recent = &kernel->recent[(uint32_t)task % COUNT_OF(kernel->recent)];
    if (LIKELY(recent->key == key && recent->task == task) || pid < 0 || pid > INT32_MAX)
        return;
    *recent = (struct recent_name){key, task};
    kernel_tell_name(kernel, task, record_value(record, dialect->current.comm), ts);
}

void kernel_forget_shown(struct kernel *kernel);

/* Leaves it ready for another trace. */
void kernel_free(struct kernel *kernel);

#endif
