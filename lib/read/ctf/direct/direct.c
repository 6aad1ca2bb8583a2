#include "read/ctf/direct/direct.h"

#include <stdlib.h>

#include "base/ahead.h"
#include "base/interrupt.h"
#include "base/map.h"
#include "base/mem.h"
#include "base/tournament.h"
#include "read/ctf/direct/load.h"
#include "read/ctf/direct/plain.h"
#include "read/ctf/direct/stream.h"

enum {
    /* A step ends after so many bytes of items. */
    STEP_SIZE = 1 << 20,
    /* The budget for all streams' windows, and again for their batches. Each stream's share is kept
     * between LEAST_PIECE and MOST_PIECE. */
    STREAMS_MEMORY = 4 << 20,
    LEAST_PIECE = 1024,
    MOST_PIECE = 128 * 1024,
    BATCHES_AHEAD = 16,
    /* Threads gain nothing below that many bytes, nor with more streams than that to look over. */
    THREADED_SIZE = 1 << 20,
    THREADED_STREAM_LIMIT = 2048,
};

struct direct_trace {
    struct ctf_metadata *metadata;
    size_t rank;
};

/* Streams are ranked by trace, channel and id, which orders equal times. */
struct ranked_file {
    struct ctf_file file;
    const struct direct_trace *trace;
    size_t rank;
};

struct direct_lane {
    struct ctf_stream *stream;
    struct ctf_trace *trace;
    char *at, *end; /* the items of its batch that are yet to be merged */
};

struct direct {
    struct source source;
    struct ctf_records *records;
    struct map traces; /* by UUID, or else by folder */
    struct ctf_file *files;
    struct direct_lane *lanes;
    size_t lane_count, piece_size;
    uint64_t total_size;
    struct ctf_decoder *decoders[AHEAD_THREAD_LIMIT];
    struct ahead *ahead;
    struct tournament merge;
    struct ctf_names names;
};

static int64_t fill_batch(void *context, size_t lane, void *batch, size_t thread)
{
    struct direct *direct = context;
    if (!direct->decoders[thread])
        direct->decoders[thread] = NEW(struct ctf_decoder);
    return ctf_stream_fill(direct->lanes[lane].stream, direct->decoders[thread], batch,
                           direct->piece_size);
}

static void release_batch(void *batch)
{
    buffer_free(batch);
}

/* Enters the lane's next item in the merge. */
static inline void advance(struct direct *direct, size_t index)
{
    struct direct_lane *lane = &direct->lanes[index];
    if (UNLIKELY(lane->at == lane->end)) {
        struct buffer *batch = ahead_next(direct->ahead, index);
        if (!batch || !batch->size) {
            tournament_end(direct->merge, index);
            return;
        }
        lane->at = batch->data;
        lane->end = batch->data + batch->size;
    }
    tournament_enter(direct->merge, index, ((struct ctf_item *)(void *)lane->at)->time);
}

static void start(struct direct *direct)
{
    const struct read_options *options = direct->records->feed->options;
    direct->ahead =
        ahead_new((struct ahead_work){direct->lane_count, BATCHES_AHEAD, sizeof(struct buffer),
                                      direct, fill_batch, release_batch});
    for (size_t i = 0; i < direct->lane_count; i++)
        ahead_open(direct->ahead, i, INT64_MIN);
    if (options->piece_size ||
        (direct->total_size >= THREADED_SIZE && direct->lane_count <= THREADED_STREAM_LIMIT))
        ahead_start_threads(direct->ahead, (size_t)options->jobs);
    for (size_t i = 0; i < direct->lane_count; i++)
        advance(direct, i);
}

static void put_loss(struct direct *direct, struct ctf_trace *trace, const struct ctf_item *item)
{
    struct ctf_lost lost;
    memcpy(&lost, item->values, sizeof lost);
    if (lost.failure.kind) {
        error_store("%s", lost.failure.bytes);
        ctf_records_fail(direct->records);
    }
    ctf_records_count_lost_packets(direct->records, lost.packets.u);
    ctf_records_lose(direct->records, trace, lost.loss);
}

static enum step step_direct(struct source *source)
{
    struct direct *direct = (struct direct *)source;
    const struct feed *feed = direct->records->feed;
    if (!direct->ahead)
        start(direct);
    for (size_t done = 0; done < STEP_SIZE;) {
        if (tournament_is_over(direct->merge))
            return STEP_DONE;
        size_t index = tournament_winner(direct->merge);
        struct direct_lane *lane = &direct->lanes[index];
        struct ctf_item *item = (struct ctf_item *)(void *)lane->at;
        if (UNLIKELY(!item->class))
            put_loss(direct, lane->trace, item);
        else if (item->is_plain ? !ctf_plain_put(direct->records, &direct->names, item->class,
                                                 (char *)item->values)
                                : !ctf_records_put(direct->records, item->class, item->values))
            return STEP_FAILED;
        done += item->size;
        lane->at += item->size;
        advance(direct, index);
    }
    return feed_is_past_window(feed) && feed_is_well_past_window(feed) ? STEP_DONE : STEP_MORE;
}

static void close_direct(struct source *source)
{
    struct direct *direct = (struct direct *)source;
    ahead_free(direct->ahead);
    tournament_free(direct->merge);
    for (size_t i = 0; i < direct->lane_count; i++)
        ctf_stream_free(direct->lanes[i].stream);
    for (size_t i = 0; i < AHEAD_THREAD_LIMIT; i++) {
        if (direct->decoders[i])
            ctf_decoder_free(direct->decoders[i]);
        free(direct->decoders[i]);
    }
    for (struct direct_trace *each = map_first(&direct->traces); each; each = map_next(each))
        ctf_metadata_free(each->metadata);
    map_free(&direct->traces);
    free(direct->lanes);
    free(direct->files);
    free(direct);
}

static bool has_stream_id(const struct ranked_file *file)
{
    return file->file.first.channel->roles >> CTF_STREAM_ID & 1;
}

/* Without an id, each file is a stream of its own. */
static int compare_streams(const struct ranked_file *a, const struct ranked_file *b)
{
    uint64_t keys[2][3];
    for (size_t i = 0; i < 2; i++) {
        const struct ranked_file *each = i ? b : a;
        keys[i][0] = each->trace->rank;
        keys[i][1] = each->file.first.roles[CTF_CHANNEL_ID];
        keys[i][2] = has_stream_id(each) ? each->file.first.roles[CTF_STREAM_ID] : each->rank;
    }
    for (size_t i = 0; i < COUNT_OF(keys[0]); i++)
        if (keys[0][i] != keys[1][i])
            return keys[0][i] < keys[1][i] ? -1 : 1;
    return 0;
}

static int compare_files(const void *left, const void *right)
{
    const struct ranked_file *a = left, *b = right;
    int order = compare_streams(a, b);
    if (!order)
        order = value_compare(a->file.first.begin, b->file.first.begin);
    return order ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

static void make_lanes(struct direct *direct, struct ranked_file *ranked, size_t count)
{
    const struct read_options *options = direct->records->feed->options;
    qsort(ranked, count, sizeof *ranked, compare_files);
    direct->files = mem_alloc(count, sizeof *direct->files);
    size_t lanes = 0;
    for (size_t i = 0; i < count; i++) {
        direct->files[i] = ranked[i].file;
        direct->total_size += ranked[i].file.size;
        lanes += !i || compare_streams(&ranked[i - 1], &ranked[i]);
    }
    size_t share = MIN(MAX(STREAMS_MEMORY / MAX(lanes, 1), LEAST_PIECE), MOST_PIECE);
    direct->piece_size = options->piece_size ? options->piece_size : share;
    direct->lanes = mem_alloc(lanes, sizeof *direct->lanes);
    direct->merge = tournament_new(lanes);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && !compare_streams(&ranked[first], &ranked[end]))
            end++;
        struct ctf_metadata *metadata = ranked[first].trace->metadata;
        const struct ctf_file *file = &direct->files[first];
        direct->lanes[direct->lane_count++] = (struct direct_lane){
            .stream = ctf_stream_new(metadata, file, end - first, direct->piece_size),
            .trace = &metadata->trace};
        ctf_records_add_stream(direct->records, &metadata->trace, file->path,
                               file->first.roles[CTF_CHANNEL_ID], file->first.cpu,
                               file->first.begin);
    }
}

/* A file that cannot be opened fails the read, but only after the others' events. */
static void open_files(struct direct *direct, const struct ctf_folders *folders,
                       struct direct_trace *const *traces)
{
    struct ranked_file *ranked = mem_alloc(folders->file_count, sizeof *ranked);
    size_t count = 0;
    direct->decoders[0] = NEW(struct ctf_decoder);
    for (size_t i = 0; i < folders->count; i++) {
        const struct list *paths = &folders->items[i].files;
        for (size_t j = 0; j < paths->count; j++) {
            ranked[count] = (struct ranked_file){.trace = traces[i], .rank = count};
            if (ctf_file_open(&ranked[count].file, paths->items[j], traces[i]->metadata,
                              direct->decoders[0]))
                count++;
            else
                ctf_records_fail(direct->records);
        }
    }
    make_lanes(direct, ranked, count);
    free(ranked);
}

/* Folders with one UUID are chunks of one trace. Metadata only grows, so the largest serves all. */
static struct direct_trace *add_chunk(struct direct *direct, const char *folder,
                                      struct ctf_metadata *metadata)
{
    const char *key = metadata->uuid ? metadata->uuid : folder;
    bool is_new;
    struct direct_trace *trace = map_put(&direct->traces, key, strlen(key), &is_new);
    if (is_new)
        trace->rank = direct->traces.count;
    if (!is_new && trace->metadata->class_count + trace->metadata->channels.count >=
                       metadata->class_count + metadata->channels.count) {
        ctf_metadata_free(metadata);
    } else {
        ctf_metadata_free(trace->metadata);
        trace->metadata = metadata;
    }
    return trace;
}

bool ctf_direct_open(const struct ctf_folders *folders, struct ctf_records *records,
                     bool only_checks, struct source **source, char **refusal)
{
    struct direct *direct = NEW(struct direct);
    *direct = (struct direct){.source = {.step = step_direct, .close = close_direct},
                              .records = records,
                              .traces = MAP_OF(struct direct_trace)};
    struct direct_trace **traces = mem_alloc(folders->count, sizeof *traces);
    const char *with_clock_field = NULL;
    bool ok = true;
    *refusal = NULL;
    for (size_t i = 0; ok && i < folders->count; i++) {
        const char *folder = folders->items[i].path;
        struct ctf_metadata *metadata = ctf_metadata_load(folder);
        ok = metadata && (!interrupt_seen() || error_set("interrupted"));
        if (ok && metadata->has_clock_field)
            with_clock_field = folder;
        if (ok && metadata->refusal && !*refusal)
            *refusal = mem_format("%s/metadata: %s", folder, metadata->refusal);
        if (ok && !*refusal && !only_checks)
            traces[i] = add_chunk(direct, folder, metadata);
        else
            ctf_metadata_free(metadata);
    }
    if (ok && *refusal && with_clock_field && !only_checks)
        ok = error_set("%s/metadata maps a field of an event to a clock, and libbabeltrace2 would "
                       "leave that out; remove its 'map', or accept that with --format babeltrace",
                       with_clock_field);
    *source = ok && !*refusal && !only_checks ? &direct->source : NULL;
    if (*source)
        open_files(direct, folders, traces);
    else
        close_direct(&direct->source);
    free(traces);
    return ok;
}
