/* What tk-join --pair was asked for. */
#ifndef TK_JOIN_PAIR_OPTIONS_H
#define TK_JOIN_PAIR_OPTIONS_H

#include "join/side.h"

/* What a BEGIN does when one with its key is open. KEEP_ALL is KEEP_LAST with an END that leaves
 * its BEGIN open. */
enum keep { KEEP_FIRST, KEEP_LAST, KEEP_STACK, KEEP_ALL };

struct pair_options {
    const char *begin, *end; /* events or globs */
    const char *event;       /* of the results */
    struct name_pairs keys;  /* BEGIN's on the left */
    enum keep keep;
    bool pass, open;
    int64_t cut; /* 0 for none */
};

#endif
