/* What the name of a column says about its cells. */
#ifndef TK_READ_CSV_MEANING_H
#define TK_READ_CSV_MEANING_H

#include <stdbool.h>

#include "stream/format.h"

/* Whether it holds names, such as a task's, which are text even when they are all digits. */
bool column_holds_names(const char *column);

/* HINT_TIME or HINT_DURATION if tk's tools give that name to one, or to an aggregate of one. Anyone
 * else may mean something different by it. */
enum hint column_time_hint(const char *column);

/* Whether the event is one of tk's own, so that such a column is sure to be what it seems. */
bool event_is_result(const char *event);

#endif
