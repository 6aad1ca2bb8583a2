/* The stage of tk-join --pair: an interval from each BEGIN to the END with the same key. */
#ifndef TK_JOIN_PAIR_H
#define TK_JOIN_PAIR_H

#include "join/side.h"
#include "stream/stage.h"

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

/* The options must outlive the stage. */
struct stage *pair_new(struct writer *writer, const struct pair_options *options) RETURNS_NONNULL;

#endif
