#include "agg/tallies.h"

#include <stdlib.h>

#include "base/mem.h"

/* In a run, each key follows its size as a u32 and its count as a u64. */
enum { HEAD_SIZE = 12, BLOCK_SIZE = 8 << 10 };
enum { KEYS_IN_MEMORY = 1 << 16, KEY_MEMORY = 2 << 20, RUN_MEMORY = 1 << 20 };

static bool put(struct spill *runs, const char *key, size_t size, uint64_t count)
{
    char head[HEAD_SIZE];
    store_u32(head, (uint32_t)size);
    store_u64(head + 4, count);
    return spill_add(runs, head, sizeof head, RUN_MEMORY) && spill_add(runs, key, size, RUN_MEMORY);
}

/* The next `size` bytes; NULL on failure. */
static const char *take(struct tally_reader *reader, size_t size)
{
    if (!reader->block.data || reader->block.size - reader->used < size) {
        size_t wanted = (size_t)MIN(MAX(size, BLOCK_SIZE), reader->end - reader->at);
        reader->block.size = reader->used = 0;
        reader->failed =
            !spill_read(reader->runs, reader->at, buffer_extend(&reader->block, wanted), wanted);
    }
    reader->at += size;
    reader->used += size;
    return reader->failed ? NULL : reader->block.data + reader->used - size;
}

bool tally_next(struct tally_reader *reader)
{
    const char *head = reader->at < reader->end && !reader->failed ? take(reader, HEAD_SIZE) : NULL;
    if (!head)
        return false;
    reader->key_size = load_u32(head);
    reader->count = load_u64(head + 4);
    return (reader->key = take(reader, reader->key_size));
}

struct tally_reader tallies_read(const struct tallies *tallies)
{
    return (struct tally_reader){.runs = &tallies->runs, .end = spill_size(&tallies->runs)};
}

bool tally_reader_close(struct tally_reader *reader)
{
    buffer_free(&reader->block);
    return !reader->failed;
}

/* The readers that have a key, from the greatest key to the least. */
struct run_queue {
    struct tally_reader *readers[TALLY_RUN_CAP];
    size_t count;
};

static int compare_readers(const struct tally_reader *a, const struct tally_reader *b)
{
    return keys_compare(a->key, a->key_size, b->key, b->key_size);
}

static void enqueue_next(struct run_queue *queue, struct tally_reader *reader)
{
    if (!tally_next(reader))
        return;
    size_t low = 0;
    for (size_t high = queue->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_readers(queue->readers[middle], reader) >= 0)
            low = middle + 1;
        else
            high = middle;
    }
    memmove(queue->readers + low + 1, queue->readers + low,
            (queue->count++ - low) * sizeof *queue->readers);
    queue->readers[low] = reader;
}

static bool merge_runs(struct tallies *tallies)
{
    struct tally_reader *readers = mem_alloc(tallies->run_count, sizeof *readers);
    struct run_queue queue = {0};
    struct spill merged = {0};
    bool ok = true;
    for (size_t i = 0; i < tallies->run_count; i++) {
        readers[i] = (struct tally_reader){.runs = &tallies->runs,
                                           .at = i ? tallies->run_ends[i - 1] : 0,
                                           .end = tallies->run_ends[i]};
        enqueue_next(&queue, &readers[i]);
    }
    while (ok && queue.count) {
        struct tally_reader *least = queue.readers[--queue.count];
        if (queue.count && !compare_readers(least, queue.readers[queue.count - 1]))
            queue.readers[queue.count - 1]->count += least->count;
        else
            ok = put(&merged, least->key, least->key_size, least->count);
        enqueue_next(&queue, least);
    }
    for (size_t i = 0; i < tallies->run_count; i++)
        ok &= tally_reader_close(&readers[i]);
    free(readers);
    spill_free(&tallies->runs);
    tallies->runs = merged;
    tallies->run_ends[0] = spill_size(&merged);
    tallies->run_count = 1;
    return ok;
}

static bool write_run(struct tallies *tallies)
{
    uint32_t *order = groups_in_order(&tallies->groups);
    bool ok = true;
    for (uint32_t i = 0; ok && i < tallies->groups.keys.count; i++) {
        size_t size;
        const char *key = key_set_at(&tallies->groups.keys, order[i], &size);
        ok = put(&tallies->runs, key, size, tallies->counts[order[i]]);
        tallies->counts[order[i]] = 0;
    }
    free(order);
    groups_clear(&tallies->groups);
    tallies->run_ends[tallies->run_count++] = spill_size(&tallies->runs);
    return ok && (tallies->run_count < TALLY_RUN_CAP || merge_runs(tallies));
}

bool tallies_count(struct tallies *tallies, uint32_t group, uint64_t count)
{
    if (group == NO_KEY)
        return false;
    if (group >= tallies->capacity)
        GROW(tallies->counts, tallies->capacity, (size_t)group + 1);
    tallies->counts[group] += count;
    const struct key_set *keys = &tallies->groups.keys;
    return (keys->count < KEYS_IN_MEMORY && keys->bytes.size < KEY_MEMORY) || write_run(tallies);
}

bool tallies_add(struct tallies *tallies, const struct buffer *key, uint64_t count)
{
    return tallies_count(tallies, groups_put(&tallies->groups, key), count);
}

bool tallies_close(struct tallies *tallies)
{
    return write_run(tallies) && (tallies->run_count == 1 || merge_runs(tallies));
}

void tallies_clear(struct tallies *tallies)
{
    spill_free(&tallies->runs);
    tallies->run_count = 0;
}

void tallies_free(struct tallies *tallies)
{
    groups_free(&tallies->groups);
    spill_free(&tallies->runs);
    free(tallies->counts);
}
