/* Makes a description of the text of an event's format. */
#ifndef TK_READ_TRACEPOINT_PARSE_H
#define TK_READ_TRACEPOINT_PARSE_H

#include "read/tracepoint/catalogue.h"
#include "read/tracepoint/description.h"

/* Borrows from the entry. Free it even if this fails; the error does not name the file. */
bool description_parse(struct description *description, const struct catalogue_entry *entry,
                       unsigned long_size);

#endif
