#include "read/tracepoint/catalogue.h"

#include "base/number.h"
#include "read/tracepoint/order.h"

static bool is_name_part(char c)
{
    return c > ' ' && c <= '~';
}

void catalogue_add(struct catalogue *catalogue, struct span text, enum catalogue_role role)
{
    uint64_t id;
    catalogue->entries.value_size = sizeof(struct catalogue_entry);
    bool ok = span_take(&text, "name: ");
    struct span name = span_take_all(&text, is_name_part);
    ok = ok && span_take(&text, "\nID: ");
    struct span digits = span_take_all(&text, is_digit);
    if (!ok || span_is_empty(name) || span_size(name) > EVENT_NAME_LIMIT ||
        !parse_uint(digits.at, span_size(digits), &id) || id > UINT16_MAX)
        catalogue->has_unreadable = true;
    else if (!catalogue_find(catalogue, (unsigned)id))
        *(struct catalogue_entry *)int_map_add(&catalogue->entries, (int64_t)id) =
            (struct catalogue_entry){name, text, role};
}

static void add_system(struct catalogue *catalogue, struct cursor *bytes, bool big_endian,
                       bool is_ftrace)
{
    for (uint64_t count = order_take(bytes, 4, big_endian); count && !bytes->overrun; count--) {
        uint64_t size = order_take(bytes, 8, big_endian);
        const char *text = cursor_take(bytes, (size_t)MIN(size, SIZE_MAX));
        if (text && size)
            catalogue_add(catalogue, (struct span){text, text + size},
                          is_ftrace ? ROLE_FTRACE : ROLE_TRACEPOINT);
    }
}

void catalogue_take(struct catalogue *catalogue, struct cursor *bytes, bool big_endian,
                    bool is_ftrace)
{
    for (uint64_t count = is_ftrace ? 1 : order_take(bytes, 4, big_endian);
         count && !bytes->overrun; count--)
        add_system(catalogue, bytes, big_endian,
                   is_ftrace || strcmp(order_take_text(bytes), "ftrace") == 0);
}
