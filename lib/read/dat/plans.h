/* The quick way from an event to a record: each description is compiled to a plan that copies its
 * bytes straight into a row. It gives the same records as the general way in events.c, which takes
 * over whenever this declines. */
#ifndef TK_READ_DAT_PLANS_H
#define TK_READ_DAT_PLANS_H

#include "read/dat/comms.h"
#include "read/dat/values.h"

enum { FLAG_COMBINATIONS = 256, MEMO_BITS = 12 };

/* Set the first five and zero the rest. */
struct planner {
    struct writer *writer;
    const char *trace;
    struct comms *comms;
    struct symbols *symbols;
    uint32_t last_cpu;

    struct plan **plans; /* by event id; NULL where there is none */
    size_t plan_count;
    struct buffer scratch;
    /* `_context` and `_irqs_off` as they lie in a row, by common_flags. */
    struct flags_memo {
        unsigned epoch;
        uint32_t bytes;
    } flags[FLAG_COMBINATIONS];
    struct text_memo {
        const struct dat_field *field;
        uint64_t number;
        unsigned epoch;
        uint16_t id;
    } texts[1 << MEMO_BITS];
};

/* For little-endian events only. The name and the description outlive `planner`. */
void plans_add(struct planner *planner, unsigned id, const char *event,
               const struct description *description);

/* Writes the records of events, and learns the names of tasks from them, for as long as it can.
 * Returns the first event that it declines. `origin` is taken off their times, and must fit. */
const struct occurrence *plans_put(struct planner *planner, const struct occurrence *event,
                                   const struct occurrence *end, int64_t origin);

void plans_free(struct planner *planner);

#endif
