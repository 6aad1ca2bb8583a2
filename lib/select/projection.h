/* Writes the records of one type with other fields: chosen ones, computed ones, or both. */
#ifndef TK_SELECT_PROJECTION_H
#define TK_SELECT_PROJECTION_H

#include "expr/expr.h"
#include "stream/writer.h"

struct projection;

/* With `fields` it writes a table of just those. With none it writes the type's own fields, and the
 * computed ones that apply. The type and the code must outlive it. */
struct projection *projection_new(const struct type *type, const struct list *fields,
                                  const struct expr *expr,
                                  const struct expr_code *code) RETURNS_NONNULL;
/* Accepts NULL. */
void projection_free(struct projection *projection);

/* Whether it would write the record as it is. */
bool projection_changes_nothing(const struct projection *projection);

void projection_declare(struct projection *projection, struct writer *writer);
/* Call expr_test on the record first. */
void projection_put(struct projection *projection, struct writer *writer,
                    const struct record *record);

#endif
