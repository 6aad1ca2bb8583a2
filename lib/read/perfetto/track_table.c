/* A hash table whose entries lie in a log, each chained to the one before it in its bucket. Events
 * mostly ask for tracks in the order of the log, so a few cached blocks save most reads. */
#include "read/perfetto/track_table.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/mem.h"

enum { BUCKET_BITS = 18, LATEST_SIZE = 1 << 20, BLOCK_SIZE = 2048, BLOCK_COUNT = 256 };
enum { FIXED_SIZE = offsetof(struct track_entry, name) };

/* A place is 1 + an offset in the log, or 0 for none. */
struct track_bucket {
    uint32_t place;
    uint32_t filter; /* two bits for each key in the chain, so that a new one seldom walks it */
};

struct link {
    int64_t key;
    uint64_t place;
};

struct track_block {
    uint32_t number; /* from 1 */
    char bytes[BLOCK_SIZE];
};

static struct track_bucket *bucket_of(const struct track_table *table, int64_t key, uint32_t *bits)
{
    uint32_t hash = hash_u64((uint64_t)key);
    *bits = 1U << hash % 32 | 1U << hash / 32 % 32;
    return &table->buckets[hash >> (32 - BUCKET_BITS)];
}

/* After a failure the bytes are zeros, which end a chain. */
static const char *block_at(struct track_table *table, size_t number)
{
    struct track_block *block = &table->blocks[number % BLOCK_COUNT];
    if (block->number != number + 1 && !table->has_failed)
        table->has_failed = !file_read_at(table->fd, file_scratch_name(), block->bytes, BLOCK_SIZE,
                                          number * BLOCK_SIZE);
    block->number = (uint32_t)number + 1;
    return table->has_failed ? memset(block->bytes, 0, BLOCK_SIZE) : block->bytes;
}

/* Returns the offset after what was read. */
static size_t read_log(struct track_table *table, size_t offset, void *into, size_t size)
{
    char *to = into;
    for (size_t part; size && offset < table->file_size; offset += part, to += part, size -= part) {
        part = MIN(size, BLOCK_SIZE - offset % BLOCK_SIZE);
        memcpy(to, block_at(table, offset / BLOCK_SIZE) + offset % BLOCK_SIZE, part);
    }
    if (size)
        memcpy(to, table->latest.data + (offset - table->file_size), size);
    return offset + size;
}

bool track_table_find(struct track_table *table, int64_t key, struct track_entry *entry)
{
    memset(entry, 0, FIXED_SIZE);
    if (!table->buckets)
        return false;
    uint32_t bits;
    const struct track_bucket *bucket = bucket_of(table, key, &bits);
    struct link link = {.place = (bucket->filter & bits) == bits ? bucket->place : 0};
    while (link.place && !table->has_failed) {
        size_t offset = read_log(table, (size_t)link.place - 1, &link, sizeof link);
        if (link.key == key) {
            offset = read_log(table, offset, entry, FIXED_SIZE);
            read_log(table, offset, entry->name, entry->name_size);
            break;
        }
    }
    return entry->is_described;
}

static void spill(struct track_table *table)
{
    struct buffer *latest = &table->latest;
    if (!table->file_size && (table->has_failed = (table->fd = file_scratch()) < 0))
        return;
    if (!table->blocks)
        table->blocks = mem_alloc(BLOCK_COUNT, sizeof *table->blocks);
    size_t size = latest->size / BLOCK_SIZE * BLOCK_SIZE;
    table->has_failed = !file_write(table->fd, file_scratch_name(), latest->data, size);
    table->file_size += (uint32_t)size;
    latest->size -= size;
    memmove(latest->data, latest->data + size, latest->size);
}

size_t track_table_put(struct track_table *table, int64_t key, struct track_entry *entry)
{
    struct track_entry known;
    size_t size = FIXED_SIZE + entry->name_size;
    entry->is_described = true;
    /* Producers describe their tracks again and again. */
    if (track_table_find(table, key, &known) && known.name_size == entry->name_size &&
        memcmp(&known, entry, size) == 0)
        return 0;
    if (!table->buckets)
        table->buckets = mem_alloc(1 << BUCKET_BITS, sizeof *table->buckets);
    if (table->latest.size + sizeof(struct link) + size >= LATEST_SIZE && !table->has_failed)
        spill(table);
    uint32_t bits;
    struct track_bucket *bucket = bucket_of(table, key, &bits);
    struct link link = {key, bucket->place};
    bucket->place = table->file_size + (uint32_t)table->latest.size + 1;
    bucket->filter |= bits;
    buffer_add(&table->latest, &link, sizeof link);
    buffer_add(&table->latest, entry, size);
    return sizeof link + size;
}

void track_table_free(struct track_table *table)
{
    if (table->file_size)
        close(table->fd);
    free(table->buckets);
    free(table->blocks);
    buffer_free(&table->latest);
    *table = (struct track_table){0};
}
