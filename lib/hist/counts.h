/* Draws the tallies of tk-hist --count, however many there are. */
#ifndef TK_HIST_COUNTS_H
#define TK_HIST_COUNTS_H

#include "agg/tallies.h"
#include "hist/view.h"

/* The tallies are closed, and each key is a group's keys and then a value. Numbers are drawn in
 * their order, and other values by falling count. */
bool counts_draw(struct view *view, const struct tallies *tallies);

#endif
