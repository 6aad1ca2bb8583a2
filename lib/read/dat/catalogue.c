#include "read/dat/catalogue.h"

#include "base/number.h"
#include "read/dat/order.h"

static bool is_name_part(char c)
{
    return c > ' ' && c <= '~';
}

static void add_format(struct catalogue *catalogue, struct span text, bool is_ftrace)
{
    uint64_t id;
    bool ok = span_take(&text, "name: ");
    struct span name = span_take_all(&text, is_name_part);
    ok = ok && span_take(&text, "\nID: ");
    struct span digits = span_take_all(&text, is_digit);
    if (!ok || span_is_empty(name) || span_size(name) > EVENT_NAME_LIMIT ||
        !parse_uint(digits.at, span_size(digits), &id) || id > UINT16_MAX)
        catalogue->has_unreadable = true;
    else if (!catalogue_find(catalogue, (unsigned)id))
        *(struct catalogue_entry *)int_map_add(&catalogue->entries, (int64_t)id) =
            (struct catalogue_entry){name, text, is_ftrace};
}

static void add_system(struct catalogue *catalogue, struct cursor *bytes, bool big_endian,
                       bool is_ftrace)
{
    for (uint64_t count = order_take(bytes, 4, big_endian); count && !bytes->overrun; count--) {
        uint64_t size = order_take(bytes, 8, big_endian);
        const char *text = cursor_take(bytes, (size_t)MIN(size, DAT_SECTION_LIMIT));
        if (text && size)
            add_format(catalogue, (struct span){text, text + size}, is_ftrace);
    }
}

static bool add_section(struct catalogue *catalogue, const struct dat_file *file,
                        enum section_name name, struct buffer *store)
{
    if (!dat_file_section(file, name, store))
        return false;
    struct cursor bytes = {store->data, store->data + store->size, false};
    bool is_ftrace = name == SECTION_FTRACE_FORMATS;
    for (uint64_t count = is_ftrace ? 1 : order_take(&bytes, 4, file->big_endian);
         count && !bytes.overrun; count--)
        add_system(catalogue, &bytes, file->big_endian,
                   is_ftrace || strcmp(order_take_text(&bytes), "ftrace") == 0);
    return !bytes.overrun || !store->size ||
           dat_damage(file, file->sections[name].offset, "the event formats end too soon");
}

bool catalogue_load(struct catalogue *catalogue, const struct dat_file *file)
{
    *catalogue = (struct catalogue){.entries = INT_MAP_OF(struct catalogue_entry)};
    return add_section(catalogue, file, SECTION_FTRACE_FORMATS, &catalogue->sections[0]) &&
           add_section(catalogue, file, SECTION_EVENT_FORMATS, &catalogue->sections[1]);
}

void catalogue_free(struct catalogue *catalogue)
{
    for (size_t i = 0; i < COUNT_OF(catalogue->sections); i++)
        buffer_free(&catalogue->sections[i]);
    int_map_free(&catalogue->entries);
}
