/* What each task has lately been doing, and who ended its sleeps. All share one ring, whose oldest
 * entries give way to new ones. */
#ifndef TK_WHY_PHASES_H
#define TK_WHY_PHASES_H

#include "sched/watch.h"

/* A finished part of a phase. Names are numbers from cpu_history_number. */
struct past_phase {
    int64_t start, end, pid;
    uint32_t previous; /* how far back its task's entry before it is; 0 if there is none */
    uint32_t comm;
    int16_t cpu, prio;
    uint8_t phase;

    /* The rest is of a sleep. */
    int8_t io_wait; /* or -1 */
    uint32_t letter, function;
    uint32_t by;       /* the name of the task or interrupt that woke it */
    uint32_t waker;    /* how far back that task's entry is; 0 if there is none */
    int32_t waker_pid; /* 0 unless it was a task */
    uint8_t by_holder; /* enum holder of an interrupt; HOLDER_TASK for one in the idle task */
};

/* Entries are numbered from 1, so 0 is none. */
struct phases {
    struct past_phase *ring;
    size_t capacity, limit;
    uint64_t oldest, latest;
};

struct traced_task {
    struct watched_task watched;
    uint64_t latest, sleep; /* its latest entry, and that of its latest sleep */
    int64_t entered_until;  /* the present phase is already entered up to this time */
    int8_t io_wait;         /* the present sleep's io_wait plus 1; 0 until it is told */
    struct label function;
};

/* `limit` is a power of two. */
static inline struct phases phases_new(size_t limit)
{
    return (struct phases){.limit = limit, .oldest = 1};
}

/* NULL if it is gone. */
static inline struct past_phase *phases_at(const struct phases *phases, uint64_t number)
{
    return number >= phases->oldest ? &phases->ring[number & (phases->capacity - 1)] : NULL;
}

/* Turns `previous` or `waker` of the entry `number` into an entry's number; 0 for none. */
static inline uint64_t phases_follow(uint64_t number, uint32_t link)
{
    return link ? number - link : 0;
}

/* Enters the task's present phase up to `now`, and returns the number of its last entry. If
 * `stands` is false the entries are provisional: the task does not link to them, and that time will
 * be entered again. */
uint64_t phases_enter(struct phases *phases, struct cpu_history *history, struct traced_task *task,
                      int64_t now, bool stands);

/* For a sleep that a wake ends: enters it, with its waker. */
void phases_enter_woken(struct phases *phases, struct cpu_history *history,
                        struct traced_task *task, int64_t now);

/* Takes a record of EVENT_BLOCKED_REASON. */
void phases_see_reason(struct phases *phases, struct cpu_history *history,
                       const struct dialect *dialect, const struct record *record);

/* Drops every entry. Call it when the history restarts, since their names are then invalid. */
static inline void phases_forget(struct phases *phases)
{
    phases->oldest = phases->latest + 1;
}

void phases_free(struct phases *phases);

#endif
