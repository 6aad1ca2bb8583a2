/* Reads the payloads of the events in layouts.h. */
#ifndef TK_READ_TEXT_KNOWN_H
#define TK_READ_TEXT_KNOWN_H

#include "read/payload/fields.h"
#include "read/text/layouts.h"

/* The list is of names between spaces; one that ends in * is a prefix. */
bool event_is_among(struct span event, const char *list);

/* NULL for any other event. */
const struct known_event *known_event_find(struct span event);

/* Replaces the fields with the payload's, if it fits one of the event's layouts. */
bool known_event_parse(const struct known_event *known, struct span payload, struct fields *fields);

/* The event's `names` in known_renamings, or NULL; and their use on its fields. */
const char *known_renaming_find(struct span event);
void known_rename(const char *names, struct fields *fields);

/* For an event with KNOWN_DURATIONS: makes those fields durations in nanoseconds. */
void known_scale_durations(struct span event, struct fields *fields);

/* Whether a `prev_state` is in the layout of trace-cmd's plugin, which has letters of its own. */
static inline bool is_plugin_state(const struct text_field *state)
{
    return state->form == FORM_WORD && state->text.at[-1] == ' ';
}

/* Its W alone can only be the bit that the kernel prints as I. Its other letters depend on versions
 * that the text does not give. */
static inline struct span mend_plugin_state(struct span letters)
{
    return span_is(letters, "W") ? span_of("I") : letters;
}

#endif
