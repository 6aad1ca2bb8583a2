#include "read/perfetto/catalog.h"

#include <stdlib.h>

void catalog_init(struct catalog *catalog)
{
    *catalog =
        (struct catalog){.generics = INT_MAP_OF(struct pooled), .unknown = INT_MAP_OF(uint64_t)};
}

void catalog_free(struct catalog *catalog)
{
    sorter_free(&catalog->sorter);
    for (size_t i = 0; i < catalog->machine_count; i++)
        clocks_free(&catalog->machines[i].clocks);
    free(catalog->machines);
    int_map_free(&catalog->tasks.map);
    track_table_free(&catalog->tracks);
    int_map_free(&catalog->generics);
    int_map_free(&catalog->unknown);
    buffer_free(&catalog->texts);
}

void catalog_keep(struct catalog *catalog, struct pooled *text, struct value bytes)
{
    if (!bytes.size || value_compare(catalog_text(catalog, *text), bytes) == 0)
        return;
    *text = (struct pooled){(uint32_t)catalog->texts.size, bytes.size};
    buffer_add(&catalog->texts, bytes.bytes, bytes.size);
    catalog->bytes += bytes.size;
}

void catalog_count_unknown(struct catalog *catalog, uint32_t number)
{
    if (catalog->unknown.count >= UNKNOWN_KIND_LIMIT && !int_map_find(&catalog->unknown, number))
        number = 0;
    ++*(uint64_t *)int_map_put(&catalog->unknown, number);
}
