#include "sql/guard.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/number.h"
#include "sql/syntax.h"

#define ARITHMETIC "+ - * / % || & | << >> -> ->> ~"
#define ORDERING "< <= > >= between"
#define EQUALITY "= == != <> is in"

/* Past 2^63, as text of 20 digits: that sorts after all integers, and rightly among its kind. */
static void give_in_order(sqlite3_context *context, uint64_t x)
{
    char text[NUMBER_ROOM];
    snprintf(text, sizeof text, "%020" PRIu64, x);
    database_give(context, x > INT64_MAX ? value_text(text) : value_uint(x));
}

/* _in_order(X) makes the bits of a wide value comparable. */
static void call_in_order(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    if (sqlite3_value_type(arguments[0]) == SQLITE_INTEGER)
        give_in_order(context, (uint64_t)sqlite3_value_int64(arguments[0]));
    else
        sqlite3_result_value(context, arguments[0]);
}

/* _bits(X) undoes that. */
static void call_bits(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct value value = database_value(arguments[0]);
    uint64_t x;
    if (value.kind == VALUE_STRING && parse_uint(value.bytes, value.size, &x))
        database_give(context, value_uint(x));
    else
        sqlite3_result_value(context, arguments[0]);
}

/* _quoted(X, TEXT, ORDERS) is what TEXT means when it is compared with X. */
static void call_quoted(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct value text = database_value(arguments[1]);
    bool orders = sqlite3_value_int(arguments[2]);
    uint64_t x;
    int64_t ns;
    if (!value_is_number(database_value(arguments[0]))) {
        database_give(context, text);
        return;
    }
    if (parse_uint(text.bytes, text.size, &x)) {
        if (orders)
            give_in_order(context, x);
        else
            database_give(context, value_uint(x));
        return;
    }
    /* A copy, since finding its number changes a value, and the statement may use it again. */
    sqlite3_value *number = sqlite3_value_dup(arguments[1]);
    if (!number)
        mem_exhausted();
    int shown = (int)MIN(text.size, 40);
    if (sqlite3_value_numeric_type(number) != SQLITE_TEXT) {
        sqlite3_result_value(context, number);
    } else if (parse_time(text.bytes, text.size, &ns)) {
        error_store("'%.*s' is text, since SQL has no units; in nanoseconds it is %" PRId64, shown,
                    text.bytes, ns);
        sqlite3_result_error(context, error_text(), -1);
    } else if (orders) {
        error_store("a number is compared with the text '%.*s'; write a plain number, and a time "
                    "in nanoseconds, or compare cast(X as text)",
                    shown, text.bytes);
        sqlite3_result_error(context, error_text(), -1);
    } else {
        sqlite3_result_value(context, number);
    }
    sqlite3_value_free(number);
}

void guard_install(sqlite3 *database)
{
    database_add_function(database, "_in_order", 1, call_in_order, NULL);
    database_add_function(database, "_bits", 1, call_bits, NULL);
    database_add_function(database, "_quoted", 3, call_quoted, NULL);
}

/* A whole side of a comparison, or any other expression that has none outside its brackets. */
struct sql_operand {
    const struct sql_token *first, *end;
};

struct sql_guard {
    struct sql_tokens *tokens;
    struct map *wide;
    uint64_t wide_places; /* a bit for each place in a SELECT that holds a wide value */
    const struct sql_token *upper_bound; /* of the latest BETWEEN */
};

/* What follows a name, a literal, a call or a group; `token` itself if there is none. */
static const struct sql_token *skip_term(const struct sql_token *token)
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

static struct sql_operand operand_at(const struct sql_token *first)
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

static bool may_begin_operand(const struct sql_token *token)
{
    const struct sql_token *before = token - 1;
    return before->kind == SQL_SYMBOL ? !sql_is(before, ARITHMETIC " . )")
                                      : before->kind == SQL_WORD && !sql_is_name(before) &&
                                            !sql_is(before, "as from join collate");
}

static bool is_wide_name(const struct sql_guard *guard, struct sql_operand operand)
{
    if (!guard->wide->count || !sql_is_name(operand.first) ||
        sql_skip_qualified(operand.first) != operand.end)
        return false;
    char *name = sql_unquote(operand.end - 1);
    bool is_wide = sql_find_name(guard->wide, name);
    free(name);
    return is_wide;
}

static bool is_wide(const struct sql_guard *guard, struct sql_operand operand)
{
    const struct sql_token *open = operand.first + 1;
    if (sql_is(operand.first, "min max") && open->to_close)
        return skip_term(operand.first) == operand.end &&
               is_wide_name(guard, (struct sql_operand){open + 1, open + open->to_close});
    return is_wide_name(guard, operand);
}

static bool refuse(struct sql_operand operand)
{
    char *text = sql_source(operand.first, operand.end);
    error_store("%.100s has values past 2^63, and SQL has only signed integers: such values can be "
                "selected, compared, sorted by name, grouped, counted and given to min, max and "
                "printf. To compute with their bits, write cast(%.100s as integer)",
                text, text);
    free(text);
    return false;
}

/* The keyword that begins the clause around a token, and how many commas lie between them. */
static const struct sql_token *clause_of(const struct sql_token *token, size_t *place)
{
    const struct sql_token *open = token->to_open ? token - token->to_open : NULL;
    for (*place = 0; (--token)->kind && token != open;) {
        while (token->to_open && token - token->to_open != open)
            token -= token->to_open;
        if (sql_is(token, "select from where group partition having order set on limit"))
            break;
        *place += sql_is(token, ",");
    }
    return token;
}

/* Makes `value` comparable with `other`. */
static bool compare(struct sql_guard *guard, struct sql_operand value, struct sql_operand other,
                    bool orders)
{
    const struct sql_token *token = value.first;
    if (token + 1 != value.end || other.first == other.end ||
        (token->kind != SQL_STRING && token->kind != SQL_NUMBER))
        return true;
    char *text = sql_unquote(token), *rewritten = NULL;
    char start = text[strspn(text, " +-.")];
    uint64_t x;
    bool ok = true;
    if (token->kind == SQL_STRING && start >= '0' && start <= '9') {
        char *copy = sql_source(other.first, other.end);
        rewritten =
            mem_format("_quoted(%s, %.*s, %d)", copy, (int)token->size, token->at, (int)orders);
        free(copy);
    } else if (token->kind == SQL_NUMBER && is_wide(guard, other)) {
        if (parse_uint(text, token->size, &x))
            rewritten = mem_format("%s(0x%" PRIx64 ")", orders ? "_in_order" : "", x);
        else
            ok = strtod(text, NULL) < 0x1p63 ||
                 error_set("write %.40s as an integer, to compare it with values past 2^63", text);
    }
    if (rewritten)
        sql_replace(guard->tokens, token, rewritten);
    free(rewritten);
    free(text);
    return ok;
}

/* The items that follow each `separator` among the tokens at one level. */
static bool compare_each(struct sql_guard *guard, const struct sql_token *open,
                         const char *separator, struct sql_operand other)
{
    for (const struct sql_token *token = open; token < open + open->to_close;
         token = token == open ? token + 1 : sql_skip(token))
        if ((token == open ? *open->at == '(' : sql_is(token, separator)) &&
            !compare(guard, operand_at(token + 1), other, false))
            return false;
    return true;
}

/* For the comparison that follows an operand, if one does. */
static bool see_comparison(struct sql_guard *guard, struct sql_operand left)
{
    const struct sql_token *sign = left.end + sql_is(left.end, "not"), *next = sign + 1;
    size_t place;
    if (sql_is(sign, "when") && sql_is(left.first - 1, "case"))
        return compare_each(guard, left.first - 1, "when", left);
    /* Before 3.38 a plan cannot tell IN from =, and a search by (a, b) IN (...) repeats rows. */
    if (SQLITE_VERSION_NUMBER < 3038000 && sql_is(sign, "in") && left.first->to_close && next->kind)
        sql_wrap(guard->tokens, left.first, sql_skip(next), "+(", ")");
    if (sql_is(sign, "in"))
        return sql_is(next + 1, "select with values") || compare_each(guard, next, ",", left);
    if (!sql_is(sign, ORDERING " " EQUALITY))
        return true;
    if (sql_is(left.first - 1, "set ,") && sql_is(clause_of(left.first, &place), "set"))
        return true; /* an assignment */
    bool orders = sql_is(sign, ORDERING);
    struct sql_operand right = operand_at(next + sql_is(next, "not"));
    if (sql_is(sign, "between") && sql_is(right.end, "and")) {
        guard->upper_bound = right.end + 1;
        if (!compare(guard, operand_at(guard->upper_bound), left, true))
            return false;
    }
    return compare(guard, right, left, orders) && compare(guard, left, right, orders);
}

static bool see_selected(struct sql_guard *guard, struct sql_operand operand, size_t place)
{
    const struct sql_token *open = operand.first - operand.first->to_open;
    const struct sql_token *alias = operand.end + sql_is(operand.end, "as");
    /* As a value in an expression, it would have no name to be followed by. */
    if (open != operand.first && !sql_is(open - 1, "from join as materialized in exists"))
        return refuse(operand);
    char *name = sql_is_name(alias) || alias->kind == SQL_STRING
                     ? sql_unquote(alias)
                     : sql_source(operand.first, operand.end);
    sql_claim_name(guard->wide, name);
    free(name);
    guard->wide_places |= UINT64_C(1) << MIN(place, 63);
    return true;
}

static bool see_wide(struct sql_guard *guard, struct sql_operand operand)
{
    const struct sql_token *before = operand.first - 1 - sql_begins(operand.first - 2, "is not");
    const struct sql_token *after = operand.end + sql_is(operand.end, "not");
    size_t place;
    const struct sql_token *clause = clause_of(operand.first, &place);
    bool is_ordered =
        sql_is(before, ORDERING) || sql_is(after, ORDERING) || operand.first == guard->upper_bound;
    if (!is_ordered && (sql_is(before, EQUALITY) || sql_is(after, EQUALITY " null isnull notnull")))
        return true;
    if (is_ordered || sql_is(clause, "order")) {
        sql_wrap(guard->tokens, operand.first, operand.end, "_in_order(", ")");
        return true;
    }
    if (sql_is(clause, "select"))
        return see_selected(guard, operand, place);
    if (!sql_is(clause, "( case"))
        return true;
    if (sql_is(clause - 1, "min max") && !place && sql_is(after, ")")) {
        sql_wrap(guard->tokens, operand.first, operand.end, "_in_order(", ")");
        sql_wrap(guard->tokens, clause - 1, skip_term(clause - 1), "_bits(", ")");
        return true;
    }
    return (sql_is(clause, "(") &&
            (sql_is(clause - 1, "count printf format typeof using tk_event in") ||
             sql_is(clause - 2, "on table view into") ||
             (sql_is(after, "as") && sql_is(after + 1, "integer int")))) ||
           refuse(operand);
}

/* Refuses arithmetic on a wide value, but for a mask, and a sort by its place in the SELECT. */
static bool see_other(const struct sql_guard *guard, struct sql_operand operand)
{
    size_t place;
    if (operand.first->kind == SQL_NUMBER && operand.end == operand.first + 1)
        return !sql_is(operand.first - 1, "by ,") ||
               !sql_is(clause_of(operand.first, &place), "order") ||
               !(guard->wide_places >> MIN(strtoul(operand.first->at, NULL, 10) - 1, 63) & 1) ||
               error_set("a column with values past 2^63 is sorted by its name, not by its place");
    for (const struct sql_token *token = operand.first, *end; token < operand.end;
         token = end + 1) {
        end = skip_term(token);
        bool is_masked = token == operand.first && sql_is(end, "&") && end + 2 == operand.end &&
                         end[1].kind == SQL_NUMBER && end[1].size < sizeof "0x800000000000000";
        if (!is_masked && end > token && is_wide(guard, (struct sql_operand){token, end}))
            return refuse((struct sql_operand){token, end});
    }
    return true;
}

static bool see_operands(struct sql_tokens *tokens, struct map *wide)
{
    struct sql_guard guard = {.tokens = tokens, .wide = wide};
    for (const struct sql_token *token = tokens->first; token->kind; token++) {
        if (sql_is(token, "*") && sql_is(token + 1, "from ,"))
            guard.wide_places = UINT64_MAX;
        struct sql_operand operand =
            may_begin_operand(token) ? operand_at(token) : (struct sql_operand){token, token};
        if (operand.first == operand.end)
            continue;
        if (!see_comparison(&guard, operand) ||
            (wide->count &&
             !(is_wide(&guard, operand) ? see_wide(&guard, operand) : see_other(&guard, operand))))
            return false;
    }
    return true;
}

bool guard_statement(struct sql_tokens *tokens, struct map *wide)
{
    if (sql_is(tokens->first, "pragma"))
        return true;
    /* An outer query uses a name before the inner one gives it, so a new name means a new start. */
    for (size_t known = wide->count; see_operands(tokens, wide); known = wide->count) {
        if (wide->count == known)
            return true;
        for (size_t i = 0; tokens->replacements && i < tokens->count; i++)
            sql_replace(tokens, tokens->first + i, NULL);
    }
    return false;
}
