#include "join/flow.h"

#include "base/error.h"
#include "sort/segments.h"
#include "sort/sort.h"
#include "stream/loss.h"

enum { KEY_TIMES_CAP = 8192 };

#define NO_KEY_TIMES ((struct key_times){INT_MAP_OF(int64_t), INT64_MIN})

void flow_init(struct flow *flow, struct writer *writer, const struct name_pairs *keys)
{
    *flow = (struct flow){.out = copier_to(writer), .writer = writer};
    for (size_t i = 0; i < keys->left.count; i++)
        flow->is_per_cpu |=
            strcmp(keys->left.items[i], "_cpu") == 0 && strcmp(keys->right.items[i], "_cpu") == 0;
}

static void forget_trace(struct flow *flow)
{
    time_sort_free(flow->sort);
    flow->sort = NULL;
    flow->out.writer = flow->writer;
    int_map_free(&flow->recent.times);
    int_map_free(&flow->older.times);
}

bool flow_begin(struct flow *flow, struct stage *stage, struct segment segment, int64_t cut,
                bool sorts)
{
    if (strcmp(segment.name, MIXED_SEGMENT) == 0)
        return error_set("tk-sort has mixed the records of several traces; join first, keep them "
                         "apart with 'tk-sort _trace,_ts', or make them one with tk-read --merge");
    forget_trace(flow);
    flow->timeline = timeline_new(&stage->facts, cut);
    flow->answered_until = flow->forgotten_until = INT64_MIN;
    flow->recent = flow->older = NO_KEY_TIMES;
    /* A tick must not overtake the results that are held. */
    stage->writes_ticks = sorts && !stage->is_live;
    if (sorts && !stage->is_live) {
        flow->sort = time_sort_new(flow->writer);
        flow->out.writer = time_sort_writer(flow->sort);
    }
    return true;
}

bool flow_end(struct flow *flow)
{
    bool ok = !flow->sort || time_sort_finish(flow->sort);
    forget_trace(flow);
    return ok;
}

static int64_t *add_key(struct flow *flow, int64_t hash)
{
    const int64_t *older = int_map_find(&flow->older.times, hash);
    int64_t known = older ? *older : flow->forgotten_until;
    if (flow->recent.times.count == KEY_TIMES_CAP) {
        flow->forgotten_until = MAX(flow->forgotten_until, flow->older.latest);
        int_map_free(&flow->older.times);
        flow->older = flow->recent;
        flow->recent = NO_KEY_TIMES;
    }
    int64_t *latest = int_map_add(&flow->recent.times, hash);
    *latest = known;
    return latest;
}

/* Two keys with one hash, or a forgotten key, can only make it refuse more disorder than it must.
 */
bool flow_key_is_in_order(struct flow *flow, const struct buffer *key, int64_t ts)
{
    int64_t hash = hash_bytes(key->data, key->size);
    int64_t *latest = int_map_find(&flow->recent.times, hash);
    if (UNLIKELY(!latest))
        latest = add_key(flow, hash);
    *latest = MAX(*latest, ts);
    flow->recent.latest = MAX(flow->recent.latest, *latest);
    return *latest == ts;
}

bool flow_refuse_order(const struct record *record, int64_t ts)
{
    const struct type *type = record->type;
    char time[NUMBER_ROOM];
    *put_seconds(time, ts) = '\0';
    return error_set("%s%s%s at %ss comes after a later record that it bears on; put 'tk-sort "
                     "_trace,_ts' first",
                     type->trace, *type->trace ? ": " : "", type->event, time);
}

/* A CPU's gap begins at its last record, so it reaches no result that is keyed by the CPU. */
bool flow_see_loss(struct flow *flow, const struct record *marker)
{
    struct loss loss = loss_read(marker);
    int64_t since = timeline_see_loss(&flow->timeline, marker);
    if (!loss.since.kind || since >= flow->answered_until || (flow->is_per_cpu && loss.cpu.kind))
        return true;
    char time[NUMBER_ROOM];
    *put_seconds(time, since) = '\0';
    return error_set("events were lost from %ss on, which was told only after results that they "
                     "may change; give tk-read the trace as a file, not through a pipe, or record "
                     "with a larger buffer",
                     time);
}

void flow_free(struct flow *flow)
{
    forget_trace(flow);
    copier_free(&flow->out);
}
