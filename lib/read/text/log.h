/* What stands before a line of a trace, and is no part of it. */
#ifndef TK_READ_TEXT_LOG_H
#define TK_READ_TEXT_LOG_H

#include "read/span.h"

/* Takes off a byte order mark, the carriage return that some consoles send after the newline, and
 * what the kernel's log puts before each line of a dump:
 *
 *     <0>[  120.500100][    T1]
 *     Dec 29 06:00:00 host kernel: [  120.500100]
 *
 * True if the line is from that log. */
bool line_take_start(struct span *text);

static inline struct span without_line_start(struct span text)
{
    line_take_start(&text);
    return text;
}

#endif
