/* A flame graph, drawn as its stacks come. All its text has been through text_escape. */
#ifndef TK_DRAW_FLAME_H
#define TK_DRAW_FLAME_H

#include "draw/axis.h"

struct flame_graph {
    uint64_t total, done; /* the weights of all stacks, and of those so far */
    enum hint unit;
    struct list open; /* the frames of the latest stack */
    uint64_t *starts; /* the value of `done` when each of them began */
    size_t capacity, levels, wide_levels;
    struct buffer boxes;
};

static inline struct flame_graph flame_graph_new(uint64_t total, enum hint unit)
{
    return (struct flame_graph){.total = total, .unit = unit};
}

/* The frames are root first. Stacks that begin alike must come one after another. */
void flame_graph_add(struct flame_graph *graph, const struct list *frames, uint64_t weight);

/* Appends the picture, and frees the graph. */
void flame_graph_end(struct flame_graph *graph, struct buffer *out, const char *title,
                     const char *summary);

#endif
