/* An explanation as `cause` records. */
#ifndef TK_WHY_RECORDS_H
#define TK_WHY_RECORDS_H

#include "why/explain.h"

extern const struct result_kind cause_kinds[];

/* The words of `state` and `cause`, which remember their places in the output. */
struct cause_words {
    struct label states[STATE_COUNT], kinds[CAUSE_KIND_COUNT];
};

extern const struct cause_words cause_words;

/* `processes` may be NULL. */
void causes_write(struct results *results, struct cause_words *words,
                  const struct explanation *explanation, const struct processes *processes);

#endif
