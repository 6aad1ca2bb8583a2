#include "base/sorter.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/ahead.h"
#include "base/error.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/tournament.h"
#include "base/varint.h"

enum { CHUNK_LIMIT = 4 << 20, WRITE_SIZE = 256 * 1024 };
/* A thread takes turns with three chunks. Small ones stay in the cache; large ones make few runs.
 */
enum { SMALL_CHUNK_SIZE = 1 << 20, SMALL_CHUNK_COUNT = 64 };
/* The runs that are being merged share the budget. */
enum { READ_BUDGET = 8 << 20, READ_LEAST = 2048, READ_MOST = 64 * 1024 };

struct sorter_key {
    int64_t ts;
    uint32_t group, offset;
};

/* Each item in a run is its time less the one before, its size, and its bytes. */
struct sorted_run {
    uint32_t group;
    int64_t ts; /* of the current item; at first, of the first */
    uint64_t start, offset, end;
    char *block;
    struct cursor unread;
    size_t size; /* of the current item, whose bytes come next */
};

/* All that is sorted. One thread at a time works on it, and leaves any error here. */
struct sorter_store {
    struct sorter_chunk chunks[2]; /* that wait to be sorted, by turns */
    struct sorter_key *spare;
    struct buffer out;
    bool has_file;
    int fd;
    uint64_t file_size;
    struct sorted_run *runs;
    size_t run_count, run_capacity;
    struct sorted_run *merged; /* the runs of the current group */
    size_t merged_count;
    struct tournament tournament;
    bool has_given;
    char *failure;
};

/* What a turn of work on the store leaves for the caller. */
struct sorter_report {
    uint64_t file_size;
    size_t run_count;
    const char *failure;
};

static inline bool is_before(const struct sorter_key *a, const struct sorter_key *b)
{
    return UNLIKELY(a->group != b->group) ? a->group < b->group : a->ts < b->ts;
}

static size_t stretch_end(const struct sorter_key *keys, size_t at, size_t count)
{
    while (++at < count && !is_before(&keys[at], &keys[at - 1]))
        continue;
    return MIN(at, count);
}

static void merge(const struct sorter_key *a, const struct sorter_key *middle,
                  const struct sorter_key *end, struct sorter_key *to)
{
    const struct sorter_key *b = middle;
    while (a < middle && b < end) {
        bool takes_b = is_before(b, a);
        *to++ = *(takes_b ? b : a);
        b += takes_b;
        a += !takes_b;
    }
    memcpy(to, a, (size_t)(middle - a) * sizeof *a);
    memcpy(to + (middle - a), b, (size_t)(end - b) * sizeof *b);
}

/* Items come in long stretches that are in order already, so those are what is merged. */
static const struct sorter_key *sort_keys(struct sorter_store *store,
                                          const struct sorter_chunk *chunk)
{
    size_t count = chunk->count, stretches = 0;
    struct sorter_key *from = chunk->keys;
    struct sorter_key *to = store->spare = mem_resize(store->spare, count + 1, sizeof *to);
    uint32_t *ends = mem_resize(NULL, count + 1, sizeof *ends);
    for (size_t at = 0; at < count; ends[stretches++] = (uint32_t)at)
        at = stretch_end(from, at, count);
    for (; stretches > 1; stretches = (stretches + 1) / 2) {
        for (size_t i = 0, start = 0; i < stretches; i += 2) {
            size_t end = ends[MIN(i + 1, stretches - 1)];
            merge(from + start, from + ends[i], from + end, to + start);
            ends[i / 2] = (uint32_t)(start = end);
        }
        struct sorter_key *merged = to;
        to = from;
        from = merged;
    }
    free(ends);
    return from;
}

static void keep_failure(struct sorter_store *store, bool ok)
{
    if (!ok && !store->failure)
        store->failure = mem_string(error_text());
}

static void write_out(struct sorter_store *store)
{
    if (!store->has_file && !store->failure)
        keep_failure(store, store->has_file = (store->fd = file_scratch()) >= 0);
    if (!store->failure)
        keep_failure(store,
                     file_write(store->fd, file_scratch_name(), store->out.data, store->out.size));
    store->file_size += store->out.size;
    store->out.size = 0;
}

/* One run for each group of the chunk. */
static void make_runs(struct sorter_store *store, struct sorter_chunk *chunk, bool to_file)
{
    const struct sorter_key *key = sort_keys(store, chunk), *end = key + chunk->count;
    struct buffer *out = &store->out;
    while (key < end) {
        uint64_t start = store->file_size + out->size;
        struct sorted_run run = {
            .group = key->group, .ts = key->ts, .start = start, .offset = start};
        for (int64_t ts = run.ts; key < end && key->group == run.group; ts = key++->ts) {
            const char *item = chunk->bytes.data + key->offset;
            size_t size = load_u32(item);
            char *to = buffer_room(out, 2 * VARINT_ROOM + size);
            to = varint_put(varint_put(to, (uint64_t)key->ts - (uint64_t)ts), size);
            /* Both buffers are padded, and a copy of fixed size is quicker. */
            if (size <= PADDING)
                memcpy(to, item + sizeof(uint32_t), PADDING);
            else
                memcpy(to, item + sizeof(uint32_t), size);
            out->size = (size_t)(to + size - out->data);
            if (to_file && out->size >= WRITE_SIZE)
                write_out(store);
        }
        run.end = store->file_size + out->size;
        GROW(store->runs, store->run_capacity, store->run_count + 1);
        store->runs[store->run_count++] = run;
    }
    chunk->count = chunk->bytes.size = 0;
}

/* Makes `size` bytes unread, or all that the run has left. */
static bool fill(struct sorter_store *store, struct sorted_run *run, size_t size)
{
    if (!store->has_file) {
        run->unread.at = store->out.data + run->offset;
        run->unread.end = store->out.data + run->end;
        run->offset = run->end;
        return true;
    }
    size_t kept = cursor_left(&run->unread);
    size_t usual = MIN(MAX(READ_BUDGET / store->merged_count, READ_LEAST), READ_MOST);
    size_t more = (size_t)MIN(MAX(size, usual) - kept, run->end - run->offset);
    if (kept)
        memmove(run->block, run->unread.at, kept);
    /* Shrinks as well as grows, so that a run does not keep the room of one large item. */
    run->block = mem_resize(run->block, MAX(size, usual) + PADDING, 1);
    char *into = run->block + kept;
    run->unread = (struct cursor){.at = run->block, .end = into + more};
    keep_failure(store, file_read_at(store->fd, file_scratch_name(), into, more, run->offset));
    run->offset += more;
    return !store->failure;
}

static inline bool need(struct sorter_store *store, struct sorted_run *run, size_t size)
{
    return LIKELY(cursor_left(&run->unread) >= size) || run->offset == run->end ||
           fill(store, run, size);
}

/* Only the item's head is read, so that the large items of many runs are not in memory at once. */
static bool advance(struct sorter_store *store, struct sorted_run *run)
{
    if (!need(store, run, 2 * VARINT_ROOM) || !cursor_left(&run->unread))
        return false;
    run->ts = (int64_t)((uint64_t)run->ts + varint_take(&run->unread));
    run->size = (size_t)varint_take(&run->unread);
    return true;
}

/* A run waits under its first time, and takes no memory until that comes. */
static bool open_next_group(struct sorter_store *store)
{
    size_t first = store->merged ? (size_t)(store->merged - store->runs) : 0, count = 0;
    first += store->merged_count;
    if (first == store->run_count)
        return false;
    struct sorted_run *runs = store->merged = store->runs + first;
    while (first + count < store->run_count && runs[count].group == runs->group)
        count++;
    tournament_free(store->tournament);
    store->tournament = tournament_new(store->merged_count = count);
    for (size_t i = 0; i < count; i++)
        tournament_enter(store->tournament, i, runs[i].ts);
    return true;
}

static ALWAYS_INLINE bool merge_next(struct sorter_store *store, struct sorted *item)
{
    if (LIKELY(store->has_given)) {
        size_t index = tournament_winner(store->tournament);
        struct sorted_run *run = &store->merged[index];
        if (LIKELY(advance(store, run))) {
            tournament_enter(store->tournament, index, run->ts);
        } else {
            free(run->block);
            run->block = NULL;
            tournament_end(store->tournament, index);
        }
    }
    bool has_more =
        (store->merged && !tournament_is_over(store->tournament)) || open_next_group(store);
    if (!(store->has_given = has_more && !store->failure))
        return false;
    struct sorted_run *run = &store->merged[tournament_winner(store->tournament)];
    if ((UNLIKELY(!run->unread.at) && !advance(store, run)) || !need(store, run, run->size))
        return store->has_given = false;
    *item = (struct sorted){
        run->ts, run->group, {.at = run->unread.at, .end = run->unread.at + run->size}};
    run->unread.at += run->size;
    return true;
}

static void fill_report(const struct sorter_store *store, struct sorter_report *report)
{
    report->file_size = store->file_size;
    report->run_count = store->run_count;
    report->failure = store->failure;
}

static int64_t spill_chunk(void *context, size_t lane, void *report, size_t thread)
{
    struct sorter_store *store = context;
    (void)thread;
    make_runs(store, &store->chunks[lane], true);
    fill_report(store, report);
    return AHEAD_END;
}

static void take_report(struct sorter *sorter, const struct sorter_report *report)
{
    if (!report)
        return;
    sorter->file_size = report->file_size;
    sorter->run_count = report->run_count;
    if (report->failure && !sorter->has_failed)
        error_store("%s", report->failure);
    sorter->has_failed = report->failure;
}

static void swap_chunks(struct sorter_chunk *a, struct sorter_chunk *b)
{
    struct sorter_chunk other = *a;
    *a = *b;
    *b = other;
}

/* A depth of 1 keeps the thread from this chunk until the one before has been collected. */
static NEVER_INLINE void spill(struct sorter *sorter)
{
    size_t lane = sorter->spill_count % 2, ready = sorter->uses_thread ? !lane : lane;
    if (!sorter->store) {
        sorter->store = NEW(struct sorter_store);
        sorter->ahead = ahead_new((struct ahead_work){2, 1, sizeof(struct sorter_report),
                                                      sorter->store, spill_chunk, NULL});
        ahead_start_threads(sorter->ahead, sorter->uses_thread ? 2 : 1);
    }
    swap_chunks(&sorter->chunk, &sorter->store->chunks[lane]);
    ahead_open(sorter->ahead, lane, (int64_t)sorter->spill_count++);
    take_report(sorter, ahead_next(sorter->ahead, ready));
    swap_chunks(&sorter->chunk, &sorter->store->chunks[ready]);
}

bool sorter_end(struct sorter *sorter, uint32_t group, int64_t ts)
{
    struct sorter_chunk *chunk = &sorter->chunk;
    size_t start = sorter->item_start, size = chunk->bytes.size;
    store_u32(chunk->bytes.data + start, (uint32_t)(size - start - sizeof(uint32_t)));
    if (UNLIKELY(chunk->count == chunk->capacity))
        GROW(chunk->keys, chunk->capacity, chunk->count + 1);
    chunk->keys[chunk->count++] = (struct sorter_key){ts, group, (uint32_t)start};
    sorter->total++;
    size_t limit = sorter->chunk_limit ? sorter->chunk_limit
                   : sorter->uses_thread && sorter->spill_count < SMALL_CHUNK_COUNT
                       ? SMALL_CHUNK_SIZE
                       : CHUNK_LIMIT;
    if (LIKELY(size + chunk->count * sizeof *chunk->keys < limit))
        return false;
    spill(sorter);
    return true;
}

static int compare_runs(const void *left, const void *right)
{
    const struct sorted_run *a = left, *b = right;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

static void free_chunk(struct sorter_chunk *chunk)
{
    buffer_free(&chunk->bytes);
    free(chunk->keys);
    *chunk = (struct sorter_chunk){0};
}

static void stop_spilling(struct sorter *sorter)
{
    ahead_free(sorter->ahead);
    sorter->ahead = NULL;
    free_chunk(&sorter->chunk);
    free_chunk(&sorter->store->chunks[0]);
    free_chunk(&sorter->store->chunks[1]);
    free(sorter->store->spare);
    sorter->store->spare = NULL;
}

bool sorter_seal(struct sorter *sorter)
{
    struct sorter_report report;
    if (sorter->spill_count)
        ahead_next(sorter->ahead, (sorter->spill_count - 1) % 2);
    else
        sorter->store = NEW(struct sorter_store);
    struct sorter_store *store = sorter->store;
    if (sorter->chunk.count)
        make_runs(store, &sorter->chunk, sorter->spill_count);
    if (sorter->spill_count)
        write_out(store);
    stop_spilling(sorter);
    if (store->run_count)
        qsort(store->runs, store->run_count, sizeof *store->runs, compare_runs);
    fill_report(store, &report);
    take_report(sorter, &report);
    return !sorter->has_failed;
}

bool sorter_next(struct sorter *sorter, struct sorted *item)
{
    struct sorter_report report;
    if (!sorter->store)
        return false;
    if (LIKELY(merge_next(sorter->store, item)))
        return true;
    fill_report(sorter->store, &report);
    take_report(sorter, &report);
    return false;
}

void sorter_free(struct sorter *sorter)
{
    struct sorter_store *store = sorter->store;
    free_chunk(&sorter->chunk);
    if (store) {
        stop_spilling(sorter);
        for (size_t i = 0; i < store->run_count; i++)
            free(store->runs[i].block);
        free(store->runs);
        buffer_free(&store->out);
        tournament_free(store->tournament);
        if (store->has_file)
            close(store->fd);
        free(store->failure);
        free(store);
    }
    *sorter = (struct sorter){0};
}
