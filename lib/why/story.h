/* One explanation for people: a tree of whom its task waited for, and of what took the time. */
#ifndef TK_WHY_STORY_H
#define TK_WHY_STORY_H

#include "draw/screen.h"
#include "why/explain.h"

/* `explanation` must come from explanation_copy. */
void story_print(const struct screen *screen, const struct explanation *explanation);

/* Appends the name, escaped, or `otherwise`. */
void story_add_name(struct buffer *out, const struct label *name, const char *otherwise);

/* Begins a line with a time and its share of the whole. */
void story_begin_line(const struct screen *screen, int64_t time, int64_t whole, enum hint clock);

#endif
