/* What a matcher makes of lines, for the thread that writes the records.
 *
 * The same few tasks wake and replace each other over and over, so nine lines in ten of a
 * scheduler's trace repeat a recent head and a recent body, and differ only in their time. An entry
 * therefore names a cache slot for each, and has the head or body attached only when the slot
 * changes. So the entries of one matcher must all be taken, in the order in which it made them. */
#ifndef TK_READ_TEXT_FAST_ENTRY_H
#define TK_READ_TEXT_FAST_ENTRY_H

#include "read/text/fast/template.h"

/* A string of a body: the bytes themselves if they are few. */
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

/* The values of a line that fits a template. */
struct body {
    const struct template *template;
    uint64_t integers[]; /* and then the strings */
};

static inline size_t body_offset(size_t integers, size_t strings)
{
    return sizeof(struct body) + integers * sizeof(uint64_t) + strings * sizeof(union string_cell);
}

static inline const union string_cell *body_strings(const struct body *body)
{
    return (const union string_cell *)(body->integers + body->template->integer_count);
}

struct short_head {
    struct head head;
    struct short_text comm;
};

enum {
    HEAD_SLOT_BITS = 11,
    BODY_SLOT_BITS = 11,
    /* One more slot each, for what is not cached. */
    PASSING_HEAD = 1 << HEAD_SLOT_BITS,
    PASSING_BODY = 1 << BODY_SLOT_BITS,
    BODY_SLOT_SIZE = sizeof(struct body) + 11 * sizeof(uint64_t),
    BODY_SIZE_LIMIT = sizeof(struct body) + TEMPLATE_FIELD_LIMIT * sizeof(union string_cell),
};

/* What follows an entry, in this order. */
enum attachment {
    WITH_HEAD = 1,  /* a struct short_head */
    WITH_BODY = 2,  /* a struct body */
    WITH_LINES = 4, /* instead of a body, a struct span: a run of lines that fit no template */
};

struct line_entry {
    int64_t ts;
    uint16_t head, body;
    uint32_t attached;
};

enum { ENTRY_LIMIT = sizeof(struct line_entry) + sizeof(struct short_head) + BODY_SIZE_LIMIT };

#endif
