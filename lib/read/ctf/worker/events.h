/* libbabeltrace2's events to records. */
#ifndef TK_READ_CTF_WORKER_EVENTS_H
#define TK_READ_CTF_WORKER_EVENTS_H

#include <babeltrace2/babeltrace.h>

#include "base/map.h"
#include "read/ctf/records.h"

/* It is never freed. Use it only while the library's classes exist. */
struct ctf_events {
    struct ctf_records *records;
    struct map traces;      /* by the address of the library's */
    struct int_map classes; /* the same */
    struct value values[FIELD_LIMIT];
    struct buffer elements[FIELD_LIMIT];
};

void ctf_events_init(struct ctf_events *events, struct ctf_records *records);

struct ctf_trace *ctf_events_trace(struct ctf_events *events, const bt_stream *stream);

/* `ts` may be absent. False if the event is past a limit; the writer stays usable. */
bool ctf_events_put(struct ctf_events *events, const bt_event *event, struct value ts);

#endif
