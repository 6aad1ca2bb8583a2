#include "join/latest.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"

/* What the map and malloc take for an entry, besides its bytes. */
enum { ENTRY_COST = 96 };

struct entry {
    char *packed;
    uint32_t room, count; /* fields that were met later are absent */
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
                 struct names *input)
{
    *latest = (struct latest){
        .side.keys = keys, .entries = MAP_OF(struct entry), .takes_all = !taken->left.count};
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

bool latest_put(struct latest *latest, const struct record *record)
{
    const struct binding *binding = type_cache_get(&latest->bindings, record->type);
    struct buffer *packed = &latest->packed;
    if (!key_pack(&binding->key, record, &latest->key)) {
        latest->keyless_count++;
        return true;
    }
    packed->size = 0;
    for (size_t i = 0; i < binding->count && packed->size <= LATEST_SIZE_LIMIT; i++)
        value_pack(packed, record_column(record, binding->columns[i]));
    bool added;
    struct entry *entry = map_put(&latest->entries, latest->key.data, latest->key.size, &added);
    latest->size += (added ? ENTRY_COST + latest->key.size : 0) +
                    (MAX(packed->size, entry->room) - entry->room);
    if (latest->entries.count > LATEST_LIMIT)
        return refuse("4194304 keys");
    if (latest->size > LATEST_SIZE_LIMIT)
        return refuse("512 MiB");
    if (packed->size > entry->room) {
        entry->packed = mem_resize(entry->packed, 1, packed->size);
        entry->room = (uint32_t)packed->size;
    }
    if (packed->size)
        memcpy(entry->packed, packed->data, packed->size);
    entry->count = (uint32_t)binding->count;
    return true;
}

bool latest_find(const struct latest *latest, const struct buffer *key, struct value *values)
{
    const struct entry *entry = key ? map_find(&latest->entries, key->data, key->size) : NULL;
    const char *at = entry ? entry->packed : NULL;
    for (size_t i = 0; i < latest->field_count; i++)
        values[i] = entry && i < entry->count ? value_unpack(&at) : NO_VALUE;
    return entry;
}

void latest_clear(struct latest *latest)
{
    for (struct entry *each = map_first(&latest->entries); each; each = map_next(each))
        free(each->packed);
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
    buffer_free(&latest->key);
    buffer_free(&latest->packed);
}
