/* Turns what the histogram stage has counted into drawings: one for each group, in text or as the
 * panels of one SVG picture. */
#ifndef TK_HIST_VIEW_H
#define TK_HIST_VIEW_H

#include "draw/bars.h"
#include "hist/bins.h"
#include "hist/settings.h"
#include "hist/witness.h"

enum { PANEL_LIMIT = 100, TALLY_BAR_LIMIT = 50 };

struct view {
    const struct hist_settings *settings;
    const struct intake *intake;
    struct screen screen;
    struct buffer panels;
    double height;
    size_t drawn;
};

void view_init(struct view *view, const struct hist_settings *settings, const struct intake *intake,
               struct output *output);

/* Heads the drawings of a period. */
void view_period(struct view *view, const struct period *period);

/* The edges of the bins as text; or their values, if each holds only one. */
struct list view_labels(const struct view *view, const struct bins *bins);

struct distribution {
    const struct value *keys;
    const struct bins *bins;
    const struct list *labels;
    const uint64_t *counts;
    const struct series *series;
    const struct witnesses *witnesses;
    double mean;
    bool is_approximate;
};

bool view_distribution(struct view *view, const struct distribution *distribution);

struct value_count {
    struct value value;
    uint64_t count;
};

/* Takes tallies in the order of their values. Text is drawn by falling count instead. */
void view_tallies(struct view *view, const struct value *keys, struct value_count *tallies,
                  size_t count);

void view_nothing(struct view *view);

/* Ends a picture; `left_out` groups had no panel. */
void view_end(struct view *view, size_t left_out);
void view_free(struct view *view);

#endif
