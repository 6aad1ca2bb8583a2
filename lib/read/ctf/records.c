#include "read/ctf/records.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "read/ctf/cpus.h"

static bool check_name(const char *name)
{
    return strlen(name) < NAME_LIMIT ||
           error_set("the name %.40s... is past the limit of %d bytes", name, NAME_LIMIT - 1);
}

static bool add_leaf(struct shape *shape, const char *name, enum hint hint, bool in_payload)
{
    char *unique = mem_string(name);
    while (!*unique || is_envelope_name(unique) || shape_find(shape, unique) >= 0) {
        char *longer = mem_format(in_payload ? "%s_" : "ctx_%s", unique);
        free(unique);
        unique = longer;
    }
    shape_add(shape, unique, hint);
    bool ok = check_name(unique);
    free(unique);
    return ok;
}

/* A leaf's name has those of the members above it, joined with `_`. */
static bool add_fields(struct shape *shape, const struct ctf_field *field, const char *outer,
                       bool in_payload)
{
    char *name = mem_format("%s%s%s", outer, *outer && *field->name ? "_" : "", field->name);
    bool ok = !ctf_is_leaf(field) ||
              add_leaf(shape, name, field->is_hex && !field->has_labels ? HINT_HEX : HINT_NONE,
                       in_payload);
    for (const struct ctf_field *child = field->child; ok && child; child = child->next)
        ok = child->is_hidden || add_fields(shape, child, name, in_payload);
    free(name);
    return ok;
}

static bool make_shape(struct ctf_records *records, struct ctf_class *class)
{
    struct shape *shape = shape_new_event(class->name, records->feed->trace);
    GROW(records->shapes, records->shape_capacity, records->shape_count + 1);
    records->shapes[records->shape_count++] = shape;
    for (size_t scope = 0; scope < CTF_SCOPE_COUNT; scope++)
        if (class->scopes[scope] &&
            !add_fields(shape, class->scopes[scope], "", scope == CTF_PAYLOAD))
            return error_wrap("event %.80s", class->name);
    if (class->meanings[CTF_PREV_STATE])
        shape_set_hint(shape, class->meanings[CTF_PREV_STATE], HINT_NONE);
    if (!check_name(class->name))
        return false;
    class->shape = shape;
    class->is_wanted = feed_wants(records->feed, class->name);
    return true;
}

void ctf_records_add_stream(struct ctf_records *records, struct ctf_trace *trace, const char *path,
                            uint64_t channel, struct value cpu, struct value time)
{
    if (!trace->kernel.is_lttng)
        return;
    ctf_cpus_add_stream(trace, path, channel, cpu);
    GROW(records->starts, records->start_capacity, records->start_count + 1);
    records->starts[records->start_count++] = (struct ctf_start){trace, cpu, time};
}

/* LTTng opens a kernel stream's first packet before it records anything. So if a stream begins
 * after the trace's first event, its earlier packets were overwritten: that is a loss. */
static void begin(struct ctf_records *records, struct value first)
{
    records->has_event = true;
    if (first.kind)
        feed_observe(records->feed, first.i);
    for (size_t i = 0; i < records->start_count; i++) {
        const struct ctf_start *start = &records->starts[i];
        if ((!i || start->trace != start[-1].trace) && !ctf_cpus_check(start->trace))
            ctf_records_fail(records);
        if (first.kind && start->time.kind && start->time.i > first.i)
            feed_loss(records->feed, (struct loss){first, start->cpu, .until = start->time});
    }
}

bool ctf_records_write(struct ctf_records *records, struct ctf_class *class, struct value *values)
{
    struct feed *feed = records->feed;
    struct value *ts = &values[ENVELOPE_TS];
    if (!class->is_wanted) {
        if (ts->kind)
            feed_observe(feed, ts->i);
    } else if (ts->kind ? feed_admit(feed, &ts->i) : feed_admit_untimed(feed)) {
        shape_put(class->shape, feed->writer, values);
        return true;
    } else {
        shape_declare_once(class->shape, feed->writer);
    }
    return false;
}

bool ctf_records_put(struct ctf_records *records, struct ctf_class *class, struct value *values)
{
    if (UNLIKELY(!class->shape)) {
        if (!make_shape(records, class))
            return false;
        if (!records->has_event)
            begin(records, values[ENVELOPE_TS]);
    }
    if ((class->concerns_cpus || class->has_virtual_tid) && !ctf_cpus_follow(class, values))
        ctf_records_fail(records);
    ctf_records_write(records, class, values);
    return true;
}

void ctf_records_lose(struct ctf_records *records, struct ctf_trace *trace, struct loss loss)
{
    ctf_cpus_lose(trace, &loss);
    feed_loss(records->feed, loss);
}

void ctf_records_count_lost_packets(struct ctf_records *records, uint64_t count)
{
    static const struct counter_kind kind = {"lost_packets", "CTF packets known to be lost", false};
    counters_add(records->feed->counters, &kind, count);
}

void ctf_records_fail(struct ctf_records *records)
{
    if (records->failure)
        return;
    records->failure = mem_string(error_text());
    error_store_context("%s", records->feed->trace);
    feed_tell_failure(records->feed, error_text());
}

void ctf_records_free(struct ctf_records *records)
{
    for (size_t i = 0; i < records->shape_count; i++)
        shape_free(records->shapes[i]);
    free(records->shapes);
    free(records->starts);
    free(records->failure);
}

void ctf_trace_free(struct ctf_trace *trace)
{
    ctf_cpus_free(trace);
    list_free(&trace->memory);
}
