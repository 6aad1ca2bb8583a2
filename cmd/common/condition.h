/* The operands EXPR [FILE...] of a command. */
#ifndef TK_CMD_COMMON_CONDITION_H
#define TK_CMD_COMMON_CONDITION_H

#include "base/options.h"
#include "expr/expr.h"

/* Makes the first operand, if there is one, the condition, and leaves the files. Exits on wrong
 * usage. */
void condition_take(struct expr *expr, struct arguments *arguments);

/* Shows the current error with its place in the expression, and exits as for wrong usage. */
_Noreturn void condition_refuse(struct expr *expr);

#endif
