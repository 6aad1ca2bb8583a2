/* What matching makes of a line, for the thread that writes the records. */
#ifndef TK_READ_TEXT_ENTRY_H
#define TK_READ_TEXT_ENTRY_H

#include "read/text/template.h"

/* A string of an entry: the bytes themselves if they are few. */
union string_cell {
    struct short_text text;
    struct {
        const char *bytes;
        uint32_t size;
    } far;
};

enum { STRING_IS_FAR = UINT8_MAX }; /* in `text.size` */

static inline struct span string_cell_span(const union string_cell *cell)
{
    if (cell->text.size != STRING_IS_FAR)
        return short_text_span(&cell->text);
    return (struct span){cell->far.bytes, cell->far.bytes + cell->far.size};
}

/* One line that fits a template, or a run of lines that fit none. */
struct entry {
    const struct template *template; /* NULL for a run */
    struct head head;
    union {
        struct short_text comm;
        struct span lines;
    };
    uint64_t integers[]; /* and then the strings */
};

static inline size_t entry_offset(size_t integers, size_t strings)
{
    return sizeof(struct entry) + integers * sizeof(uint64_t) + strings * sizeof(union string_cell);
}

static inline const union string_cell *entry_strings(const struct entry *entry)
{
    return (const union string_cell *)(entry->integers + entry->template->integer_count);
}

enum { ENTRY_LIMIT = sizeof(struct entry) + TEMPLATE_FIELD_LIMIT * sizeof(union string_cell) };

#endif
