#include "read/csv/columns.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/map.h"
#include "read/csv/numeral.h"
#include "read/csv/typing.h"
#include "stream/type.h"

static size_t find(const struct list *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i], name) == 0)
            return i;
    return NO_COLUMN;
}

/* Spreadsheets put headers in capitals. */
static void fold_envelope_name(char *name)
{
    char lower[sizeof "_preempt_count"] = "";
    size_t size = strlen(name);
    for (size_t i = 0; size < sizeof lower && i < size; i++)
        lower[i] = (char)tolower((uint8_t)name[i]);
    if (is_envelope_name(lower))
        memcpy(name, lower, size + 1);
}

static bool add_name(struct list *names, struct map *seen, struct csv_cell cell)
{
    char made_up[32];
    bool added;
    if (!cell.size) {
        cell.size = (size_t)snprintf(made_up, sizeof made_up, "column%zu", names->count + 1);
        cell.text = made_up;
    }
    if (cell.size > NAME_LIMIT || memchr(cell.text, '\0', cell.size))
        return error_set("the name of column %zu holds a NUL or is past the limit of %d bytes",
                         names->count + 1, NAME_LIMIT);
    list_add(names, cell.text, cell.size);
    char *name = names->items[names->count - 1];
    fold_envelope_name(name);
    map_put(seen, name, cell.size, &added);
    return added || error_set("two columns are called %.80s; rename one", name);
}

bool csv_columns_read(struct csv_columns *columns, const struct csv_row *header)
{
    struct list *names = &columns->names;
    struct map seen = MAP_OF(char);
    size_t count = header->count, numbers = 0;
    while (count && !csv_trim(header->cells[count - 1]).size)
        count--;
    for (size_t i = 0; i < count; i++)
        numbers += numeral_is_number(numeral_scan(csv_trim(header->cells[i])));
    /* Years may head columns, but hardly the first. */
    bool ok = (count && numbers < count &&
               !numeral_is_number(numeral_scan(csv_trim(header->cells[0])))) ||
              error_set("a table needs a header, but this row has %s; add a row of names above it",
                        numbers ? "numbers" : "no names");
    for (size_t i = 0; ok && i < count; i++)
        ok = add_name(names, &seen, typing_unguard(csv_trim(header->cells[i])));
    map_free(&seen);
    columns->clock = NO_COLUMN;
    if (names->count > 1 && strcmp(names->items[names->count - 1], "_clock") == 0)
        free(names->items[columns->clock = --names->count]);
    columns->ts = find(names, "_ts");
    columns->event = find(names, "_event");
    columns->trace = find(names, "_trace");
    columns->start = find(names, "start");
    columns->dur = find(names, "dur");
    /* Without times it is a result such as a count by event, unless it begins as events print. */
    columns->holds_events =
        columns->event != NO_COLUMN &&
        (columns->ts != NO_COLUMN || (columns->event == 0 && columns->trace != NO_COLUMN));
    return ok;
}

bool csv_columns_repeat(const struct csv_columns *columns, const struct csv_row *row)
{
    if (columns->names.count < 2 || row->count < columns->names.count)
        return false;
    for (size_t i = 0; i < columns->names.count; i++)
        if (strcmp(row->cells[i].text, columns->names.items[i]) != 0)
            return false;
    return true;
}
