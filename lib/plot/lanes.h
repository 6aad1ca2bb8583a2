/* The stage of tk-plot --lanes: intervals over time, in a lane for each value of the fields. */
#ifndef TK_PLOT_LANES_H
#define TK_PLOT_LANES_H

#include "plot/settings.h"
#include "stream/stage.h"

/* The settings have passed plot_check; they and the output outlive the stage. */
struct stage *lanes_new(const struct plot_settings *settings, struct output *output);

#endif
