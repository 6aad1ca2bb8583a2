#include "draw/flame.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/mem.h"
#include "draw/svg.h"

enum { LEVEL_HEIGHT = 17, WIDTH = SVG_WIDTH - 2 * SVG_MARGIN };

/* In pixels. The time of a narrower frame still shows in its caller. */
#define NARROWEST 0.1

/* A spire of frames this narrow is cut off a few levels above the rest, lest it push them out of
 * sight. */
enum { SPIRE_WIDTH = 3, SPIRE_LEVELS = 6 };

/* The root is level 0, and levels go up from y = 0, as the picture's height is not known yet. */
static void draw_frame(struct flame_graph *graph, const char *name, size_t level, uint64_t start)
{
    double scale = WIDTH / (double)graph->total;
    struct box box = {SVG_MARGIN + (double)start * scale, -(double)(level + 1) * LEVEL_HEIGHT,
                      (double)(graph->done - start) * scale, LEVEL_HEIGHT - 1};
    if (box.width < NARROWEST)
        return;
    graph->levels = MAX(graph->levels, level + 1);
    if (box.width >= SPIRE_WIDTH)
        graph->wide_levels = MAX(graph->wide_levels, level + 1);
    /* A name has the same warm colour wherever it stands. */
    uint32_t hash = (uint32_t)hash_bytes(name, strlen(name));
    char colour[8];
    snprintf(colour, sizeof colour, "#%02x%02x%02x", 235 + hash % 21, 125 + (hash >> 8) % 100,
             50 + (hash >> 16) % 55);
    struct buffer tooltip = {0};
    buffer_format(&tooltip, "%s: ", name);
    label_amount(&tooltip, graph->done - start, graph->unit);
    buffer_add_text(&tooltip, ", ");
    label_share(&tooltip, graph->done - start, graph->total);
    box.width -= box.width > 2 ? 0.5 : 0;
    svg_named_box(&graph->boxes, box, level ? colour : PALE_COLOUR, buffer_text(&tooltip), name,
                  INK);
    buffer_free(&tooltip);
}

static void close_frames(struct flame_graph *graph, size_t kept)
{
    while (graph->open.count > kept) {
        size_t last = --graph->open.count;
        draw_frame(graph, graph->open.items[last], last + 1, graph->starts[last]);
        free(graph->open.items[last]);
    }
}

void flame_graph_add(struct flame_graph *graph, const struct list *frames, uint64_t weight)
{
    size_t shared = 0;
    while (shared < MIN(frames->count, graph->open.count) &&
           strcmp(frames->items[shared], graph->open.items[shared]) == 0)
        shared++;
    close_frames(graph, shared);
    GROW(graph->starts, graph->capacity, frames->count);
    for (size_t i = shared; i < frames->count; i++) {
        list_add(&graph->open, frames->items[i], strlen(frames->items[i]));
        graph->starts[i] = graph->done;
    }
    graph->done += weight;
}

void flame_graph_end(struct flame_graph *graph, struct buffer *out, const char *title,
                     const char *summary)
{
    close_frames(graph, 0);
    if (graph->total)
        draw_frame(graph, "all", 0, 0);
    size_t height = MIN(graph->levels, graph->wide_levels + SPIRE_LEVELS) * LEVEL_HEIGHT;
    svg_begin_headed(out, (double)(SVG_TOP + height + SVG_MARGIN), title, summary);
    buffer_format(out, "<svg y=\"%d\" height=\"%zu\"><g transform=\"translate(0 %zu)\">\n", SVG_TOP,
                  height, height);
    buffer_add(out, graph->boxes.data, graph->boxes.size);
    buffer_add_text(out, "</g></svg>\n");
    svg_end(out);
    list_free(&graph->open);
    free(graph->starts);
    buffer_free(&graph->boxes);
}
