#include "stream/string_table.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/mem.h"

void string_table_init(struct string_table *table)
{
    *table = (struct string_table){.entries = mem_alloc(ID_COUNT, sizeof *table->entries)};
    string_table_reset(table);
}

void string_table_reset(struct string_table *table)
{
    static atomic_uint epochs;
    memset(table->entries, 0, table->count * sizeof *table->entries);
    table->epoch = epochs++ % UINT32_MAX + 1;
    table->count = table->bytes.size = 0;
    string_table_add(table, "", 0);
}

void string_table_free(struct string_table *table)
{
    free(table->entries);
    buffer_free(&table->bytes);
}

uint16_t string_table_add(struct string_table *table, const char *bytes, size_t size)
{
    table->entries[table->count] =
        (struct string_entry){(uint32_t)table->bytes.size, (uint32_t)size};
    buffer_add(&table->bytes, bytes, size);
    buffer_add_byte(&table->bytes, '\0');
    return (uint16_t)table->count++;
}

void string_memo_restart(struct string_memo *memo, unsigned epoch)
{
    if (!memo->notes)
        memo->notes = mem_alloc(ID_COUNT, sizeof *memo->notes);
    memset(memo->notes, 0, memo->used * sizeof *memo->notes);
    memo->used = 0;
    memo->epoch = epoch;
}

void string_memo_free(struct string_memo *memo)
{
    free(memo->notes);
    *memo = (struct string_memo){0};
}
