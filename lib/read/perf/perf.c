#include "read/perf/perf.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/mem.h"
#include "read/magic.h"
#include "read/perf/samples.h"
#include "read/perf/scan.h"

/* Live input is scanned ahead until it has been waited for this long, or this much has come. */
#define BATCH_PATIENCE (40 * NS_PER_MS)
enum { BATCH_SIZE = 256 << 20 };

enum { MERGE_STEP_SIZE = 256 * 1024 }; /* of records */

struct perf_source {
    struct source source;
    struct feed *feed;
    struct input *input;
    struct input *folder_input; /* the same, if it is ours to close */
    struct input *records;      /* the scan's input, unless that is `input` */
    unsigned file_number;       /* of the next data.N */

    struct perf_header header;
    struct perf_chains chains;
    struct perf_scan scan;
    bool is_scanned, has_told_failure;
    int64_t waited;

    struct perf_order *merging; /* NULL while the scan is under way */
    int64_t merged_to;          /* later records go back to the scan's order, for the next batch */
    struct perf_samples *samples;
};

static void start_order(struct perf_source *perf)
{
    perf->scan.order = perf_order_new(&perf->header.layout, perf->input->fd, perf->input->name);
}

static bool start_merge(struct perf_source *perf, int64_t until)
{
    struct perf_scan *scan = &perf->scan;
    if (!perf_chains_join(&perf->chains, &perf->header.layout, scan->order))
        return false;
    perf->merging = scan->order;
    perf->merged_to = until;
    perf->waited = 0;
    start_order(perf);
    if (perf->header.failure && !perf->has_told_failure)
        feed_tell_failure(perf->feed, perf->header.failure);
    perf->has_told_failure = perf->header.failure;
    if (!perf->samples)
        perf->samples =
            perf_samples_new(&perf->header, &perf->chains, perf->feed, scan->is_namespaced);
    return perf_order_seal(perf->merging);
}

static bool is_batch_due(struct perf_source *perf)
{
    const struct perf_scan *scan = &perf->scan;
    if (!scan->input->live || !scan->needs_more || scan->settled <= perf->merged_to)
        return false;
    if (perf->waited >= BATCH_PATIENCE || perf_order_copied(scan->order) >= BATCH_SIZE)
        return true;
    if (input_is_ready(scan->input, 0))
        return false;
    int64_t began = clock_now();
    bool has_come = input_is_ready(scan->input, BATCH_PATIENCE - perf->waited);
    perf->waited += clock_now() - began;
    return !has_come;
}

/* perf record --threads numbers its files from 0, beside the one that has the header. */
static bool open_next_file(struct perf_source *perf)
{
    if (!perf->header.has_more_files)
        return false;
    char *path = mem_format("%s.%u", perf->input->name, perf->file_number++);
    bool is_due = perf->file_number == 1 || access(path, F_OK) == 0;
    input_close(perf->records);
    perf->records = is_due ? input_open(path) : NULL;
    free(path);
    if (perf->records) {
        perf->records->live = false;
        perf_scan_open(&perf->scan, perf->records, 0, UINT64_MAX, false);
    } else if (is_due) {
        error_store_context("%s: its samples are in other files; name the folder that has them",
                            perf->input->name);
        perf_fail_later(&perf->header);
    }
    return perf->records;
}

static bool scan_some(struct perf_source *perf)
{
    struct perf_scan *scan = &perf->scan;
    if (is_batch_due(perf))
        return start_merge(perf, scan->settled);
    enum step step = perf_scan_step(scan);
    /* The scan counts as a quarter of the work. */
    feed_set_progress(perf->feed, input_offset(scan->input) / 4, perf->feed->progress_total);
    if (step != STEP_DONE || open_next_file(perf))
        return step != STEP_FAILED;
    perf->is_scanned = true;
    if (!perf->header.layout.attr_count && !perf->input->interrupted) {
        error_store("%s: it is cut short before its events are described", perf->input->name);
        perf_fail_later(&perf->header);
    }
    return perf_gaps_end(&scan->gaps, &perf->header.layout, scan->order) &&
           start_merge(perf, INT64_MAX);
}

static bool pass_on(struct perf_source *perf, const struct perf_next *next)
{
    static const struct counter_kind repeated = {
        "perf_repeats", "samples left out because perf stored them twice", false};
    if (UNLIKELY(next->repeats))
        counters_add(perf->feed->counters, &repeated, next->repeats);
    if (!next->record)
        return !next->count || perf_samples_put_plain(perf->samples, next);
    if (next->record->time > perf->merged_to)
        return perf_scan_keep(&perf->scan, next->record, PERF_NO_OFFSET);
    return perf_samples_put(perf->samples, next->record);
}

static enum step merge_some(struct perf_source *perf)
{
    int64_t plain_until = perf_samples_takes_plain(perf->samples) ? perf->merged_to : INT64_MIN;
    struct perf_next next;
    for (size_t size = 0; size < MERGE_STEP_SIZE; size += next.size) {
        if (!perf_order_next(perf->merging, plain_until, &next))
            return STEP_FAILED;
        if (!next.size)
            return STEP_DONE;
        if (!pass_on(perf, &next))
            return STEP_FAILED;
        feed_add_progress(perf->feed, next.size - next.size / 4);
    }
    return perf->is_scanned && feed_is_past_window(perf->feed) ? STEP_DONE : STEP_MORE;
}

static enum step step(struct source *source)
{
    struct perf_source *perf = (struct perf_source *)source;
    if (!perf->merging)
        return scan_some(perf) ? STEP_MORE : STEP_FAILED;
    enum step result = merge_some(perf);
    if (result != STEP_DONE)
        return result;
    perf_order_free(perf->merging);
    perf->merging = NULL;
    if (!perf->is_scanned)
        return STEP_MORE;
    if (perf->header.failure)
        error_store("%s", perf->header.failure);
    return perf->header.failure ? STEP_FAILED : STEP_DONE;
}

static void close_perf(struct source *source)
{
    struct perf_source *perf = (struct perf_source *)source;
    perf_samples_free(perf->samples);
    perf_order_free(perf->merging);
    perf_order_free(perf->scan.order);
    perf_scan_free(&perf->scan);
    perf_chains_free(&perf->chains);
    perf_header_free(&perf->header);
    input_close(perf->records);
    input_close(perf->folder_input);
    free(perf);
}

static bool start_scan(struct perf_source *perf)
{
    const struct perf_header *header = &perf->header;
    struct input *input = perf->input;
    start_order(perf);
    feed_set_progress(perf->feed, 0, input->seekable ? input->size : 0);
    if (header->is_pipe_form) {
        perf_scan_open(&perf->scan, input, 0, header->end, input->seekable);
        return true;
    }
    int fd = fcntl(input->fd, F_DUPFD_CLOEXEC, 3);
    if (fd >= 0)
        perf->records = input_from_fd(fd, input->name);
    if (fd < 0 || lseek(fd, (off_t)header->start, SEEK_SET) < 0)
        return error_errno("cannot read %s", input->name);
    perf_scan_open(&perf->scan, perf->records, header->start, header->end, true);
    return true;
}

static struct source *open_perf(struct input *input, struct feed *feed)
{
    struct perf_source *perf = NEW(struct perf_source);
    perf->source = (struct source){.step = step, .close = close_perf};
    perf->feed = feed;
    perf->input = input;
    perf_scan_init(&perf->scan, &perf->header, &perf->chains, feed);
    if (perf_header_read(&perf->header, input) && start_scan(perf))
        return &perf->source;
    close_perf(&perf->source);
    return NULL;
}

/* perf record --threads and --kcore make a folder, with the usual file in it. */
static struct input *open_in_folder(const char *folder)
{
    char *path = mem_format("%s/data", folder);
    struct input *input = input_open(path);
    free(path);
    return input;
}

static enum probe probe_folder(const char *path)
{
    struct input *input = open_in_folder(path);
    bool is_perf = input && input->seekable && input_need(input, 1) && input_available(input) &&
                   probe_perf(input->at, input_available(input), false) == PROBE_YES;
    input_close(input);
    return is_perf ? PROBE_YES : PROBE_NO;
}

static struct source *open_folder(const char *path, struct feed *feed)
{
    struct input *input = open_in_folder(path);
    struct source *source = input ? open_perf(input, feed) : NULL;
    if (source)
        ((struct perf_source *)source)->folder_input = input;
    else
        input_close(input);
    return source;
}

const struct format perf_format = {.name = "perf",
                                   .probe = probe_perf,
                                   .open = open_perf,
                                   .probe_folder = probe_folder,
                                   .open_folder = open_folder};
