/* A CTF trace and its event classes, as both ways of reading describe them. */
#ifndef TK_READ_CTF_CLASSES_H
#define TK_READ_CTF_CLASSES_H

#include "base/int_map.h"
#include "base/text.h"
#include "read/ctf/field.h"
#include "read/ctf/prev_state.h"

/* One trace, with all its chunks. A zeroed one is empty. */
struct ctf_trace {
    struct ctf_kernel kernel;
    struct list memory;
    struct ctf_cpus *cpus; /* see cpus.h */
};

/* A copy, with a NUL after it, that lasts as long as the trace. */
void *ctf_keep(struct ctf_trace *trace, const void *bytes, size_t size) RETURNS_NONNULL;
char *ctf_keep_text(struct ctf_trace *trace, const char *text) RETURNS_NONNULL;
struct ctf_field *ctf_field_new(struct ctf_trace *trace, enum ctf_kind kind) RETURNS_NONNULL;

/* In the order of a record's fields. Where two have one name, the earlier scope keeps it. */
enum ctf_scope { CTF_PAYLOAD, CTF_SPECIFIC, CTF_COMMON, CTF_PACKET, CTF_SCOPE_COUNT };

/* Fields of the scheduler's events that tk acts on. */
enum ctf_meaning {
    CTF_PREV_STATE,
    CTF_PREV_TID,
    CTF_PREV_COMM,
    CTF_NEXT_TID,
    CTF_NEXT_COMM,
    CTF_EXEC_TID,
    CTF_EXEC_FILE,
    CTF_ONLINE_CPU,
    CTF_MEANING_COUNT
};

/* An event's values are the envelope, and then those of each scope. */
struct ctf_class {
    struct ctf_trace *trace;
    const char *name;
    struct ctf_field *scopes[CTF_SCOPE_COUNT]; /* numbered; NULL if it has none */

    /* Set by ctf_class_prepare. These are places among the values; 0 stands for none. */
    uint16_t starts[CTF_SCOPE_COUNT], value_count;
    uint16_t envelope[ENVELOPE_COUNT], meanings[CTF_MEANING_COUNT];
    bool concerns_cpus;
    bool has_virtual_tid;    /* a kernel event whose `_pid` would be its `vtid` */
    struct ctf_plain *plain; /* see direct/plain.h; NULL if its events are not plain */

    /* Set by its first record. */
    bool is_wanted;
    struct shape *shape;
};

/* Call it once the trace's environment is known. Fails past a limit. */
bool ctf_class_prepare(struct ctf_class *class);

/* Works out the envelope but for the time, and prev_state, whose letters go in `room`. Any thread
 * may call it. */
void ctf_class_complete(const struct ctf_class *class, struct value *values,
                        char room[TASK_STATE_ROOM]);

/* Gives an event the task that runs on its CPU, where its own contexts give none. That task also
 * replaces a `vtid`, which may be a container's number for it, but only if the names agree: another
 * name means that switches were filtered out. */
static inline void ctf_fill_task(const struct ctf_class *class, struct value *values,
                                 struct value tid, struct value comm)
{
    struct value *own_tid = &values[ENVELOPE_PID], *own_comm = &values[ENVELOPE_COMM];
    if (!own_comm->kind)
        *own_comm = comm;
    if (!own_tid->kind) {
        *own_tid = tid;
    } else if (UNLIKELY(own_tid->i != tid.i) && tid.kind && class->has_virtual_tid &&
               value_compare(*own_comm, comm) == 0) {
        *own_tid = tid;
        values[ENVELOPE_TGID] = NO_VALUE;
    }
}

#endif
