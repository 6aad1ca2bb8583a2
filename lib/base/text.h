/* Text from a trace, made safe to show; and lists of names. */
#ifndef TK_BASE_TEXT_H
#define TK_BASE_TEXT_H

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

/* A list of strings, which it owns. A zeroed list is empty. */
struct list {
    char **items;
    size_t count, capacity;
};

void list_add(struct list *list, const char *text, size_t size);
/* Adds each item of "a, b,c", trimmed. An empty item is an error. */
bool list_split(struct list *list, const char *text);
bool list_has(const struct list *list, const char *text);
void list_free(struct list *list);

/* Collects the candidates nearest to a misspelt name. They must outlive it. */
struct nearest {
    const char *name;
    const char *best[3];
    size_t distance[3];
};

void nearest_offer(struct nearest *nearest, const char *candidate);
/* Appends "a, b or c", leaving out those much further than the best; false if none is near. */
bool nearest_describe(const struct nearest *nearest, struct buffer *out);

#endif
