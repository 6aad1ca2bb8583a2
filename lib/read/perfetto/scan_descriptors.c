/* What a trace says of its threads, processes, tracks and kernel. */
#include <stdlib.h>

#include "base/mem.h"
#include "kernel/task_state.h"
#include "read/perfetto/scan.h"

enum { COUNTS_THREAD_TIME = 1, COUNTS_INSTRUCTIONS };

struct task_word {
    enum name_rank rank;
    bool is_process;
    int32_t pid, tgid;
    struct value name;
};

static void add_word(struct buffer *item, struct task_word word)
{
    varint_add(item, word.rank);
    varint_add(item, word.is_process);
    varint_add(item, (uint32_t)word.pid);
    varint_add(item, (uint32_t)MAX(word.tgid, 0));
    buffer_add(item, word.name.bytes, MIN(word.name.size, TASKS_NAME_LIMIT));
}

/* The first description of a task holds from the start of the trace. Each one also takes effect at
 * its own time, since pids are used again. */
static void put_task(struct scan *scan, struct stamp stamp, struct task_word word)
{
    struct task_table *tasks = &scan->catalog->tasks;
    if (word.pid <= 0 && word.rank != NAME_SAVED)
        return;
    if (tasks->map.count < TASKS_GENERATION_SIZE && word.rank != NAME_SAVED) {
        int64_t key = tasks_key(scan->machine, word.pid, word.is_process);
        size_t size = tasks_name_of(tasks_get(tasks, key)).kind ? 0 : word.name.size;
        struct known_task *task = tasks_learn(tasks, key, NAME_LISTED, word.name.bytes, size);
        task->tgid = task->tgid ? task->tgid : MAX(word.tgid, 0);
    }
    add_word(scan_begin(scan, SORTED_TASK, (struct stamp){0, scan_time(scan, stamp)}), word);
    scan_end(scan, false);
}

/* A process that calls itself by another pid than the host's may be in a namespace, which a list of
 * processes further on may reveal. */
static void put_own_task(struct scan *scan, struct stamp stamp, struct task_word word)
{
    if (scan->writer <= 0 || scan->writer == word.tgid) {
        put_task(scan, stamp, word);
        return;
    }
    struct buffer *item = sorter_begin(scan->target = &scan->waiting);
    scan->stamp = (struct stamp){0, scan_time(scan, stamp)};
    varint_add(item, 0);
    buffer_add_byte(item, SORTED_TASK);
    varint_add(item, (uint32_t)scan->writer);
    add_word(item, word);
    scan_end(scan, false);
}

void scan_waiting_task(struct scan *scan, int64_t ts, struct cursor item)
{
    int32_t writer = (int32_t)varint_take(&item);
    struct task_word word = {.rank = (enum name_rank)varint_take(&item)};
    word.is_process = varint_take(&item);
    word.pid = catalog_host_id(scan->catalog, scan->machine, writer, (int32_t)varint_take(&item));
    word.tgid = catalog_host_id(scan->catalog, scan->machine, writer, (int32_t)varint_take(&item));
    word.name = value_string(item.at, cursor_left(&item));
    put_task(scan, (struct stamp){0, ts}, word);
}

static void put_process(struct scan *scan, struct stamp stamp, int32_t pid, struct value name)
{
    if (name.size)
        put_own_task(scan, stamp, (struct task_word){NAME_CURRENT, true, pid, pid, name});
    put_own_task(scan, stamp, (struct task_word){NAME_CURRENT, false, pid, pid, NO_VALUE});
}

/* `inner` are a task's ids in the namespaces below the host's, of which it knows the last. */
static void note_namespace(struct scan *scan, int32_t process, int32_t host, const int32_t *inner,
                           size_t count)
{
    struct int_map *ids = &scan->catalog->host_ids;
    size_t known = ids->count;
    if (count)
        *(int32_t *)int_map_put(ids, catalog_host_key(scan->machine, process, inner[count - 1])) =
            host;
    scan->catalog->bytes += (ids->count - known) * 64;
}

/* Some programs rewrite their command line as one string. */
static struct value first_word(const ProtobufCBinaryData *words, size_t count)
{
    struct value word = count ? value_of_bytes(words[0]) : NO_VALUE;
    const char *space = count == 1 ? memchr(word.bytes, ' ', word.size) : NULL;
    return space ? value_string(word.bytes, (size_t)(space - word.bytes)) : word;
}

/* Begins a record that does not count for the trace's extent. */
static struct buffer *begin_listed(struct scan *scan, struct stamp stamp, int32_t pid, int32_t tgid)
{
    struct buffer *item = scan_begin_record(scan, SORTED_RECORD, value_text(TASK_INFO_EVENT),
                                            (struct record_head){.stamp = stamp});
    item_add_field(item, "pid", value_int(pid));
    item_add_field(item, "tgid", value_int(tgid));
    return item;
}

static void list_process(struct scan *scan, struct stamp stamp, const Pf__TreeProcess *process)
{
    struct buffer *item = begin_listed(scan, stamp, process->pid, process->pid), line = {0};
    for (size_t i = 0; i < process->n_cmdline; i++) {
        buffer_repeat(&line, " ", i > 0);
        buffer_add(&line, value_of_bytes(process->cmdline[i]).bytes, process->cmdline[i].len);
    }
    item_add_field(item, "process", first_word(process->cmdline, process->n_cmdline));
    item_add_field(item, "cmdline", line.size ? value_string(line.data, line.size) : NO_VALUE);
    item_add_field(item, "ppid", process->has_ppid ? value_int(process->ppid) : NO_VALUE);
    item_add_field(item, "uid", process->has_uid ? value_int(process->uid) : NO_VALUE);
    buffer_free(&line);
    scan_end(scan, false);
}

static void take_tree(struct scan *scan, const Pf__ProcessTree *tree, struct stamp stamp)
{
    scan->writer = 0; /* it lists the host's ids, of other processes */
    for (size_t i = 0; i < tree->n_processes; i++) {
        Pf__TreeProcess process = PF__TREE_PROCESS__INIT;
        if (!scan_unpack(scan, &process.base, tree->processes[i]))
            continue;
        put_process(scan, stamp, process.pid, first_word(process.cmdline, process.n_cmdline));
        note_namespace(scan, process.pid, process.pid, process.nspid, process.n_nspid);
        if (scan->feed->options->tasks)
            list_process(scan, stamp, &process);
    }
    for (size_t i = 0; i < tree->n_threads; i++) {
        Pf__TreeThread thread = PF__TREE_THREAD__INIT;
        if (!scan_unpack(scan, &thread.base, tree->threads[i]))
            continue;
        put_task(scan, stamp,
                 (struct task_word){NAME_CURRENT, false, thread.tid, thread.tgid,
                                    value_of_bytes(thread.name)});
        note_namespace(scan, thread.tgid, thread.tid, thread.nstid, thread.n_nstid);
        if (!scan->feed->options->tasks)
            continue;
        item_add_field(begin_listed(scan, stamp, thread.tid, thread.tgid), "comm",
                       thread.name.len ? value_of_bytes(thread.name) : NO_VALUE);
        scan_end(scan, false);
    }
}

static void take_process(struct scan *scan, const Pf__Process *process, struct stamp stamp)
{
    if (scan->aside->pid_is_guess)
        return;
    put_process(scan, stamp, process->pid,
                process->process_name.len ? value_of_bytes(process->process_name)
                                          : first_word(process->cmdline, process->n_cmdline));
}

static int32_t tid_of(const Pf__Thread *thread)
{
    return thread->tid > 0 && thread->tid <= INT32_MAX ? (int32_t)thread->tid : 0;
}

static void take_thread(struct scan *scan, const Pf__Thread *thread, struct stamp stamp)
{
    struct sequence *sequence = scan->sequence;
    scan_change_sequence(scan, sequence);
    sequence->pid = scan->aside->pid_is_guess ? 0 : thread->pid;
    put_own_task(scan, stamp,
                 (struct task_word){NAME_CURRENT, false, tid_of(thread), sequence->pid,
                                    value_of_bytes(thread->thread_name)});
    sequence->tid = tid_of(thread);
    sequence->reference_us = thread->reference_timestamp_us;
    /* After a loss, deltas count again only from a descriptor that follows a clear. */
    sequence->has_reference = sequence->is_valid || !sequence->drops;
}

static struct value track_name(const Pf__Track *track)
{
    int type = track->counter ? track->counter->type : 0;
    return track->thread                 ? value_of_bytes(track->thread->thread_name)
           : track->has_name             ? value_of_bytes(track->name)
           : track->has_static_name      ? value_of_bytes(track->static_name)
           : type == COUNTS_THREAD_TIME  ? value_text("thread_time")
           : type == COUNTS_INSTRUCTIONS ? value_text("thread_instruction_count")
                                         : value_of_bytes(track->atrace_name);
}

static void take_track(struct scan *scan, const Pf__Track *track, struct stamp stamp)
{
    struct catalog *catalog = scan->catalog;
    struct track_entry entry;
    catalog_track(catalog, scan->machine, track->uuid, &entry);
    struct value name = track_name(track);
    if (name.size) {
        entry.name_size = MIN(name.size, NAME_LIMIT);
        memcpy(entry.name, name.bytes, entry.name_size);
    }
    entry.parent = track->parent_uuid;
    entry.writer = scan->writer;
    if (track->counter) {
        catalog->counter_version++;
        entry.is_incremental = track->counter->is_incremental;
        entry.multiplier = track->counter->unit_multiplier;
    }
    if (track->thread) {
        entry.is_thread = true;
        entry.pid = scan->aside->pid_is_guess ? 0 : track->thread->pid;
        entry.tid = tid_of(track->thread);
        take_thread(scan, track->thread, stamp);
    } else if (track->process) {
        entry.is_process = true;
        entry.pid = track->process->pid;
        take_process(scan, track->process, stamp);
    }
    catalog->bytes +=
        track_table_put(&catalog->tracks, catalog_key(scan->machine, track->uuid), &entry);
}

static void take_release(struct scan *scan, const Pf__Utsname *names)
{
    char *release = mem_copy(value_of_bytes(names->release).bytes, MIN(names->release.len, 64));
    int version = kernel_version_parse(release);
    if (version)
        scan_machine(scan)->version = version;
    free(release);
}

void scan_descriptors(struct scan *scan, const Pf__Packet *packet, struct stamp stamp)
{
    const Pf__TreeThread *shown = scan->aside->shown;
    if (shown)
        put_task(scan, stamp,
                 (struct task_word){NAME_SAVED, false, shown->tid, 0, value_of_bytes(shown->name)});
    if (packet->process_tree)
        take_tree(scan, packet->process_tree, stamp);
    if (packet->track_descriptor)
        take_track(scan, packet->track_descriptor, stamp);
    if (packet->process_descriptor)
        take_process(scan, packet->process_descriptor, stamp);
    if (packet->thread_descriptor)
        take_thread(scan, packet->thread_descriptor, stamp);
    if (packet->system_info && packet->system_info->page_size)
        scan_machine(scan)->page_size = packet->system_info->page_size;
    if (packet->system_info && packet->system_info->utsname)
        take_release(scan, packet->system_info->utsname);
}
