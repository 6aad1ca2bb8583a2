/* The stage of tk-plot. */
#ifndef TK_PLOT_PLOT_H
#define TK_PLOT_PLOT_H

#include "plot/settings.h"
#include "stream/stage.h"

/* The settings have passed plot_check; they and the output outlive the stage. */
struct stage *plot_new(const struct plot_settings *settings, struct output *output);

#endif
