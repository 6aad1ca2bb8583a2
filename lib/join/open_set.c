#include "join/open_set.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"

enum {
    WIDE_LOAD = 8, /* a field is read with one */
    KEY_COST = 80, /* what the map takes for a key, besides its bytes */
    SPARE_CAP = 1024,
    SPARE_ROOM_CAP = 1024,
};

struct origin *origin_new(const struct type *type)
{
    size_t size;
    struct type *copy = type_copy(type, type->id, NULL, &size);
    struct origin *origin = NEW(struct origin);
    *origin = (struct origin){1, size + type->field_count * sizeof(struct field), 0, copy};
    return origin;
}

void origin_release(struct origin *origin)
{
    if (!origin || --origin->references)
        return;
    free(origin->type);
    free(origin);
}

struct open_pair *open_set_find(const struct open_set *set, const struct buffer *key)
{
    struct open_pair **top = map_find(&set->tops, key->data, key->size);
    return top ? *top : NULL;
}

/* Stops once it is past the limit, so that the sum cannot wrap round. */
static size_t room_for(const struct record *record)
{
    const struct type *type = record->type;
    size_t room = type->row_size + (size_t)WIDE_LOAD;
    for (size_t i = 0; i < type->field_count && room <= OPEN_SIZE_LIMIT; i++)
        if (storage_is_interned(type->fields[i].storage))
            room += 4 + record->strings->entries[record_string_id(record, &type->fields[i])].size;
    return room;
}

static void copy_record(char *to, const struct record *record)
{
    const struct type *type = record->type;
    to = mempcpy(to, record->row, type->row_size);
    for (const struct field *field = type->fields; field < type->fields + type->field_count;
         field++) {
        if (!storage_is_interned(field->storage))
            continue;
        struct value text = string_table_get(record->strings, record_string_id(record, field));
        store_u32(to, text.size);
        to = mempcpy(to + 4, text.bytes, text.size);
    }
    memset(to, 0, WIDE_LOAD);
}

void open_pair_values(const struct open_pair *open, struct value *values)
{
    const struct type *type = open->origin->type;
    struct record record = {.type = type, .row = open->bytes};
    const char *text = open->bytes + type->row_size;
    for (size_t i = 0; i < type->field_count; i++) {
        const struct field *field = &type->fields[i];
        if (storage_is_interned(field->storage)) {
            values[i] = value_bytes(storage_kind(field->storage), text + 4, load_u32(text));
            text += 4 + values[i].size;
        } else {
            values[i] = record_value(&record, field);
        }
    }
}

static struct open_pair *allocate(struct open_set *set, size_t room)
{
    struct open_pair *open = set->spare;
    if (open) {
        set->spare = open->below;
        set->spare_count--;
        if (open->room >= room)
            return open;
    }
    open = mem_resize(open, 1, sizeof *open + room);
    open->room = (uint32_t)room;
    return open;
}

static bool refuse(const char *limit)
{
    return error_set("the open pairs are past the limit of %s; check that --on names the same "
                     "thing on both sides, or use --keep last",
                     limit);
}

bool open_set_add(struct open_set *set, const struct buffer *key, struct origin *origin,
                  const struct record *record, int64_t start)
{
    size_t room = room_for(record);
    if (set->count == OPEN_LIMIT)
        return refuse("2097152");
    if (set->size + room + key->size > OPEN_SIZE_LIMIT)
        return refuse("512 MiB");
    set->tops.value_size = sizeof(struct open_pair *);
    struct open_pair **top = map_put(&set->tops, key->data, key->size, NULL);
    struct open_pair *open = allocate(set, room);
    uint32_t held = open->room;
    memcpy(open, &(struct open_pair){start, false, origin, set->last, NULL, *top, top, held},
           offsetof(struct open_pair, bytes));
    copy_record(open->bytes, record);
    set->size += sizeof *open + held + (*top ? 0 : KEY_COST + key->size) +
                 (origin->open_count++ ? 0 : origin->size);
    origin->references++;
    *(set->last ? &set->last->later : &set->first) = open;
    *top = set->last = open;
    set->count++;
    return true;
}

void open_set_remove(struct open_set *set, struct open_pair *open)
{
    *(open->earlier ? &open->earlier->later : &set->first) = open->later;
    *(open->later ? &open->later->earlier : &set->last) = open->earlier;
    *open->top = open->below;
    if (!open->below) {
        size_t key_size;
        map_key(&set->tops, open->top, &key_size);
        set->size -= KEY_COST + key_size;
        map_remove(&set->tops, open->top);
    }
    struct origin *origin = open->origin;
    set->size -= sizeof *open + open->room + (--origin->open_count ? 0 : origin->size);
    set->count--;
    origin_release(origin);
    if (set->spare_count == SPARE_CAP || open->room > SPARE_ROOM_CAP) {
        free(open);
        return;
    }
    open->below = set->spare;
    set->spare = open;
    set->spare_count++;
}

void open_set_free(struct open_set *set)
{
    for (struct open_pair *each = set->first, *next; each; each = next) {
        next = each->later;
        each->origin->open_count--;
        origin_release(each->origin);
        free(each);
    }
    for (struct open_pair *each = set->spare, *next; each; each = next) {
        next = each->below;
        free(each);
    }
    map_free(&set->tops);
    *set = (struct open_set){0};
}
