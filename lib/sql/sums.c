#include "sql/sums.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/number.h"
#include "sql/operand.h"

#define PREFIX "_sum"

enum { SUM_CALL_LIMIT = 100 }; /* a constraint's code is a byte */

struct announcer {
    sqlite3 *database;
    struct sql_tokens *tokens;
    unsigned count;
};

static void call_true(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    (void)arguments;
    sqlite3_result_int(context, 1);
}

int sums_find_function(sqlite3_vtab *table, int count, const char *name,
                       void (**call)(sqlite3_context *, int, sqlite3_value **), void **context)
{
    (void)table;
    (void)count;
    (void)context;
    uint64_t number;
    size_t size = strlen(PREFIX);
    if (strncmp(name, PREFIX, size) != 0 ||
        !parse_uint(name + size, strlen(name + size), &number) || number >= SUM_CALL_LIMIT)
        return 0;
    *call = call_true;
    return SQLITE_INDEX_CONSTRAINT_FUNCTION + (int)number;
}

/* `whole` is a comparison that is true only if `sum` is at most `bound`, or else at least that. */
static void announce(struct announcer *announcer, struct sql_operand whole, struct sql_operand sum,
                     struct sql_operand bound, bool is_at_most)
{
    const struct sql_token *plus = sql_skip_qualified(sum.first);
    bool is_literal = bound.first + 1 == bound.end && !sql_is_name(bound.first);
    if (!sql_is_name(sum.first) || !sql_is(plus, "+") || !sql_is_name(plus + 1) ||
        sql_skip_qualified(plus + 1) != sum.end || is_literal || announcer->count == SUM_CALL_LIMIT)
        return;
    char name[sizeof PREFIX + NUMBER_ROOM];
    snprintf(name, sizeof name, PREFIX "%u", announcer->count + is_at_most);
    announcer->count += 2;
    database_add_function(announcer->database, name, 2, call_true, NULL);
    char *a = sql_source(sum.first, plus), *b = sql_source(plus + 1, sum.end);
    char *x = sql_source(bound.first, bound.end);
    char *calls = mem_format(" and %s(%s, %s) and %s(%s, %s))", name, a, x, name, b, x);
    sql_wrap(announcer->tokens, whole.first, whole.end, "(", calls);
    free(calls);
    free(a);
    free(b);
    free(x);
}

static void see_order(struct announcer *announcer, struct sql_operand whole, struct sql_operand low,
                      struct sql_operand high)
{
    announce(announcer, whole, low, high, true);
    announce(announcer, whole, high, low, false);
}

/* Whether a comparison that begins here may be put in brackets: not after the AND of a BETWEEN. */
static bool begins_condition(const struct sql_token *token)
{
    if (!sql_is(--token, "and"))
        return sql_is(token, "on where (");
    int ands = 1;
    while (ands && token->kind && !sql_is(token, "on where when , select")) {
        token -= sql_is(token, ") end") ? token[-1].to_open + 1 : 1;
        ands += sql_is(token, "and") - sql_is(token, "between");
    }
    return ands;
}

void sums_announce(sqlite3 *database, struct sql_tokens *tokens)
{
    struct announcer announcer = {database, tokens, 0};
    for (const struct sql_token *token = tokens->first; token->kind; token++) {
        struct sql_operand left = operand_from(token);
        if (!begins_condition(token) || left.end == token || !sql_is(left.end, ORDERING))
            continue;
        bool is_between = sql_is(left.end, "between");
        struct sql_operand right = operand_at(left.end + 1);
        struct sql_operand last = is_between ? operand_at(right.end + 1) : right;
        struct sql_operand whole = {token, last.end};
        if (right.first == right.end || last.first == last.end || sql_is(last.end, "< <= > >=") ||
            (is_between && !sql_is(right.end, "and")))
            continue;
        if (*left.end->at != '<')
            see_order(&announcer, whole, right, left);
        if (*left.end->at != '>')
            see_order(&announcer, whole, left, last);
    }
}
