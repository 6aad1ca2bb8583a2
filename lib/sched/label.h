/* A task's name or state, kept past the frame that brought it. Labels are copied by assignment and
 * need no freeing: a short one holds its text, and a long one points into a store. */
#ifndef TK_SCHED_LABEL_H
#define TK_SCHED_LABEL_H

#include "base/map.h"
#include "stream/record.h"

/* A zeroed label is absent. */
struct label {
    union {
        char text[16];
        const char *stored;
    };
    uint32_t size;
    bool known;
    /* Cached ids in the input's and the output's string tables, each valid for one epoch. */
    uint16_t id, output_id;
    unsigned epoch, output_epoch;
};

/* A zeroed store is empty. Past its limit long labels are absent and `overflowed` is set. */
struct label_store {
    struct map texts;
    size_t size;
    bool overflowed;
};

/* A number, such as the name of a task called 123 read from CSV, becomes its digits. */
struct label label_from_value(struct label_store *store, struct value value);

/* `field` may be NULL. It fills the label in place, since copying one that has just been made
 * stalls the processor. */
static ALWAYS_INLINE void label_read(struct label *label, struct label_store *store,
                                     const struct record *record, const struct field *field)
{
    if (UNLIKELY(!field || field->storage != STORAGE_STRING)) {
        *label = label_from_value(store, record_value(record, field));
        return;
    }
    uint16_t id = record_string_id(record, field);
    struct value text = string_table_get(record->strings, id);
    if (LIKELY(text.size <= sizeof label->text)) {
        memcpy(label->text, text.bytes, sizeof label->text);
        label->size = text.size;
        label->known = true;
        label->output_epoch = 0;
    } else {
        *label = label_from_value(store, text);
    }
    label->id = id;
    label->epoch = record->strings->epoch;
}

/* A cheap test that the label already has the text of a STORAGE_STRING. It gives false negatives.
 */
static ALWAYS_INLINE bool label_has_id(const struct label *label, const struct record *record,
                                       const struct field *field)
{
    return label->id == record_string_id(record, field) && label->epoch == record->strings->epoch &&
           label->known;
}

/* The same for any field, or NULL. */
static ALWAYS_INLINE bool label_is_current(const struct label *label, const struct record *record,
                                           const struct field *field)
{
    return field && field->storage == STORAGE_STRING && label_has_id(label, record, field);
}

/* label_read, for a label that seldom changes. */
static ALWAYS_INLINE void label_update(struct label *label, struct label_store *store,
                                       const struct record *record, const struct field *field)
{
    if (UNLIKELY(!label_is_current(label, record, field)))
        label_read(label, store, record, field);
}

/* Borrows from the label. */
static inline struct value label_value(const struct label *label)
{
    return value_bytes(label->known ? VALUE_STRING : VALUE_ABSENT,
                       label->size > sizeof label->text ? label->stored : label->text, label->size);
}

/* For a literal of up to 16 bytes. */
#define LABEL(literal)                                                                             \
    {                                                                                              \
        .text = {literal}, .size = sizeof(literal) - 1, .known = true                              \
    }

/* False, with an error, once it has overflowed. */
bool label_store_ok(const struct label_store *store);
void label_store_free(struct label_store *store);

#endif
