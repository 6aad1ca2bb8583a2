/* Android's way of writing slices and counters as markers: B|tgid|name, E, C|tgid|name|value,
 * S and F|tgid|name|cookie, I|tgid|name; and on a named track G|tgid|track|name|cookie,
 * H|tgid|track|cookie and N|tgid|track|name. */
#ifndef TK_READ_PAYLOAD_ATRACE_H
#define TK_READ_PAYLOAD_ATRACE_H

#include "read/span.h"

enum {
    ATRACE_PH,
    ATRACE_TGID,
    ATRACE_NAME,
    ATRACE_VALUE,
    ATRACE_COOKIE,
    ATRACE_TRACK,
    ATRACE_COUNT
};

extern const char *const atrace_names[ATRACE_COUNT];

/* The values borrow from the text. If it is not in that form they are all absent, and this is
 * false. */
bool atrace_parse(struct span text, struct value values[ATRACE_COUNT]);

#endif
