/* What emit_ftrace.c learns from ftrace's events, and with which emit_usual.c writes most of them.
 */
#ifndef TK_READ_PERFETTO_FTRACE_STATE_H
#define TK_READ_PERFETTO_FTRACE_STATE_H

#include "read/perfetto/emit.h"

/* The places of fields among a record's cells, which are in the order of their numbers. */
#define AT(number) (ENVELOPE_COUNT - 1 + (number))
/* Not the kernel's. They carry the trace's process lists to the analyses. */
enum { SWITCH_NEXT_TGID = SWITCH_NEXT_PRIO + 1, SWITCH_NEXT_PROCESS };

/* What the compact form leaves out is inferred from this. */
struct running_task {
    bool is_known;
    int32_t pid, prio;
    unsigned epoch; /* in which the name has that id */
    uint16_t id;
    uint8_t name_size;
    char name[PADDING];
};

/* An event has a plan for each set of these that its records have. */
enum {
    WITH_TGID = 1,
    WITH_COMM = 2,
    IS_COMPACT = 4,
    WITH_FLAGS = 8,     /* of a waking */
    WITH_NEXT_TGID = 8, /* of a switch */
    WITH_NEXT_PROCESS = 16,
    WITHOUT_PID = 32, /* with no other */
};

struct ftrace_kind {
    struct shape *shape; /* NULL if -e does not take it */
    size_t count;        /* of its cells */
    bool is_generic;     /* it has no such row, and always goes the slow way */
    bool tells_of_tasks;
    struct ftrace_member {
        uint8_t index; /* among the cells; 0 if there is no such field */
        uint8_t type;
    } members[FTRACE_FIELD_LIMIT];
    struct {
        uint8_t name, pid; /* among the cells */
    } namings[2];
    size_t naming_count;
    struct ftrace_event event;
    struct cell_plan *plans[WITHOUT_PID + 1];
};

static inline bool names_a_task(const struct ftrace_kind *kind, size_t naming, struct cells cells)
{
    return cells.strings >> kind->namings[naming].name &
           cells.numbers >> kind->namings[naming].pid & 1;
}

/* A state is mostly one bit, and this de Bruijn sequence gives each bit a slot of its own. */
static inline struct decoded_state *state_slot(struct emitter *emitter, int64_t number)
{
    return &emitter->states[((uint32_t)number * UINT32_C(0x077cb531) >> 26) + !!number];
}

/* For an event that has just been written, and that tells nothing of tasks but their names. */
void emit_remember_body(struct emitter *emitter, const struct ftrace_kind *kind,
                        const struct plain_event *event, struct cells cells);

#endif
