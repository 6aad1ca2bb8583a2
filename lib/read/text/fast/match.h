/* Lines to entries, by templates. This needs nothing from the lines before, so any thread can do
 * it to any part of a trace. */
#ifndef TK_READ_TEXT_FAST_MATCH_H
#define TK_READ_TEXT_FAST_MATCH_H

#include "read/text/fast/entry.h"
#include "read/text/sighting.h"

/* How far past its last newline a text that is matched must be readable. */
enum { MATCH_PADDING = 256 };

struct matches {
    size_t line_count;
    struct buffer entries; /* they point into the text */
    /* Each line that is no event and has something to sight, after the last event of its ring
     * buffer and with the next event; also the first event, and at the end each ring buffer's last.
     */
    struct buffer sightings;
};

/* What one thread remembers of the heads and bodies that it has met. */
struct matcher;

/* For free(). With SCAN_AVX2 the processor must have it. Without `templates` it makes no entries.
 */
struct matcher *matcher_new(const struct templates *templates,
                            enum scanner scanner) RETURNS_NONNULL;

/* Replaces the matches with those of whole lines. */
void matcher_run(struct matcher *matcher, struct span lines, struct matches *matches);

/* The entry of one line, out of turn: it needs no slot, so it can go with those of any
 * matcher. False if it fits no template. */
bool match_alone(const struct templates *templates, const char *text, struct buffer *entries);

#endif
