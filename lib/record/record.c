/* The buffers are read in rounds, by a timer. Waiting on them would not do: before Linux 6.1, poll
 * returns at the first event, and the recorder's own wakeups are events. */
#include "record/record.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "kernel/task_state.h"
#include "read/tracepoint/merge.h"
#include "record/choice.h"
#include "record/markers.h"
#include "record/processes.h"

#define ROUND_PERIOD (55 * NS_PER_MS)
#define HURRIED_PERIOD (10 * NS_PER_MS) /* after a round that found a buffer a quarter full */
/* An event is stamped before it can be read. This is how long a CPU may take between the two. */
#define COMMIT_DELAY (20 * NS_PER_MS)

enum { BATCH_PAGES = 16 };

struct recorder {
    const struct record_options *options;
    struct idle_hook flush;
    struct tracefs top;
    struct instance instance;
    struct choice choice;
    struct traced_kernel kernel;
    struct utsname system;
    struct names names;
    struct feed feed;
    struct tracepoints *events;
    uint16_t generation; /* of the table of tasks, when /proc was last read */

    /* One for each CPU that can ever be online. If the top level is borrowed, its own follow. */
    struct cpu_ring *rings;
    size_t cpu_count, ring_count;
    size_t *bytes_read; /* from each CPU in this round */
    struct markers *markers;
    struct ring_merge *merge;

    int64_t until; /* how far this round goes */
    bool has_failed;
    pid_t command; /* 0 unless it is running */
    int command_status;
    struct buffer text;
};

/* Without a table, addresses stay numbers. */
static void load_table(void *context, enum kernel_table table, struct buffer *text)
{
    if (table == KERNEL_SYMBOLS)
        tracefs_read(&proc_folder, "kallsyms", text);
    else
        tracefs_read(context, "printk_formats", text);
}

static bool read_layout(struct recorder *recorder, const struct tracefs *folder,
                        struct page_layout *layout)
{
    return tracefs_read(folder, "events/header_page", &recorder->text) &&
           (page_layout_parse(layout, recorder->text.data) ||
            error_set("%s: the description of a page makes no sense", folder->path));
}

static bool open_rings(struct recorder *recorder)
{
    const struct tracefs *folder = &recorder->instance.folder;
    struct page_layout layout, top_layout;
    if (!read_layout(recorder, folder, &layout) ||
        !read_layout(recorder, &recorder->top, &top_layout))
        return false;
    struct list cpus = {0};
    tracefs_list(folder, "per_cpu", "cpu", &cpus);
    size_t count = recorder->cpu_count = cpus.count;
    recorder->ring_count = recorder->instance.borrows_top ? 2 * count : count;
    recorder->rings = mem_alloc(recorder->ring_count, sizeof *recorder->rings);
    recorder->bytes_read = mem_alloc(count, sizeof *recorder->bytes_read);
    recorder->kernel.long_size = layout.long_size;
    bool ok = count || error_set("%s has no CPUs", folder->path);
    for (size_t i = 0; i < count; i++) {
        uint32_t cpu = (uint32_t)strtoul(cpus.items[i] + strlen("cpu"), NULL, 10);
        recorder->kernel.last_cpu = MAX(recorder->kernel.last_cpu, cpu);
        cpu_ring_init(&recorder->rings[i], folder, &recorder->kernel, layout, cpu);
        if (recorder->instance.borrows_top)
            cpu_ring_init(&recorder->rings[count + i], &recorder->top, &recorder->kernel,
                          top_layout, cpu);
        ok = ok && cpu_ring_open(&recorder->rings[i]);
    }
    list_free(&cpus);
    return ok;
}

static const struct page_batch *next_batch(void *context, size_t index)
{
    struct recorder *recorder = context;
    struct cpu_ring *ring = &recorder->rings[index];
    const char *page = "";
    for (size_t count = 0; index < recorder->cpu_count && page && !recorder->has_failed; count++) {
        if (ring->batches->count && (count >= BATCH_PAGES || ring->reader.latest > recorder->until))
            break;
        recorder->has_failed = !cpu_ring_read(ring, &page);
        recorder->bytes_read[index] += page ? ring->reader.layout.size : 0;
    }
    return cpu_ring_take(ring, recorder->until);
}

/* Asked of the kernel, since a container may have a CLOCK_MONOTONIC of its own. */
static bool read_clock(struct recorder *recorder, int64_t *now)
{
    if (!cpu_ring_statistics(recorder->rings, &recorder->text))
        return false;
    const char *text = recorder->text.data;
    *now = (int64_t)number_after(text, "", "now ts:") * NS_PER_SECOND;
    const char *line = strstr(text, "now ts:"), *point = line ? strchr(line, '.') : NULL;
    *now += point ? strtol(point + 1, NULL, 10) * 1000 : 0;
    return point || error_set("%s does not tell the time", recorder->instance.folder.path);
}

/* Events are enabled before the size is set. Before Linux 6.7, the other order would leave the
 * top-level buffer at its size from the boot, a few pages, for all later tracers. */
static bool prepare(struct recorder *recorder)
{
    const struct tracefs *folder = &recorder->instance.folder;
    char size[NUMBER_ROOM];
    *put_uint(size, recorder->options->buffer_kib) = '\0';
    recorder->kernel =
        (struct traced_kernel){.name = recorder->top.path,
                               .big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
                               .version = kernel_version_parse(recorder->system.release),
                               .has_tgids = true,
                               .prints_only_markers = true,
                               .context = &recorder->top,
                               .load = load_table};
    if (!choice_enable(&recorder->choice, folder))
        return false;
    if (!tracefs_write(folder, "buffer_size_kb", size))
        return error_wrap("try a smaller --buffer");
    if (!open_rings(recorder))
        return false;
    recorder->events =
        tracepoints_new(&recorder->kernel, &recorder->choice.catalogue, &recorder->feed);
    recorder->merge = ring_merge_new(recorder->events, &recorder->feed, recorder->ring_count,
                                     next_batch, recorder);
    if (recorder->instance.borrows_top)
        recorder->markers = markers_new(&recorder->instance, recorder->rings + recorder->cpu_count,
                                        recorder->cpu_count);
    return true;
}

/* Markers from before the start are dropped. */
static bool start(struct recorder *recorder)
{
    if (!read_clock(recorder, &recorder->until) ||
        (recorder->markers && !markers_collect(recorder->markers)))
        return false;
    for (size_t i = 0; i < recorder->ring_count; i++) {
        page_batch_clear(recorder->rings[i].batches);
        recorder->rings[i].reader.latest = recorder->until;
    }
    if (!tracefs_write(&recorder->instance.folder, "tracing_on", "1"))
        return false;
    feed_next_trace(&recorder->feed, (struct segment){recorder->feed.trace, true});
    feed_observe(&recorder->feed, recorder->until);
    processes_teach(recorder->events);
    return true;
}

/* The command gets back the signals that tk ignores. */
static bool start_command(struct recorder *recorder)
{
    char **words = recorder->options->command;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t ignored;
    sigemptyset(&ignored);
    sigaddset(&ignored, SIGPIPE);
    sigaddset(&ignored, SIGXFSZ);
    if (posix_spawn_file_actions_init(&actions) || posix_spawnattr_init(&attributes) ||
        posix_spawn_file_actions_adddup2(&actions, recorder->options->command_output,
                                         STDOUT_FILENO))
        mem_exhausted();
    posix_spawnattr_setsigdefault(&attributes, &ignored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    int failure = posix_spawnp(&recorder->command, *words, &actions, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (!failure)
        return true;
    recorder->command = 0;
    errno = failure;
    return error_errno("cannot run %s", *words);
}

static bool has_command_ended(struct recorder *recorder)
{
    if (!recorder->command || !waitpid(recorder->command, &recorder->command_status, WNOHANG))
        return false;
    recorder->command = 0;
    return true;
}

/* Ctrl-C reaches the command too, and is no failure of its own. */
static bool check_command(const struct recorder *recorder)
{
    int status = recorder->command_status;
    if (!status || interrupt_seen())
        return true;
    if (WIFSIGNALED(status))
        return error_set("%s was killed by signal %d", *recorder->options->command,
                         WTERMSIG(status));
    return error_set("%s failed with status %d", *recorder->options->command, WEXITSTATUS(status));
}

/* Writes every event up to `until`, which is in the past. So a buffer that is found empty has
 * nothing earlier to give, whether its CPU is idle or offline. */
static bool run_round(struct recorder *recorder, int64_t until)
{
    struct feed *feed = &recorder->feed;
    recorder->until = MAX(recorder->until, until);
    memset(recorder->bytes_read, 0, recorder->cpu_count * sizeof *recorder->bytes_read);
    if (recorder->markers && !markers_collect(recorder->markers))
        return false;
    ring_merge_resume(recorder->merge);
    enum step step = STEP_MORE;
    while (step == STEP_MORE && !recorder->has_failed && writer_ok(feed->writer))
        step = ring_merge_step(recorder->merge, recorder->until);
    if (step != STEP_DONE || recorder->has_failed)
        return false;
    feed_observe(feed, recorder->until);
    writer_tick(feed->writer, recorder->until);
    /* After many new tasks the table forgets those that slept meanwhile, so read /proc again. */
    uint16_t generation = tracepoints_tasks(recorder->events)->generation;
    if (generation != recorder->generation)
        processes_teach(recorder->events);
    recorder->generation = tracepoints_tasks(recorder->events)->generation;
    return recorder->flush.call(recorder->flush.context);
}

static int64_t next_period(const struct recorder *recorder)
{
    for (size_t i = 0; i < recorder->cpu_count; i++)
        if (recorder->bytes_read[i] / 1024 >= recorder->options->buffer_kib / 4)
            return HURRIED_PERIOD;
    return ROUND_PERIOD;
}

static void sleep_until(int64_t time)
{
    struct pollfd interrupt = {interrupt_fd(), POLLIN, 0};
    int64_t left = time - clock_now();
    if (left > 0)
        poll(&interrupt, 1, (int)(left / NS_PER_MS) + 1);
}

static bool run(struct recorder *recorder)
{
    int64_t now = recorder->until, duration = recorder->options->duration;
    int64_t end = duration ? time_add(now, duration) : INT64_MAX;
    while (now < end && !interrupt_seen() && !has_command_ended(recorder)) {
        int64_t began = clock_now();
        if (!run_round(recorder, now - COMMIT_DELAY))
            return false;
        sleep_until(began + MIN(next_period(recorder), end - now));
        if (!read_clock(recorder, &now))
            return false;
    }
    if (!read_clock(recorder, &now) ||
        !tracefs_write(&recorder->instance.folder, "tracing_on", "0"))
        return false;
    poll(NULL, 0, COMMIT_DELAY / NS_PER_MS);
    return run_round(recorder, MIN(now, end));
}

struct recorder *recorder_new(const struct record_options *options, struct writer *writer,
                              struct idle_hook flush, struct counters *counters)
{
    static const struct read_options everything = {.jobs = 1};
    struct recorder *recorder = NEW(struct recorder);
    uname(&recorder->system);
    recorder->options = options;
    recorder->flush = flush;
    recorder->feed =
        feed_new(writer, &everything, recorder->system.nodename, counters, &recorder->names);
    return recorder;
}

bool recorder_run(struct recorder *recorder)
{
    const struct record_options *options = recorder->options;
    bool ok = tracefs_find(&recorder->top, options->tracefs) &&
              choice_make(&recorder->choice, &recorder->top, &options->events) &&
              instance_create(&recorder->instance, &recorder->top) && prepare(recorder) &&
              start(recorder) && (!options->command || start_command(recorder)) && run(recorder);
    if (recorder->command)
        kill(recorder->command, SIGTERM);
    if (ok)
        feed_end_trace(&recorder->feed);
    return ok && check_command(recorder);
}

bool recorder_close(struct recorder *recorder)
{
    ring_merge_free(recorder->merge);
    tracepoints_free(recorder->events);
    markers_free(recorder->markers);
    for (size_t i = 0; i < recorder->ring_count; i++)
        cpu_ring_free(&recorder->rings[i]);
    bool ok = !recorder->instance.top || instance_remove(&recorder->instance);
    free(recorder->rings);
    free(recorder->bytes_read);
    feed_free(&recorder->feed);
    names_free(&recorder->names);
    choice_free(&recorder->choice);
    tracefs_free(&recorder->top);
    buffer_free(&recorder->text);
    free(recorder);
    return ok;
}
