/* Text from a trace, made safe to show. */
#ifndef TK_BASE_ESCAPE_H
#define TK_BASE_ESCAPE_H

#include "base/buffer.h"

/* The size of the valid UTF-8 character at `text`, and its code point; 0 if there is none. */
size_t text_decode(const char *text, size_t size, uint32_t *code);

/* Appends text for a terminal: control characters, direction overrides and bytes that are not
 * UTF-8 become \n, \t, \r or \xNN. The result is valid UTF-8, and legal in XML once & < > and
 * quotes are replaced. */
void text_escape(struct buffer *out, const char *text, size_t size);

/* Appends text as valid UTF-8: each byte that is not becomes U+FFFD. */
void text_repair(struct buffer *out, const char *text, size_t size);

/* The terminal columns that escaped text takes. */
size_t text_width(const char *text, size_t size);

#endif
