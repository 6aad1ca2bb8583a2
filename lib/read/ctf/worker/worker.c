#include "read/ctf/worker/worker.h"

#include <limits.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"
#include "base/heap.h"
#include "base/mem.h"
#include "read/ctf/worker/events.h"
#include "read/ctf/worker/memory.h"
#include "read/ctf/worker/stream.h"

/* Besides its strings and arrays, a record counts for this much of the files on the way to the next
 * trim; for more among many streams, since the kernel maps a large piece of each at a touch. */
enum { TRIM_VOLUME = 1 << 20, RECORD_VOLUME = 128, RECORD_VOLUME_A_STREAM = 256 };
enum { LAST_WORDS_SECONDS = 10, RESERVE_SIZE = 8 << 20 };

static const struct counter_kind lost_packets = {"lost_packets", "CTF packets known to be lost",
                                                 false};

/* Static, because it has to outlast the jump out of a crash. */
static struct {
    struct ctf_sharing sharing;
    struct ctf_folders folders;
    struct writer *writer;
    struct ctf_events events;
    struct ctf_memory memory;
    struct counters counters;
    const struct ctf_port *ports;
    struct ctf_stream *streams; /* by port; only this worker's are open */
    struct heap heap;
    uint64_t event_count;
    const struct ctf_stream *volatile busy; /* the stream that a failure is about */
    struct value refused_at;                /* the time of an event that is past a limit */
    void *reserve; /* makes room for the last words once memory has run out */
    sigjmp_buf crash;
} worker;

static struct shape *note_shape(const char *name)
{
    struct shape *shape = shape_new(name, NULL, CTF_NOTE_FLAG);
    shape_add(shape, "value", HINT_NONE);
    shape_add(shape, "_ts", HINT_TIME);
    return shape;
}

static void put_note(const char *name, struct value value)
{
    struct shape *shape = note_shape(name);
    shape_put(shape, worker.writer, (struct value[]){value, worker.refused_at});
    shape_free(shape);
}

/* Says where it was, while the graph still holds the stream's name. Is false. */
static bool blame_stream(void)
{
    const struct ctf_stream *stream = worker.busy;
    char time[NUMBER_ROOM] = "";
    if (!stream || !stream->name)
        return false;
    if (stream->latest.kind)
        *put_seconds(time, stream->latest.i) = '\0';
    return error_set("cannot read on in the stream that begins in %s%s%s%s (%s); move its files "
                     "away to read the rest",
                     stream->name, *time ? ", at " : "", time, *time ? "s" : "", error_text());
}

static bool start_stream(struct ctf_graph *graph, size_t port, enum step *step)
{
    struct ctf_stream *stream = &worker.streams[port];
    worker.busy = stream;
    *step = ctf_stream_open(stream, graph, port) ? ctf_stream_advance(stream) : STEP_FAILED;
    ctf_memory_trim(&worker.memory);
    return *step != STEP_FAILED;
}

/* How many streams this process can have open, after asking for all that it may. */
static size_t claim_files(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    return (size_t)MIN(MAX(files.rlim_max, CTF_SPARE_FILES) - CTF_SPARE_FILES,
                       SIZE_MAX / CTF_WORKER_LIMIT);
}

/* Only a stream's first message tells its file, so every worker looks into every stream that it has
 * a port for. Damage at the start of one thus fails the read before any event, however many workers
 * there are. */
static bool list_shared_streams(struct ctf_graph *graph, size_t port_count,
                                struct ctf_share *shares, size_t *count)
{
    enum step step;
    for (size_t port = 0; port < port_count; port++) {
        if (!start_stream(graph, port, &step))
            return false;
        const char *name = worker.streams[port].name;
        if (worker.ports[port].is_shared)
            shares[(*count)++] =
                (struct ctf_share){.rank = worker.ports[port].rank, .path = name ? name : ""};
        ctf_stream_close(&worker.streams[port]);
    }
    worker.busy = NULL;
    return true;
}

static int64_t merge_time(const struct ctf_stream *stream)
{
    return stream->ts.kind ? stream->ts.i : INT64_MIN;
}

static bool start_own_streams(struct ctf_graph *graph, size_t port_count)
{
    struct ctf_share *shares = mem_alloc(port_count, sizeof *shares), *share = shares;
    size_t count = 0;
    bool ok = list_shared_streams(graph, port_count, shares, &count) &&
              ctf_share_streams(&worker.sharing, shares, count);
    if (ok)
        put_note(CTF_NOTE_SHARING, value_uint(worker.sharing.checksum));
    for (size_t port = 0; ok && port < port_count; port++) {
        bool is_own = !worker.ports[port].is_shared || share++->worker == worker.sharing.self;
        enum step step = STEP_DONE;
        ok = !is_own || start_stream(graph, port, &step);
        if (step == STEP_MORE)
            heap_push(&worker.heap, (struct heap_entry){merge_time(&worker.streams[port]), port});
    }
    free(shares);
    return ok;
}

/* Writes the earliest record of all, and moves its stream on. */
static bool put_next(struct ctf_stream *stream)
{
    worker.busy = stream;
    if (!stream->event) {
        loss_put(worker.writer, worker.events.trace, stream->losses, false);
    } else if (UNLIKELY(worker.event_count++ / CHAR_BIT > worker.folders.total.size)) {
        return error_set("its events take no room, so they would never end");
    } else if (!ctf_events_put(&worker.events, stream->event, stream->ts)) {
        worker.refused_at = stream->ts;
        return false;
    }
    if (UNLIKELY(worker.writer->failure))
        return writer_ok(worker.writer);
    enum step step = ctf_stream_advance(stream);
    if (step == STEP_MORE) {
        heap_retime_top(&worker.heap, merge_time(stream));
    } else if (step == STEP_DONE) {
        counters_add(&worker.counters, &lost_packets, stream->lost_packets);
        ctf_stream_close(stream);
        heap_pop(&worker.heap);
    }
    return step != STEP_FAILED;
}

static bool merge_streams(void)
{
    struct shape *rank_note = note_shape(CTF_NOTE_RANK);
    size_t told = SIZE_MAX;
    bool ok = true;
    while (ok && worker.heap.count) {
        size_t port = worker.heap.entries[0].index;
        /* A lone worker's order is final. */
        if (port != told && worker.sharing.worker_count > 1)
            shape_put(rank_note, worker.writer,
                      (struct value[]){value_uint(worker.ports[port].rank), NO_VALUE});
        told = port;
        ok = put_next(&worker.streams[port]);
        worker.events.volume += RECORD_VOLUME + RECORD_VOLUME_A_STREAM * worker.heap.count;
        if (worker.events.volume >= TRIM_VOLUME) {
            ctf_memory_trim(&worker.memory);
            worker.events.volume = 0;
        }
    }
    shape_free(rank_note);
    return ok;
}

static bool use_graph(struct ctf_graph *graph, void *context)
{
    (void)context;
    size_t count;
    worker.ports = ctf_graph_ports(graph, &count);
    worker.streams = mem_alloc(count, sizeof *worker.streams);
    bool ok = (start_own_streams(graph, count) && merge_streams()) || blame_stream();
    worker.busy = NULL;
    for (size_t port = 0; port < count; port++)
        ctf_stream_close(&worker.streams[port]);
    ctf_events_free(&worker.events);
    heap_free(&worker.heap);
    free(worker.streams);
    return ok;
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
                    CTF_MEMORY_LIMIT_MIB);
    else
        error_store("libbabeltrace2 crashed, as it does on some damaged traces: %s",
                    strsignal(number));
    blame_stream();
    alarm(0);
    return false;
}

static bool read_folder(const char *path)
{
    int crash = sigsetjmp(worker.crash, 1);
    if (crash)
        return explain_crash(crash);
    worker.reserve = mem_alloc(RESERVE_SIZE, 1);
    handle_crashes(on_crash);
    mem_on_exhaustion(on_exhaustion);
    ctf_memory_open(&worker.memory, &worker.folders.paths);
    bool ok = ctf_find_folders(path, &worker.folders) &&
              ctf_graph_run(&worker.folders, &worker.sharing, use_graph, NULL);
    ctf_memory_close(&worker.memory);
    return ok;
}

bool ctf_work(const char *path, size_t index, size_t count, struct output *output)
{
    worker.sharing =
        (struct ctf_sharing){.self = index, .worker_count = count, .most_files = claim_files()};
    worker.writer = worker.events.writer = writer_new(sink_to_output(output));
    worker.events.trace = path;
    bool ok = read_folder(path);
    /* The place to jump to is gone. */
    handle_crashes(SIG_DFL);
    if (!ok)
        put_note(CTF_NOTE_FAILURE, value_text(error_text()));
    return writer_end(worker.writer, STATUS_OK, NULL, &worker.counters) && output_flush(output);
}
