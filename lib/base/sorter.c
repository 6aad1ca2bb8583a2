#include "base/sorter.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "base/varint.h"

enum { CHUNK_LIMIT = 4 << 20, WRITE_SIZE = 256 * 1024 };
/* The runs that are being merged share the budget. */
enum { READ_BUDGET = 8 << 20, READ_LEAST = 2048, READ_MOST = 128 * 1024 };

/* Each item in a run is its time less the one before, its size, and its bytes. */
struct sorted_run {
    uint32_t group;
    int64_t ts; /* of the current item; at first, of the first */
    uint64_t start, offset, end;
    char *block;
    struct cursor unread;
    size_t size; /* of the current item, whose bytes come next */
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
static const struct sorter_key *sort_keys(struct sorter *sorter)
{
    size_t count = sorter->count, stretches = 0;
    struct sorter_key *from = sorter->keys;
    struct sorter_key *to = sorter->spare = mem_resize(sorter->spare, count + 1, sizeof *to);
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

static void write_out(struct sorter *sorter)
{
    if (!sorter->has_file && !sorter->has_failed)
        sorter->has_failed = !(sorter->has_file = (sorter->fd = file_scratch()) >= 0);
    if (!sorter->has_failed)
        sorter->has_failed =
            !file_write(sorter->fd, file_scratch_name(), sorter->out.data, sorter->out.size);
    sorter->file_size += sorter->out.size;
    sorter->out.size = 0;
}

/* One run for each group of the chunk. */
static void make_runs(struct sorter *sorter, bool to_file)
{
    const struct sorter_key *key = sort_keys(sorter), *end = key + sorter->count;
    struct buffer *out = &sorter->out;
    while (key < end) {
        uint64_t start = sorter->file_size + out->size;
        struct sorted_run run = {
            .group = key->group, .ts = key->ts, .start = start, .offset = start};
        for (int64_t ts = run.ts; key < end && key->group == run.group; ts = key++->ts) {
            const char *item = sorter->bytes.data + key->offset;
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
                write_out(sorter);
        }
        run.end = sorter->file_size + out->size;
        GROW(sorter->runs, sorter->run_capacity, sorter->run_count + 1);
        sorter->runs[sorter->run_count++] = run;
    }
    sorter->count = sorter->bytes.size = 0;
}

bool sorter_end(struct sorter *sorter, uint32_t group, int64_t ts)
{
    size_t start = sorter->item_start, size = sorter->bytes.size;
    store_u32(sorter->bytes.data + start, (uint32_t)(size - start - sizeof(uint32_t)));
    if (UNLIKELY(sorter->count == sorter->capacity))
        GROW(sorter->keys, sorter->capacity, sorter->count + 1);
    sorter->keys[sorter->count++] = (struct sorter_key){ts, group, (uint32_t)start};
    sorter->total++;
    if (LIKELY(size + sorter->count * sizeof *sorter->keys <
               (sorter->chunk_limit ? sorter->chunk_limit : CHUNK_LIMIT)))
        return false;
    make_runs(sorter, true);
    return true;
}

static int compare_runs(const void *left, const void *right)
{
    const struct sorted_run *a = left, *b = right;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

static void free_chunk(struct sorter *sorter)
{
    buffer_free(&sorter->bytes);
    free(sorter->keys);
    free(sorter->spare);
    sorter->keys = sorter->spare = NULL;
    sorter->capacity = 0;
}

bool sorter_seal(struct sorter *sorter)
{
    bool has_spilled = sorter->run_count;
    if (sorter->count)
        make_runs(sorter, has_spilled);
    if (has_spilled)
        write_out(sorter);
    free_chunk(sorter);
    if (sorter->run_count)
        qsort(sorter->runs, sorter->run_count, sizeof *sorter->runs, compare_runs);
    return !sorter->has_failed;
}

/* Makes `size` bytes unread, or all that the run has left. */
static bool fill(struct sorter *sorter, struct sorted_run *run, size_t size)
{
    if (!sorter->has_file) {
        run->unread.at = sorter->out.data + run->offset;
        run->unread.end = sorter->out.data + run->end;
        run->offset = run->end;
        return true;
    }
    size_t kept = cursor_left(&run->unread);
    size_t usual = MIN(MAX(READ_BUDGET / sorter->merged_count, READ_LEAST), READ_MOST);
    size_t more = (size_t)MIN(MAX(size, usual) - kept, run->end - run->offset);
    if (kept)
        memmove(run->block, run->unread.at, kept);
    /* Exactly, so that a run does not keep the room of one large item. */
    run->block = mem_resize(run->block, MAX(size, usual) + PADDING, 1);
    char *into = run->block + kept;
    run->unread = (struct cursor){.at = run->block, .end = into + more};
    sorter->has_failed = !file_read_at(sorter->fd, file_scratch_name(), into, more, run->offset);
    run->offset += more;
    return !sorter->has_failed;
}

static inline bool need(struct sorter *sorter, struct sorted_run *run, size_t size)
{
    return LIKELY(cursor_left(&run->unread) >= size) || run->offset == run->end ||
           fill(sorter, run, size);
}

/* Only the item's head is read, so that the large items of many runs are not in memory at once. */
static bool advance(struct sorter *sorter, struct sorted_run *run)
{
    if (!need(sorter, run, 2 * VARINT_ROOM) || !cursor_left(&run->unread))
        return false;
    run->ts = (int64_t)((uint64_t)run->ts + varint_take(&run->unread));
    run->size = (size_t)varint_take(&run->unread);
    return true;
}

/* A run waits under its first time, and takes no memory until that comes. */
static bool open_next_group(struct sorter *sorter)
{
    size_t first = sorter->merged ? (size_t)(sorter->merged - sorter->runs) : 0, count = 0;
    first += sorter->merged_count;
    if (first == sorter->run_count)
        return false;
    struct sorted_run *runs = sorter->merged = sorter->runs + first;
    while (first + count < sorter->run_count && runs[count].group == runs->group)
        count++;
    tournament_free(sorter->tournament);
    sorter->tournament = tournament_new(sorter->merged_count = count);
    for (size_t i = 0; i < count; i++)
        tournament_enter(sorter->tournament, i, runs[i].ts);
    return true;
}

bool sorter_next(struct sorter *sorter, struct sorted *item)
{
    if (LIKELY(sorter->has_given)) {
        size_t index = tournament_winner(sorter->tournament);
        struct sorted_run *run = &sorter->merged[index];
        if (LIKELY(advance(sorter, run))) {
            tournament_enter(sorter->tournament, index, run->ts);
        } else {
            free(run->block);
            run->block = NULL;
            tournament_end(sorter->tournament, index);
        }
    }
    bool has_more =
        (sorter->merged && !tournament_is_over(sorter->tournament)) || open_next_group(sorter);
    if (!(sorter->has_given = has_more && !sorter->has_failed))
        return false;
    struct sorted_run *run = &sorter->merged[tournament_winner(sorter->tournament)];
    if ((UNLIKELY(!run->unread.at) && !advance(sorter, run)) || !need(sorter, run, run->size))
        return sorter->has_given = false;
    *item = (struct sorted){
        run->ts, run->group, {.at = run->unread.at, .end = run->unread.at + run->size}};
    run->unread.at += run->size;
    return true;
}

void sorter_free(struct sorter *sorter)
{
    free_chunk(sorter);
    for (size_t i = 0; i < sorter->run_count; i++)
        free(sorter->runs[i].block);
    free(sorter->runs);
    buffer_free(&sorter->out);
    tournament_free(sorter->tournament);
    if (sorter->has_file)
        close(sorter->fd);
    *sorter = (struct sorter){0};
}
