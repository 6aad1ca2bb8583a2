/* Events whose payload is their fields, which is most; and the templates made from their lines. */
#ifndef TK_READ_TEXT_EVENT_H
#define TK_READ_TEXT_EVENT_H

#include "read/text/fast/learn.h"
#include "read/text/known.h"
#include "read/text/perf.h"
#include "read/text/reader.h"

/* What is remembered about each event. */
struct event_kind {
    const struct known_event *known;
    const char *renaming;
    bool names_tasks;
    bool is_special;  /* its payload decides how it is read */
    bool has_misfits; /* lines that fit no known layout */
    /* Whether perf prints an address after its fields; the event's first line decides. */
    enum { ADDRESS_UNKNOWN, ADDRESS_ABSENT, ADDRESS_FOLLOWS } address;
    size_t fewest_fields; /* on any line, plus one; 0 before the first */
    unsigned templates, failures;
};

/* It holds until the next call. */
struct event_kind *event_kind_of(struct text_reader *reader, struct span event);

/* `address` may be NULL. */
enum line_outcome event_read(struct text_reader *reader, const struct line *line,
                             struct event_kind *kind, struct span event, struct span payload,
                             const struct perf_address *address);

/* Makes a template of a line that has been read, unless the event has enough. This fills in the
 * sample's line, trace and kernel version. */
void event_learn(struct text_reader *reader, const struct line *line, struct event_kind *kind,
                 struct template_sample sample);

#endif
