/* Writes entries as records. For each matcher it caches the heads and bodies that came with its
 * entries, and the row bytes that those last gave, so most rows are two copies and a time. */
#ifndef TK_READ_TEXT_FAST_SLOTS_H
#define TK_READ_TEXT_FAST_SLOTS_H

#include "read/text/reader.h"

struct slots;

/* For free(). */
struct slots *slots_new(void) RETURNS_NONNULL;

/* Takes entries off the front of `entries`, up to and with the first that has lines attached, and
 * returns those. They are empty if no entry is left. */
struct span slots_put(struct slots *slots, struct text_reader *reader, struct span *entries);

#endif
