/* Integers are exact from -2^63 to 2^64 - 1, on hosts with no wider type too. */
#ifndef TK_EXPR_ARITHMETIC_H
#define TK_EXPR_ARITHMETIC_H

#include "expr/tree.h"

/* An operator from OP_ADD to OP_ROUND on numbers, which are integers for those on bits. Absent if
 * the result is undefined or out of range. */
struct value arithmetic(enum op op, struct value a, struct value b);
/* Absent if the whole part of `x` is no 64-bit integer. */
struct value integer_from_float(double x);

#endif
