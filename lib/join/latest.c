#include "join/latest.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"

/* What the map and malloc take for an entry, besides its bytes. */
enum { ENTRY_COST = 96 };

struct entry {
    char *packed; /* a u32 count and so many values; fields that were met later are absent */
    size_t size;
    int64_t since;
    struct past past;
};

struct binding {
    struct key key;
    size_t count;
    struct column columns[];
};

static void add_field(struct latest *latest, const char *name, const char *source_name)
{
    GROW(latest->fields, latest->field_capacity, latest->field_count + 1);
    latest->fields[latest->field_count++] =
        (struct taken_field){mem_string(name), mem_string(source_name), HINT_NONE};
}

void latest_init(struct latest *latest, const struct list *keys, const struct name_pairs *taken,
                 struct names *input, size_t history_cap)
{
    *latest = (struct latest){.entries = MAP_OF(struct entry), .takes_all = !taken->left.count};
    side_init(&latest->side, keys);
    past_store_init(&latest->pasts, history_cap);
    side_want(&latest->side, input, keys);
    side_want(&latest->side, input, &taken->right);
    for (size_t i = 0; i < taken->left.count; i++)
        add_field(latest, taken->left.items[i], taken->right.items[i]);
}

static bool is_taken(const struct latest *latest, const char *name)
{
    for (size_t i = 0; i < latest->field_count; i++)
        if (strcmp(latest->fields[i].name, name) == 0)
            return true;
    return false;
}

bool latest_declare(struct latest *latest, const struct type *type)
{
    struct key key;
    side_bind(&latest->side, type, &key);
    for (size_t i = 0; latest->takes_all && key.is_declared && i < type->field_count; i++) {
        const char *name = type->fields[i].name;
        if (!is_envelope_name(name) && !list_has(latest->side.keys, name) &&
            !is_taken(latest, name))
            add_field(latest, name, name);
    }
    if (latest->field_count > FIELD_LIMIT)
        return error_set("more than the limit of %d fields; choose some with --take", FIELD_LIMIT);
    struct binding *binding = type_cache_add(
        &latest->bindings, type, sizeof *binding + latest->field_count * sizeof(struct column));
    binding->key = key;
    binding->count = latest->field_count;
    for (size_t i = 0; i < binding->count; i++) {
        struct taken_field *taken = &latest->fields[i];
        binding->columns[i] = type_column(type, taken->source_name);
        if (binding->columns[i].field && key.is_declared)
            taken->hint = binding->columns[i].field->hint;
    }
    return true;
}

static bool refuse(const char *limit)
{
    return error_set("what is kept for the join is past the limit of %s; pass only the records and "
                     "take only the fields that it needs",
                     limit);
}

bool latest_pack_key(const struct latest *latest, const struct record *record, struct buffer *key)
{
    const struct binding *binding = type_cache_get(&latest->bindings, record->type);
    return key_pack(&binding->key, record, key);
}

bool latest_put(struct latest *latest, const struct buffer *key, const struct record *record,
                int64_t since, bool continues)
{
    const struct binding *binding = type_cache_get(&latest->bindings, record->type);
    struct buffer *packed = &latest->packed;
    packed->size = 0;
    buffer_add_u32(packed, (uint32_t)binding->count);
    for (size_t i = 0; i < binding->count && packed->size <= LATEST_SIZE_LIMIT; i++)
        value_pack(packed, record_column(record, binding->columns[i]));
    bool added;
    struct entry *entry = map_put(&latest->entries, key->data, key->size, &added);
    latest->size += (added ? ENTRY_COST + key->size : 0) + packed->size - entry->size;
    if (latest->entries.count > LATEST_LIMIT)
        return refuse("4194304 keys");
    if (latest->size > LATEST_SIZE_LIMIT)
        return refuse("512 MiB");
    if (!continues)
        past_clear(&entry->past);
    else if (entry->size == packed->size && memcmp(entry->packed, packed->data, packed->size) == 0)
        return true;
    else if (!added && entry->since < since)
        past_store_add(&latest->pasts, &entry->past,
                       (struct held_value){entry->since, since, entry->packed}, entry->size);
    if (packed->size != entry->size)
        entry->packed = mem_resize(entry->packed, 1, packed->size);
    memcpy(entry->packed, packed->data, packed->size);
    entry->size = packed->size;
    entry->since = since;
    return true;
}

bool latest_find(const struct latest *latest, const struct buffer *key, int64_t time,
                 struct held_value *found)
{
    const struct entry *entry = key ? map_find(&latest->entries, key->data, key->size) : NULL;
    if (entry && time < entry->since)
        return past_find(&entry->past, entry->since, time, found);
    *found = (struct held_value){entry ? entry->since : INT64_MIN, INT64_MAX,
                                 entry ? entry->packed : NULL};
    return true;
}

void latest_unpack(const struct latest *latest, const struct held_value *found,
                   struct value *values)
{
    size_t count = found->bytes ? load_u32(found->bytes) : 0;
    const char *at = count ? found->bytes + sizeof(uint32_t) : NULL;
    for (size_t i = 0; i < latest->field_count; i++)
        values[i] = i < count ? value_unpack(&at) : NO_VALUE;
}

void latest_clear(struct latest *latest)
{
    for (struct entry *each = map_first(&latest->entries); each; each = map_next(each))
        free(each->packed);
    past_store_clear(&latest->pasts);
    map_free(&latest->entries);
    latest->size = 0;
}

void latest_free(struct latest *latest)
{
    latest_clear(latest);
    for (size_t i = 0; i < latest->field_count; i++) {
        free(latest->fields[i].name);
        free(latest->fields[i].source_name);
    }
    free(latest->fields);
    side_free(&latest->side);
    type_cache_free(&latest->bindings);
    buffer_free(&latest->packed);
}
