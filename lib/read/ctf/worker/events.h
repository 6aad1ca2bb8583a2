/* CTF events to records. The mapping is worked out once for each event class. */
#ifndef TK_READ_CTF_WORKER_EVENTS_H
#define TK_READ_CTF_WORKER_EVENTS_H

#include <babeltrace2/babeltrace.h>

#include "base/int_map.h"
#include "stream/writer.h"

/* Set `writer` and `trace`, and zero the rest. Event classes must outlive its use. */
struct ctf_events {
    struct writer *writer;
    const char *trace;
    uint64_t volume; /* each event adds the bytes of its strings and arrays */

    struct int_map mappings; /* by the address of the event class */
    struct value values[FIELD_LIMIT];
};

/* `ts` may be absent. False if the event is past a limit; the writer stays usable. */
bool ctf_events_put(struct ctf_events *events, const bt_event *event, struct value ts);

void ctf_events_free(struct ctf_events *events);

#endif
