/* Puts the merged events and losses of a folder's traces into a feed, for both ways of reading. */
#ifndef TK_READ_CTF_RECORDS_H
#define TK_READ_CTF_RECORDS_H

#include "read/ctf/classes.h"
#include "read/feed.h"

struct ctf_records {
    struct feed *feed;
    char *failure; /* the first error after which reading went on; NULL if none */

    bool has_event;
    struct ctf_start {
        struct ctf_trace *trace;
        struct value cpu, time;
    } * starts;
    size_t start_count, start_capacity;
    struct shape **shapes;
    size_t shape_count, shape_capacity;
};

static inline struct ctf_records ctf_records_new(struct feed *feed)
{
    return (struct ctf_records){.feed = feed};
}

/* Call it for every stream before the first event. `path` is one of its files, and `time` is when
 * its first packet begins. That and `cpu` may be absent. */
void ctf_records_add_stream(struct ctf_records *records, struct ctf_trace *trace, const char *path,
                            uint64_t channel, struct value cpu, struct value time);

/* The values are complete, and the time may be absent; this may change them. False if a name is
 * past its limit, which leaves the writer usable. */
bool ctf_records_put(struct ctf_records *records, struct ctf_class *class, struct value *values);
/* The last step of ctf_records_put, for a class that has already had a record, and values that
 * ctf_cpus_follow has seen. Returns whether the record was wanted and in the window. */
bool ctf_records_write(struct ctf_records *records, struct ctf_class *class, struct value *values);

void ctf_records_lose(struct ctf_records *records, struct ctf_trace *trace, struct loss loss);
void ctf_records_count_lost_packets(struct ctf_records *records, uint64_t count);

/* Makes the current error the `failure`, unless there is one, and tells later stages at once. */
void ctf_records_fail(struct ctf_records *records);

void ctf_records_free(struct ctf_records *records);
void ctf_trace_free(struct ctf_trace *trace);

#endif
