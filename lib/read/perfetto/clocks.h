/* The clocks of one machine, and the snapshots that lead from each to the trace's own. */
#ifndef TK_READ_PERFETTO_CLOCKS_H
#define TK_READ_PERFETTO_CLOCKS_H

#include "base/int_map.h"
#include "perfetto/schema.h"

/* ftrace's `local` or `global` clock, which has no id in the format. */
#define FTRACE_OWN_CLOCK UINT32_MAX

/* A time in nanoseconds on some clock. Clock 0 is the trace's own, whichever that is. */
struct stamp {
    uint32_t clock;
    int64_t ns;
};

/* A zeroed one has BOOTTIME for the trace's clock, and knows no other. */
struct clocks {
    uint32_t primary;
    struct int_map by_id;
};

/* The clocks that one sequence has defined for itself. A zeroed one has none. */
struct own_clocks {
    struct own_clock *items;
    size_t count;
};

/* Both add to `*bytes` the memory that they take. */
void clocks_add_snapshot(struct clocks *clocks, struct own_clocks *own,
                         const Pf__ClockSnapshot *snapshot, size_t *bytes);
/* Notes that two clocks showed these times at once. */
void clocks_link(struct clocks *clocks, struct stamp from, struct stamp to, size_t *bytes);

/* A packet's time, on a clock that is not its sequence's. It moves an incremental clock on. False
 * if the sequence has not defined that clock. */
bool clocks_read(const struct clocks *clocks, struct own_clocks *own, uint32_t id, uint64_t time,
                 struct stamp *stamp);

/* On clock 0 if the snapshots so far lead there; otherwise as it was. */
struct stamp clocks_convert(const struct clocks *clocks, struct stamp stamp);

static inline bool clocks_is_primary(const struct clocks *clocks, uint32_t id)
{
    return !id || id == (clocks->primary ? clocks->primary : PF_CLOCK_BOOTTIME);
}

/* Stops at the ends of the range. */
int64_t time_scale(int64_t time, uint64_t unit);

void clocks_free(struct clocks *clocks);
/* Takes their memory off `*bytes` again. */
void own_clocks_free(struct own_clocks *own, size_t *bytes);

#endif
