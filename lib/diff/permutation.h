/* Which of many groups differ between two sets of runs, with one bound on false alarms for them
 * all.
 *
 * This is Westfall and Young's single-step max-T. If the two sets are alike, any other split of the
 * runs is as likely as the real one. So a group's difference stands out only if few splits show one
 * as strong in any group. Bonferroni's correction of a rank test would not do: with six runs a
 * side, it can find nothing among more than 23 groups. */
#ifndef TK_DIFF_PERMUTATION_H
#define TK_DIFF_PERMUTATION_H

#include "stream/value.h"

/* A group's number in one run. */
struct run_score {
    double x;
    uint32_t run;
};

struct scored_group {
    struct run_score *scores;
    size_t count; /* 0 for a group that takes no part */
    bool stands_out;
};

/* Whether so many runs can show any difference. */
bool permutation_can_tell(size_t base_count, size_t new_count);

/* Sets `stands_out`, and changes the numbers, which are finite. The base runs are numbered first.
 */
void permutation_test(struct scored_group *groups, size_t group_count, size_t base_count,
                      size_t new_count);

#endif
