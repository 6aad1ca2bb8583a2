/* Turns a file's events into records. A format is parsed when its first event is met. */
#ifndef TK_READ_DAT_EVENTS_H
#define TK_READ_DAT_EVENTS_H

#include "read/dat/values.h"
#include "read/feed.h"

struct events;

/* The file and the feed outlive it. NULL on failure. */
struct events *events_open(const struct dat_file *file, struct feed *feed);
/* Takes at least one event. */
bool events_put(struct events *events, const struct occurrence *run, size_t count);
/* Accepts NULL. */
void events_close(struct events *events);

#endif
