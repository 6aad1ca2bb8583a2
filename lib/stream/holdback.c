#include "stream/holdback.h"

#include "base/error.h"
#include "stream/shape.h"

#define NOTE_EVENT "_ticket"

enum { MEMORY_LIMIT = 4 << 20 };

enum verdict { VERDICT_PENDING, VERDICT_KEPT, VERDICT_DROPPED };

struct ticket {
    enum verdict verdict;
    uint64_t held; /* records */
    int64_t deadline;
    struct buffer names;  /* of its amendments: for each a hint, then a name with its NUL */
    struct buffer values; /* packed */
};

/* For the held records of one type. */
struct amender {
    bool is_note;
    struct buffer names; /* of the amendments that `shape` has room for */
    struct shape *shape;
};

static void release_amender(void *entry)
{
    struct amender *amender = entry;
    shape_free(amender->shape);
    buffer_free(&amender->names);
}

void holdback_init(struct holdback *holdback, struct writer *out)
{
    *holdback = (struct holdback){.out = out,
                                  .note = shape_new(NOTE_EVENT, NULL, TYPE_MARKER | TYPE_TABLE),
                                  .tickets = INT_MAP_OF(struct ticket),
                                  .copier.writer = out,
                                  .shapes.release = release_amender};
    shape_add(holdback->note, "ticket", HINT_NONE);
    queue_init(&holdback->queue, MEMORY_LIMIT);
    holdback->passed[0].writer = out;
    holdback->passed[1].writer = holdback->queue.writer;
}

struct writer *holdback_ticket_writer(struct holdback *holdback, uint64_t *ticket, int64_t deadline)
{
    if (!*ticket)
        *ticket = ++holdback->latest;
    struct ticket *entry = int_map_put(&holdback->tickets, (int64_t)*ticket);
    entry->held++;
    entry->deadline = deadline;
    shape_put(holdback->note, holdback->queue.writer, (struct value[]){value_uint(*ticket)});
    holdback->written++;
    return holdback->queue.writer;
}

void holdback_pass(struct holdback *holdback, const struct record *record)
{
    copier_put(&holdback->passed[holdback_writer(holdback) != holdback->out], record);
}

void holdback_declare(struct holdback *holdback, const struct type *type)
{
    copier_declare(&holdback->passed[0], type);
}

static struct ticket *settle(struct holdback *holdback, uint64_t ticket, enum verdict verdict)
{
    struct ticket *entry = ticket ? int_map_find(&holdback->tickets, (int64_t)ticket) : NULL;
    if (entry)
        entry->verdict = verdict;
    return entry;
}

void holdback_amend(struct holdback *holdback, uint64_t ticket, struct amendment amendment)
{
    struct ticket *entry = int_map_find(&holdback->tickets, (int64_t)ticket);
    if (!entry)
        return;
    buffer_add_byte(&entry->names, (int)amendment.hint);
    buffer_add(&entry->names, amendment.name, strlen(amendment.name) + 1);
    value_pack(&entry->values, amendment.value);
}

bool holdback_keep(struct holdback *holdback, uint64_t ticket, const struct amendment *amendments,
                   size_t count)
{
    for (size_t i = 0; i < count; i++)
        holdback_amend(holdback, ticket, amendments[i]);
    return settle(holdback, ticket, VERDICT_KEPT);
}

bool holdback_drop(struct holdback *holdback, uint64_t ticket)
{
    return settle(holdback, ticket, VERDICT_DROPPED);
}

static struct amender *amender_of(struct holdback *holdback, const struct type *type)
{
    struct amender *amender = type_cache_get(&holdback->shapes, type);
    if (!amender) {
        amender = type_cache_add(&holdback->shapes, type, sizeof *amender);
        amender->is_note =
            type->flags == (TYPE_MARKER | TYPE_TABLE) && strcmp(type->event, NOTE_EVENT) == 0;
    }
    return amender;
}

static void put_amended(struct holdback *holdback, const struct record *record,
                        const struct ticket *ticket)
{
    struct amender *amender = amender_of(holdback, record->type);
    const struct buffer *names = &ticket->names;
    if (amender->names.size != names->size ||
        memcmp(amender->names.data, names->data, names->size) != 0) {
        shape_free(amender->shape);
        amender->shape = shape_from_type(record->type);
        amender->names.size = 0;
        buffer_add(&amender->names, names->data, names->size);
    }
    struct value values[FIELD_LIMIT];
    record_values(record, values);
    const char *packed = ticket->values.data;
    for (const char *at = names->data; at < names->data + names->size; at += strlen(at + 1) + 2) {
        ptrdiff_t index = shape_find(amender->shape, at + 1);
        if (index < 0 && shape_count(amender->shape) == FIELD_LIMIT) {
            error_store("a result has more than the limit of %d fields", FIELD_LIMIT);
            writer_fail(holdback->out);
            return;
        }
        values[index >= 0 ? (size_t)index : shape_add(amender->shape, at + 1, (enum hint)at[0])] =
            value_unpack(&packed);
    }
    shape_put(amender->shape, holdback->out, values);
}

static void free_ticket(struct ticket *ticket)
{
    buffer_free(&ticket->names);
    buffer_free(&ticket->values);
}

static void release_awaited(struct holdback *holdback, const struct record *record,
                            struct ticket *ticket)
{
    if (ticket->verdict != VERDICT_DROPPED && ticket->names.size)
        put_amended(holdback, record, ticket);
    else if (ticket->verdict != VERDICT_DROPPED)
        copier_put(&holdback->copier, record);
    if (!--ticket->held) {
        free_ticket(ticket);
        int_map_remove(&holdback->tickets, (int64_t)holdback->awaited);
    }
    holdback->awaited = 0;
}

void holdback_release(struct holdback *holdback, int64_t now)
{
    for (struct record record; holdback_is_holding(holdback);) {
        struct ticket *ticket =
            holdback->awaited ? int_map_find(&holdback->tickets, (int64_t)holdback->awaited) : NULL;
        if (ticket && ticket->verdict == VERDICT_PENDING && now < ticket->deadline)
            return;
        if (!queue_take(&holdback->queue, &record)) {
            writer_fail(holdback->out);
            return;
        }
        if (!ticket && amender_of(holdback, record.type)->is_note) {
            holdback->awaited = (uint64_t)record_int(&record, record.type->fields);
            continue;
        }
        if (ticket)
            release_awaited(holdback, &record, ticket);
        else
            copier_put(&holdback->copier, &record);
        holdback->released++;
    }
}

void holdback_free(struct holdback *holdback)
{
    for (size_t i = 0; i < holdback->tickets.count; i++)
        free_ticket(int_map_at(&holdback->tickets, i));
    int_map_free(&holdback->tickets);
    queue_free(&holdback->queue);
    shape_free(holdback->note);
    copier_free(&holdback->copier);
    for (size_t i = 0; i < COUNT_OF(holdback->passed); i++)
        copier_free(&holdback->passed[i]);
    type_cache_free(&holdback->shapes);
}
