#include "read/ctf/cpus.h"

#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/mem.h"

enum { COMM_ROOM = 15, KERNEL_CPU_LIMIT = 8192 };

struct ctf_cpu {
    struct int_map channels; /* those that have a stream for it */
    int64_t gap_end;         /* switches up to this time may have had lost ones after them */
    bool has_task;
    bool is_doubtful; /* switches are missing without a loss, as when the recorder filters them */
    int64_t tid;
    size_t comm_size;
    char comm[COMM_ROOM];
};

struct ctf_cpus {
    struct int_map cpus, channels;
    char *folder;
};

static struct ctf_cpu *add_cpu(struct ctf_cpus *cpus, int64_t number)
{
    struct ctf_cpu *cpu = int_map_add(&cpus->cpus, number);
    *cpu = (struct ctf_cpu){.channels = INT_MAP_OF(char), .gap_end = INT64_MIN};
    return cpu;
}

static struct ctf_cpu *find_cpu(const struct ctf_trace *trace, struct value number)
{
    return trace->cpus && number.kind ? int_map_find(&trace->cpus->cpus, number.i) : NULL;
}

void ctf_cpus_add_stream(struct ctf_trace *trace, const char *path, uint64_t channel,
                         struct value number)
{
    const char *slash = strrchr(path, '/');
    if (!trace->kernel.is_lttng || number.kind != VALUE_INT || !slash)
        return;
    if (!trace->cpus) {
        trace->cpus = NEW(struct ctf_cpus);
        *trace->cpus = (struct ctf_cpus){INT_MAP_OF(struct ctf_cpu), INT_MAP_OF(char),
                                         mem_copy(path, (size_t)(slash - path))};
    }
    struct ctf_cpu *cpu = find_cpu(trace, number);
    int_map_put(&(cpu ? cpu : add_cpu(trace->cpus, number.i))->channels, (int64_t)channel);
    int_map_put(&trace->cpus->channels, (int64_t)channel);
}

/* Their names are CHANNEL_CPU, or CHANNEL_CPU_COUNT where the recorder splits them. */
static size_t count_empty_files(const char *folder, int64_t number)
{
    char *pattern = mem_format("*_%" PRId64 "?(_*)", number);
    size_t count = 0;
    DIR *files = opendir(folder);
    for (const struct dirent *file; files && (file = readdir(files));) {
        struct stat status;
        count += fnmatch(pattern, file->d_name, FNM_EXTMATCH) == 0 &&
                 fstatat(dirfd(files), file->d_name, &status, 0) == 0 && !status.st_size;
    }
    if (files)
        closedir(files);
    free(pattern);
    return count;
}

/* lttng-modules makes a file for every channel on every CPU that is online. It may stay empty. */
static bool has_files(const struct ctf_cpus *cpus, const struct ctf_cpu *cpu, int64_t number)
{
    size_t lacking = cpus->channels.count - cpu->channels.count;
    return !lacking || count_empty_files(cpus->folder, number) >= lacking ||
           error_set("a stream file of CPU %" PRId64 " is missing from %s; copy the whole trace",
                     number, cpus->folder);
}

bool ctf_cpus_check(const struct ctf_trace *trace)
{
    const struct ctf_cpus *cpus = trace->cpus;
    for (size_t i = 0; cpus && i < cpus->cpus.count; i++)
        if (!has_files(cpus, int_map_at(&cpus->cpus, i), cpus->cpus.keys[i]))
            return false;
    return true;
}

static void set_task(struct ctf_cpu *cpu, struct value tid, struct value comm)
{
    cpu->tid = tid.i;
    cpu->comm_size = MIN(comm.size, COMM_ROOM);
    memcpy(cpu->comm, comm.bytes, cpu->comm_size);
}

static void follow_switch(struct ctf_cpu *cpu, const struct ctf_class *class, struct value *values)
{
    const uint16_t *at = class->meanings;
    struct value previous = values[at[CTF_PREV_TID]];
    ctf_fill_task(class, values, previous, values[at[CTF_PREV_COMM]]);
    if (cpu->has_task)
        cpu->is_doubtful = cpu->tid != previous.i;
    cpu->has_task = values[ENVELOPE_TS].i > cpu->gap_end;
    set_task(cpu, values[at[CTF_NEXT_TID]], values[at[CTF_NEXT_COMM]]);
}

/* The kernel names a task after the file that it executes. */
static struct value base_name(struct value path)
{
    const char *slash = memrchr(path.bytes, '/', path.size);
    return slash ? value_string(slash + 1, (size_t)(path.bytes + path.size - slash - 1)) : path;
}

bool ctf_cpus_follow(const struct ctf_class *class, struct value *values)
{
    const uint16_t *at = class->meanings;
    struct ctf_cpu *cpu = find_cpu(class->trace, values[ENVELOPE_CPU]);
    if (!cpu)
        return true;
    if (at[CTF_PREV_TID] && at[CTF_PREV_COMM] && at[CTF_NEXT_TID] && at[CTF_NEXT_COMM]) {
        follow_switch(cpu, class, values);
        return true;
    }
    if (at[CTF_EXEC_TID] && at[CTF_EXEC_FILE])
        set_task(cpu, values[at[CTF_EXEC_TID]], base_name(values[at[CTF_EXEC_FILE]]));
    struct value online = values[at[CTF_ONLINE_CPU]];
    bool ok = true;
    if (at[CTF_ONLINE_CPU] && UNLIKELY(!find_cpu(class->trace, online)) &&
        online.u < KERNEL_CPU_LIMIT) {
        ok = has_files(class->trace->cpus, add_cpu(class->trace->cpus, online.i), online.i);
        cpu = find_cpu(class->trace, values[ENVELOPE_CPU]);
    }
    if (cpu && cpu->has_task && !cpu->is_doubtful)
        ctf_fill_task(class, values, value_int(cpu->tid), value_string(cpu->comm, cpu->comm_size));
    return ok;
}

bool ctf_cpus_is_running(const struct ctf_trace *trace, int64_t number, int64_t tid)
{
    const struct ctf_cpu *cpu = find_cpu(trace, value_int(number));
    return cpu && cpu->has_task && cpu->tid == tid;
}

void ctf_cpus_lose(struct ctf_trace *trace, const struct loss *loss)
{
    struct ctf_cpu *cpu = find_cpu(trace, loss->cpu);
    if (!cpu)
        return;
    cpu->has_task = false;
    if (loss->until.kind)
        cpu->gap_end = MAX(cpu->gap_end, loss->until.i);
}

void ctf_cpus_free(struct ctf_trace *trace)
{
    struct ctf_cpus *cpus = trace->cpus;
    if (!cpus)
        return;
    for (size_t i = 0; i < cpus->cpus.count; i++)
        int_map_free(&((struct ctf_cpu *)int_map_at(&cpus->cpus, i))->channels);
    int_map_free(&cpus->cpus);
    int_map_free(&cpus->channels);
    free(cpus->folder);
    free(cpus);
    trace->cpus = NULL;
}
