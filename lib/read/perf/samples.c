#include "read/perf/samples.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "read/perf_names.h"
#include "read/tracepoint/events.h"
#include "read/tracepoint/task_cache.h"

enum { COUNTER_LIMIT = 1 << 20 };

enum {
    SAMPLE_PERIOD = ENVELOPE_COUNT,
    SAMPLE_IP,
    SAMPLE_SYM,
    SAMPLE_DSO,
    SAMPLE_ADDR,
    SAMPLE_FIELDS
};
enum { CHAIN_SIZE = ENVELOPE_COUNT, CHAIN_CALLER, CHAIN_DSO, CHAIN_FIELDS };

#define CHAIN_EVENT "callchain"

static const struct counter_kind not_unwound = {
    "perf_stacks_not_unwound",
    "call chains without their frames in user space, which only 'perf script' can unwind", true};
static const struct counter_kind unfinished = {
    "perf_stacks_unfinished",
    "call chains without their frames in user space, since the task was not seen to return there",
    false};
static const struct counter_kind too_deep = {
    "perf_stacks_cut", "call chains whose outer frames were left out, past 1 MiB of names", true};

/* Made when its event is first met. */
struct perf_output {
    bool is_known;
    struct shape *shape; /* NULL if it is not wanted */
};

struct perf_samples {
    struct perf_header *header;
    struct perf_chains *chains;
    struct feed *feed;
    bool big_endian, needs_maps;

    struct tracepoints *events;

    /* By the ids in perf's records. That is the decoder's table, unless they are a namespace's. */
    struct task_table *tasks;
    struct task_table namespace_tasks;
    struct perf_maps maps;
    struct map counts; /* the latest value of each counter that samples read */

    struct perf_output *outputs, chain_output; /* the first by attribute */
    size_t output_count;
    struct buffer text;
};

static bool is_decoded(const struct perf_samples *samples, const struct perf_attr *attr)
{
    return attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW &&
           samples->header->catalogue.entries.count;
}

static bool has_namespace(const struct perf_samples *samples)
{
    return samples->tasks == &samples->namespace_tasks;
}

/* In `samples->text`. A file that was cut short has lost its names. */
static const char *name_of(struct perf_samples *samples, const struct perf_attr *attr)
{
    static const char *const hardware[] = {"cycles",       "instructions", "cache-references",
                                           "cache-misses", "branches",     "branch-misses",
                                           "bus-cycles"};
    static const char *const software[] = {"cpu-clock",        "task-clock",     "page-faults",
                                           "context-switches", "cpu-migrations", "minor-faults",
                                           "major-faults"};
    struct buffer *text = &samples->text;
    struct span name = perf_event_name(span_of(attr->name ? attr->name : ""));
    const struct catalogue_entry *entry =
        is_decoded(samples, attr)
            ? catalogue_find(&samples->header->catalogue, (unsigned)attr->config)
            : NULL;
    text->size = 0;
    if (entry)
        buffer_add(text, entry->name.at, span_size(entry->name));
    else if (!span_is_empty(name) && !span_is(name, LOST_EVENT))
        buffer_add(text, name.at, MIN(span_size(name), EVENT_NAME_LIMIT));
    else if (attr->type == PERF_TYPE_HARDWARE && attr->config < COUNT_OF(hardware))
        buffer_add_text(text, hardware[attr->config]);
    else if (attr->type == PERF_TYPE_SOFTWARE && attr->config < COUNT_OF(software))
        buffer_add_text(text, software[attr->config]);
    else if (attr->type == PERF_TYPE_TRACEPOINT)
        buffer_format(text, "tracepoint_%" PRIu64, attr->config);
    else
        buffer_format(text, "event_%" PRIu32 "_%" PRIu64, attr->type, attr->config);
    return buffer_text(text);
}

struct perf_samples *perf_samples_new(struct perf_header *header, struct perf_chains *chains,
                                      struct feed *feed, bool is_namespaced)
{
    struct perf_samples *samples = NEW(struct perf_samples);
    samples->header = header;
    samples->chains = chains;
    samples->feed = feed;
    samples->big_endian = header->layout.big_endian;
    samples->counts = MAP_OF(uint64_t);
    samples->events = tracepoints_new(&header->kernel, &header->catalogue, feed);
    samples->tasks = is_namespaced ? &samples->namespace_tasks : tracepoints_tasks(samples->events);
    for (size_t i = 0; i < header->layout.attr_count; i++) {
        const struct perf_attr *attr = &header->layout.attrs[i];
        bool is_dummy = attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;
        samples->needs_maps |=
            !is_dummy && (!is_decoded(samples, attr) || attr->sample_type & PERF_SAMPLE_CALLCHAIN);
        if (attr->type == PERF_TYPE_TRACEPOINT && !attr->sample.cpu)
            header->kernel.last_cpu = CPU_UNKNOWN;
        if (attr->type == PERF_TYPE_TRACEPOINT && (attr->is_thinned || header->is_of_some_tasks))
            writer_tell(feed->writer,
                        (struct fact){FACT_LACK, attr->is_thinned ? LACK_BY_OTHER : LACK_BY_TASK,
                                      name_of(samples, attr)});
    }
    return samples;
}

void perf_samples_free(struct perf_samples *samples)
{
    if (!samples)
        return;
    tracepoints_free(samples->events);
    tasks_free(&samples->namespace_tasks);
    perf_maps_free(&samples->maps);
    map_free(&samples->counts);
    for (size_t i = 0; i < samples->output_count; i++)
        shape_free(samples->outputs[i].shape);
    free(samples->outputs);
    shape_free(samples->chain_output.shape);
    buffer_free(&samples->text);
    free(samples);
}

static bool blame(const struct perf_samples *samples, const struct perf_record *record)
{
    char time[NUMBER_ROOM];
    *put_seconds(time, MAX(record->time, 0)) = '\0';
    return error_wrap("%s: at %ss", samples->header->name, time);
}

static void learn_task(struct perf_samples *samples, int32_t tid, int32_t tgid, struct span name)
{
    if (!has_namespace(samples))
        tracepoints_learn_task(samples->events, tid, MAX(tgid, 0), NAME_CURRENT, name);
    else if (tid > 0)
        tasks_learn(samples->tasks, tid, NAME_CURRENT, name.at, span_size(name))->tgid = tgid;
}

static void learn_comm(struct perf_samples *samples, struct cursor body)
{
    int32_t tgid = (int32_t)order_take(&body, 4, samples->big_endian);
    int32_t tid = (int32_t)order_take(&body, 4, samples->big_endian);
    learn_task(samples, tid, tgid, perf_text(body));
}

static void learn_fork(struct perf_samples *samples, struct cursor body)
{
    int32_t tgid = (int32_t)order_take(&body, 4, samples->big_endian);
    cursor_take(&body, 4);
    int32_t tid = (int32_t)order_take(&body, 4, samples->big_endian);
    const struct known_task *found =
        tasks_get(samples->tasks, (int64_t)order_take(&body, 4, samples->big_endian));
    struct known_task parent = found ? *found : (struct known_task){0};
    learn_task(samples, tid, tgid, (struct span){parent.name, parent.name + parent.name_size});
}

/* False if the record is not to be written. Else `values` has its envelope. */
static bool admit(struct perf_samples *samples, struct shape *shape,
                  const struct perf_record *sample, struct task_table *tasks, int32_t tid,
                  struct value *values)
{
    struct feed *feed = samples->feed;
    int64_t ts = sample->time;
    bool is_timed = ts != PERF_NO_TIME;
    if (!shape) {
        if (is_timed)
            feed_observe(feed, ts);
        return false;
    }
    if (is_timed ? !feed_admit(feed, &ts) : !feed_admit_untimed(feed)) {
        shape_declare_once(shape, feed->writer);
        return false;
    }
    bool has_tgid = sample->pid > 0 && tasks == samples->tasks;
    values[ENVELOPE_TS] = is_timed ? value_int(ts) : NO_VALUE;
    values[ENVELOPE_CPU] = cpu_value(sample->cpu);
    values[ENVELOPE_PID] = tid >= 0 ? value_int(tid) : NO_VALUE;
    values[ENVELOPE_TGID] = has_tgid ? value_int(sample->pid) : NO_VALUE;
    values[ENVELOPE_COMM] =
        tid ? tasks_name_of(tasks_get(tasks, tid)) : value_text(TASKS_IDLE_NAME);
    return true;
}

/* NULL if the event is not wanted. Otherwise the caller adds the fields. */
static struct shape *start_output(struct perf_samples *samples, struct perf_output *output,
                                  const char *event)
{
    output->is_known = true;
    if (feed_wants(samples->feed, event))
        output->shape = shape_new_event(event, samples->feed->trace);
    return output->shape;
}

static void put_chain(struct perf_samples *samples, const struct perf_record *sample,
                      struct task_table *tasks, int32_t tid)
{
    struct perf_chains *chains = samples->chains;
    struct perf_output *output = &samples->chain_output;
    struct counters *counters = samples->feed->counters;
    struct value values[CHAIN_FIELDS] = {0};
    if (!output->is_known && start_output(samples, output, CHAIN_EVENT)) {
        shape_add(output->shape, "size", HINT_NONE);
        shape_add(output->shape, "caller", HINT_NONE);
        shape_add(output->shape, "dso", HINT_NONE);
    }
    if (!admit(samples, output->shape, sample, tasks, tid, values))
        return;
    perf_chains_spell(chains, &samples->maps, sample, samples->big_endian);
    counters_add(counters, &not_unwound, sample->attr->needs_unwinding && tid);
    counters_add(counters, &unfinished, chains->lacks_user);
    counters_add(counters, &too_deep, chains->is_cut);
    values[CHAIN_SIZE] = value_uint(chains->count);
    values[CHAIN_CALLER] =
        value_bytes(VALUE_STRING_ARRAY, chains->callers.data, chains->callers.size);
    values[CHAIN_DSO] = value_bytes(VALUE_STRING_ARRAY, chains->dsos.data, chains->dsos.size);
    if (chains->count)
        shape_put(output->shape, samples->feed->writer, values);
}

static struct value word_at(const struct perf_samples *samples, const struct perf_record *sample,
                            size_t place)
{
    return place ? value_uint(order_load(sample->bytes.at + place, 8, samples->big_endian))
                 : NO_VALUE;
}

static void locate(struct perf_samples *samples, const struct perf_record *sample,
                   struct value *values)
{
    struct perf_location location =
        perf_maps_find(&samples->maps, sample->misc & PERF_RECORD_MISC_CPUMODE_MASK, sample->pid,
                       values[SAMPLE_IP].u);
    values[SAMPLE_DSO] = value_text(location.dso);
    if (location.symbol) {
        samples->text.size = 0;
        perf_add_frame(&samples->text, location);
        values[SAMPLE_SYM] = value_string(samples->text.data, samples->text.size);
    }
}

/* A sample of anything but a tracepoint whose format is known. */
static void put_count(struct perf_samples *samples, const struct perf_record *sample,
                      const struct perf_attr *attr, struct value period)
{
    size_t index = (size_t)(attr - samples->header->layout.attrs);
    struct perf_output *output = &GROW(samples->outputs, samples->output_count, index + 1)[index];
    struct value values[SAMPLE_FIELDS] = {0};
    if (attr->type == PERF_TYPE_TRACEPOINT && !samples->header->catalogue.entries.count) {
        error_store("%s: it has no formats for its tracepoints; record with a perf that was built "
                    "with libtraceevent",
                    samples->header->name);
        perf_fail_later(samples->header);
    }
    if (!output->is_known && start_output(samples, output, name_of(samples, attr))) {
        shape_add(output->shape, "period", HINT_NONE);
        shape_add(output->shape, "ip", HINT_HEX);
        shape_add(output->shape, "sym", HINT_NONE);
        shape_add(output->shape, "dso", HINT_NONE);
        if (attr->sample.addr)
            shape_add(output->shape, "addr", HINT_HEX);
    }
    if (admit(samples, output->shape, sample, samples->tasks, sample->tid, values)) {
        values[SAMPLE_PERIOD] = period;
        values[SAMPLE_IP] = word_at(samples, sample, sample->attr->sample.ip);
        values[SAMPLE_ADDR] = word_at(samples, sample, sample->attr->sample.addr);
        if (values[SAMPLE_IP].kind)
            locate(samples, sample, values);
        shape_put(output->shape, samples->feed->writer, values);
    }
    if (sample->attr->sample_type & PERF_SAMPLE_CALLCHAIN)
        put_chain(samples, sample, samples->tasks, sample->tid);
}

/* Whether a sample knows the process of its task better than the decoder does. */
static ALWAYS_INLINE bool is_new_tgid(struct perf_samples *samples, int32_t pid, int32_t tgid)
{
    const struct known_task *known = tasks_get(samples->tasks, pid);
    return tgid > 0 && (!known || known->tgid != tgid);
}

bool perf_samples_takes_plain(const struct perf_samples *samples)
{
    return samples->header->catalogue.entries.count && !has_namespace(samples);
}

bool perf_samples_put_plain(struct perf_samples *samples, const struct perf_next *next)
{
    struct task_cache *cache = tracepoints_task_cache(samples->events);
    size_t done = 0;
    for (size_t i = 0; i < next->count; i++) {
        int32_t pid = (int32_t)load_u32(next->events[i].data + COMMON_PID);
        const struct task_slot *slot = task_slot(cache, (uint32_t)pid, next->events[i].cpu);
        if (LIKELY(slot->pid == (uint32_t)pid && slot->tgid == next->tgids[i]) ||
            !is_new_tgid(samples, pid, next->tgids[i]))
            continue;
        if (i > done && !tracepoints_put(samples->events, next->events + done, i - done))
            return false;
        done = i;
        learn_task(samples, pid, next->tgids[i], span_of(""));
    }
    return tracepoints_put(samples->events, next->events + done, next->count - done);
}

static bool put_tracepoint(struct perf_samples *samples, const struct perf_record *sample)
{
    struct occurrence event = {sample->time, sample->raw.at, (uint32_t)span_size(sample->raw),
                               sample->cpu};
    if (event.time == PERF_NO_TIME)
        return error_set("%s: its tracepoints were recorded without times; use 'perf script'",
                         samples->header->name);
    int32_t pid = (int32_t)order_load(event.data + COMMON_PID, 4, samples->big_endian);
    if (has_namespace(samples)) {
        const struct known_task *task = tasks_get(samples->tasks, sample->tid);
        if (task)
            tracepoints_learn_task(samples->events, pid, 0, NAME_CURRENT,
                                   (struct span){task->name, task->name + task->name_size});
    } else if (is_new_tgid(samples, pid, sample->pid)) {
        learn_task(samples, pid, sample->pid, span_of(""));
    }
    if (!tracepoints_put(samples->events, &event, 1))
        return false;
    if (sample->attr->sample_type & PERF_SAMPLE_CALLCHAIN)
        put_chain(samples, sample, tracepoints_tasks(samples->events), pid);
    return true;
}

/* With the modifier S, a sample reads the counters of its group, and stands for each that has
 * advanced. A counter that is inherited is read for each thread apart. */
static bool put_group(struct perf_samples *samples, const struct perf_record *sample)
{
    const struct perf_layout *layout = &samples->header->layout;
    bool ok = true;
    for (struct span counts = sample->counts; ok && !span_is_empty(counts);) {
        uint64_t key[] = {0, sample->attr->is_inherited ? (uint32_t)sample->tid : 0};
        uint64_t value = perf_take_count(layout, sample->attr, &counts, key);
        const struct perf_id *id = int_map_find(&layout->ids, (int64_t)key[0]);
        if (!id || samples->counts.count == COUNTER_LIMIT) {
            error_store(id ? "the counters that samples read are past the limit of %d"
                           : "a sample reads a counter that belongs to no event",
                        COUNTER_LIMIT);
            return blame(samples, sample);
        }
        const struct perf_attr *attr = &layout->attrs[id->attr];
        uint64_t *before = map_put(&samples->counts, key, sizeof key, NULL);
        /* A counter goes back only when its thread's id is used again. */
        uint64_t period = value - (value >= *before ? *before : 0);
        *before = value;
        if (attr == sample->attr && is_decoded(samples, attr))
            ok = put_tracepoint(samples, sample);
        else if (period)
            put_count(samples, sample, attr, value_uint(period));
    }
    return ok;
}

static bool put_other(struct perf_samples *samples, const struct perf_record *record)
{
    struct cursor body = perf_body(record);
    struct loss loss;
    if (record->type == PERF_RECORD_COMM) {
        learn_comm(samples, body);
    } else if (record->type == PERF_RECORD_FORK) {
        learn_fork(samples, body);
    } else if (record->type == PERF_NOTE_CHAIN || record->type == PERF_DEFERRED_CHAIN) {
        perf_chains_take(samples->chains, record, samples->big_endian);
    } else if (record->type == PERF_NOTE_LOSS && cursor_left(&body) == sizeof loss) {
        memcpy(&loss, body.at, sizeof loss);
        feed_loss(samples->feed, loss);
    }
    return !samples->needs_maps || perf_maps_take(&samples->maps, record, samples->big_endian) ||
           blame(samples, record);
}

bool perf_samples_put(struct perf_samples *samples, const struct perf_record *record)
{
    if (record->type != PERF_RECORD_SAMPLE)
        return put_other(samples, record);
    const struct perf_attr *attr = record->attr;
    if (attr->sample_type & PERF_SAMPLE_READ)
        return put_group(samples, record);
    if (is_decoded(samples, attr))
        return put_tracepoint(samples, record);
    put_count(samples, record, attr,
              attr->sample.period ? word_at(samples, record, attr->sample.period)
                                  : value_uint(attr->period));
    return true;
}
