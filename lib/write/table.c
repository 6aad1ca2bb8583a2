#include "write/table.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"

/* One long cell, such as a stack, must not push every other row apart. */
enum { WIDTH_CAP = 100 };

void table_cell(struct table *table, const char *text, size_t size, bool right_aligned)
{
    buffer_add_byte(&table->cells, right_aligned ? 'r' : 'l');
    buffer_add(&table->cells, text, size);
    buffer_add_byte(&table->cells, '\0');
}

void table_end_row(struct table *table)
{
    buffer_add_byte(&table->cells, '\n');
}

static void measure(struct table *table)
{
    size_t column = 0;
    for (const char *at = buffer_text(&table->cells); *at; at++) {
        if (*at == '\n') {
            column = 0;
            continue;
        }
        size_t size = strlen(++at), width = text_width(at, size);
        GROW(table->widths, table->capacity, column + 1);
        table->widths[column] = MAX(table->widths[column], MIN(width, WIDTH_CAP));
        column++;
        at += size;
    }
}

void table_write(struct table *table, struct buffer *out)
{
    measure(table);
    /* Spaces are owed until text follows them, so that no line ends in any. */
    size_t column = 0, owed = 0;
    for (const char *at = buffer_text(&table->cells); *at; at++) {
        if (*at == '\n') {
            buffer_add_byte(out, '\n');
            column = owed = 0;
            continue;
        }
        bool right = *at++ == 'r';
        size_t size = strlen(at), width = text_width(at, size);
        size_t slack = table->widths[column] - MIN(width, table->widths[column]);
        owed += right ? slack : 0;
        if (size) {
            buffer_repeat(out, " ", owed);
            buffer_add(out, at, size);
            owed = 0;
        }
        owed += (right ? 0 : slack) + 2;
        column++;
        at += size;
    }
    table->cells.size = 0;
}

void table_free(struct table *table)
{
    buffer_free(&table->cells);
    free(table->widths);
    *table = (struct table){0};
}
