/* The texts of a file's event formats, by id. A file has thousands and uses a few, so none is
 * parsed here. */
#ifndef TK_READ_DAT_CATALOGUE_H
#define TK_READ_DAT_CATALOGUE_H

#include "base/int_map.h"
#include "read/dat/file.h"
#include "read/span.h"

enum { EVENT_NAME_LIMIT = 256 };

struct catalogue_entry {
    struct span name, text;
    bool is_ftrace; /* one of the tracers' own, rather than a tracepoint */
};

struct catalogue {
    struct buffer sections[2];
    struct int_map entries;
    bool has_unreadable; /* a text with no name or id, or too long a name */
};

/* Free it even if this fails. */
bool catalogue_load(struct catalogue *catalogue, const struct dat_file *file);

/* NULL if no format has that id. */
static inline const struct catalogue_entry *catalogue_find(const struct catalogue *catalogue,
                                                           unsigned id)
{
    return int_map_find(&catalogue->entries, id);
}

void catalogue_free(struct catalogue *catalogue);

#endif
