/* Merges a fixed number of inputs by time. Each leaf of a tree holds an input's next time, and each
 * node above holds the earlier of its two. Unlike a heap's, its work has no branch that depends on
 * the times. Among equal times the lowest input wins; so it does among the last three of int64_t.
 */
#ifndef TK_BASE_TOURNAMENT_H
#define TK_BASE_TOURNAMENT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/mem.h"

#define TOURNAMENT_ENDED (INT64_MAX - 1)

/* Calls take it by value, so that a hot loop can keep a copy in registers. */
struct tournament {
    struct tournament_node {
        int64_t time;
        size_t input;
    } * nodes; /* node 1 is the root */
    size_t leaf_count;
};

/* Every input counts as ended until a time is entered for it. */
static inline struct tournament tournament_new(size_t input_count)
{
    struct tournament tree = {.leaf_count = 1};
    while (tree.leaf_count < input_count)
        tree.leaf_count *= 2;
    tree.nodes = mem_alloc(2 * tree.leaf_count, sizeof *tree.nodes);
    for (size_t i = 0; i < 2 * tree.leaf_count; i++)
        tree.nodes[i].time = TOURNAMENT_ENDED;
    return tree;
}

static inline void tournament_free(struct tournament tree)
{
    free(tree.nodes);
}

/* tournament_enter for a time that is known to be below TOURNAMENT_ENDED. */
static ALWAYS_INLINE size_t tournament_replay(struct tournament tree, size_t input, int64_t time)
{
    for (size_t at = tree.leaf_count + input; at > 1; at /= 2) {
        struct tournament_node other = tree.nodes[at ^ 1];
        tree.nodes[at] = (struct tournament_node){time, input};
        size_t loses = -(size_t)(other.time < time + (int64_t)(at & 1));
        input ^= (input ^ other.input) & loses;
        time = MIN(time, other.time);
    }
    tree.nodes[1] = (struct tournament_node){time, input};
    return input;
}

/* Sets the next time of any input, and returns the winner. */
static ALWAYS_INLINE size_t tournament_enter(struct tournament tree, size_t input, int64_t time)
{
    return tournament_replay(tree, input, MIN(time, TOURNAMENT_ENDED - 1));
}

static inline void tournament_end(struct tournament tree, size_t input)
{
    tournament_replay(tree, input, TOURNAMENT_ENDED);
}

/* Whether every input has ended. */
static inline bool tournament_is_over(struct tournament tree)
{
    return tree.nodes[1].time == TOURNAMENT_ENDED;
}

/* The input with the earliest time, unless it is over. */
static inline size_t tournament_winner(struct tournament tree)
{
    return tree.nodes[1].input;
}

#endif
