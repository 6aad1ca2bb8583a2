#include "read/dat/dat.h"

#include "base/ahead.h"
#include "read/dat/latency.h"
#include "read/dat/open.h"
#include "read/dat/pager.h"
#include "read/magic.h"
#include "read/tracepoint/merge.h"

enum {
    BATCHES_AHEAD = 12,
    /* With less data than this, starting a thread costs more than it saves. */
    THREADED_FILE_SIZE = 256 * 1024,
};

static const struct counter_kind dropped = {
    "dropped_events",
    "events that the kernel dropped at unknown times because a buffer was full; record with a "
    "larger one",
    true};

struct dat {
    struct source source;
    struct feed *feed;
    struct dat_file file;
    struct source *text; /* until the text of a latency tracer has been read */

    struct buffer formats[2]; /* the tracers' and the rest, from which the catalogue borrows */
    struct catalogue catalogue;
    struct buffer saved_names;
    struct dat_unpacker unpackers[AHEAD_THREAD_LIMIT];

    /* Of the trace that is being read. */
    size_t trace;
    struct traced_kernel kernel;
    struct tracepoints *events;
    struct pager *pagers; /* one for each of its buffers */
    struct ahead *ahead;
    struct ring_merge *merge;
    char *failure; /* held back until the other buffers have given their events */
};

static void fail_later(struct dat *dat, const char *failure)
{
    if (failure && !dat->failure)
        feed_tell_failure(dat->feed, dat->failure = mem_string(failure));
}

/* Without its symbols a file still has its events, with addresses for names. */
static void load_table(void *context, enum kernel_table table, struct buffer *text)
{
    struct dat *dat = context;
    if (dat_load_text(&dat->file, table == KERNEL_SYMBOLS ? SECTION_KALLSYMS : SECTION_PRINTK,
                      text))
        return;
    text->size = 0;
    fail_later(dat, error_text());
}

static int64_t time_of(const void *context, uint32_t cpu, uint64_t stamp)
{
    return dat_clock_time(&((const struct dat *)context)->file.clock, cpu, stamp);
}

static bool load_formats(struct dat *dat, enum section_name name, struct buffer *store)
{
    const struct dat_file *file = &dat->file;
    if (!dat_load_extent(file, file->sections[name], store))
        return false;
    struct cursor bytes = {store->data, store->data + store->size, false};
    catalogue_take(&dat->catalogue, &bytes, file->big_endian, name == SECTION_FTRACE_FORMATS);
    return !bytes.overrun || !store->size ||
           dat_damage(file, file->sections[name].offset, "the event formats end too soon");
}

static bool load_metadata(struct dat *dat)
{
    return load_formats(dat, SECTION_FTRACE_FORMATS, &dat->formats[0]) &&
           load_formats(dat, SECTION_EVENT_FORMATS, &dat->formats[1]) &&
           dat_load_text(&dat->file, SECTION_CMDLINES, &dat->saved_names);
}

/* On any thread. */
static int64_t fill_batch(void *context, size_t buffer, void *batch, size_t thread)
{
    struct dat *dat = context;
    struct pager *pager = &dat->pagers[buffer];
    return pager_fill(pager, &dat->unpackers[thread], batch) ? pager->reader.latest : AHEAD_END;
}

static void release_batch(void *item)
{
    struct dat_batch *batch = item;
    page_batch_free(&batch->events);
    free(batch->failure);
}

static const struct page_batch *next_batch(void *context, size_t buffer)
{
    struct dat *dat = context;
    const struct dat_batch *batch = ahead_next(dat->ahead, buffer);
    if (!batch)
        return NULL;
    feed_add_progress(dat->feed, batch->file_bytes);
    fail_later(dat, batch->failure);
    return &batch->events;
}

/* Returns how many buffers the trace has. */
static size_t start_pagers(struct dat *dat)
{
    const struct dat_file *file = &dat->file;
    size_t count = 0;
    dat->kernel =
        (struct traced_kernel){.name = file->name,
                               .big_endian = file->big_endian,
                               .long_size = file->layout.long_size,
                               .version = file->kernel_version,
                               .context = dat,
                               .load = load_table,
                               .time_of = dat_clock_is_plain(&file->clock) ? NULL : time_of};
    dat->pagers = mem_alloc(file->buffer_count, sizeof *dat->pagers);
    for (size_t i = 0; i < file->buffer_count; i++) {
        const struct cpu_buffer *buffer = &file->buffers[i];
        if (buffer->instance->trace != dat->trace)
            continue;
        dat->pagers[count++] =
            pager_start(file, buffer, &dat->kernel, dat->feed->options->piece_size);
        dat->kernel.last_cpu = MAX(dat->kernel.last_cpu, buffer->cpu);
        dat->kernel.earlier_boot = buffer->instance->earlier_boot;
    }
    return count;
}

static void start_trace(struct dat *dat)
{
    struct feed *feed = dat->feed;
    size_t count = start_pagers(dat);
    if (dat->source.begins_traces || dat->trace)
        feed_next_trace(feed, (struct segment){feed->trace, false});
    if (count && dat_counts_ticks(&dat->file, dat->pagers->buffer->instance))
        feed_count_ticks(feed);
    fail_later(dat, dat->file.flaw);
    dat->events = tracepoints_new(&dat->kernel, &dat->catalogue, feed);
    /* The saved names are those of the boot in which the file was written. */
    if (!dat->kernel.earlier_boot)
        tasks_learn_cmdlines(tracepoints_tasks(dat->events), NAME_SAVED,
                             span_of(buffer_text(&dat->saved_names)));
    dat->ahead = ahead_new((struct ahead_work){count, BATCHES_AHEAD, sizeof(struct dat_batch), dat,
                                               fill_batch, release_batch});
    for (size_t i = 0; i < count; i++)
        ahead_open(dat->ahead, i, INT64_MIN);
    if (feed->progress_total >= THREADED_FILE_SIZE || feed->options->piece_size)
        ahead_start_threads(dat->ahead, MIN((size_t)feed->options->jobs, count + 1));
    dat->merge = ring_merge_new(dat->events, feed, count, next_batch, dat);
    ring_merge_resume(dat->merge);
}

static void end_trace(struct dat *dat)
{
    if (!dat->merge)
        return;
    ring_merge_free(dat->merge);
    ahead_free(dat->ahead);
    free(dat->pagers);
    tracepoints_free(dat->events);
    dat->merge = NULL;
}

static void close_text(struct dat *dat)
{
    if (dat->text)
        dat->text->close(dat->text);
    dat->text = NULL;
}

static enum step step(struct source *source)
{
    struct dat *dat = (struct dat *)source;
    enum step result = dat->text ? dat->text->step(dat->text) : STEP_DONE;
    if (result != STEP_DONE)
        return result;
    close_text(dat);
    if (!dat->merge)
        start_trace(dat);
    result = ring_merge_step(dat->merge, INT64_MAX);
    if (result != STEP_DONE)
        return result;
    end_trace(dat);
    if (++dat->trace < dat->file.trace_count)
        return STEP_MORE;
    if (dat->failure)
        error_store("%s", dat->failure);
    return dat->failure ? STEP_FAILED : STEP_DONE;
}

static void close_dat(struct source *source)
{
    struct dat *dat = (struct dat *)source;
    close_text(dat);
    end_trace(dat);
    for (size_t i = 0; i < COUNT_OF(dat->unpackers); i++)
        unpacker_free(&dat->unpackers[i]);
    buffer_free(&dat->saved_names);
    catalogue_free(&dat->catalogue);
    for (size_t i = 0; i < COUNT_OF(dat->formats); i++)
        buffer_free(&dat->formats[i]);
    dat_file_close(&dat->file);
    free(dat->failure);
    free(dat);
}

static struct source *open_dat(struct input *input, struct feed *feed)
{
    struct dat *dat = NEW(struct dat);
    dat->source = (struct source){.step = step, .close = close_dat};
    dat->feed = feed;
    const struct dat_file *file = &dat->file;
    if (!input_make_seekable(input) || !dat_file_open(&dat->file, input) || !load_metadata(dat) ||
        (file->text.size && !(dat->text = latency_text_open(file, feed)))) {
        close_dat(&dat->source);
        return NULL;
    }
    dat->source.begins_traces = file->trace_count > 1 && !dat->text;
    uint64_t total = 0;
    for (size_t i = 0; i < file->buffer_count; i++)
        total += MIN(file->buffers[i].extent.size, file->size);
    feed_set_progress(feed, 0, total);
    counters_add_at(feed->counters, &dropped, file->dropped, "%s", feed->trace);
    return &dat->source;
}

const struct format dat_format = {.name = "dat", .probe = probe_dat, .open = open_dat};
