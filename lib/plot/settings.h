/* What the user asks of tk-plot. */
#ifndef TK_PLOT_SETTINGS_H
#define TK_PLOT_SETTINGS_H

#include "draw/chart.h"

enum plot_kind { PLOT_CURVES, PLOT_HEATMAP, PLOT_LANES, PLOT_FLAME };

/* All but `fields` may be zero. */
struct plot_settings {
    enum plot_kind kind;
    struct list fields; /* the values; or what makes a lane, or a stack */
    struct list groups; /* what makes a curve, a colour of the lanes, or the roots of the stacks */
    const char *title, *weight;
    enum plot_style style; /* by default durations are dots, and the rest steps */
    enum scale scale;      /* by default only a heat map of durations has a log scale */
    bool svg;
};

/* Fails if the settings do not go together. */
bool plot_check(const struct plot_settings *settings);

/* plot_names gives "a, b"; plot_title gives the user's title, or else the same. Both return escaped
 * text that `texts` owns. */
const char *plot_names(const struct list *names, struct list *texts);
const char *plot_title(const struct plot_settings *settings, const struct list *names,
                       struct list *texts);

#endif
