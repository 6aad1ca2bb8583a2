/* The files of SQL that are installed with tk, in share/tk. A CREATE statement there runs only when
 * a statement mentions what it makes, so a large library costs little. An INSERT or an index goes
 * with its table, and follows it. Names that begin with _ are the library's own. */
#ifndef TK_SQL_LIBRARY_H
#define TK_SQL_LIBRARY_H

#include "base/map.h"
#include "base/text.h"

/* A zeroed one is empty. */
struct sql_library {
    struct map definitions; /* of struct sql_definition, from sql_put_name */
};

/* Adds share/tk/NAME.sql, where `folder` is "" or ends with a slash. What is defined already stays.
 * If there is no such file, the error calls it a `kind`, such as "module", and lists the files that
 * exist. */
bool library_add(struct sql_library *library, const char *folder, const char *name,
                 const char *kind);

/* Hands over the statements that make what has this name, for list_free: none if that is not in the
 * library, or has been handed over before. */
struct list library_take(struct sql_library *library, const char *name);

/* Adds the names of the tables and views that are meant for users. */
void library_list(const struct sql_library *library, struct list *names);

void library_free(struct sql_library *library);

#endif
