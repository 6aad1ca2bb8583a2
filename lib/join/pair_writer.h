/* Writes the results of --pair, whose fields come from two records. */
#ifndef TK_JOIN_PAIR_WRITER_H
#define TK_JOIN_PAIR_WRITER_H

#include "join/open_set.h"
#include "join/pair_options.h"
#include "sched/processes.h"
#include "stream/copier.h"
#include "stream/interval.h"

struct pair_writer {
    const struct copier *destination; /* only its writer is used, which may change */
    const struct pair_options *options;
    const struct processes *processes;

    struct int_map forms; /* by the serials of the two types */
    bool forms_have_process;
    struct value *pool, *values;
    size_t pool_capacity, value_capacity;
};

/* Borrows them all. */
void pair_writer_init(struct pair_writer *out, const struct copier *destination,
                      const struct pair_options *options, const struct processes *processes);

/* Declares the fields that those types give a result. Either may be NULL. */
void pair_writer_declare(struct pair_writer *out, const struct type *begin, const struct type *end);

/* The pair, or its piece, over that time. Without `end`, the envelope and the keys are the BEGIN's.
 */
void pair_writer_put(struct pair_writer *out, const struct open_pair *open,
                     const struct record *end, struct interval when, bool is_open);

void pair_writer_free(struct pair_writer *out);

#endif
