/* Turns what the histogram stage has counted into drawings: one for each group, in text or as the
 * panels of one SVG picture. */
#ifndef TK_HIST_VIEW_H
#define TK_HIST_VIEW_H

#include "draw/bars.h"
#include "hist/bins.h"
#include "hist/settings.h"
#include "hist/witness.h"

enum { PANEL_LIMIT = 100 };

struct view {
    const struct hist_settings *settings;
    struct intake *intake;
    struct output *output;
    struct screen screen;
    struct buffer panels;
    double height;
    size_t drawn, left_out;
    uint64_t largest[PANEL_LIMIT + 1]; /* of the totals that were offered, falling */
    size_t largest_count;
};

void view_init(struct view *view, const struct hist_settings *settings, struct intake *intake,
               struct output *output);

/* Heads the drawings of a period. */
void view_period(struct view *view, const struct period *period);

/* An SVG has room only for the largest groups. First offer every group's total, and then ask once
 * for each group whether it is drawn. */
void view_offer(struct view *view, uint64_t total);
bool view_admits(struct view *view, uint64_t total);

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

static inline enum hint view_unit(const struct view *view)
{
    return intake_weight_unit(view->intake);
}

/* Appends "1,895 values", or the sum of their weights. */
void view_summarize(const struct view *view, struct buffer *text, uint64_t count);

/* Gives the bars their field, their group and the text as their summary, and draws them. Frees the
 * text. */
bool view_draw(struct view *view, struct bars *bars, const struct value *keys, struct buffer *text);

/* After the drawings of a period, even if there were none. */
bool view_end(struct view *view);
void view_free(struct view *view);

#endif
