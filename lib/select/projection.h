/* Writes the records of one type with other fields: chosen ones, computed ones, or both. */
#ifndef TK_SELECT_PROJECTION_H
#define TK_SELECT_PROJECTION_H

#include "expr/expr.h"
#include "stream/writer.h"

struct projection;

/* With `fields`, a table of just those; with none, the type's own and the definitions that apply.
 * It can be used while the type and the code last. */
struct projection *projection_new(const struct type *type, const struct list *fields,
                                  const struct expr *expr,
                                  const struct expr_code *code) RETURNS_NONNULL;
/* Accepts NULL. */
void projection_free(struct projection *projection);

/* Whether it would write the record as it is. */
bool projection_changes_nothing(const struct projection *projection);

void projection_declare(struct projection *projection, struct writer *writer);
/* After expr_test on that record. */
void projection_put(struct projection *projection, struct writer *writer,
                    const struct record *record);

#endif
