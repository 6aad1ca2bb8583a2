/* SQL as text: names and statements. */
#ifndef TK_SQL_SYNTAX_H
#define TK_SQL_SYNTAX_H

#include "base/map.h"
#include "base/text.h"

/* Names that SQLite keeps for itself; ends with NULL. */
extern const char *const sql_own_tables[];

/* Appends a name in double quotes. */
void sql_quote(struct buffer *out, const char *name);
/* The same, for people: without them where SQL needs none. */
void sql_spell(struct buffer *out, const char *name);

/* map_put and map_find for names as SQL compares them, without case. */
void *sql_put_name(struct map *names, const char *name, bool *added);
void *sql_find_name(const struct map *names, const char *name);
/* Adds to such a map, which may start zeroed. False if the name is there already. */
bool sql_claim_name(struct map *taken, const char *name);
/* Claims the first free one of NAME_2, NAME_3 and so on, and returns it for free(). */
char *sql_claim_other_name(struct map *taken, const char *name) RETURNS_NONNULL;

/* Adds the statements of a script, leaving out those that are only space and comments. */
void sql_split(const char *script, struct list *statements);
/* The same for a file; "-" is standard input. */
bool sql_split_file(const char *path, struct list *statements);

#endif
