#include "write/perfetto/profiles.h"

#include "base/number.h"
#include "perfetto/wire.h"

/* Past the second, the names are forgotten and written again as they come. */
enum { PROFILE_LIMIT = 64, PROFILE_INTERNED_LIMIT = 2 << 20, PROFILE_CPU_LIMIT = 1024 };
enum { ENTRY_SIZE = 96, ONLY_MAPPING = 1 };

/* Fields of the messages in lib/perfetto. */
enum { PACKET_DEFAULTS = 59, DEFAULTS_SAMPLE = 12, SAMPLE_TIMEBASE = 1, TIMEBASE_NAME = 10 };
enum { FUNCTION_NAMES = 5, FRAMES, CALLSTACKS, MAPPINGS = 19 };
enum { ENTRY_ID = 1, ENTRY_VALUE, FRAME_MAPPING };
enum { PACKET_SAMPLE = 66, SAMPLE_CPU = 1, SAMPLE_PID, SAMPLE_TID, SAMPLE_STACK, SAMPLE_COUNT = 6 };

/* The viewer takes each sequence for a profile of its own. */
struct profile {
    uint32_t sequence;
    bool is_open;
    struct int_map totals; /* of the periods, by CPU */
};

struct profile_binding profiles_bind(const struct type *type)
{
    const struct field *caller = type_find(type, "caller");
    if (strcmp(type->event, "callchain") != 0)
        return (struct profile_binding){.period = type_find(type, "period")};
    return (struct profile_binding){
        .caller = caller && caller->storage == STORAGE_STRING_ARRAY ? caller : NULL};
}

static void note_sample(struct profiles *profiles, const char *event, int64_t period, int64_t ts,
                        int32_t cpu)
{
    struct map *events = &profiles->events;
    events->value_size = sizeof(struct profile);
    profiles->latest = events->count < PROFILE_LIMIT ? map_put(events, event, strlen(event), NULL)
                                                     : map_find(events, event, strlen(event));
    if (!profiles->latest)
        return;
    profiles->latest->totals.value_size = sizeof(int64_t);
    int64_t *total = int_map_put(&profiles->latest->totals, cpu);
    profiles->latest_total = *total = time_add(*total, period);
    profiles->latest_ts = ts;
}

static void add_defaults(struct buffer *out, struct value event)
{
    wire_add_int(out, PACKET_FLAGS, SEQUENCE_CLEARED);
    size_t defaults = wire_begin(out, PACKET_DEFAULTS);
    size_t sample = wire_begin(out, DEFAULTS_SAMPLE);
    size_t timebase = wire_begin(out, SAMPLE_TIMEBASE);
    wire_add_bytes(out, TIMEBASE_NAME, event.bytes, event.size);
    wire_end(out, timebase);
    wire_end(out, sample);
    wire_end(out, defaults);
}

static size_t begin_entry(struct buffer *out, uint32_t table, uint64_t id)
{
    size_t start = wire_begin(out, table);
    wire_add_int(out, ENTRY_ID, (int64_t)id);
    return start;
}

/* A flame graph joins the samples of a function, so the offset in it is left out. */
static uint64_t intern_frame(struct profiles *profiles, uint32_t sequence, struct value name)
{
    struct buffer *out = &profiles->packet, *key = &profiles->key;
    const char *offset = memmem(name.bytes, name.size, "+0x", strlen("+0x"));
    name.size = offset ? (uint32_t)(offset - name.bytes) : name.size;
    key->size = 0;
    buffer_add_u32(key, sequence);
    buffer_add(key, name.bytes, name.size);
    uint64_t *id = map_put(&profiles->functions, key->data, key->size, NULL);
    if (*id)
        return *id;
    *id = profiles->functions.count;
    profiles->interned_size += name.size + ENTRY_SIZE;
    name = packets_text(profiles->owners->packets, name);
    size_t start = begin_entry(out, FUNCTION_NAMES, *id);
    wire_add_bytes(out, ENTRY_VALUE, name.bytes, name.size);
    wire_end(out, start);
    start = begin_entry(out, FRAMES, *id);
    wire_add_int(out, ENTRY_VALUE, (int64_t)*id);
    wire_add_int(out, FRAME_MAPPING, ONLY_MAPPING);
    wire_end(out, start);
    return *id;
}

/* Our chains have the leaf first, and Perfetto's the root. */
static void add_stack(struct profiles *profiles, const struct profile *profile,
                      struct value callers)
{
    struct buffer *out = &profiles->packet, *ids = &profiles->stack;
    size_t interned = wire_begin(out, PACKET_INTERNED);
    if (!profile->is_open)
        wire_end(out, begin_entry(out, MAPPINGS, ONLY_MAPPING));
    ids->size = 0;
    for (struct value name; value_shift(&callers, &name);)
        buffer_add_u64(ids, intern_frame(profiles, profile->sequence, name));
    size_t stack = begin_entry(out, CALLSTACKS, ++profiles->stack_count);
    for (size_t at = ids->size; at; at -= sizeof(uint64_t))
        wire_add_int(out, ENTRY_VALUE, (int64_t)load_u64(ids->data + at - sizeof(uint64_t)));
    wire_end(out, stack);
    wire_end(out, interned);
    profiles->interned_size += ids->size + ENTRY_SIZE;
}

static void put_sample(struct profiles *profiles, struct profile *profile, struct value callers,
                       struct sighting task, int32_t cpu)
{
    struct packets *packets = profiles->owners->packets;
    struct buffer *out = &profiles->packet;
    int32_t tgid = task.pid ? owners_thread(profiles->owners, &task)->tgid : 0;
    if (!profile->sequence)
        profile->sequence = packets_new_sequence(packets);
    out->size = 0;
    size_t packet = wire_begin(out, TRACE_PACKET);
    wire_add_int(out, PACKET_TIMESTAMP, task.ts);
    if (!profile->is_open)
        add_defaults(out,
                     packets_text(packets, value_text(map_key(&profiles->events, profile, NULL))));
    add_stack(profiles, profile, callers);
    profile->is_open = true;
    size_t sample = wire_begin(out, PACKET_SAMPLE);
    wire_add_int(out, SAMPLE_CPU, cpu);
    wire_add_int(out, SAMPLE_PID, tgid ? tgid : task.pid);
    wire_add_int(out, SAMPLE_TID, task.pid);
    wire_add_int(out, SAMPLE_STACK, (int64_t)profiles->stack_count);
    wire_add_int(out, SAMPLE_COUNT, profiles->latest_total);
    wire_end(out, sample);
    struct aside usual = packets->aside;
    packets->aside.is_for_viewer = true;
    packets_end(packets, out, packet, profile->sequence);
    packets->aside = usual;
    packets_write(packets, out->data, out->size);
}

static void forget_names(struct profiles *profiles)
{
    for (struct profile *each = map_first(&profiles->events); each; each = map_next(each))
        each->is_open = false;
    map_free(&profiles->functions);
    profiles->interned_size = 0;
}

void profiles_put(struct profiles *profiles, struct profile_binding binding,
                  const struct record *record, struct sighting task, int32_t cpu)
{
    cpu = cpu < PROFILE_CPU_LIMIT ? MAX(cpu, 0) : 0;
    if (binding.period) {
        struct value period = record_value(record, binding.period);
        note_sample(profiles, record->type->event, period.kind == VALUE_INT ? period.i : 1, task.ts,
                    cpu);
        return;
    }
    if (profiles->interned_size > PROFILE_INTERNED_LIMIT)
        forget_names(profiles);
    if (profiles->latest && profiles->latest_ts == task.ts && task.pid >= 0)
        put_sample(profiles, profiles->latest, record_value(record, binding.caller), task, cpu);
    profiles->latest = NULL;
}

void profiles_free(struct profiles *profiles)
{
    for (struct profile *each = map_first(&profiles->events); each; each = map_next(each))
        int_map_free(&each->totals);
    map_free(&profiles->events);
    map_free(&profiles->functions);
    buffer_free(&profiles->packet);
    buffer_free(&profiles->stack);
    buffer_free(&profiles->key);
    profiles_init(profiles, profiles->owners);
}
