#include "sql/operand.h"

const struct sql_token *skip_term(const struct sql_token *token)
{
    if (token->to_close || (token->kind >= SQL_STRING && token->kind <= SQL_PARAMETER))
        return sql_skip(token);
    if (!sql_is_name(token))
        return token;
    token = sql_skip_qualified(token);
    if (!sql_is(token, "("))
        return token;
    for (token = sql_skip(token); sql_is(token, "filter over") && token[1].kind;)
        token = sql_skip(token + 1);
    return token;
}

struct sql_operand operand_at(const struct sql_token *first)
{
    for (const struct sql_token *token = first;; token++) {
        while (sql_is(token, "+ - ~"))
            token++;
        const struct sql_token *end = skip_term(token);
        if (end == token)
            return (struct sql_operand){first, first};
        token = sql_is(end, "collate") && end[1].kind ? end + 2 : end;
        if (!sql_is(token, ARITHMETIC))
            return (struct sql_operand){first, token};
    }
}

struct sql_operand operand_from(const struct sql_token *token)
{
    const struct sql_token *before = token - 1;
    bool may_begin = before->kind == SQL_SYMBOL
                         ? !sql_is(before, ARITHMETIC " . )")
                         : before->kind == SQL_WORD && !sql_is_name(before) &&
                               !sql_is(before, "as from join collate in");
    return may_begin ? operand_at(token) : (struct sql_operand){token, token};
}
