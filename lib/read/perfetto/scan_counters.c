/* System and process statistics, batteries, power rails and GPU counters, under the names and in
 * the units that trace_processor gives them. */
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "read/perfetto/scan.h"
#include "read/perfetto/word_lists.h"

enum { KB = 1024, USUAL_PAGE_SIZE = 4096, SECTORS_PER_MB = 2048, COUNTER_NAME_LIMIT = 1024 };

/* The arguments for "%.*s". */
#define TEXT(data) (int)MIN((data).len, COUNTER_NAME_LIMIT), value_of_bytes(data).bytes
#define WORD(span) (int)span_size(span), (span).at

static PRINTF_LIKE(4) void put(struct scan *scan, struct record_head head, struct value value,
                               const char *format, ...)
{
    char name[COUNTER_NAME_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    struct buffer *item = scan_begin_record(scan, SORTED_RECORD, value_text(COUNTER_EVENT), head);
    item_add_field(item, "name", value_text(name));
    item_add_field(item, "value", value);
    scan_end(scan, true);
}

static struct value scaled(uint64_t count, uint64_t unit)
{
    return value_int(time_scale((int64_t)count, unit));
}

static struct record_head on_cpu(struct record_head head, uint32_t cpu)
{
    head.cpu = value_int(cpu);
    return head;
}

/* For a message whose first field says whose the others are. Its table goes by their numbers. */
struct numbered_counter {
    const char *name;
    uint32_t unit;
};

static void put_numbered(struct scan *scan, struct record_head head, bool is_cpu,
                         const struct numbered_counter *table, size_t size,
                         ProtobufCBinaryData message)
{
    struct cursor cursor = cursor_of_bytes(message);
    struct value *owner = is_cpu ? &head.cpu : &head.tgid;
    for (struct wire_field field; wire_next(&cursor, &field);)
        if (field.number == 1 && field.type == WIRE_VARINT)
            *owner = value_int((int32_t)field.value);
    if (cursor.overrun) {
        scan_damage(scan);
        return;
    }
    if (!owner->kind) {
        scan_skip(scan, &perfetto_malformed);
        return;
    }
    cursor = cursor_of_bytes(message);
    for (struct wire_field field; wire_next(&cursor, &field);)
        if (field.type == WIRE_VARINT && field.number < size && table[field.number].name)
            put(scan, head, scaled(field.value, table[field.number].unit), "%s",
                table[field.number].name);
}

static void take_processes(struct scan *scan, struct record_head head,
                           const Pf__ProcessStats *stats)
{
    static const struct numbered_counter table[] = {
        [2] = {"mem.virt", KB},     {"mem.rss", KB},
        {"mem.rss.anon", KB},       {"mem.rss.file", KB},
        {"mem.rss.shmem", KB},      {"mem.swap", KB},
        {"mem.locked", KB},         {"mem.rss.watermark", KB},
        {"oom_score_adj", 1},       [16] = {"mem.smaps.rss", KB},
        {"mem.smaps.pss", KB},      {"mem.smaps.pss.anon", KB},
        {"mem.smaps.pss.file", KB}, {"mem.smaps.pss.smem", KB},
        {"runtime.user_ns", 1},     {"runtime.kernel_ns", 1},
        {"mem.smaps.swap.pss", KB}, {"mem.dmabuf_rss", KB},
    };
    for (size_t i = 0; i < stats->n_processes; i++)
        put_numbered(scan, head, false, table, COUNT_OF(table), stats->processes[i]);
}

/* A key that is newer than the list gets its number for a name, as in vmstat.200. */
static void put_keyed(struct scan *scan, struct record_head head, const char *family,
                      const char *names, uint64_t unit, Pf__KeyedCount *const *counts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct value value = scaled(counts[i]->value, unit);
        struct span name = names ? word_list_at(names, counts[i]->key) : span_of("");
        if (span_is_empty(name))
            put(scan, head, value, names ? "%s.%" PRIu32 : "%s (id: %" PRIu32 ")", family,
                counts[i]->key);
        else
            put(scan, head, value, "%.*s", WORD(name));
    }
}

/* The trace has totals, and these counters are what was added since the sample before. */
static void take_disk(struct scan *scan, struct record_head head, const Pf__DiskStat *disk)
{
    static const char *const kinds[] = {"read", "write", "discard", "flush"};
    const int64_t now[][2] = {{disk->read_sectors, disk->read_time_ms},
                              {disk->write_sectors, disk->write_time_ms},
                              {disk->discard_sectors, disk->discard_time_ms},
                              {disk->flush_count, disk->flush_time_ms}};
    int64_t before[COUNT_OF(now)][2];
    struct value device = value_of_bytes(disk->device_name);
    struct value known = scan_recall(scan, REMEMBERED_DISK, 0, device);
    if (known.kind)
        memcpy(before, known.bytes, sizeof before);
    for (size_t i = 0; known.kind && i < COUNT_OF(kinds); i++) {
        bool is_flush = i == COUNT_OF(kinds) - 1;
        double amount = (double)time_subtract(now[i][0], before[i][0]);
        double ms = (double)time_subtract(now[i][1], before[i][1]);
        amount /= is_flush ? 1 : SECTORS_PER_MB;
        put(scan, head, value_canonical(value_float(amount)), "diskstat.[%.*s].%s_amount",
            TEXT(disk->device_name), kinds[i]);
        double second = is_flush ? ms : ms != 0 ? amount * 1000 / ms : 0;
        put(scan, head, value_canonical(value_float(second)), "diskstat.[%.*s].%s_%s",
            TEXT(disk->device_name), kinds[i], is_flush ? "time" : "throughput");
    }
    scan_remember(scan, REMEMBERED_DISK, 0, device, value_string((const char *)now, sizeof now));
}

static void take_memory(struct scan *scan, struct record_head head, const Pf__SysStats *stats)
{
    uint64_t page = scan_machine(scan)->page_size ? scan_machine(scan)->page_size : USUAL_PAGE_SIZE;
    put_keyed(scan, head, "meminfo", meminfo_names, KB, stats->meminfo, stats->n_meminfo);
    put_keyed(scan, head, "vmstat", vmstat_names, 1, stats->vmstat, stats->n_vmstat);
    for (size_t i = 0; i < stats->n_buddy_info; i++) {
        const Pf__BuddyInfo *zone = stats->buddy_info[i];
        for (size_t order = 0; order < MIN(zone->n_order_pages, 32); order++)
            put(scan, head, value_int(zone->order_pages[order]),
                "mem.buddyinfo[%.*s][%.*s][%" PRIu64 " kB]", TEXT(zone->node), TEXT(zone->zone),
                (page << order) / KB);
    }
    for (size_t i = 0; i < stats->n_slab_info; i++) {
        const Pf__SlabInfo *slab = stats->slab_info[i];
        put(scan, head, scaled((uint64_t)slab->pages_per_slab * slab->num_slabs, page),
            "mem.slab.%.*s", TEXT(slab->name));
    }
}

static void take_cpus(struct scan *scan, struct record_head head, const Pf__SysStats *stats)
{
    static const struct numbered_counter times[] = {
        [2] = {"cpu.times.user_ns", 1},  {"cpu.times.user_nice_ns", 1},
        {"cpu.times.system_mode_ns", 1}, {"cpu.times.idle_ns", 1},
        {"cpu.times.io_wait_ns", 1},     {"cpu.times.irq_ns", 1},
        {"cpu.times.softirq_ns", 1},     {"cpu.times.steal_ns", 1},
    };
    for (size_t i = 0; i < stats->n_cpu_stat; i++)
        put_numbered(scan, head, true, times, COUNT_OF(times), stats->cpu_stat[i]);
    for (uint32_t cpu = 0; cpu < stats->n_cpufreq_khz; cpu++)
        put(scan, on_cpu(head, cpu), value_int(stats->cpufreq_khz[cpu]), "cpufreq");
    for (size_t i = 0; i < stats->n_cpuidle_state; i++) {
        const Pf__IdleStates *idle = stats->cpuidle_state[i];
        for (size_t state = 0; state < idle->n_states; state++)
            put(scan, on_cpu(head, idle->cpu_id), value_uint(idle->states[state]->value),
                "cpuidle%" PRIu32 ".%.*s", idle->cpu_id, TEXT(idle->states[state]->name));
    }
}

static void take_system(struct scan *scan, struct record_head head, const Pf__SysStats *stats)
{
    take_memory(scan, head, stats);
    take_cpus(scan, head, stats);
    put_keyed(scan, head, "num_irq", NULL, 1, stats->num_irq, stats->n_num_irq);
    put_keyed(scan, head, "num_softirq", NULL, 1, stats->num_softirq, stats->n_num_softirq);
    put_keyed(scan, head, "psi", pressure_names, 1, stats->psi, stats->n_psi);
    if (stats->has_num_forks)
        put(scan, head, value_uint(stats->num_forks), "num_forks");
    if (stats->has_num_irq_total)
        put(scan, head, value_uint(stats->num_irq_total), "num_irq_total");
    if (stats->has_num_softirq_total)
        put(scan, head, value_uint(stats->num_softirq_total), "num_softirq_total");
    for (size_t i = 0; i < stats->n_devfreq; i++)
        put(scan, head, value_uint(stats->devfreq[i]->value), "%.*s Frequency",
            TEXT(stats->devfreq[i]->name));
    for (size_t i = 0; i < stats->n_thermal_zone; i++)
        put(scan, head, value_int(stats->thermal_zone[i]->temp), "%.*s",
            TEXT(stats->thermal_zone[i]->type));
    for (size_t i = 0; i < stats->n_gpufreq_mhz; i++)
        put(scan, head, value_uint(stats->gpufreq_mhz[i]), "gpufreq");
    for (size_t i = 0; i < stats->n_disk_stat; i++)
        take_disk(scan, head, stats->disk_stat[i]);
}

static struct value whole(double x)
{
    return value_canonical(value_float(trunc(x)));
}

static void take_battery(struct scan *scan, struct record_head head, const Pf__Battery *battery)
{
    double volts = (double)battery->voltage_uv;
    const struct {
        bool is_known;
        const char *name;
        struct value value;
    } counters[] = {
        {battery->has_charge_counter_uah, "charge_uah", value_int(battery->charge_counter_uah)},
        {!battery->has_charge_counter_uah && battery->has_energy_counter_uwh && volts > 0,
         "charge_uah", whole((double)battery->energy_counter_uwh * 1e6 / MAX(volts, 1))},
        {battery->has_capacity_percent, "capacity_pct",
         value_canonical(value_float(battery->capacity_percent))},
        {battery->has_current_ua, "current_ua", value_int(battery->current_ua)},
        {battery->has_current_avg_ua, "current.avg_ua", value_int(battery->current_avg_ua)},
        {battery->has_voltage_uv, "voltage_uv", value_int(battery->voltage_uv)},
        {battery->has_current_ua && battery->has_voltage_uv, "power_mw",
         whole(fabs((double)battery->current_ua * volts / 1e9))},
    };
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        if (counters[i].is_known)
            put(scan, head, counters[i].value, "batt.%.*s%s%s", TEXT(battery->name),
                battery->name.len ? "." : "", counters[i].name);
}

static void take_rails(struct scan *scan, struct record_head head, const Pf__PowerRails *rails)
{
    struct value session = value_uint(rails->session_uuid);
    for (size_t i = 0; i < rails->n_rail_descriptor; i++)
        scan_remember(scan, REMEMBERED_RAIL, rails->rail_descriptor[i]->iid, session,
                      value_of_bytes(rails->rail_descriptor[i]->text));
    for (size_t i = 0; i < rails->n_energy_data; i++) {
        const Pf__RailEnergy *data = rails->energy_data[i];
        struct record_head own = head;
        if (data->has_timestamp_ms)
            own.stamp = (struct stamp){PF_CLOCK_BOOTTIME, time_scale(data->timestamp_ms, 1000000)};
        struct value name = scan_recall(scan, REMEMBERED_RAIL, data->index, session);
        struct span rail =
            name.kind ? (struct span){name.bytes, name.bytes + name.size} : span_of("");
        struct span part = word_for_rail(rail);
        if (!span_is_empty(part))
            put(scan, own, value_uint(data->energy), "power.rails.%.*s", WORD(part));
        else if (name.kind)
            put(scan, own, value_uint(data->energy), "power.%.*s_uws", WORD(rail));
        else
            put(scan, own, value_uint(data->energy), "power.%" PRIu32 "_uws", data->index);
    }
}

/* The names come once for the trace, or are interned by the sequence. */
static void take_gpu(struct scan *scan, struct record_head head, const Pf__GpuCounters *gpu)
{
    Pf__GpuCounterNames interned = PF__GPU_COUNTER_NAMES__INIT;
    const Pf__GpuCounterNames *names = gpu->counter_descriptor;
    if (gpu->has_counter_descriptor_iid) {
        struct value bytes = scan_needed(scan, INTERNED_GPU_NAMES, gpu->counter_descriptor_iid);
        names = scan_unpack(scan, &interned.base, bytes_of_value(bytes)) ? &interned : NULL;
    }
    for (size_t i = 0; names && i < names->n_specs; i++)
        scan_remember(scan, REMEMBERED_GPU_COUNTER, names->specs[i]->iid, NO_VALUE,
                      value_of_bytes(names->specs[i]->text));
    char other_gpu[32] = "";
    if (gpu->gpu_id)
        snprintf(other_gpu, sizeof other_gpu, " (GPU %" PRId32 ")", gpu->gpu_id);
    for (size_t i = 0; i < gpu->n_counters; i++) {
        const Pf__GpuCounter *counter = gpu->counters[i];
        struct value name =
            scan_recall(scan, REMEMBERED_GPU_COUNTER, counter->counter_id, NO_VALUE);
        struct value value = counter->has_double_value ? value_float(counter->double_value)
                                                       : value_int(counter->int_value);
        if (!counter->has_double_value && !counter->has_int_value)
            continue;
        if (name.size)
            put(scan, head, value, "%.*s%s", (int)name.size, name.bytes, other_gpu);
        else
            put(scan, head, value, "gpu_counter(%" PRIu32 ")%s", counter->counter_id, other_gpu);
    }
}

void scan_counters(struct scan *scan, const Pf__Packet *packet, struct stamp stamp)
{
    struct record_head head = {.stamp = stamp};
    if (packet->sys_stats)
        take_system(scan, head, packet->sys_stats);
    if (packet->process_stats)
        take_processes(scan, head, packet->process_stats);
    if (packet->battery)
        take_battery(scan, head, packet->battery);
    if (packet->power_rails)
        take_rails(scan, head, packet->power_rails);
    if (packet->gpu_counter_event)
        take_gpu(scan, head, packet->gpu_counter_event);
    const Pf__GpuMemory *memory = packet->gpu_mem_total_event;
    if (memory) {
        head.tgid = memory->pid > 0 ? value_int(memory->pid) : NO_VALUE;
        put(scan, head, value_uint(memory->size), "GPU Memory");
    }
}
