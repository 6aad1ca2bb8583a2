#include "read/dat/dat.h"

#include <stdlib.h>

#include "base/mem.h"
#include "read/dat/ahead.h"
#include "read/dat/events.h"
#include "read/dat/latency.h"
#include "read/magic.h"

enum {
    RUN_LENGTH = 256,
    STEP_BYTES = 256 * 1024, /* of events */
    /* With less data than this, starting a thread costs more than it saves. */
    THREADED_FILE_SIZE = 256 * 1024,
};

static const struct counter_kind dropped = {
    "dropped_events",
    "events that the kernel dropped at unknown times because a buffer was full; record with a "
    "larger one",
    true};

/* The batch that one CPU's buffer has reached. */
struct lane {
    const struct entry *next, *end;
    const char *pages;
    uint32_t cpu;
    const struct batch *batch;
};

/* A tournament: the leaves are the lanes' next times, each node above holds the earlier of its two,
 * and node 1 is the winner. Unlike a heap's, its work has no branch that depends on the times. */
struct node {
    int64_t time;
    size_t lane;
};

struct dat {
    struct source source;
    struct feed *feed;
    struct dat_file file;
    struct source *text; /* until the text of a latency tracer has been read */
    struct events *events;
    struct ahead *ahead;
    struct lane *lanes;
    struct node *nodes;
    size_t leaf_count;
    int64_t first_time;
    char *failure; /* held back until the other buffers have given their events */
};

/* Among equal times the left one wins, which is the lower CPU, as in trace-cmd. */
static ALWAYS_INLINE size_t replay(struct node *nodes, size_t leaf_count, size_t lane, int64_t time)
{
    size_t at = leaf_count + lane;
    for (; at > 1; at /= 2) {
        struct node other = nodes[at ^ 1];
        nodes[at] = (struct node){time, lane};
        size_t loses = -(size_t)(other.time < time + (int64_t)(at & 1));
        lane ^= (lane ^ other.lane) & loses;
        time = MIN(time, other.time);
    }
    nodes[1] = (struct node){time, lane};
    return lane;
}

/* Enters a lane's next time, from its next batch if need be. */
static void advance(struct dat *dat, size_t index)
{
    struct lane *lane = &dat->lanes[index];
    while (lane->next == lane->end && (lane->batch = ahead_next(dat->ahead, index))) {
        const struct batch *batch = lane->batch;
        lane->next = lane->end = batch->entries;
        if (batch->count)
            lane->end += batch->count;
        lane->pages = batch->pages.data;
        dat->feed->progress += batch->file_bytes;
        if (batch->failure && !dat->failure)
            dat->failure = mem_string(batch->failure);
    }
    replay(dat->nodes, dat->leaf_count, index, lane->batch ? lane->next->time : TIME_NEVER);
}

/* Merges until the run is full, a gap comes next, or a lane needs another batch, which must wait
 * until the run has been used. The winner's time is then still to be entered. */
static size_t take_run(struct dat *dat, struct occurrence *run, size_t *bytes)
{
    struct node *nodes = dat->nodes;
    struct lane *lanes = dat->lanes;
    size_t count = 0, size = 0, leaf_count = dat->leaf_count;
    for (size_t winner = nodes[1].lane; lanes[winner].next->size;) {
        struct lane *lane = &lanes[winner];
        const struct entry *entry = lane->next++;
        const char *data = lane->pages + entry->offset;
        __builtin_prefetch(data + 32);
        run[count++] = (struct occurrence){entry->time, data, entry->size, lane->cpu};
        size += entry->size;
        if (lane->next == lane->end || count == RUN_LENGTH)
            break;
        winner = replay(nodes, leaf_count, winner, entry[1].time);
    }
    *bytes += size;
    return count;
}

static void put_gap(struct dat *dat, struct lane *lane)
{
    struct loss loss;
    memcpy(&loss, lane->batch->losses.data + lane->next++->offset, sizeof loss);
    /* A buffer that was overwritten has lacked its events since before the trace began. */
    if (!loss.ts.kind && dat->first_time != TIME_NEVER)
        loss.ts = value_int(dat->first_time);
    feed_loss(dat->feed, loss);
}

static int64_t first_time_in(const struct batch *batch)
{
    for (size_t i = 0; batch && i < batch->count; i++)
        if (batch->entries[i].size)
            return batch->entries[i].time;
    return TIME_NEVER;
}

/* --relative counts from the first event, even if that is passed over. */
static void seek_window(struct dat *dat, struct pager *pagers)
{
    struct unpacker unpacker = {0};
    struct batch batch = {0};
    for (size_t i = 0; i < dat->file.buffer_count; i++) {
        struct pager copy = pagers[i];
        pager_fill(&copy, &unpacker, &batch);
        dat->first_time = MIN(dat->first_time, first_time_in(&batch));
    }
    if (dat->first_time != TIME_NEVER) {
        feed_observe(dat->feed, dat->first_time);
        for (size_t i = 0; i < dat->file.buffer_count; i++)
            pager_seek(&pagers[i], &unpacker, dat->feed->from);
    }
    batch_release(&batch);
    unpacker_free(&unpacker);
}

static void start(struct dat *dat)
{
    const struct dat_file *file = &dat->file;
    struct feed *feed = dat->feed;
    struct pager *pagers = mem_alloc(file->buffer_count, sizeof *pagers);
    dat->lanes = mem_alloc(file->buffer_count, sizeof *dat->lanes);
    for (size_t i = 0; i < file->buffer_count; i++) {
        pagers[i] = pager_start(file, &file->buffers[i], feed->options->piece_size);
        dat->lanes[i].cpu = file->buffers[i].cpu;
        feed->progress_total += MIN(file->buffers[i].extent.size, file->size);
    }
    dat->first_time = TIME_NEVER;
    if (feed->options->from.given)
        seek_window(dat, pagers);
    bool is_small = feed->progress_total < THREADED_FILE_SIZE && !feed->options->piece_size;
    size_t jobs = is_small ? 1 : (size_t)feed->options->jobs;
    dat->ahead = ahead_start(pagers, file->buffer_count, jobs);
    free(pagers);

    for (dat->leaf_count = 1; dat->leaf_count < file->buffer_count;)
        dat->leaf_count *= 2;
    dat->nodes = mem_alloc(2 * dat->leaf_count, sizeof *dat->nodes);
    for (size_t i = 0; i < 2 * dat->leaf_count; i++)
        dat->nodes[i].time = TIME_NEVER;
    for (size_t i = 0; i < file->buffer_count; i++) {
        advance(dat, i);
        dat->first_time = MIN(dat->first_time, first_time_in(dat->lanes[i].batch));
    }
    counters_add_at(feed->counters, &dropped, file->dropped, "%s", feed->trace);
}

static void close_text(struct dat *dat)
{
    if (dat->text)
        dat->text->close(dat->text);
    dat->text = NULL;
}

static enum step finish(const struct dat *dat)
{
    const char *failure = dat->file.flaw ? dat->file.flaw : dat->failure;
    if (failure)
        error_store("%s", failure);
    return failure ? STEP_FAILED : STEP_DONE;
}

static enum step step(struct source *source)
{
    struct dat *dat = (struct dat *)source;
    struct occurrence run[RUN_LENGTH];
    enum step result = dat->text ? dat->text->step(dat->text) : STEP_DONE;
    if (result != STEP_DONE)
        return result;
    close_text(dat);
    if (!dat->ahead)
        start(dat);
    for (size_t bytes = 0; bytes < STEP_BYTES; bytes += sizeof(struct loss)) {
        int64_t time = dat->nodes[1].time;
        if (time == TIME_NEVER || (feed_is_past_window(dat->feed) && time > dat->feed->last))
            return finish(dat);
        size_t count = take_run(dat, run, &bytes), winner = dat->nodes[1].lane;
        if (!count)
            put_gap(dat, &dat->lanes[winner]);
        else if (!events_put(dat->events, run, count))
            return STEP_FAILED;
        advance(dat, winner);
    }
    return STEP_MORE;
}

static void close_dat(struct source *source)
{
    struct dat *dat = (struct dat *)source;
    close_text(dat);
    ahead_stop(dat->ahead);
    events_close(dat->events);
    dat_file_close(&dat->file);
    free(dat->lanes);
    free(dat->nodes);
    free(dat->failure);
    free(dat);
}

static struct source *open_dat(struct input *input, struct feed *feed)
{
    struct dat *dat = NEW(struct dat);
    dat->source = (struct source){.step = step, .close = close_dat};
    dat->feed = feed;
    if (input_make_seekable(input) && dat_file_open(&dat->file, input) &&
        (dat->events = events_open(&dat->file, feed)) &&
        (!dat->file.text.size || (dat->text = latency_text_open(&dat->file, feed))))
        return &dat->source;
    close_dat(&dat->source);
    return NULL;
}

const struct format dat_format = {.name = "dat", .probe = probe_dat, .open = open_dat};
