/* What perf script and simpleperf print in their own way. */
#ifndef TK_READ_TEXT_PERF_H
#define TK_READ_TEXT_PERF_H

#include "read/payload/fields.h"
#include "read/text/head.h"

/* A line without a time: the task, perhaps a CPU and a period, and an event. Unless `is_expected`,
 * the event's name must be such that the line cannot be prose. */
bool perf_parse_untimed(struct span text, bool is_expected, struct line *line);

/* Where a sample was taken. The symbol and the library may be empty. */
struct perf_address {
    struct span digits, symbol, library;
};

/* `401000 spin+0x10 (/opt/srv)`, which is all of the text. */
bool perf_parse_address(struct span text, struct perf_address *address);
/* Takes one off the end of an event's fields. */
bool perf_take_address(struct span *payload, struct perf_address *address);
/* Adds `ip`, `sym` and `dso`, if there is room. */
void perf_add_address(struct fields *fields, const struct perf_address *address);

/* Whether the line is aligned as a frame of a call chain, or as a sample with only its address. */
bool perf_is_frame(struct span text);

/* The line that -F +srcline puts under an address. */
bool perf_is_source_line(struct span text);

/* Takes ` (remark)` off the end, and returns what is in it; that may hold parentheses too. */
struct span text_take_remark(struct span *text);

#endif
