/* The threads, processes and CPUs of one trace: their descriptors, and a sequence for each.
 *
 * A thread's descriptor must name its process and cannot be corrected, while many traces tell a
 * thread's process late or never. So its packets are held back until that is known, within a
 * budget; past it, or at the end, the thread becomes a process of its own. */
#ifndef TK_WRITE_PERFETTO_OWNERS_H
#define TK_WRITE_PERFETTO_OWNERS_H

#include "base/map.h"
#include "write/perfetto/packets.h"

/* Past these the half that has gone unused the longest is forgotten. Above the default pid_max. */
enum { OWNER_LIMIT = 36000, LANE_TOTAL_LIMIT = 128 * 1024 };

struct lane {
    uint64_t family, track;
    int64_t start, end; /* of its latest slice */
    int32_t depth;      /* where a track has a lane for each */
};

struct owner {
    enum { OWNER_THREAD, OWNER_CPU, OWNER_TRACE } kind;
    int32_t id;      /* of the thread or the CPU */
    int32_t tgid;    /* 0 while unknown */
    int32_t sibling; /* a thread that is known to be of the same process, or 0 */
    uint64_t track;  /* the uuid of its own track */
    uint64_t used;   /* when it was last asked for */
    int64_t since;   /* the time of its first event */
    char *name;      /* or NULL */
    char *process_name;
    bool process_name_is_sure, tgid_is_sure, is_described, leads_process, is_newborn;
    bool tgid_is_guess; /* nothing has told it, so it is only for the viewer */

    uint32_t sequence; /* 0 until it is opened */
    unsigned generation;
    int64_t clock; /* of the sequence */
    int64_t held_since;
    struct buffer held;

    struct lane *lanes;
    size_t lane_count;
    uint64_t calls; /* a bit for each depth at which function_graph has a call open */
};

struct owners {
    struct packets *packets;
    struct map map;
    uint64_t uses, serial;
    size_t held_size, lane_total;
};

static inline void owners_init(struct owners *owners, struct packets *packets)
{
    *owners = (struct owners){.packets = packets, .map = MAP_OF(struct owner)};
}

/* What a record says of a task. A tgid below 1 is unknown, and either name may be absent. */
struct sighting {
    int64_t ts;
    int32_t pid, tgid;
    bool tgid_is_sure; /* not just what a marker's text claims */
    struct value name, process_name;
};

/* Owners stay where they are until owners_trim, owners_note_birth or owners_end. */
struct owner *owners_thread(struct owners *owners, const struct sighting *sighting);
struct owner *owners_cpu(struct owners *owners, int32_t cpu, int64_t ts);
struct owner *owners_trace(struct owners *owners, int64_t ts);

/* The uuid of a process's track, which is described. Its name may be absent. */
uint64_t owners_process_track(struct owners *owners, int32_t tgid, struct value name, int64_t ts);

/* Like owners_thread, but a task gets no entry unless its process is known. */
void owners_note(struct owners *owners, const struct sighting *sighting);

/* The pid starts afresh. `is_first` tells task_newtask from the sched_process_fork that follows. */
void owners_note_birth(struct owners *owners, const struct sighting *child, int32_t sibling,
                       bool is_first);

/* Opens the owner's sequence, or opens it again, with nothing interned. */
void owners_open(struct owners *owners, struct owner *owner, int64_t ts);
/* Writes a framed packet of its open sequence, or holds it back. */
void owners_put(struct owners *owners, struct owner *owner, const struct buffer *packet);

void owners_forget_half(struct owners *owners);

/* Call between records. */
static inline void owners_trim(struct owners *owners)
{
    if (UNLIKELY(owners->map.count >= OWNER_LIMIT || owners->lane_total >= LANE_TOTAL_LIMIT))
        owners_forget_half(owners);
}

/* Writes all that is held back. */
void owners_release(struct owners *owners);
/* Writes all that is held back, names the processes and forgets everything. */
void owners_end(struct owners *owners);
void owners_free(struct owners *owners);

#endif
