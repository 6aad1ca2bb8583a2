/* What has lately held each CPU: its innermost hard interrupt, else a softirq, else its task. The
 * history is bounded, and its oldest entries give way to new ones. */
#ifndef TK_SCHED_HISTORY_H
#define TK_SCHED_HISTORY_H

#include "sched/tracker.h"

enum holder { HOLDER_UNKNOWN, HOLDER_TASK, HOLDER_HARDIRQ, HOLDER_SOFTIRQ };

enum { NO_PRIO = INT16_MIN, NO_IDLE_STATE = -1 };

/* A stretch of time in which one task or interrupt held a CPU. It lasts until the next starts. */
struct holding {
    int64_t start;
    int64_t pid;   /* of a task: 0 for idle, or NO_PID until the CPU's first switch tells */
    uint32_t name; /* for cpu_history_name */
    int16_t prio;
    int8_t idle_state;
    uint8_t holder;
};

/* One CPU's holdings. Positions count from its first ever; those from `oldest` on are kept. */
struct holdings {
    struct holding *ring;
    size_t capacity;
    uint64_t oldest, count;
    int64_t unknown_until; /* the latest end of a holding with HOLDER_UNKNOWN */
    bool lacks_task;       /* some holdings still have NO_PID */
};

struct cpu_history {
    struct tracker *tracker;
    int64_t start; /* nothing is known before it */
    struct holdings *cpus;
    size_t cpu_count, entry_count;
    unsigned generation; /* changes whenever all is forgotten */

    struct map name_numbers;
    struct label *names;
    size_t name_count, name_capacity;
    struct string_memo name_memo;
};

void cpu_history_init(struct cpu_history *history, struct tracker *tracker);

/* Forgets all, names too, and begins again at `start` with what the tracker knows. */
void cpu_history_restart(struct cpu_history *history, int64_t start);

/* For the tracker's hooks holder_changes, turn_ends and interrupt_ends. */
void cpu_history_see_holder(struct cpu_history *history, const struct cpu *cpu, int64_t now);
void cpu_history_end_turn(struct cpu_history *history, const struct cpu *cpu, int64_t now,
                          enum outcome outcome);
void cpu_history_end_interrupt(struct cpu_history *history, int32_t cpu,
                               const struct interrupt *interrupt, int64_t now,
                               enum outcome outcome);

/* Call it after each frame: it restarts a history that has gathered too many names. */
void cpu_history_tidy(struct cpu_history *history);

/* A number for the label, which holds until the next restart; 0 for an absent one. */
uint32_t cpu_history_number(struct cpu_history *history, const struct label *label);

static inline struct label *cpu_history_name(const struct cpu_history *history, uint32_t number)
{
    return &history->names[number];
}

static inline int16_t cpu_history_prio(int64_t prio)
{
    return (int16_t)(prio > INT16_MIN && prio <= INT16_MAX ? prio : NO_PRIO);
}

/* NULL if nothing is known of that CPU. It holds until the history changes. */
const struct holdings *cpu_history_of(struct cpu_history *history, int32_t number);

static inline struct holding *holdings_at(const struct holdings *holdings, uint64_t position)
{
    return &holdings->ring[position & (holdings->capacity - 1)];
}

/* The position of the holding that `time` lies in, or else of the oldest. */
uint64_t holdings_find(const struct holdings *holdings, int64_t time);

/* When the holding at that position ends, or `limit` if that is earlier. */
static inline int64_t holdings_end(const struct holdings *holdings, uint64_t position,
                                   int64_t limit)
{
    return position + 1 < holdings->count ? MIN(holdings_at(holdings, position + 1)->start, limit)
                                          : limit;
}

static inline bool holding_is_known(const struct holding *holding)
{
    return holding->holder && holding->pid != NO_PID;
}

void cpu_history_free(struct cpu_history *history);

#endif
