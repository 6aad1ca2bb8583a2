/* The strings and arrays that rows refer to by id. Id 0, and any id not yet given out, is empty. */
#ifndef TK_STREAM_STRING_TABLE_H
#define TK_STREAM_STRING_TABLE_H

#include "stream/format.h"
#include "stream/value.h"

struct string_table {
    /* Changes at each reset, and is unique in the process and never 0. Anything that is cached by
     * string id holds only while this stays the same. */
    unsigned epoch;
    size_t count; /* the next id */
    struct string_entry {
        uint32_t offset, size;
    } * entries; /* ID_COUNT of them */
    struct buffer bytes;
};

void string_table_init(struct string_table *table);
void string_table_reset(struct string_table *table);
void string_table_free(struct string_table *table);

/* The caller keeps `count` below ID_COUNT. Moves the bytes of earlier entries. */
uint16_t string_table_add(struct string_table *table, const char *bytes, size_t size);

/* A NUL follows the bytes, and PADDING more can be read. */
static inline struct value string_table_get(const struct string_table *table, uint16_t id)
{
    struct string_entry entry = table->entries[id];
    return value_string(table->bytes.data + entry.offset, entry.size);
}

/* Something small for each string of one table, such as the result of a test on it, worked out
 * once. All are 0 until set, and again after a reset. A zeroed memo is empty. */
struct string_memo {
    unsigned epoch;
    size_t used;
    uint32_t *notes;
};

void string_memo_restart(struct string_memo *memo, unsigned epoch);
void string_memo_free(struct string_memo *memo);

static inline uint32_t string_memo_get(struct string_memo *memo, const struct string_table *table,
                                       uint16_t id)
{
    if (UNLIKELY(memo->epoch != table->epoch))
        string_memo_restart(memo, table->epoch);
    return memo->notes[id];
}

/* After string_memo_get for that id. Returns the note. */
static inline uint32_t string_memo_set(struct string_memo *memo, uint16_t id, uint32_t note)
{
    memo->used = MAX(memo->used, (size_t)id + 1);
    return memo->notes[id] = note;
}

#endif
