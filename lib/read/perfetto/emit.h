/* The second pass: makes records of a catalog's items, which come in order of time. */
#ifndef TK_READ_PERFETTO_EMIT_H
#define TK_READ_PERFETTO_EMIT_H

#include "kernel/task_state.h"
#include "perfetto/unpack.h"
#include "read/payload/payload.h"
#include "read/perfetto/merge.h"
#include "stream/cells.h"

/* What the table of tasks says of one, with its texts as ids in the writer. */
struct task_ids {
    uint64_t key; /* its pid, below the emitter's `version` while it holds; or 0 */
    int32_t tgid;
    uint32_t learned; /* 1 + the id of the name that an event last gave it, or 0 */
    uint16_t comm, process;
    bool has_comm, has_process;
    uint8_t form, form_as_next; /* see ftrace_state.h */
};

struct emitter {
    struct catalog *catalog;
    struct feed *feed;
    struct payloads *payloads;
    uint32_t machine;
    uint64_t malformed;
    struct value damaged_at; /* the time of the first event that is no protobuf */
    struct fields fields;
    struct buffer text;
    struct proto_unpacker unpacker;

    /* For ftrace's events. */
    int64_t cells[CELL_LIMIT];
    struct running_task *cpus;
    size_t cpu_capacity;
    struct known_body *bodies;
    struct ftrace_kind *kinds[FTRACE_NUMBER_LIMIT];
    struct decoded_state {
        int64_t number;
        struct cached_text letters;
        char room[TASK_STATE_ROOM];
    } states[65];
    struct cached_text contexts[256]; /* by an event's flags */

    unsigned epoch;   /* the writer's */
    uint32_t version; /* of all that the cached tasks depend on, other than their own names */
    struct task_ids tasks[TASKS_BUCKET_COUNT];

    /* For track events. */
    struct track_ids *tracks;
    struct map row_plans;
    struct row_plan *recent_plans[1024];
    size_t planned_fields;
    struct cached_text phases[128];
    bool has_asked, wants_track_events;

    /* For frames and samples. */
    struct int_map openings, totals;
    size_t open_bytes;
};

/* The emitter is zeroed, and the other two outlive it. */
void emit_init(struct emitter *emitter, struct catalog *catalog, struct feed *feed);
void emit_free(struct emitter *emitter);

void emit_enter_trace(struct emitter *emitter, uint32_t machine);

/* At the end of each trace. */
void emit_unfinished_frames(struct emitter *emitter);

/* Takes as many decoded items as it quickly can, and returns the first that it leaves. */
const struct merged_item *emit_usual(struct emitter *emitter, const struct merged_item *first,
                                     const char *end);

/* An `item` is what follows its kind. */
void emit_ftrace(struct emitter *emitter, size_t cpu, const struct plain_event *event);
void emit_switch(struct emitter *emitter, size_t cpu, const struct compact_event *event);
void emit_waking(struct emitter *emitter, size_t cpu, const struct compact_event *event);
void emit_track_event(struct emitter *emitter, int64_t ts, struct span item);
void emit_record(struct emitter *emitter, enum item_kind kind, int64_t ts, struct cursor item);
void emit_take_task(struct emitter *emitter, struct cursor item);

/* No task is known to be on that CPU, or on any if it is absent. */
void emit_forget_cpu(struct emitter *emitter, struct value cpu);

/* The rest is for the parts of the emitter. */

/* Leaves out an ftrace event that is damaged or past a limit, and notes which. */
void emit_refuse(struct emitter *emitter, const struct plain_event *event);

/* The slow way, for any ftrace event. `known` is NULL unless the table has it. */
void emit_generic(struct emitter *emitter, size_t cpu, const struct plain_event *event,
                  const struct ftrace_event *known);

static inline enum hint emit_hint(enum ftrace_type type)
{
    return type == FTRACE_HEX || type == FTRACE_SYMBOL || type == FTRACE_LIST ? HINT_HEX
                                                                              : HINT_NONE;
}

void emit_forget_tracks(struct emitter *emitter);

void emit_forget_records(struct emitter *emitter);

/* Fills `_pid`, and `_tgid` and `_comm` where they are known; `_cpu` comes first. Names borrow from
 * the table. */
void emit_fill_task(struct emitter *emitter, int32_t pid, struct value *envelope);
/* Absent if it is unknown. */
struct value emit_process_name(struct emitter *emitter, int32_t tgid);
/* From an event that names the task. */
void emit_learn_name(struct emitter *emitter, int32_t pid, struct value name);
void emit_note_birth(struct emitter *emitter, int32_t pid, int32_t creator, bool is_thread);
void emit_note_death(struct emitter *emitter, int32_t pid);

void emit_cache_task(struct emitter *emitter, int32_t pid, struct task_ids *task);

/* Call before a record that is made of ids. */
static inline void emit_prepare(struct emitter *emitter)
{
    writer_prepare(emitter->feed->writer);
    if (UNLIKELY(emitter->epoch != writer_epoch(emitter->feed->writer))) {
        emitter->epoch = writer_epoch(emitter->feed->writer);
        emitter->version++;
    }
}

static inline uint64_t emit_task_key(const struct emitter *emitter, int32_t pid)
{
    return (uint64_t)emitter->version << 32 | (uint32_t)pid;
}

/* Valid until the next call. */
static inline struct task_ids *emit_task(struct emitter *emitter, int32_t pid)
{
    struct task_ids *task = &emitter->tasks[tasks_bucket(pid)];
    if (UNLIKELY(task->key != emit_task_key(emitter, pid)))
        emit_cache_task(emitter, pid, task);
    return task;
}

static inline uint16_t emit_text_id(struct emitter *emitter, struct cached_text *text)
{
    if (UNLIKELY(text->epoch != emitter->epoch)) {
        text->id = writer_string(emitter->feed->writer, text->text.bytes, text->text.size);
        text->epoch = emitter->epoch;
    }
    return text->id;
}

#endif
