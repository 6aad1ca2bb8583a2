#include "read/ctf/worker/worker.h"

#include <limits.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/tournament.h"
#include "read/ctf/worker/stream.h"

enum {
    MEMORY_LIMIT_MIB = 1024,
    SPARE_FILES = 16, /* descriptors that it needs besides one for each stream */
    LAST_WORDS_SECONDS = 10,
    RESERVE_SIZE = 8 << 20,
};

/* Static, because it has to outlast the jump out of a crash. */
static struct {
    struct ctf_folders folders;
    struct read_options options;
    struct names names;
    struct counters counters;
    struct feed feed;
    struct ctf_records records;
    struct ctf_events events;
    struct library_stream *streams;
    struct tournament merge;
    uint64_t event_count;
    const struct library_stream *volatile busy; /* the stream that a failure is about */
    void *reserve; /* makes room for the last words once memory has run out */
    sigjmp_buf crash;
} worker;

/* Adds the place to the error. Returns false. */
static bool blame_stream(void)
{
    const struct library_stream *stream = worker.busy;
    char time[NUMBER_ROOM] = "";
    if (!stream || !stream->name)
        return false;
    if (stream->latest.kind)
        *put_seconds(time, stream->latest.i) = '\0';
    return error_set("cannot read on in the stream that begins in %s%s%s%s (%s)", stream->name,
                     *time ? ", at " : "", time, *time ? "s" : "", error_text());
}

/* Enters the stream's next record in the merge. One with no time counts as earlier than any. */
static bool advance(size_t index)
{
    struct library_stream *stream = &worker.streams[index];
    enum step step = library_stream_advance(stream);
    if (step == STEP_MORE) {
        tournament_enter(worker.merge, index, stream->ts.kind ? stream->ts.i : INT64_MIN);
    } else if (step == STEP_DONE) {
        library_stream_close(stream);
        tournament_end(worker.merge, index);
    }
    return step != STEP_FAILED;
}

static bool put_record(struct library_stream *stream)
{
    if (!stream->event)
        ctf_records_lose(&worker.records, stream->trace, stream->losses[0]);
    else if (worker.event_count++ / CHAR_BIT > worker.folders.size)
        return error_set("its events take no room, so they would never end");
    else if (!ctf_events_put(&worker.events, stream->event, stream->ts))
        return false;
    return !worker.feed.writer->failure || writer_ok(worker.feed.writer);
}

static bool merge_streams(struct ctf_graph *graph, size_t count)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    if (count + SPARE_FILES > files.rlim_cur)
        return error_set("%zu CTF streams need more open files than are allowed; raise the hard "
                         "limit, which 'ulimit -Hn' shows",
                         count);
    worker.streams = mem_alloc(count, sizeof *worker.streams);
    worker.merge = tournament_new(count);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        worker.busy = &worker.streams[i];
        ok = library_stream_open(&worker.streams[i], graph, i, &worker.events) && advance(i);
    }
    while (ok && !tournament_is_over(worker.merge)) {
        size_t index = tournament_winner(worker.merge);
        worker.busy = &worker.streams[index];
        ok = put_record(&worker.streams[index]) && advance(index);
    }
    ok = ok || blame_stream();
    worker.busy = NULL;
    for (size_t i = 0; i < count; i++)
        library_stream_close(&worker.streams[i]);
    return ok;
}

/* The library believes any length in a damaged trace, and holds a file open for each stream. */
static void set_limits(void)
{
    /* On top of what there is, since a sanitizer starts with terabytes. */
    char sizes[128] = "";
    FILE *statm = fopen("/proc/self/statm", "re");
    bool has_size = statm && fgets(sizes, sizeof sizes, statm);
    if (statm)
        fclose(statm);
    rlim_t pages = has_size ? strtoull(sizes, NULL, 10) : 0;
    rlim_t most = pages * (rlim_t)sysconf(_SC_PAGESIZE) + ((rlim_t)MEMORY_LIMIT_MIB << 20);
    struct rlimit limit;
    if (getrlimit(RLIMIT_DATA, &limit) == 0 && most < limit.rlim_cur)
        setrlimit(RLIMIT_DATA, &(struct rlimit){most, limit.rlim_max});
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static void on_crash(int number)
{
    siglongjmp(worker.crash, number);
}

static void on_exhaustion(void)
{
    raise(SIGTRAP);
}

/* GLib raises SIGTRAP when memory runs out. Deep metadata can use up the stack. */
static void handle_crashes(void (*handler)(int))
{
    static char stack[64 * 1024];
    static const int numbers[] = {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)(SA_ONSTACK | SA_RESETHAND)};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &action, NULL);
}

/* The library is not called again, and only whole records were written. If the heap is too far
 * gone to pass them on, the next signal or the alarm ends the process, which tk-read reports. */
static bool explain_crash(int number)
{
    alarm(LAST_WORDS_SECONDS);
    free(worker.reserve);
    if (number == SIGTRAP)
        error_store("out of memory, or the trace is damaged and asks for more than the limit of "
                    "%d MiB",
                    MEMORY_LIMIT_MIB);
    else
        error_store("libbabeltrace2 crashed, as it does on some damaged traces: %s",
                    strsignal(number));
    blame_stream();
    alarm(0);
    return false;
}

static bool read_folder(const char *path, const char *refusal)
{
    int crash = sigsetjmp(worker.crash, 1);
    if (crash)
        return explain_crash(crash);
    worker.reserve = mem_alloc(RESERVE_SIZE, 1);
    handle_crashes(on_crash);
    mem_on_exhaustion(on_exhaustion);
    set_limits();
    return ctf_find_folders(path, &worker.folders) &&
           ctf_graph_run(&worker.folders, refusal, merge_streams);
}

bool ctf_work(const char *path, const char *refusal, struct output *output)
{
    struct writer *writer = writer_new(sink_to_output(output));
    worker.feed = (struct feed){.writer = writer,
                                .options = &worker.options,
                                .trace = path,
                                .counters = &worker.counters,
                                .names = &worker.names,
                                .left_out = NO_FACTS};
    worker.records = ctf_records_new(&worker.feed);
    ctf_events_init(&worker.events, &worker.records);
    feed_next_trace(&worker.feed, (struct segment){.name = path});
    bool ok = read_folder(path, refusal);
    /* The place to jump to is gone. */
    handle_crashes(SIG_DFL);
    if (ok)
        feed_end_trace(&worker.feed);
    return writer_end(writer, ok ? STATUS_OK : STATUS_FAILED, error_text(), &worker.counters) &&
           output_flush(output);
}
