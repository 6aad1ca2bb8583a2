#include "sched/history.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/number.h"

/* A ring doubles up to its own limit while all rings together are below theirs. */
enum { FIRST_CAPACITY = 128, RING_LIMIT = 1 << 16, TOTAL_LIMIT = 1 << 18 };

/* Time spent in interrupts since the history began. It wraps round, and is only subtracted. */
struct tally {
    uint64_t hardirq, softirq;
};

struct run {
    int64_t end, pid;
    struct tally tally; /* at the end */
    struct label comm;
};

struct interrupt {
    int64_t start;
    struct tally tally; /* at the start */
    enum context context;
};

struct share {
    int64_t time;
    const struct run *latest;
};

/* Entry 0 is the newest. */
static void *ring_at(const struct ring *ring, size_t age, size_t size)
{
    return ring->entries + ((ring->next - 1 - age) & (ring->capacity - 1)) * size;
}

static void *ring_add(struct historian *historian, struct ring *ring, size_t size)
{
    bool may_grow = !ring->wrapped && ring->capacity < RING_LIMIT &&
                    historian->entry_count + ring->capacity <= TOTAL_LIMIT;
    if (ring->count == ring->capacity && (!ring->capacity || may_grow)) {
        size_t capacity = MAX(ring->capacity * 2, FIRST_CAPACITY);
        historian->entry_count += capacity - ring->capacity;
        ring->entries = mem_resize(ring->entries, capacity, size);
        ring->capacity = capacity;
    }
    ring->wrapped |= ring->count == ring->capacity;
    ring->count = MIN(ring->count + 1, ring->capacity);
    ring->next++;
    return ring_at(ring, 0, size);
}

static struct tally tally_after(const struct interrupt *interrupt, int64_t now)
{
    struct tally tally = interrupt->tally;
    uint64_t elapsed = (uint64_t)MAX(time_subtract(now, interrupt->start), 0);
    tally.hardirq += interrupt->context == CONTEXT_HARDIRQ ? elapsed : 0;
    tally.softirq += interrupt->context == CONTEXT_SOFTIRQ ? elapsed : 0;
    return tally;
}

static struct tally tally_now(const struct cpu_history *history, int64_t now)
{
    const struct ring *ring = &history->interrupts;
    return ring->count ? tally_after(ring_at(ring, 0, sizeof(struct interrupt)), now)
                       : (struct tally){0};
}

static bool tally_then(const struct cpu_history *history, int64_t then, struct tally *tally)
{
    const struct ring *ring = &history->interrupts;
    size_t young = 0, old = ring->count;
    while (young < old) {
        size_t middle = young + (old - young) / 2;
        if (((struct interrupt *)ring_at(ring, middle, sizeof(struct interrupt)))->start <= then)
            old = middle;
        else
            young = middle + 1;
    }
    bool found = old < ring->count;
    *tally =
        found ? tally_after(ring_at(ring, old, sizeof(struct interrupt)), then) : (struct tally){0};
    return found || !ring->wrapped;
}

void history_add_run(struct historian *historian, struct cpu_history *history, int64_t now,
                     int64_t pid, const struct label *comm)
{
    *(struct run *)ring_add(historian, &history->runs, sizeof(struct run)) =
        (struct run){now, pid, tally_now(history, now), *comm};
}

void history_add_context(struct historian *historian, struct cpu_history *history, int64_t now,
                         enum context context)
{
    struct interrupt interrupt = {now, tally_now(history, now), context};
    *(struct interrupt *)ring_add(historian, &history->interrupts, sizeof interrupt) = interrupt;
}

static int64_t interrupt_time(struct tally from, struct tally to)
{
    return (int64_t)(to.hardirq - from.hardirq + to.softirq - from.softirq);
}

/* Walks back from the newest run. The first run of all reaches back without end. */
static bool share_out(struct int_map *shares, const struct ring *runs, int64_t start,
                      struct tally at_start)
{
    for (size_t age = 0; age < runs->count; age++) {
        const struct run *run = ring_at(runs, age, sizeof *run);
        const struct run *before =
            age + 1 < runs->count ? ring_at(runs, age + 1, sizeof *run) : NULL;
        if (run->pid == NO_PID || (!before && runs->wrapped))
            return false;
        bool first = !before || before->end <= start;
        struct share *share = int_map_put(shares, run->pid);
        int64_t held = time_subtract(time_subtract(run->end, first ? start : before->end),
                                     interrupt_time(first ? at_start : before->tally, run->tally));
        share->time = time_add(share->time, MAX(held, 0));
        if (!share->latest)
            share->latest = run;
        if (first)
            return true;
    }
    return false;
}

bool history_blame(struct historian *historian, const struct cpu_history *history, int64_t start,
                   struct blame *blame)
{
    struct int_map *shares = &historian->shares;
    struct tally at_start;
    shares->value_size = sizeof(struct share);
    while (shares->count)
        int_map_remove(shares, shares->keys[shares->count - 1]);
    if (!tally_then(history, start, &at_start) ||
        !share_out(shares, &history->runs, start, at_start))
        return false;
    const struct share *best = int_map_at(shares, 0);
    struct tally at_end = best->latest->tally;
    for (size_t i = 1; i < shares->count; i++)
        if (((const struct share *)int_map_at(shares, i))->time > best->time)
            best = int_map_at(shares, i);
    *blame = (struct blame){best->latest->pid, best->time, best->latest->comm,
                            (int64_t)(at_end.hardirq - at_start.hardirq),
                            (int64_t)(at_end.softirq - at_start.softirq)};
    return true;
}

void history_free(struct historian *historian, struct cpu_history *history)
{
    historian->entry_count -= history->runs.capacity + history->interrupts.capacity;
    free(history->runs.entries);
    free(history->interrupts.entries);
    *history = (struct cpu_history){0};
}

void historian_free(struct historian *historian)
{
    int_map_free(&historian->shares);
}
