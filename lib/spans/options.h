/* What tk-spans is asked for. */
#ifndef TK_SPANS_OPTIONS_H
#define TK_SPANS_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

struct spans_options {
    bool by_state, pass, open;
    int64_t cut; /* 0 for none */
    bool stacks;
    unsigned kinds; /* from spans_find_kinds; 0 for the usual four */
};

#endif
