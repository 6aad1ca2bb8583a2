#include "sched/history.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/mem.h"
#include "base/number.h"

/* A ring doubles up to its own limit while all rings together are below theirs. */
enum { FIRST_SHARE_BITS = 6, FIRST_CAPACITY = 128, RING_LIMIT = 1 << 16, TOTAL_LIMIT = 1 << 18 };

struct run {
    int64_t end, pid;
    int64_t held;         /* since the run before, interrupts aside */
    uint64_t interrupted; /* the sum of the tally at the end */
    struct label comm;
};

struct interrupt {
    int64_t start;
    struct tally tally; /* at the start */
    enum context context;
};

/* A task's part of one wait. A slot of another round is empty. */
struct share {
    uint64_t round;
    int64_t pid, time;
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

static uint64_t tally_sum(struct tally tally)
{
    return tally.hardirq + tally.softirq;
}

static int64_t held_since(const struct run *run, int64_t start, uint64_t interrupted)
{
    int64_t held =
        time_subtract(time_subtract(run->end, start), (int64_t)(run->interrupted - interrupted));
    return MAX(held, 0);
}

void history_add_run(struct historian *historian, struct cpu_history *history, int64_t now,
                     int64_t pid, const struct label *comm)
{
    history->at_switch = tally_now(history, now);
    struct run *run = ring_add(historian, &history->runs, sizeof *run);
    *run = (struct run){now, pid, 0, tally_sum(history->at_switch), *comm};
    if (history->runs.count > 1) {
        const struct run *before = ring_at(&history->runs, 1, sizeof *run);
        run->held = held_since(run, before->end, before->interrupted);
    }
}

void history_add_context(struct historian *historian, struct cpu_history *history, int64_t now,
                         enum context context)
{
    struct interrupt interrupt = {now, tally_now(history, now), context};
    *(struct interrupt *)ring_add(historian, &history->interrupts, sizeof interrupt) = interrupt;
}

/* The age of the run during which `start` lies. The first run of all reaches back without end.
 * False if that run, or the task of any since, is not known. */
static bool find_first(const struct ring *runs, int64_t start, size_t *first)
{
    if (runs->wrapped &&
        ((struct run *)ring_at(runs, runs->count - 1, sizeof(struct run)))->end > start)
        return false;
    for (size_t age = 0; age < runs->count; age++) {
        const struct run *run = ring_at(runs, age, sizeof *run);
        bool is_oldest = age + 1 == runs->count;
        if (run->pid == NO_PID || (is_oldest && runs->wrapped))
            return false;
        if (is_oldest || ((const struct run *)ring_at(runs, age + 1, sizeof *run))->end <= start) {
            *first = age;
            return true;
        }
    }
    return false;
}

/* Makes every share empty, with room for so many. */
static void begin_round(struct historian *historian, size_t count)
{
    historian->round++;
    if (historian->shares && count * 2 <= (size_t)1 << historian->share_bits)
        return;
    for (historian->share_bits = FIRST_SHARE_BITS; count * 2 > (size_t)1 << historian->share_bits;)
        historian->share_bits++;
    free(historian->shares);
    historian->shares = mem_alloc((size_t)1 << historian->share_bits, sizeof(struct share));
}

/* A long run queue makes this the hottest loop, so the table is one that needs no clearing. */
static const struct run *find_culprit(struct historian *historian, const struct ring *ring,
                                      size_t first, int64_t first_held, int64_t *culprit_time)
{
    begin_round(historian, first + 1);
    const struct historian table = *historian;
    const struct ring runs = *ring;
    size_t mask = ((size_t)1 << table.share_bits) - 1;
    const struct run *culprit = ring_at(&runs, first, sizeof *culprit);
    int64_t most = 0;
    /* From old to new, so that a later run wins a tie. */
    for (size_t age = first + 1; age-- > 0;) {
        const struct run *run = ring_at(&runs, age, sizeof *run);
        size_t i = (size_t)((uint64_t)run->pid * HASH_MULTIPLIER >> (64 - table.share_bits));
        while (UNLIKELY((table.shares[i].round == table.round) & (table.shares[i].pid != run->pid)))
            i = (i + 1) & mask;
        struct share *share = &table.shares[i];
        int64_t time = time_add(share->time & -(int64_t)(share->round == table.round),
                                age == first ? first_held : run->held);
        *share = (struct share){table.round, run->pid, time};
        if (time >= most) {
            most = time;
            culprit = run;
        }
    }
    *culprit_time = most;
    return culprit;
}

bool history_blame(struct historian *historian, const struct cpu_history *history, int64_t start,
                   struct blame *blame)
{
    const struct ring *runs = &history->runs;
    struct tally at_start;
    size_t first;
    if (!tally_then(history, start, &at_start) || !find_first(runs, start, &first))
        return false;
    int64_t time,
        held = held_since(ring_at(runs, first, sizeof(struct run)), start, tally_sum(at_start));
    const struct run *culprit = find_culprit(historian, runs, first, held, &time);
    *blame = (struct blame){culprit->pid, time, culprit->comm,
                            (int64_t)(history->at_switch.hardirq - at_start.hardirq),
                            (int64_t)(history->at_switch.softirq - at_start.softirq)};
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
    free(historian->shares);
    historian->shares = NULL;
}
