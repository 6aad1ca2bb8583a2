#include "sched/blame.h"

#include "sched/ranking.h"

/* Scanning the holdings of each wait is quickest, but quadratic in a long run queue. So scans get a
 * budget of this many holdings a wait, and a wait that would overdraw it uses a ranking. */
enum { SCAN_ALLOWANCE = 64 };

struct blamer blamer_new(struct cpu_history *history)
{
    return (struct blamer){
        .history = history, .shares = INT_MAP_OF(int64_t), .rankings = INT_MAP_OF(struct ranking)};
}

static void free_rankings(struct blamer *blamer)
{
    for (size_t i = 0; i < blamer->rankings.count; i++)
        ranking_free(int_map_at(&blamer->rankings, i));
    int_map_free(&blamer->rankings);
}

static void add_share(struct blamer *blamer, struct blame *blame, const struct holding *holding,
                      int64_t time)
{
    int64_t *share = int_map_put(&blamer->shares, ranking_key(holding));
    *share = time_add(*share, time);
    if (*share >= blame->time) {
        blame->time = *share;
        blame->culprit = *holding;
    }
    if (holding->holder == HOLDER_HARDIRQ)
        blame->hardirq_time = time_add(blame->hardirq_time, time);
    if (holding->holder == HOLDER_SOFTIRQ)
        blame->softirq_time = time_add(blame->softirq_time, time);
}

static bool add_leg(struct blamer *blamer, struct blame *blame, int64_t start, struct leg leg,
                    bool is_only)
{
    const struct holdings *holdings = cpu_history_of(blamer->history, leg.cpu);
    if (!holdings || holdings->lacks_task || holdings->unknown_until > start)
        return false;
    uint64_t at = holdings_find(holdings, start);
    if (holdings_at(holdings, at)->start > start)
        return false;
    blamer->allowance += SCAN_ALLOWANCE;
    if (is_only && holdings->count - at > blamer->allowance &&
        holdings_at(holdings, holdings->count - 1)->start <= leg.end) {
        if (blamer->generation != blamer->history->generation)
            free_rankings(blamer);
        blamer->generation = blamer->history->generation;
        struct ranked ranked =
            ranking_ask(int_map_put(&blamer->rankings, leg.cpu), holdings, at, start, leg.end);
        *blame = (struct blame){*holdings_at(holdings, ranked.position), ranked.time,
                                ranked.hardirq_time, ranked.softirq_time};
        return true;
    }
    blamer->allowance -= MIN(blamer->allowance, holdings->count - at);
    do {
        int64_t end = holdings_end(holdings, at, leg.end);
        add_share(blamer, blame, holdings_at(holdings, at++), time_subtract(end, start));
        start = end;
    } while (start < leg.end);
    return true;
}

bool blame_wait(struct blamer *blamer, const struct watched_task *task, int64_t now,
                struct blame *blame)
{
    int64_t start = task->task.since;
    bool ok = true;
    *blame = (struct blame){0};
    for (uint32_t i = 0; ok && i < task->leg_count; i++) {
        struct leg leg = {MIN(task->legs[i].end, now), task->legs[i].cpu};
        ok = leg.end <= start || add_leg(blamer, blame, start, leg, false);
        start = MAX(start, leg.end);
    }
    if (ok && (start < now || !blamer->shares.count))
        ok =
            add_leg(blamer, blame, start, (struct leg){now, task->task.cpu}, !blamer->shares.count);
    while (blamer->shares.count)
        int_map_remove(&blamer->shares, blamer->shares.keys[blamer->shares.count - 1]);
    return ok;
}

void blamer_free(struct blamer *blamer)
{
    int_map_free(&blamer->shares);
    free_rankings(blamer);
}
