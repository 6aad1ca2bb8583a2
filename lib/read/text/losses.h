/* The lines that tell of lost events. Each becomes a `_lost` marker at the next event, whose time
 * is the end of the gap. */
#ifndef TK_READ_TEXT_LOSSES_H
#define TK_READ_TEXT_LOSSES_H

#include "read/text/reader.h"

/* For free(). */
struct losses *losses_new(void) RETURNS_NONNULL;

/* These are true if the text tells of a loss. */
bool losses_is_notice(struct span text);
bool losses_read(struct reader *reader, struct span text);
bool losses_read_perf(struct reader *reader, const struct line *line, struct span body);
/* A run of zero bytes has taken the place of lines, and joined what is left of two of them. */
bool losses_read_zeros(struct reader *reader, struct span text);

/* Counts the events that the latest header promised, and that the lines so far have not brought. */
void losses_check_promise(struct reader *reader);

/* `next` may be NULL. */
void losses_settle(struct reader *reader, const struct head *next);

#endif
