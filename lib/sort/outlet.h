/* Where sorted records go: a temporary file, or the result. */
#ifndef TK_SORT_OUTLET_H
#define TK_SORT_OUTLET_H

#include "sort/segments.h"
#include "stream/copier.h"

struct outlet {
    struct writer *writer;
    uint64_t room;             /* for records; markers go through in any case */
    struct segments *segments; /* only for the result */
};

/* The copier is that of the record's own stream. */
static inline void outlet_put(struct outlet *outlet, struct copier *copier,
                              const struct record *record)
{
    if (!(record->type->flags & TYPE_MARKER)) {
        if (!outlet->room)
            return;
        outlet->room--;
    }
    if (UNLIKELY(outlet->segments && outlet->segments->parting))
        segments_follow(outlet->segments, outlet->writer, record);
    copier_put(copier, record);
}

#endif
