#include "write/perfetto/bundles.h"

#include <stdlib.h>

#include "base/mem.h"
#include "perfetto/wire.h"

/* Bundles shrink as CPUs are added, so that all of them together stay near the budget. */
enum { BUNDLE_SIZE = 64 * 1024, BUNDLE_BUDGET = 2 << 20, COMPACT_EVENT_SIZE = 10 };
enum { NAME_CACHE_SIZE = 256, STATE_ASLEEP = 1 };

struct bundle {
    size_t cpu;
    struct buffer events, columns[COMPACT_COLUMN_END];
    size_t compact_count;
    uint32_t name_count;
    int64_t switch_ts, waking_ts; /* what the next deltas count from */
    int64_t last_ts;              /* of any event */

    enum { CHAIN_NONE, CHAIN_WHOLE, CHAIN_IN_GAP } chain;
    struct sched_task current; /* its name is in `current_name` */
    struct buffer current_name;
    int64_t switched_at, current_until; /* it is known to have run between these */
    int32_t other_pid;                  /* another task whose events have come since, or -1 */
    int64_t other_since;
    int64_t lost_until;
    bool is_in_irq, is_in_softirq; /* as the viewer draws them */

    struct cached_name {
        uint64_t key;
        uint32_t index;
    } names[NAME_CACHE_SIZE]; /* a name that drops out is only put in the table again */
};

static const struct sched_task gap_task = {0, GAP_PRIO, {VALUE_STRING, 7, .bytes = "swapper"}, 0};

static const struct sched_task unknown_task = {
    0, UNKNOWN_PRIO, {VALUE_STRING, 7, .bytes = "swapper"}, 0};

static size_t field_size(size_t size)
{
    return 1 + varint_size(size) + size;
}

/* Room far past a CPU's share is not kept, since every CPU may have had one huge event. */
static void empty(const struct bundles *bundles, struct buffer *buffer)
{
    if (buffer->capacity > 4 * MIN(BUNDLE_SIZE, BUNDLE_BUDGET / bundles->count))
        buffer_free(buffer);
    buffer->size = 0;
}

static void add_compact(struct bundles *bundles, struct bundle *bundle, size_t size)
{
    struct buffer *out = &bundles->scratch;
    wire_add_field(out, BUNDLE_COMPACT, WIRE_BYTES, size);
    for (uint32_t i = SWITCH_TIMES; i < COMPACT_COLUMN_END; i++) {
        struct buffer *column = &bundle->columns[i];
        if (column->size && i != NAME_TABLE)
            wire_add_field(out, i, WIRE_BYTES, column->size);
        buffer_add(out, column->data, column->size);
        empty(bundles, column);
    }
    memset(bundle->names, 0, sizeof bundle->names);
    bundle->compact_count = bundle->name_count = 0;
    bundle->switch_ts = bundle->waking_ts = 0;
}

static void flush(struct bundles *bundles, struct bundle *bundle)
{
    if (!bundle->events.size && !bundle->compact_count)
        return;
    size_t compact = bundle->columns[NAME_TABLE].size;
    for (size_t i = SWITCH_TIMES; i < COMPACT_COLUMN_END; i++)
        if (bundle->columns[i].size && i != NAME_TABLE)
            compact += field_size(bundle->columns[i].size);
    size_t size =
        1 + varint_size(bundle->cpu) + bundle->events.size + (compact ? field_size(compact) : 0);

    uint32_t sequence = packets_main_sequence(bundles->packets);
    struct buffer *out = &bundles->scratch;
    out->size = 0;
    size_t start = wire_begin(out, TRACE_PACKET);
    wire_add_field(out, PACKET_BUNDLE, WIRE_BYTES, size);
    wire_add_field(out, BUNDLE_CPU, WIRE_VARINT, bundle->cpu);
    buffer_add(out, bundle->events.data, bundle->events.size);
    empty(bundles, &bundle->events);
    if (compact)
        add_compact(bundles, bundle, compact);
    packets_end(bundles->packets, out, start, sequence);
    packets_write(bundles->packets, out->data, out->size);
}

static struct bundle *add_bundle(struct bundles *bundles, size_t cpu)
{
    GROW(bundles->cpus, bundles->capacity, cpu + 1);
    struct bundle *bundle = bundles->cpus[cpu] = NEW(struct bundle);
    bundle->cpu = cpu;
    bundle->last_ts = bundle->lost_until = bundle->other_pid = -1;
    bundles->count++;
    return bundle;
}

static inline struct bundle *bundle_of(struct bundles *bundles, size_t cpu)
{
    return LIKELY(cpu < bundles->capacity && bundles->cpus[cpu]) ? bundles->cpus[cpu]
                                                                 : add_bundle(bundles, cpu);
}

/* Called once an event is in its bundle. */
static inline void finish_event(struct bundles *bundles, struct bundle *bundle, int64_t ts)
{
    bundle->last_ts = MAX(bundle->last_ts, ts);
    bundles->latest = bundle;
    bundles->latest_ts = ts;
    size_t size = bundle->events.size + bundle->columns[NAME_TABLE].size +
                  bundle->compact_count * COMPACT_EVENT_SIZE;
    if (UNLIKELY(size >= BUNDLE_SIZE || size * bundles->count >= BUNDLE_BUDGET))
        flush(bundles, bundle);
}

/* Events of equal time are read in the order of the file, so the earlier one must get there first.
 */
static inline void keep_order(struct bundles *bundles, const struct bundle *bundle, int64_t ts)
{
    if (UNLIKELY(ts == bundles->latest_ts) && bundles->latest && bundles->latest != bundle)
        flush(bundles, bundles->latest);
}

static void add_plain(struct bundle *bundle, int64_t ts, int32_t task, uint32_t id,
                      const struct buffer *body)
{
    uint64_t pid = task < 0 ? UNKNOWN_PID : (uint32_t)task;
    size_t start = wire_begin(&bundle->events, BUNDLE_EVENT);
    char *to = buffer_room(&bundle->events, 3 * WIRE_FIELD_ROOM);
    to = wire_put_field(to, FTRACE_TIMESTAMP, WIRE_VARINT, (uint64_t)ts);
    to = wire_put_field(to, FTRACE_PID, WIRE_VARINT, pid);
    to = wire_put_field(to, id, WIRE_BYTES, body->size);
    bundle->events.size = (size_t)(to - bundle->events.data);
    buffer_add(&bundle->events, body->data, body->size);
    wire_end(&bundle->events, start);
}

static inline void note_running(struct bundle *bundle, struct event_place place)
{
    if (LIKELY(place.pid == bundle->current.pid && bundle->chain == CHAIN_WHOLE)) {
        bundle->current_until = MAX(bundle->current_until, place.ts);
        bundle->other_pid = -1;
    } else if (place.pid != bundle->other_pid) {
        bundle->other_pid = place.pid;
        bundle->other_since = place.ts;
    }
}

void bundles_put(struct bundles *bundles, struct event_place place, uint32_t id,
                 const struct buffer *body)
{
    struct bundle *bundle = bundle_of(bundles, place.cpu);
    keep_order(bundles, bundle, place.ts);
    if (place.pid >= 0)
        note_running(bundle, place);
    else if (bundle->chain == CHAIN_WHOLE)
        place.pid = bundle->current.pid;
    if (id == FTRACE_SOFTIRQ_ENTRY || id == FTRACE_SOFTIRQ_EXIT)
        bundle->is_in_softirq = id == FTRACE_SOFTIRQ_ENTRY;
    else if (id == FTRACE_IRQ_ENTRY || id == FTRACE_TIMER_ENTRY)
        bundle->is_in_irq = true;
    else if (id == FTRACE_IRQ_EXIT || id == FTRACE_TIMER_EXIT)
        bundle->is_in_irq = false;
    add_plain(bundle, place.ts, place.pid, id, body);
    finish_event(bundles, bundle, place.ts);
}

static void add_plain_switch(struct bundles *bundles, struct bundle *bundle, int64_t ts,
                             const struct sched_task *prev, int64_t state,
                             const struct sched_task *next)
{
    struct buffer *body = &bundles->scratch;
    body->size = 0;
    wire_add_bytes(body, SWITCH_PREV_COMM, prev->comm.bytes, prev->comm.size);
    wire_add_int(body, SWITCH_PREV_PID, prev->pid);
    wire_add_int(body, SWITCH_PREV_PRIO, prev->prio);
    wire_add_int(body, SWITCH_PREV_STATE, state);
    wire_add_bytes(body, SWITCH_NEXT_COMM, next->comm.bytes, next->comm.size);
    wire_add_int(body, SWITCH_NEXT_PID, next->pid);
    wire_add_int(body, SWITCH_NEXT_PRIO, next->prio);
    add_plain(bundle, ts, prev->pid, FTRACE_SWITCH, body);
}

/* The task's slice ends where it was last seen. It leaves asleep, which the viewer draws as blank.
 */
static void open_gap(struct bundles *bundles, struct bundle *bundle)
{
    if (bundle->chain != CHAIN_WHOLE)
        return;
    add_plain_switch(bundles, bundle, bundle->current_until, &bundle->current, STATE_ASLEEP,
                     &gap_task);
    bundle->current = gap_task;
    bundle->chain = CHAIN_IN_GAP;
}

static void bridge(struct bundles *bundles, struct bundle *bundle, int64_t ts,
                   const struct sched_task *prev)
{
    static const struct counter_kind kind = {
        "perfetto_switch_gaps", "places where switches are missing, so a CPU's track has a gap",
        true};
    /* The user has been told of lost events already. */
    counters_add(bundles->packets->counters, &kind,
                 bundle->chain == CHAIN_WHOLE && bundle->switched_at > bundle->lost_until);
    bundle->current_until = MIN(bundle->current_until, ts);
    open_gap(bundles, bundle);
    int64_t since = bundle->other_pid == prev->pid ? MIN(bundle->other_since, ts) : ts;
    add_plain_switch(bundles, bundle, MAX(since, bundle->current_until), &gap_task, 0, prev);
}

static inline uint32_t name_index(struct bundle *bundle, const struct sched_task *task)
{
    struct cached_name *cached = &bundle->names[task->comm_key % NAME_CACHE_SIZE];
    if (UNLIKELY(cached->key != task->comm_key || !task->comm_key)) {
        *cached = (struct cached_name){task->comm_key, bundle->name_count++};
        wire_add_bytes(&bundle->columns[NAME_TABLE], NAME_TABLE, task->comm.bytes, task->comm.size);
    }
    return cached->index;
}

static void add_compact_switch(struct bundle *bundle, int64_t ts, int64_t state,
                               const struct sched_task *next)
{
    varint_add(&bundle->columns[SWITCH_TIMES], (uint64_t)(ts - bundle->switch_ts));
    varint_add(&bundle->columns[SWITCH_STATES], (uint64_t)state);
    varint_add(&bundle->columns[SWITCH_PIDS], (uint64_t)next->pid);
    varint_add(&bundle->columns[SWITCH_PRIOS], (uint64_t)next->prio);
    varint_add(&bundle->columns[SWITCH_NAMES], name_index(bundle, next));
    bundle->switch_ts = ts;
    bundle->compact_count++;
}

/* Readers take a bundle's compact events before its plain ones of the same time. */
static inline bool may_be_compact(const struct bundle *bundle, int64_t ts, int32_t pid)
{
    return bundle->chain == CHAIN_WHOLE && pid == bundle->current.pid && ts > bundle->last_ts;
}

static inline bool is_as_it_came(const struct sched_task *came, const struct sched_task *leaves)
{
    if (came->prio != leaves->prio || !came->comm_key || came->comm.size > INFERRED_NAME_LIMIT)
        return false;
    return came->comm_key == leaves->comm_key || value_compare(came->comm, leaves->comm) == 0;
}

void bundles_put_switch(struct bundles *bundles, struct event_place place,
                        const struct sched_task *prev, int64_t state, const struct sched_task *next)
{
    struct bundle *bundle = bundle_of(bundles, place.cpu);
    keep_order(bundles, bundle, place.ts);
    if (LIKELY(may_be_compact(bundle, place.ts, prev->pid) &&
               is_as_it_came(&bundle->current, prev))) {
        add_compact_switch(bundle, place.ts, state, next);
    } else {
        if (place.ts < bundle->switched_at)
            bundles->is_out_of_order = true;
        else if (bundle->chain == CHAIN_IN_GAP ||
                 (bundle->chain == CHAIN_WHOLE && prev->pid != bundle->current.pid))
            bridge(bundles, bundle, place.ts, prev);
        add_plain_switch(bundles, bundle, place.ts, prev, state, next);
    }
    bundle->chain = CHAIN_WHOLE;
    bundle->switched_at = bundle->current_until = place.ts;
    bundle->other_pid = -1;
    bundle->current = *next;
    bundle->current_name.size = 0;
    buffer_add(&bundle->current_name, next->comm.bytes, next->comm.size);
    bundle->current.comm.bytes = buffer_text(&bundle->current_name);
    finish_event(bundles, bundle, place.ts);
}

void bundles_put_departure(struct bundles *bundles, struct event_place place,
                           const struct sched_task *task, int64_t state)
{
    struct bundle *bundle = bundle_of(bundles, place.cpu);
    if (bundle->chain == CHAIN_WHOLE)
        return;
    keep_order(bundles, bundle, place.ts);
    if (bundle->chain == CHAIN_IN_GAP)
        add_plain_switch(bundles, bundle, place.ts, &gap_task, 0, task);
    add_plain_switch(bundles, bundle, place.ts, task, state, &gap_task);
    bundle->current = gap_task;
    bundle->chain = CHAIN_IN_GAP;
    bundle->current_until = place.ts;
    finish_event(bundles, bundle, place.ts);
}

bool bundles_put_compact_waking(struct bundles *bundles, struct event_place place,
                                const struct sched_task *task, uint32_t target_cpu, uint32_t flags)
{
    struct bundle *bundle = bundle_of(bundles, place.cpu);
    if (!may_be_compact(bundle, place.ts, place.pid))
        return false;
    keep_order(bundles, bundle, place.ts);
    note_running(bundle, place);
    varint_add(&bundle->columns[WAKING_TIMES], (uint64_t)(place.ts - bundle->waking_ts));
    varint_add(&bundle->columns[WAKING_PIDS], (uint64_t)task->pid);
    varint_add(&bundle->columns[WAKING_CPUS], target_cpu);
    varint_add(&bundle->columns[WAKING_PRIOS], (uint64_t)task->prio);
    varint_add(&bundle->columns[WAKING_NAMES], name_index(bundle, task));
    varint_add(&bundle->columns[WAKING_FLAGS], flags);
    bundle->waking_ts = place.ts;
    bundle->compact_count++;
    finish_event(bundles, bundle, place.ts);
    return true;
}

int32_t bundles_current_pid(const struct bundles *bundles, size_t cpu)
{
    const struct bundle *bundle = cpu < bundles->capacity ? bundles->cpus[cpu] : NULL;
    return bundle && bundle->chain == CHAIN_WHOLE ? bundle->current.pid : -1;
}

struct sched_task bundles_assume_task(struct bundles *bundles, struct event_place place)
{
    const struct bundle *bundle = bundle_of(bundles, place.cpu);
    bool is_current =
        bundle->chain == CHAIN_WHOLE && (place.pid < 0 || place.pid == bundle->current.pid);
    return is_current ? bundle->current : unknown_task;
}

void bundles_forget_names(struct bundles *bundles)
{
    for (size_t cpu = 0; cpu < bundles->capacity; cpu++)
        if (bundles->cpus[cpu])
            bundles->cpus[cpu]->current.comm_key = 0;
}

void bundles_note_loss(struct bundles *bundles, struct value cpu, int64_t until)
{
    if (cpu.kind && cpu.u < BUNDLE_CPU_LIMIT)
        bundle_of(bundles, (size_t)cpu.u);
    for (size_t i = 0; i < bundles->capacity; i++) {
        struct bundle *bundle = bundles->cpus[i];
        if (bundle && (!cpu.kind || cpu.u == i)) {
            open_gap(bundles, bundle);
            bundle->other_pid = -1;
            bundle->lost_until = MAX(bundle->lost_until, until);
        }
    }
}

void bundles_end_window(struct bundles *bundles, int64_t ts)
{
    for (size_t cpu = 0; cpu < bundles->capacity; cpu++) {
        struct bundle *bundle = bundles->cpus[cpu];
        if (!bundle)
            continue;
        if (bundle->is_in_irq)
            add_plain(bundle, ts, bundle->current.pid, FTRACE_IRQ_EXIT, &(struct buffer){0});
        if (bundle->is_in_softirq)
            add_plain(bundle, ts, bundle->current.pid, FTRACE_SOFTIRQ_EXIT, &(struct buffer){0});
        bundle->is_in_irq = bundle->is_in_softirq = false;
        if (bundle->other_pid < 0)
            bundle->current_until = ts;
        open_gap(bundles, bundle);
        bundle->other_pid = -1;
        flush(bundles, bundle);
    }
}

void bundles_flush(struct bundles *bundles)
{
    for (size_t cpu = 0; cpu < bundles->capacity; cpu++)
        if (bundles->cpus[cpu])
            flush(bundles, bundles->cpus[cpu]);
}

void bundles_free(struct bundles *bundles)
{
    for (size_t cpu = 0; cpu < bundles->capacity; cpu++) {
        struct bundle *bundle = bundles->cpus[cpu];
        if (!bundle)
            continue;
        for (size_t i = 0; i < COMPACT_COLUMN_END; i++)
            buffer_free(&bundle->columns[i]);
        buffer_free(&bundle->events);
        buffer_free(&bundle->current_name);
        free(bundle);
    }
    free(bundles->cpus);
    buffer_free(&bundles->scratch);
    bundles_init(bundles, bundles->packets);
}
