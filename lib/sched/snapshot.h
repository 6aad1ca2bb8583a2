/* The tracker's state as records of a lead-in, which tk-stream(5) specifies. A tracker that reads
 * them goes on as the one that wrote them would have. */
#ifndef TK_SCHED_SNAPSHOT_H
#define TK_SCHED_SNAPSHOT_H

#include "sched/tracker.h"
#include "stream/writer.h"

/* The tracker's hooks must set is_detailed, follows_activations and names_holders. `clock` is the
 * hint of `_ts`. */
void snapshot_write(struct tracker *tracker, struct writer *writer, const char *trace,
                    enum hint clock);

/* Takes a record of EVENT_STATE. It calls phase_begins, and no other hook. */
void snapshot_read(struct tracker *tracker, const struct dialect *dialect,
                   const struct record *record);

#endif
