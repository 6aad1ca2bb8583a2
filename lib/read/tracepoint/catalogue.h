/* The texts of a kernel's event formats, by id. A file has thousands and uses a few, so none is
 * parsed here. The texts are borrowed. */
#ifndef TK_READ_TRACEPOINT_CATALOGUE_H
#define TK_READ_TRACEPOINT_CATALOGUE_H

#include "base/buffer.h"
#include "base/int_map.h"
#include "read/span.h"

enum { EVENT_NAME_LIMIT = 256 };

enum catalogue_role {
    ROLE_TRACEPOINT,
    ROLE_FTRACE, /* one of the tracers' own events */
    ROLE_HELPER, /* a tracepoint that is there only for what it tells of tasks, and gives no record
                  */
};

struct catalogue_entry {
    struct span name, text;
    enum catalogue_role role;
};

/* A zeroed one is empty. */
struct catalogue {
    struct int_map entries;
    bool has_unreadable; /* a text with no name or id, or too long a name */
};

/* Adds the text of one `format` file. The first with an id counts. */
void catalogue_add(struct catalogue *catalogue, struct span text, enum catalogue_role role);

/* Takes the tracers' formats, or else those of all other systems, as trace.dat and perf.data both
 * store them. If they end too soon, the cursor overruns. */
void catalogue_take(struct catalogue *catalogue, struct cursor *bytes, bool big_endian,
                    bool is_ftrace);

/* NULL if no format has that id. */
static inline const struct catalogue_entry *catalogue_find(const struct catalogue *catalogue,
                                                           unsigned id)
{
    return int_map_find(&catalogue->entries, id);
}

static inline void catalogue_free(struct catalogue *catalogue)
{
    int_map_free(&catalogue->entries);
}

#endif
