#include "window/lead_in.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "sched/snapshot.h"
#include "stream/shape.h"

enum { COUNTER_KEY_SIZE = 3, LEAD_IN_COUNTER_LIMIT = 1 << 20 };

/* Events that set a value, which holds until the next with the same key. Markers and track events
 * count only with the phase C. */
static const struct counter_event {
    const char *event;
    const char *key[COUNTER_KEY_SIZE];
} counter_events[] = {
    {"tracing_mark_write", {"tgid", "name"}},
    {"track_event", {"track", "name"}},
    {"counter", {"name", "_tgid", "_cpu"}},
    {"benchmark_metadata", {0}},
    {"cpu_frequency_limits", {"cpu_id"}},
    {"clock_set_rate", {"name"}},
    {"clk_set_rate", {"name"}},
    {"devfreq_frequency", {"dev_name"}},
    {"gpu_frequency", {"gpu_id"}},
    {"gpu_mem_total", {"gpu_id", "pid"}},
    {"thermal_temperature", {"id"}},
    {"cdev_update", {"type"}},
};

struct lead_in_binding {
    struct tracking tracking;
    struct edge_fields edges;
    const struct counter_event *counter;
    const struct field *key[COUNTER_KEY_SIZE];
};

/* The keeper's ids of the latest records about a task or a CPU, indexed by enum kernel_event. For a
 * task, EVENT_SWITCH is its switch-out. */
struct kept_task {
    struct task task;
    uint32_t ids[EVENT_BLOCKED_REASON + 1], stack;
};

struct kept_cpu {
    struct cpu cpu;
    uint32_t ids[KERNEL_EVENT_COUNT];
};

struct kept_slice {
    struct open_slice open;
    uint32_t begin, reply;
};

static void end_task(void *user, struct task *task, bool has_died)
{
    struct lead_in *lead_in = user;
    struct kept_task *kept = (struct kept_task *)task;
    for (size_t i = 0; i < COUNT_OF(kept->ids); i++)
        keeper_drop(&lead_in->keeper, &kept->ids[i]);
    keeper_drop(&lead_in->keeper, &kept->stack);
    if (has_died)
        nests_end_thread(&lead_in->nests, task->pid, NO_VALUE);
}

static void hear_slice(void *user, struct open_slice *slice, const struct edge *edge)
{
    struct lead_in *lead_in = user;
    struct kept_slice *kept = (struct kept_slice *)slice;
    keeper_set(&lead_in->keeper, edge->kind == EDGE_BEGIN ? &kept->begin : &kept->reply,
               lead_in->record, edge->ts.i);
}

static void end_slice(void *user, struct open_slice *slice, const struct edge *edge,
                      enum outcome outcome)
{
    struct lead_in *lead_in = user;
    (void)edge, (void)outcome;
    keeper_drop(&lead_in->keeper, &((struct kept_slice *)slice)->begin);
    keeper_drop(&lead_in->keeper, &((struct kept_slice *)slice)->reply);
}

void lead_in_init(struct lead_in *lead_in)
{
    static const struct tracker_hooks hooks = {.task_size = sizeof(struct kept_task),
                                               .cpu_size = sizeof(struct kept_cpu),
                                               .is_detailed = true,
                                               .follows_activations = true,
                                               .names_holders = true,
                                               .task_ends = end_task};
    static const struct nest_hooks nest_hooks = {sizeof(struct kept_slice), hear_slice, NULL,
                                                 end_slice};
    *lead_in = (struct lead_in){.counters = MAP_OF(uint32_t), .no_facts = NO_FACTS};
    tracker_init(&lead_in->tracker, &hooks, lead_in);
    lead_in->tracker.timeline = timeline_new(&lead_in->no_facts, 0);
    nests_init(&lead_in->nests, &nest_hooks, lead_in);
}

static const struct lead_in_binding *bind(struct lead_in *lead_in, const struct type *type)
{
    struct lead_in_binding *binding = type_cache_add(&lead_in->bindings, type, sizeof *binding);
    const struct dialect *dialect = &binding->tracking.dialect;
    tracker_bind(&lead_in->tracker, &binding->tracking, type);
    edges_bind(&binding->edges, dialect, type);
    for (size_t i = 0; i < COUNT_OF(counter_events); i++)
        if (strcmp(type->event, counter_events[i].event) == 0)
            binding->counter = &counter_events[i];
    for (size_t i = 0; binding->counter && i < COUNTER_KEY_SIZE && binding->counter->key[i]; i++)
        binding->key[i] = type_find(type, binding->counter->key[i]);
    const struct field *time = dialect->ts ? dialect->ts : type_find(type, "since");
    if (time && !lead_in->trace && (binding->tracking.event || dialect->event == EVENT_STATE)) {
        lead_in->trace = mem_string(type->trace);
        lead_in->clock = (enum hint)time->hint;
    }
    return binding;
}

static bool keep_counter(struct lead_in *lead_in, const struct lead_in_binding *binding,
                         const struct record *record, int64_t now)
{
    struct buffer *key = &lead_in->key;
    if (binding->edges.source && !value_is(record_value(record, binding->edges.phase), "C"))
        return true;
    key->size = 0;
    buffer_add_byte(key, (int)(binding->counter - counter_events));
    for (size_t i = 0; i < COUNTER_KEY_SIZE; i++)
        value_pack(key, record_value(record, binding->key[i]));
    keeper_set(&lead_in->keeper, map_put(&lead_in->counters, key->data, key->size, NULL), record,
               now);
    return lead_in->counters.count <= LEAD_IN_COUNTER_LIMIT ||
           error_set("the trace has more than the limit of %d counters before the window",
                     LEAD_IN_COUNTER_LIMIT);
}

static void keep_for_task(struct lead_in *lead_in, const struct dialect *dialect,
                          const struct record *record, int64_t now)
{
    enum kernel_event event = dialect->event;
    const struct field *pid = event == EVENT_SWITCH  ? dialect->prev.pid
                              : event == EVENT_STACK ? dialect->current.pid
                                                     : dialect->task.pid;
    struct kept_task *kept =
        (struct kept_task *)tracker_find(&lead_in->tracker, record_int_or(record, pid, 0));
    if (kept && event != EVENT_STACK)
        keeper_set(&lead_in->keeper, &kept->ids[event], record, now);
    else if (kept && !keeper_is_since(&lead_in->keeper, kept->stack, kept->task.since))
        keeper_set(&lead_in->keeper, &kept->stack, record, now);
}

static void keep_for_kernel(struct lead_in *lead_in, const struct dialect *dialect,
                            const struct record *record, int64_t now)
{
    enum {
        OF_TASK = EVENT_BIT(EVENT_SWITCH) | WAKE_EVENTS | EVENT_BIT(EVENT_BLOCKED_REASON) |
                  EVENT_BIT(EVENT_STACK),
        OF_NAMED_CPU = EVENT_BIT(EVENT_FREQUENCY) | EVENT_BIT(EVENT_IDLE),
        OF_CPU = EVENT_BIT(EVENT_SWITCH) | INTERRUPT_EXITS >> 1 | OF_NAMED_CPU,
    };
    unsigned bit = EVENT_BIT(dialect->event);
    const struct field *number =
        bit & OF_NAMED_CPU && dialect->target_cpu ? dialect->target_cpu : dialect->cpu;
    struct cpu *cpu =
        bit & OF_CPU && number ? tracker_cpu(&lead_in->tracker, record_int(record, number)) : NULL;
    if (cpu)
        keeper_set(&lead_in->keeper, &((struct kept_cpu *)cpu)->ids[dialect->event], record, now);
    if (bit & OF_TASK)
        keep_for_task(lead_in, dialect, record, now);
}

/* A lost event may have replaced any value. */
static void see_loss(struct lead_in *lead_in, const struct record *record)
{
    struct tracker *tracker = &lead_in->tracker;
    tracker_see_loss(tracker, record); /* its error is about waits, and we write none */
    nests_end_all(&lead_in->nests, NO_VALUE, OUTCOME_LOST);
    keeper_free(&lead_in->keeper);
    map_free(&lead_in->counters);
    for (size_t i = 0; i < tracker->cpu_count; i++)
        if (tracker->cpus[i])
            memset(((struct kept_cpu *)tracker->cpus[i])->ids, 0,
                   sizeof((struct kept_cpu *)0)->ids);
}

bool lead_in_see(struct lead_in *lead_in, const struct record *record)
{
    const struct lead_in_binding *binding = type_cache_get(&lead_in->bindings, record->type);
    if (UNLIKELY(!binding))
        binding = bind(lead_in, record->type);
    const struct dialect *dialect = &binding->tracking.dialect;
    int64_t now = record_int_or(record, dialect->ts, 0);
    lead_in->keeper.order++;
    if (LIKELY(binding->tracking.is_plain)) {
        if (UNLIKELY(lead_in->nests.deadlines.count))
            nests_expire(&lead_in->nests, now);
        if (!tracker_see(&lead_in->tracker, &binding->tracking, record, now))
            return true;
    } else if (dialect->event == EVENT_STATE) {
        snapshot_read(&lead_in->tracker, dialect, record);
    } else if (dialect->event == EVENT_LOSS) {
        see_loss(lead_in, record);
    }
    if (UNLIKELY(!dialect->ts))
        return true;
    if (dialect->event) {
        keep_for_kernel(lead_in, dialect, record, now);
        return true;
    }
    struct edge edge;
    lead_in->record = record;
    if (binding->edges.source && edges_read(&binding->edges, dialect, record, &edge))
        return nests_see(&lead_in->nests, &edge);
    return !binding->counter || keep_counter(lead_in, binding, record, now);
}

static void choose_since(struct keeper *keeper, uint32_t id, int64_t time)
{
    if (keeper_is_since(keeper, id, time))
        keeper_choose(keeper, (struct kept_choice){.id = id});
}

static void choose_for_cpu(struct keeper *keeper, const struct kept_cpu *kept)
{
    keeper_choose(keeper, (struct kept_choice){.id = kept->ids[EVENT_SWITCH], .has_next = true});
    choose_since(keeper, kept->ids[EVENT_FREQUENCY], INT64_MIN);
    choose_since(keeper, kept->ids[EVENT_IDLE], INT64_MIN);
    for (const struct interrupt *open = kept->cpu.interrupts;
         open < kept->cpu.interrupts + kept->cpu.depth; open++)
        if (open->start == INT64_MAX ||
            !keeper_is_since(keeper, kept->ids[open->event], open->start + 1))
            choose_since(keeper, kept->ids[open->event], open->start);
}

static void choose_for_task(struct keeper *keeper, const struct kept_task *kept)
{
    const struct task *task = &kept->task;
    uint32_t switch_out = kept->ids[EVENT_SWITCH];
    bool is_off_cpu = task_is_waiting(task) || task->phase == PHASE_ASLEEP;
    if (is_off_cpu &&
        keeper_is_since(keeper, switch_out, task->phase == PHASE_WOKEN ? INT64_MIN : task->since))
        keeper_choose(keeper, (struct kept_choice){.id = switch_out, .has_prev = true});
    for (size_t event = EVENT_WAKING; task->phase == PHASE_WOKEN && event <= EVENT_WAKEUP_NEW;
         event++)
        choose_since(keeper, kept->ids[event], task->since);
    if (task->phase == PHASE_ASLEEP) {
        choose_since(keeper, kept->ids[EVENT_BLOCKED_REASON], task->since);
        choose_since(keeper, kept->stack, task->since);
    }
}

void lead_in_write(struct lead_in *lead_in, struct writer *writer, int64_t now)
{
    struct tracker *tracker = &lead_in->tracker;
    struct keeper *keeper = &lead_in->keeper;
    nests_expire(&lead_in->nests, time_add(now, -1));
    /* Even with nothing in force, this says that the trace is a window. */
    writer_prepare(writer);
    writer_declare(writer, LEAD_IN_EVENT, NULL, TYPE_MARKER | TYPE_LEAD_IN, NULL, 0);
    if (lead_in->trace)
        snapshot_write(tracker, writer, lead_in->trace, lead_in->clock);
    for (size_t i = 0; i < tracker->cpu_count; i++)
        if (tracker->cpus[i])
            choose_for_cpu(keeper, (const struct kept_cpu *)tracker->cpus[i]);
    for (size_t i = 0; i < tracker->tasks.count; i++)
        choose_for_task(keeper, int_map_at(&tracker->tasks, i));
    for (const uint32_t *id = map_first(&lead_in->counters); id; id = map_next(id))
        choose_since(keeper, *id, INT64_MIN);
    for (size_t i = 0; i < lead_in->nests.slice_count; i++) {
        const struct kept_slice *kept = (const struct kept_slice *)lead_in->nests.slices[i];
        keeper_choose(keeper, (struct kept_choice){.id = kept->begin,
                                                   .is_slice = true,
                                                   .self = kept->open.self,
                                                   .resumed = kept->open.resumed,
                                                   .children = kept->open.children});
        choose_since(keeper, kept->reply, INT64_MIN);
    }
    keeper_write(keeper, writer);
}

void lead_in_free(struct lead_in *lead_in)
{
    tracker_clear(&lead_in->tracker);
    nests_free(&lead_in->nests);
    keeper_free(&lead_in->keeper);
    map_free(&lead_in->counters);
    type_cache_free(&lead_in->bindings);
    buffer_free(&lead_in->key);
    free(lead_in->trace);
}
