/* Merges a fixed number of inputs by time. Each leaf of a tree holds an input's next time, and each
 * node above holds the earlier of its two. Unlike a heap's, its work has no branch that depends on
 * the times. Among equal times the lowest input wins.
 *
 * A node is one word, with the time since a base above the input's number. That spans weeks even
 * for thousands of inputs; when the earliest time lies outside it, the tree is built again. */
#ifndef TK_BASE_TOURNAMENT_H
#define TK_BASE_TOURNAMENT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/mem.h"

/* No time of a trace is this late, so that readers can use the last numbers as marks. */
#define TOURNAMENT_ENDED (INT64_MAX - 1)

/* Calls take it by value, so that a hot loop can keep a copy in registers. */
struct tournament {
    /* The base, then the nodes with the root first, then the time of each input that is past the
     * span. Such an input's leaf has `span` for its time, and an ended one's has all bits set. */
    uint64_t *words;
    uint64_t span;
    size_t leaf_count;
};

/* Every input counts as ended until a time is entered for it. */
struct tournament tournament_new(size_t input_count);

static inline void tournament_free(struct tournament tree)
{
    free(tree.words);
}

/* Whether every input has ended. */
static inline bool tournament_is_over(struct tournament tree)
{
    return tree.words[1] == UINT64_MAX;
}

/* The input with the earliest time, unless it is over. */
static inline size_t tournament_winner(struct tournament tree)
{
    return (size_t)tree.words[1] & (tree.leaf_count - 1);
}

static ALWAYS_INLINE uint64_t tournament_climb(struct tournament tree, size_t input, uint64_t node)
{
    size_t at = tree.leaf_count + input;
    do {
        tree.words[at] = node;
        node = MIN(node, tree.words[at ^ 1]);
    } while ((at /= 2) > 1);
    return tree.words[1] = node;
}

size_t tournament_enter_far(struct tournament tree, size_t input, int64_t time);

/* Sets the next time of any input, and returns the winner. */
static ALWAYS_INLINE size_t tournament_enter(struct tournament tree, size_t input, int64_t time)
{
    uint64_t since = (uint64_t)time - tree.words[0];
    if (UNLIKELY(since >= tree.span))
        return tournament_enter_far(tree, input, time);
    return (size_t)tournament_climb(tree, input, since * tree.leaf_count + input) &
           (tree.leaf_count - 1);
}

void tournament_end(struct tournament tree, size_t input);

#endif
