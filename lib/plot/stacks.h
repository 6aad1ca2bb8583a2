/* The stage of tk-print --folded and tk-plot --flame: the weight of each different stack. */
#ifndef TK_PLOT_STACKS_H
#define TK_PLOT_STACKS_H

#include "plot/settings.h"
#include "stream/stage.h"

/* A stack is made of the settings' groups and then their fields, from the root. An array gives a
 * frame for each element, from its last. Without `svg` it writes folded stacks.
 *
 * The settings have passed plot_check; they and the output outlive the stage. */
struct stage *flame_new(const struct plot_settings *settings, struct output *output);

#endif
