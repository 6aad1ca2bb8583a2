/* Lists of names, and the nearest ones to a misspelt name. */
#ifndef TK_BASE_TEXT_H
#define TK_BASE_TEXT_H

#include "base/escape.h"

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
