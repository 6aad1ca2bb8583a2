/* The tracks that a trace describes, in bounded memory. Each async slice and each thread may have
 * one of its own, so all but the latest MiB of them go to a scratch file. */
#ifndef TK_READ_PERFETTO_TRACK_TABLE_H
#define TK_READ_PERFETTO_TRACK_TABLE_H

#include "stream/format.h"
#include "stream/value.h"

struct track_entry {
    uint64_t parent;
    int64_t multiplier;
    int32_t pid, tid;
    int32_t writer; /* the host's pid of the process that described it, or 0 */
    uint32_t name_size;
    bool is_thread, is_process, is_incremental, is_described;
    char name[NAME_LIMIT];
};

/* A zeroed one is empty. */
struct track_table {
    bool has_failed; /* it sticks, and the error is set when it happens */

    struct track_bucket *buckets;
    struct track_block *blocks;
    struct buffer latest;
    uint32_t file_size;
    int fd; /* if the file has a size */
};

/* False, with a blank entry, if there is no such track. */
bool track_table_find(struct track_table *table, int64_t key, struct track_entry *entry);

/* Adds or replaces one, and returns the bytes that this took. The caller keeps their sum well below
 * 4 GB. */
size_t track_table_put(struct track_table *table, int64_t key, struct track_entry *entry);

void track_table_free(struct track_table *table);

/* Borrows from the entry. */
static inline struct value track_entry_name(const struct track_entry *entry)
{
    return value_string(entry->name, entry->name_size);
}

#endif
