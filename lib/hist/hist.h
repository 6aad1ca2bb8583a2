/* The stage of tk-hist: the distribution of one field, drawn or as records.
 *
 * Each percentile is shown with its record's time, task and trace, as far as it has them. The trace
 * is left out when there is only one and the record has a time or a task. */
#ifndef TK_HIST_HIST_H
#define TK_HIST_HIST_H

#include "hist/settings.h"
#include "stream/stage.h"

/* Fails if the settings do not go together. The constructors take only those that do. */
bool hist_check(const struct hist_settings *settings, bool as_records);

/* Draws into the output's buffer when it finishes, and with `every` as time passes. The settings
 * and the output outlive the stage. */
struct stage *hist_new(const struct hist_settings *settings, struct output *output);

/* The same, but writes a record for each bin. */
struct stage *hist_records_new(const struct hist_settings *settings, struct writer *writer);

#endif
