/* The names that a user asked for, against those that the input declared, so that a misspelt one is
 * never a silent empty result. */
#ifndef TK_STREAM_NAMES_H
#define TK_STREAM_NAMES_H

#include "base/map.h"
#include "base/text.h"
#include "stream/type.h"

/* A zeroed one wants nothing. */
struct names {
    struct list wanted_fields, wanted_events;
    struct list words;         /* the wanted fields that may have been meant as strings */
    struct map fields, events; /* seen; each stops growing at a cap */
    struct map found_fields, found_events;
    struct map filled_fields, empty_fields; /* that some records have a value for, or lack one */
};

/* Call these before the input is read. A field may be an element, such as load0; an event may be a
 * glob. */
void names_want_field(struct names *names, const char *field);
/* The same, where the user may have left out the quotes around a string. */
void names_want_word(struct names *names, const char *field);
void names_want_event(struct names *names, const char *pattern);

void names_see_type(struct names *names, const struct type *type);
void names_see_event(struct names *names, const char *event);

/* At the end of the input: an event that matched nothing, or a field of the envelope or of a type
 * that is absent from every record, is a warning; any other unknown field is an error that names
 * the nearest ones. */
bool names_check(const struct names *names);
/* Whether a wanted field is absent from every record that could have had it. */
bool names_is_untold(const struct names *names, const char *field);
/* Warns about all that is missing so far, for live input. */
void names_warn(const struct names *names);

void names_free(struct names *names);

/* Whether an -e pattern takes the event. A glob never matches `_lost`, and a pattern with an ftrace
 * system before the name, as in sched:sched_switch, also takes the bare name. */
bool event_matches(const char *pattern, const char *event);
/* Whether any pattern does; an empty list takes all but `_lost`. */
bool event_is_listed(const struct list *patterns, const char *event);

#endif
