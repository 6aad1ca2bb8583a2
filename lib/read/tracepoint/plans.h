/* The quick way from an event to a record: each description is compiled to a plan that copies its
 * bytes straight into a row. It gives the same records as the general way in events.c, which takes
 * over whenever this declines. */
#ifndef TK_READ_TRACEPOINT_PLANS_H
#define TK_READ_TRACEPOINT_PLANS_H

#include "read/feed.h"
#include "read/tracepoint/task_cache.h"
#include "read/tracepoint/values.h"

enum { FLAG_COMBINATIONS = 256, MEMO_BITS = 12 };

struct planner {
    struct writer *writer;
    const char *trace;
    struct task_cache *tasks;
    struct symbols *symbols;

    struct row_plan **plans; /* by event id; NULL where there is none */
    size_t plan_count;
    struct buffer scratch;
    /* `_context` and `_irqs_off` as they lie in a row, by common_flags. */
    struct flags_memo {
        unsigned epoch;
        uint32_t bytes;
    } flags[FLAG_COMBINATIONS];
    struct text_memo {
        const struct event_field *field;
        uint64_t number;
        unsigned epoch;
        uint16_t id;
    } texts[1 << MEMO_BITS];
};

/* For a zeroed planner. The arguments outlive it. */
void plans_init(struct planner *planner, const struct feed *feed, struct task_cache *tasks,
                struct symbols *symbols);

/* For little-endian events only. The name and the description outlive `planner`. */
void plans_add(struct planner *planner, unsigned id, const char *event,
               const struct description *description);

/* Writes the records of events, and learns the names of tasks from them, for as long as it can.
 * Returns the first event that it declines. `origin` is taken off their times, and must fit. */
const struct occurrence *plans_put(struct planner *planner, const struct occurrence *event,
                                   const struct occurrence *end, int64_t origin);

void plans_free(struct planner *planner);

#endif
