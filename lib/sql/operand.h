/* The expressions that stand on either side of a comparison, among a statement's tokens. */
#ifndef TK_SQL_OPERAND_H
#define TK_SQL_OPERAND_H

#include "sql/tokens.h"

#define ARITHMETIC "+ - * / % || & | << >> -> ->> ~"
#define ORDERING "< <= > >= between"

/* Terms, with only arithmetic between them. Where there is none, `end` is `first`. */
struct sql_operand {
    const struct sql_token *first, *end;
};

/* What follows a name, a literal, a call or a group; `token` itself if there is none. */
const struct sql_token *skip_term(const struct sql_token *token);

struct sql_operand operand_at(const struct sql_token *first);
/* operand_at, but empty unless the token before allows an operand to begin here. */
struct sql_operand operand_from(const struct sql_token *token);

#endif
