/* The meaning of every operator. code.c has quicker ways to the common tests. */
#ifndef TK_EXPR_EVALUATE_H
#define TK_EXPR_EVALUATE_H

#include "expr/tree.h"

/* `record` may be NULL if the operands are literals. */
struct value term_evaluate(struct expr *expr, const struct term *term, const struct record *record);
bool value_is_true(struct value value);

#endif
