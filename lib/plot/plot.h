/* The stage of tk-plot: one field over time, as curves by group or as a heat map. */
#ifndef TK_PLOT_PLOT_H
#define TK_PLOT_PLOT_H

#include "base/text.h"
#include "draw/chart.h"
#include "stream/stage.h"

struct plot_settings {
    const char *field;
    struct list groups;    /* the names of the key fields; none for a heat map */
    enum plot_style style; /* by default durations are dots, and the rest steps */
    enum scale scale;      /* by default only a heat map of durations has a log scale */
    bool heatmap, svg;
};

bool plot_check(const struct plot_settings *settings);

/* The settings have passed plot_check; they and the output outlive the stage. */
struct stage *plot_new(const struct plot_settings *settings, struct output *output);

#endif
