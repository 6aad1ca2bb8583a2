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
};

/* A zeroed store is empty. Past its limit long labels are absent and `overflowed` is set. */
struct label_store {
    struct map texts;
    size_t size;
    bool overflowed;
};

/* A number, such as the name of a task called 123 read from CSV, becomes its digits. */
struct label label_from_value(struct label_store *store, struct value value);

/* `field` may be NULL. */
static inline struct label label_from_field(struct label_store *store, const struct record *record,
                                            const struct field *field)
{
    struct value value = record_value(record, field);
    struct label label = {.size = value.size, .known = true};
    if (UNLIKELY(value.kind != VALUE_STRING || value.size > sizeof label.text))
        return label_from_value(store, value);
    memcpy(label.text, value.bytes, sizeof label.text);
    return label;
}

/* Borrows from the label. */
static inline struct value label_value(const struct label *label)
{
    return value_bytes(label->known ? VALUE_STRING : VALUE_ABSENT,
                       label->size > sizeof label->text ? label->stored : label->text, label->size);
}

/* False, with an error, once it has overflowed. */
bool label_store_ok(const struct label_store *store);
void label_store_free(struct label_store *store);

#endif
