/* Text that is kept in place, without a pointer. */
#ifndef TK_READ_TEXT_SHORT_TEXT_H
#define TK_READ_TEXT_SHORT_TEXT_H

#include "read/span.h"

enum { SHORT_TEXT_LIMIT = 15 };

/* Up to 15 bytes, which any task's name is, then zeros; so two loads compare or copy it. */
struct short_text {
    char bytes[SHORT_TEXT_LIMIT];
    uint8_t size;
};

/* Empty if the text is too long. */
static inline struct short_text short_text_of(struct span text)
{
    struct short_text copy = {0};
    if (span_size(text) <= SHORT_TEXT_LIMIT)
        memcpy(copy.bytes, text.at, copy.size = (uint8_t)span_size(text));
    return copy;
}

static inline struct span short_text_span(const struct short_text *text)
{
    return (struct span){text->bytes, text->bytes + text->size};
}

#endif
