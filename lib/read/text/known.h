/* Common events whose payloads are not `k=v`, or hold task names, which may look like anything. */
#ifndef TK_READ_TEXT_KNOWN_H
#define TK_READ_TEXT_KNOWN_H

#include "read/payload/fields.h"

struct known_event {
    const char *events; /* as for event_is_among */
    const struct known_layout {
        const char *format, *names;
    } layouts[6];
    /* If one of `layouts` is what every kernel prints, a payload that fits none is odd. */
    bool is_fixed;
};

/* The list is of names between spaces; one that ends in * is a prefix. */
bool event_is_among(struct span event, const char *list);

/* NULL for any other event. */
const struct known_event *known_event_find(struct span event);

/* Replaces the fields with the payload's, if it fits one of the event's layouts. */
bool known_event_parse(const struct known_event *known, struct span payload, struct fields *fields);

#endif
