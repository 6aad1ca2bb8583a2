#include "sched/label.h"

#include "base/error.h"

enum { STORE_LIMIT = 64 << 20, ENTRY_COST = 64 };

static struct label from_text(struct label_store *store, const char *text, size_t size)
{
    struct label label = {.size = (uint32_t)size, .known = true};
    if (size <= sizeof label.text) {
        memcpy(label.text, text, size);
        return label;
    }
    store->overflowed |= store->size > STORE_LIMIT;
    if (store->overflowed)
        return (struct label){0};
    bool added;
    label.stored = map_key(&store->texts, map_put(&store->texts, text, size, &added), NULL);
    store->size += added ? size + ENTRY_COST : 0;
    return label;
}

struct label label_from_value(struct label_store *store, struct value value)
{
    if (value.kind == VALUE_ABSENT)
        return (struct label){0};
    if (value.kind == VALUE_STRING)
        return from_text(store, value.bytes, value.size);
    struct buffer text = {0};
    value_format(&text, value);
    struct label label = from_text(store, buffer_text(&text), text.size);
    buffer_free(&text);
    return label;
}

bool label_store_ok(const struct label_store *store)
{
    return !store->overflowed ||
           error_set("one trace has more than the limit of %d MiB of different long task names",
                     STORE_LIMIT >> 20);
}

void label_store_free(struct label_store *store)
{
    map_free(&store->texts);
    *store = (struct label_store){0};
}
