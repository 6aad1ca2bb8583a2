/* The general way to read a line: it tells which kind each is, and hands it to the part that knows
 * that kind. Lines go through here in order, on one thread. A line that fits a template (fast/) may
 * take a short cut, which must give the same record. */
#ifndef TK_READ_TEXT_LINES_H
#define TK_READ_TEXT_LINES_H

#include "base/input.h"
#include "read/text/reader.h"

/* `templates` stays the caller's. */
struct text_reader *lines_open(struct feed *feed, const struct input *input,
                               struct templates *templates) RETURNS_NONNULL;
void lines_close(struct text_reader *reader);

/* The line has been counted in `line_number`. Unless `is_cut`, its end follows the text: any
 * carriage returns, a newline, and PADDING. False with an error. */
bool lines_read(struct text_reader *reader, struct span text);

/* After the last line. False with an error. */
bool lines_finish(struct text_reader *reader);

/* Whether a line can only come from a trace. */
bool line_is_of_trace(struct span text);

#endif
