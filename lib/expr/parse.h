/* Turns the text of an expression into nodes. */
#ifndef TK_EXPR_PARSE_H
#define TK_EXPR_PARSE_H

#include "expr/tree.h"

/* Parses the last of the texts. NULL on failure, with `error_at` set. */
const struct expr_node *expr_parse(struct expr *expr);

#endif
