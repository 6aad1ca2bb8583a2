/* Turns nodes into terms for one type: finds the fields, works out kinds and hints, and folds what
 * no row can change. */
#ifndef TK_EXPR_BIND_H
#define TK_EXPR_BIND_H

#include "expr/tree.h"

/* A term for each node, at its index; for free(). */
struct term *expr_bind(struct expr *expr, const struct type *type) RETURNS_NONNULL;

#endif
