/* Makes templates from lines that the general reader has read. */
#ifndef TK_READ_TEXT_FAST_LEARN_H
#define TK_READ_TEXT_FAST_LEARN_H

#include "read/text/fast/template.h"

/* A line as the general reader took it: either `fields`, or only its start, up to `rest`. */
struct template_sample {
    const struct line *line;
    enum action action;
    const char *rest;
    struct span event;
    const char *trace;
    const struct fields *fields;
    const struct text_field *state; /* the one that is prev_state, or NULL */
    int kernel_version;
    struct naming naming;
};

/* False if the line cannot serve as a template, or there are enough. */
bool templates_learn(struct templates *templates, const struct template_sample *sample);
void templates_free(struct templates *templates);

#endif
