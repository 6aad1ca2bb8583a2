/* The second pass: makes records of a catalog's items, which come in order of time. */
#ifndef TK_READ_PERFETTO_EMIT_H
#define TK_READ_PERFETTO_EMIT_H

#include "kernel/task_state.h"
#include "perfetto/unpack.h"
#include "read/payload/payload.h"
#include "read/perfetto/catalog.h"

/* Above the number of any event in ftrace.proto. */
enum { FTRACE_NUMBER_LIMIT = 1024 };

/* What the compact form leaves out is inferred from this. */
struct cpu_state {
    bool is_known;
    int32_t pid, prio;
    struct task_name name;
};

/* Zero it, then set the first three. */
struct emitter {
    struct catalog *catalog;
    struct feed *feed;
    struct payloads *payloads;

    uint32_t machine;
    uint64_t malformed;
    struct cpu_state *cpus;
    size_t cpu_capacity;
    struct ftrace_kind *kinds[FTRACE_NUMBER_LIMIT];
    struct decoded_state {
        int64_t number;
        struct value letters;
        char room[TASK_STATE_ROOM];
    } states[31];
    struct fields fields;
    struct unpacker unpacker;
};

/* `item` is past its first byte. */
void emit_ftrace(struct emitter *emitter, int64_t ts, struct cursor item);
void emit_switch(struct emitter *emitter, int64_t ts, struct cursor item);
void emit_waking(struct emitter *emitter, int64_t ts, struct cursor item);
void emit_track_event(struct emitter *emitter, int64_t ts, struct cursor item);

/* An event that ftrace.proto does not have. False if the trace does not describe it either. */
bool emit_generic(struct emitter *emitter, const struct value envelope[ENVELOPE_COUNT],
                  uint32_t number, struct cursor body);

/* No task is known to be on that CPU, or on any if it is absent. */
void emit_forget_cpu(struct emitter *emitter, struct value cpu);

void emit_free(struct emitter *emitter);

#endif
