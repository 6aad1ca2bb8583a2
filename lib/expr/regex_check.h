/* regcomp and regexec take exponential time or memory on some short patterns. This refuses them. */
#ifndef TK_EXPR_REGEX_CHECK_H
#define TK_EXPR_REGEX_CHECK_H

#include "base/buffer.h"

/* Also appends the pattern to `out` as POSIX spells it, with \d written out. Faults of syntax are
 * left for regcomp to find. `repeats` tells whether it has a *, a + or a count. */
bool regex_check(const char *text, struct buffer *out, bool *repeats);

#endif
