/* Writes the `_lost` markers of the gaps, and reads the lines that tell of a loss on no one CPU. */
#ifndef TK_READ_TEXT_LOSSES_H
#define TK_READ_TEXT_LOSSES_H

#include "read/text/reader.h"

/* A line that begins with #. False as losses_check_header is. */
bool losses_read_comment(struct text_reader *reader, struct span text);

/* Whether a run of zero bytes has taken the place of lines, and joined what is left of two. */
bool losses_read_zeros(struct text_reader *reader, struct span text);

/* For a line that is no event: if it is what is left of one that analyses need, that is a loss. */
void losses_read_remnant(struct text_reader *reader, struct span text);

/* Counts the events that the latest header counts, and that the lines so far lack.
 * False under --strict, with an error. */
bool losses_check_header(struct text_reader *reader);

/* Writes the markers that belong before this line's event, or with NULL before the next line. */
void losses_settle(struct text_reader *reader, const struct head *next);

#endif
