/* Entries to records. The slots of one matcher keep the heads and bodies that its entries have
 * brought, and the bytes that those last gave, so most rows are two copies and a time. */
#ifndef TK_READ_TEXT_SLOTS_H
#define TK_READ_TEXT_SLOTS_H

#include "read/text/reader.h"

struct slots;

/* For free(). */
struct slots *slots_new(void) RETURNS_NONNULL;

/* Takes entries off the front of `entries`, up to and with the first that brings lines, and returns
 * those. They are empty if no entry is left. */
struct span slots_put(struct slots *slots, struct reader *reader, struct span *entries);

#endif
