/* Lines to entries, by templates. This needs nothing from the lines before, so any thread can do
 * it to any part of a trace. */
#ifndef TK_READ_TEXT_MATCH_H
#define TK_READ_TEXT_MATCH_H

#include "read/text/entry.h"

/* How far past its last newline a text that is matched must be readable. */
enum { MATCH_PADDING = 256 };

/* What one thread remembers of the heads and bodies that it has met. */
struct matcher;

/* For free(). With SCAN_AVX2 the processor must have it. */
struct matcher *matcher_new(const struct templates *templates,
                            enum scanner scanner) RETURNS_NONNULL;

/* Replaces `entries` with those of whole lines. They point into the text. */
void matcher_run(struct matcher *matcher, struct span lines, struct buffer *entries);

/* The same for one line, out of turn: its entry needs no slot, so it can go with those of any
 * matcher. False if it fits no template. */
bool match_alone(const struct templates *templates, const char *text, struct buffer *entries);

#endif
