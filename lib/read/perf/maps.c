#include "read/perf/maps.h"

#include <limits.h>
#include <stdlib.h>

#include "base/mem.h"

enum {
    MAPS_SIZE_LIMIT = 256 << 20,
    PROCESS_MAPPING_LIMIT = 1 << 18,
    ENTRY_SIZE = 96, /* roughly, of a name or a process */
    /* A task is still sampled after the record of its exit, so its maps outlive this many more. */
    EXITS_PER_SWEEP = 1024,
    KERNEL_PID = -1,
};

#define KERNEL_DSO "[kernel.kallsyms]"

struct perf_mapping {
    uint64_t start, end;
    uint64_t bias;    /* from an address to an offset */
    const char *name; /* NULL for a hole */
    enum { MAPS_FILE, MAPS_KERNEL, MAPS_SYMBOL } kind;
};

/* A child shares its parent's until either changes. */
struct perf_space {
    size_t users, count, capacity;
    struct perf_mapping *mappings; /* by address, and apart */
};

struct perf_process {
    struct perf_space *space; /* may be NULL */
    int64_t more_threads;     /* live threads less one; negative once the process has ended */
    bool is_idle;             /* since the last sweep */
};

static void leave_space(struct perf_maps *maps, struct perf_space *space)
{
    if (!space || --space->users)
        return;
    maps->size -= space->count * sizeof *space->mappings;
    free(space->mappings);
    free(space);
}

static struct perf_space *own_space(struct perf_maps *maps, struct perf_process *process)
{
    struct perf_space *shared = process->space;
    if (shared && shared->users == 1)
        return shared;
    struct perf_space *space = process->space = NEW(struct perf_space);
    space->users = 1;
    if (shared) {
        GROW(space->mappings, space->capacity, space->count = shared->count);
        memcpy(space->mappings, shared->mappings, shared->count * sizeof *space->mappings);
        maps->size += space->count * sizeof *space->mappings;
        shared->users--;
    }
    return space;
}

/* The index of the first mapping that ends after the address. */
static size_t first_after(const struct perf_space *space, uint64_t address)
{
    size_t low = 0, high = space->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (space->mappings[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Nothing tells of an unmapping, so a new mapping replaces what it covers. */
static bool insert(struct perf_maps *maps, int32_t pid, struct perf_mapping added)
{
    struct perf_space *space = own_space(maps, int_map_put(&maps->processes, pid));
    struct perf_mapping pieces[3];
    size_t first = first_after(space, added.start), end = first, count = 0;
    while (end < space->count && space->mappings[end].start < added.end)
        end++;
    if (end > first && space->mappings[first].start < added.start) {
        pieces[count] = space->mappings[first];
        pieces[count++].end = added.start;
    }
    pieces[count++] = added;
    if (end > first && space->mappings[end - 1].end > added.end) {
        pieces[count] = space->mappings[end - 1];
        pieces[count++].start = added.end;
    }
    GROW(space->mappings, space->capacity, space->count + 2);
    memmove(space->mappings + first + count, space->mappings + end,
            (space->count - end) * sizeof added);
    memcpy(space->mappings + first, pieces, count * sizeof added);
    space->count += first + count - end;
    maps->size += (first + count - end) * sizeof added;
    return space->count <= PROCESS_MAPPING_LIMIT ||
           error_set("the mappings of process %d are past the limit of %d", pid,
                     PROCESS_MAPPING_LIMIT);
}

static const char *keep_name(struct perf_maps *maps, struct span name)
{
    bool added;
    name.end = name.at + MIN(span_size(name), PATH_MAX);
    void *entry = map_put(&maps->names, name.at, span_size(name), &added);
    maps->size += added ? span_size(name) + ENTRY_SIZE : 0;
    return map_key(&maps->names, entry, NULL);
}

static struct perf_mapping take_range(struct cursor *body, size_t size_width, bool big_endian)
{
    uint64_t start = order_take(body, 8, big_endian);
    uint64_t size = order_take(body, size_width, big_endian);
    return (struct perf_mapping){start, start + MIN(size, UINT64_MAX - start), .bias = 0 - start};
}

static bool take_mmap(struct perf_maps *maps, const struct perf_record *record, bool big_endian)
{
    struct cursor body = perf_body(record);
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    int32_t pid = (int32_t)order_take(&body, 4, big_endian);
    cursor_take(&body, 4);
    struct perf_mapping mapping = take_range(&body, 8, big_endian);
    uint64_t offset = order_take(&body, 8, big_endian);
    cursor_take(&body, record->type == PERF_RECORD_MMAP2 ? 32 : 0); /* its inode and protection */
    struct span name = perf_text(body);
    if (body.overrun || mapping.start == mapping.end || record->misc & PERF_RECORD_MISC_MMAP_DATA ||
        mode >= PERF_RECORD_MISC_HYPERVISOR)
        return true;
    /* Drop the suffix, which names the symbol at which the kernel begins. */
    if (span_begins(name, KERNEL_DSO)) {
        name = span_of(KERNEL_DSO);
        mapping.kind = MAPS_KERNEL;
    }
    /* Code in anonymous memory, as a JIT makes, is known by its address. */
    if (mapping.kind == MAPS_KERNEL || span_is(name, "//anon"))
        mapping.bias = 0;
    else if (mode != PERF_RECORD_MISC_KERNEL)
        mapping.bias += offset;
    mapping.name = keep_name(maps, name);
    return insert(maps, mode == PERF_RECORD_MISC_KERNEL ? KERNEL_PID : pid, mapping);
}

/* Code that the kernel made, such as a BPF program. */
static bool take_symbol(struct perf_maps *maps, struct cursor body, bool big_endian)
{
    struct perf_mapping mapping = take_range(&body, 4, big_endian);
    cursor_take(&body, 2);
    if (!(order_take(&body, 2, big_endian) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
        mapping.name = keep_name(maps, perf_text(body));
    mapping.kind = MAPS_SYMBOL;
    return body.overrun || mapping.start == mapping.end || insert(maps, KERNEL_PID, mapping);
}

static void sweep(struct perf_maps *maps)
{
    maps->exits = 0;
    for (size_t i = maps->processes.count; i-- > 0;) {
        struct perf_process *process = int_map_at(&maps->processes, i);
        if (process->more_threads < 0 && process->is_idle) {
            leave_space(maps, process->space);
            int_map_remove(&maps->processes, maps->processes.keys[i]);
        } else {
            process->is_idle = true;
        }
    }
}

static void take_fork_or_exit(struct perf_maps *maps, const struct perf_record *record,
                              bool big_endian)
{
    struct cursor body = perf_body(record);
    int32_t pid = (int32_t)order_take(&body, 4, big_endian);
    int32_t parent_pid = (int32_t)order_take(&body, 4, big_endian);
    if (pid <= 0)
        return;
    struct perf_process *process = int_map_put(&maps->processes, pid);
    process->is_idle = false;
    if (record->type == PERF_RECORD_EXIT) {
        if (--process->more_threads < 0 && ++maps->exits >= EXITS_PER_SWEEP)
            sweep(maps);
    } else if (pid == parent_pid) {
        process->more_threads++;
    } else {
        /* With this flag perf made up the fork of a running process, and lists its maps next. */
        const struct perf_process *parent = record->misc & PERF_RECORD_MISC_FORK_EXEC
                                                ? NULL
                                                : int_map_find(&maps->processes, parent_pid);
        leave_space(maps, process->space);
        *process = (struct perf_process){.space = parent ? parent->space : NULL};
        if (process->space)
            process->space->users++;
    }
}

/* An exec changes nothing: until it ends, call chains still lead into the old program. */
bool perf_maps_take(struct perf_maps *maps, const struct perf_record *record, bool big_endian)
{
    bool ok = true;
    maps->processes.value_size = sizeof(struct perf_process);
    if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
        ok = take_mmap(maps, record, big_endian);
    else if (record->type == PERF_RECORD_KSYMBOL)
        ok = take_symbol(maps, perf_body(record), big_endian);
    else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
        take_fork_or_exit(maps, record, big_endian);
    return ok && (maps->size + maps->processes.count * ENTRY_SIZE <= MAPS_SIZE_LIMIT ||
                  error_set("the processes' mappings are past the limit of %d MiB",
                            MAPS_SIZE_LIMIT >> 20));
}

struct perf_location perf_maps_find(struct perf_maps *maps, unsigned mode, int32_t pid,
                                    uint64_t address)
{
    struct perf_location nowhere = {mode == PERF_RECORD_MISC_KERNEL ? KERNEL_DSO : "[unknown]",
                                    .offset = address};
    if (mode != PERF_RECORD_MISC_KERNEL && (mode != PERF_RECORD_MISC_USER || pid == KERNEL_PID))
        return nowhere;
    struct perf_process *process =
        int_map_find(&maps->processes, mode == PERF_RECORD_MISC_KERNEL ? KERNEL_PID : pid);
    if (!process || !process->space)
        return nowhere;
    process->is_idle = false;
    size_t index = first_after(process->space, address);
    const struct perf_mapping *mapping = &process->space->mappings[index];
    if (index == process->space->count || mapping->start > address || !mapping->name)
        return nowhere;
    return (struct perf_location){mapping->name,
                                  mapping->kind == MAPS_SYMBOL ? mapping->name : NULL,
                                  mapping->kind == MAPS_FILE, address + mapping->bias};
}

void perf_maps_free(struct perf_maps *maps)
{
    for (size_t i = 0; i < maps->processes.count; i++)
        leave_space(maps, ((struct perf_process *)int_map_at(&maps->processes, i))->space);
    int_map_free(&maps->processes);
    map_free(&maps->names);
}
