#include "base/tournament.h"

#include <string.h>

struct tournament tournament_new(size_t input_count)
{
    struct tournament tree = {.leaf_count = 2};
    while (tree.leaf_count < input_count)
        tree.leaf_count *= 2;
    tree.span = UINT64_MAX / tree.leaf_count - 1;
    tree.words = mem_alloc(3 * tree.leaf_count, sizeof *tree.words);
    memset(tree.words + 1, UINT8_MAX, (2 * tree.leaf_count - 1) * sizeof *tree.words);
    return tree;
}

/* Puts the base half a span before the earliest time, so that times may step back a little. */
static void rebuild(struct tournament tree)
{
    uint64_t *leaves = tree.words + tree.leaf_count, *times = leaves + tree.leaf_count;
    int64_t base = INT64_MAX, half = (int64_t)(tree.span / 2);
    for (size_t i = 0; i < tree.leaf_count; i++) {
        if (leaves[i] / tree.leaf_count < tree.span)
            times[i] = tree.words[0] + leaves[i] / tree.leaf_count;
        if (leaves[i] != UINT64_MAX)
            base = MIN(base, (int64_t)times[i]);
    }
    /* The span lies within int64_t, or a time far below it would wrap round into it. */
    base = MIN(MAX(base, INT64_MIN + half) - half, INT64_MAX - (int64_t)tree.span + 1);
    tree.words[0] = (uint64_t)base;
    for (size_t i = 0; i < tree.leaf_count; i++)
        if (leaves[i] != UINT64_MAX)
            leaves[i] = MIN(times[i] - (uint64_t)base, tree.span) * tree.leaf_count + i;
    for (size_t at = tree.leaf_count - 1; at; at--)
        tree.words[at] = MIN(tree.words[2 * at], tree.words[2 * at + 1]);
}

size_t tournament_enter_far(struct tournament tree, size_t input, int64_t time)
{
    uint64_t far = tree.span * tree.leaf_count;
    tree.words[2 * tree.leaf_count + input] = (uint64_t)time;
    if (tournament_climb(tree, input, far + input) >= far || time < (int64_t)tree.words[0])
        rebuild(tree);
    return tournament_winner(tree);
}

void tournament_end(struct tournament tree, size_t input)
{
    if (tournament_climb(tree, input, UINT64_MAX) / tree.leaf_count == tree.span)
        rebuild(tree);
}
