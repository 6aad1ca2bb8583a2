/* Splits an interval of one task into causes that cover it exactly, by the table in tk-why(1). */
#ifndef TK_WHY_EXPLAIN_H
#define TK_WHY_EXPLAIN_H

#include "why/phases.h"

enum cause_state { STATE_UNKNOWN, STATE_RUNNING, STATE_RUNNABLE, STATE_SLEEPING, STATE_COUNT };

enum cause_kind {
    CAUSE_UNKNOWN,
    CAUSE_SELF,
    CAUSE_TASK,
    CAUSE_IDLE,
    CAUSE_HARDIRQ,
    CAUSE_SOFTIRQ,
    CAUSE_SLEEP,
    CAUSE_KIND_COUNT
};

/* A task on the chain of wakes. The first is the interval's own; each other one has woken its
 * `parent`, from the sleep that is described here. */
struct chain_link {
    size_t parent;
    int64_t depth, pid;
    uint32_t comm, letter, function;
    int16_t prio;
};

/* Names are indexes into the explanation's `names`, where 0 is absent. */
struct cause {
    int64_t start, end, by_pid;
    size_t link;
    uint32_t comm, by, letter, function;
    int16_t cpu, prio, by_prio;
    int8_t io_wait, idle_state;
    uint8_t state, kind, by_holder;
};

/* What is explained. */
struct subject {
    uint64_t number;
    int64_t pid, start, end;
    uint32_t name, comm;
    int16_t prio;
    bool is_wait, is_open;
};

/* A zeroed one is empty. explain() reuses its arrays. */
struct explanation {
    struct subject subject;
    struct label *names;  /* the history's, unless this is a copy */
    struct cause *causes; /* in order of time */
    struct chain_link *links;
    size_t cause_count, cause_capacity, link_count, link_capacity;

    struct chain_step *steps; /* of the walk */
    size_t step_capacity;

    /* Only a copy has these. */
    char *trace;
    enum hint clock;
    bool starts_at_zero; /* the trace's times begin at 0, as after --relative */
    struct label_store labels;
};

/* Explains `explanation->subject`, which the caller has set. `latest` is the number of its task's
 * last entry in `phases`. */
void explain(struct explanation *explanation, const struct phases *phases,
             struct cpu_history *history, uint64_t latest);

/* A copy with its own names, which outlives the history. */
struct explanation explanation_copy(const struct explanation *explanation, const char *trace);

static inline int64_t explanation_length(const struct explanation *explanation)
{
    return time_subtract(explanation->subject.end, explanation->subject.start);
}

void explanation_free(struct explanation *explanation);

#endif
