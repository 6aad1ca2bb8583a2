#include "read/perfetto/catalog.h"

#include <stdlib.h>

#include "base/mem.h"

void catalog_init(struct catalog *catalog)
{
    *catalog =
        (struct catalog){.generics = INT_MAP_OF(struct pooled), .host_ids = INT_MAP_OF(int32_t)};
}

void catalog_free(struct catalog *catalog)
{
    sorter_free(&catalog->sorter);
    for (size_t i = 0; i < catalog->machine_count; i++)
        clocks_free(&catalog->machines[i].clocks);
    free(catalog->machines);
    free(catalog->traces);
    tasks_free(&catalog->tasks);
    track_table_free(&catalog->tracks);
    int_map_free(&catalog->generics);
    int_map_free(&catalog->host_ids);
    buffer_free(&catalog->texts);
    shared_texts_free(&catalog->shared);
}

void catalog_add_trace(struct catalog *catalog, uint32_t machine)
{
    GROW(catalog->traces, catalog->trace_capacity, catalog->trace_count + 1);
    catalog->machines[machine].trace = (uint32_t)catalog->trace_count;
    catalog->traces[catalog->trace_count++] = machine;
    catalog->bytes += 2 * sizeof *catalog->traces;
}

void catalog_keep(struct catalog *catalog, struct pooled *text, struct value bytes)
{
    if (!bytes.size || value_compare(catalog_text(catalog, *text), bytes) == 0)
        return;
    if (text->size == bytes.size) {
        memcpy(catalog->texts.data + text->offset, bytes.bytes, bytes.size);
        return;
    }
    *text = (struct pooled){(uint32_t)catalog->texts.size, bytes.size};
    buffer_add(&catalog->texts, bytes.bytes, bytes.size);
    catalog->bytes += bytes.size;
}
