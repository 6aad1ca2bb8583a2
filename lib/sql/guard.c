#include "sql/guard.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/number.h"
#include "sql/operand.h"

#define EQUALITY "= == != <> is"
/* Words before a bracket that need no check for wide values: functions that do not compute with
 * their argument, and keywords. */
#define PASSING                                                                                    \
    "min max count coalesce ifnull nullif iif typeof percentile median lead lag first_value "      \
    "last_value nth_value using over filter conflict"

/* _bits(X) is the bits of a wide value as a signed number, and any other X itself. */
static void call_bits(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct value value = database_value(arguments[0]);
    if (value.kind == VALUE_UINT)
        sqlite3_result_int64(context, value.i);
    else
        sqlite3_result_value(context, arguments[0]);
}

/* _narrow(X) is X, or an error if that is wide. */
static void call_narrow(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct value value = database_value(arguments[0]);
    if (value.kind != VALUE_UINT) {
        sqlite3_result_value(context, arguments[0]);
        return;
    }
    error_store("0x%" PRIx64 " is past 2^63, and SQL computes only with signed integers; for the "
                "bits of such a value, write cast(X as integer)",
                value.u);
    sqlite3_result_error(context, error_text(), -1);
}

/* _quoted(X, TEXT, ORDERS) is what TEXT means when it is compared with X. */
static void call_quoted(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct value text = database_value(arguments[1]);
    bool orders = sqlite3_value_int(arguments[2]);
    uint64_t x;
    int64_t ns;
    if (text.kind != VALUE_STRING || !value_is_number(database_value(arguments[0]))) {
        database_give(context, text);
        return;
    }
    if (parse_uint(text.bytes, text.size, &x)) {
        database_give(context, value_uint(x));
        return;
    }
    /* A copy, since finding its number changes a value, and the statement may use it again. */
    sqlite3_value *number = sqlite3_value_dup(arguments[1]);
    if (!number)
        mem_exhausted();
    int shown = (int)MIN(text.size, 40);
    bool is_text = sqlite3_value_numeric_type(number) == SQLITE_TEXT;
    bool is_time = is_text && parse_time(text.bytes, text.size, &ns);
    if (is_time)
        error_store("'%.*s' is text, since SQL has no units; in nanoseconds it is %" PRId64, shown,
                    text.bytes, ns);
    else if (is_text && orders)
        error_store("a number is compared with the text '%.*s'; write a plain number, and a time "
                    "in nanoseconds, or compare cast(X as text)",
                    shown, text.bytes);
    if (is_time || (is_text && orders))
        sqlite3_result_error(context, error_text(), -1);
    else
        sqlite3_result_value(context, number);
    sqlite3_value_free(number);
}

void guard_install(sqlite3 *database)
{
    database_add_function(database, "_narrow", 1, call_narrow, NULL);
    database_add_function(database, "_bits", 1, call_bits, NULL);
    database_add_function(database, "_quoted", 3, call_quoted, NULL);
}

/* Whether it is a string that begins as a number does. In Perfetto's SQL, one in double quotes may
 * be a string too. */
static bool is_quoted_number(const struct sql_token *token)
{
    return (token->kind == SQL_STRING || *token->at == '"') &&
           isdigit((uint8_t)token->at[1 + strspn(token->at + 1, " +-.")]);
}

static void unquote_for(struct sql_tokens *tokens, const struct sql_token *token, const char *other,
                        bool orders)
{
    char *call = mem_format("_quoted(%s, %.*s, %d)", other, (int)token->size, token->at, orders);
    sql_replace(tokens, token, call);
    free(call);
}

/* Makes `value` comparable with `other`. */
static void compare(struct sql_tokens *tokens, struct sql_operand value, struct sql_operand other,
                    bool orders)
{
    while (sql_is(value.first, "(") && sql_skip(value.first) == value.end)
        value.first++, value.end--;
    if (value.first + 1 != value.end || other.first == other.end)
        return;
    char *copy = NULL;
    if (is_quoted_number(value.first))
        unquote_for(tokens, value.first, copy = sql_source(other.first, other.end), orders);
    else if (value.first->kind == SQL_NUMBER && sql_is(other.first, "cast"))
        sql_replace(tokens, value.first, NULL); /* undo widen(): a cast gives signed bits too */
    free(copy);
}

/* The items that follow each `separator` among the tokens at one level. */
static void compare_each(struct sql_tokens *tokens, const struct sql_token *open,
                         const char *separator, struct sql_operand other)
{
    for (const struct sql_token *token = open; token < open + open->to_close;
         token = token == open ? token + 1 : sql_skip(token))
        if (token == open ? *open->at == '(' : sql_is(token, separator))
            compare(tokens, operand_at(token + 1), other, false);
}

/* Whether it follows the SET of an UPDATE, or a comma in that list. */
static bool is_assigned(const struct sql_token *token)
{
    if (!sql_is(token - 1, "set ,") || token->to_open)
        return false;
    do
        token -= token[-1].to_open + 1;
    while (token->kind && !sql_is(token, "set select from where returning order"));
    return sql_is(token, "set");
}

/* For the comparison that follows an operand, if one does. */
static void see_comparison(struct sql_tokens *tokens, struct sql_operand left)
{
    const struct sql_token *sign = left.end + sql_is(left.end, "not"), *next = sign + 1;
    bool orders =
        sql_is(sign, ORDERING) ||
        (sql_is(sign, ",") && sql_is(left.first - 2, "min max") && left.first[-1].to_close);
    if (sql_is(sign, "when") && sql_is(left.first - 1, "case"))
        compare_each(tokens, left.first - 1, "when", left);
    /* Before 3.38 a plan cannot tell IN from =, and a search by (a, b) IN (...) repeats rows. */
    if (SQLITE_VERSION_NUMBER < 3038000 && sql_is(sign, "in") && left.first->to_close && next->kind)
        sql_wrap(tokens, left.first, sql_skip(next), "+(", ")");
    if (sql_is(sign, "in") && !sql_is(next + 1, "select with values"))
        compare_each(tokens, next, ",", left);
    if (!orders && (!sql_is(sign, EQUALITY) || is_assigned(left.first)))
        return;
    struct sql_operand right = operand_at(next + sql_is(next, "not"));
    if (sql_is(sign, "between") && sql_is(right.end, "and"))
        compare(tokens, operand_at(right.end + 1), left, true);
    compare(tokens, right, left, orders);
    compare(tokens, left, right, orders);
}

/* Whether it is an integer past 2^63 that is in no arithmetic; then it becomes a wide value. SQLite
 * would round it, or take it for a negative number if it is in hexadecimal. */
static bool widen(struct sql_tokens *tokens, const struct sql_token *token)
{
    uint64_t x;
    if (token->kind != SQL_NUMBER || sql_is(token - 1, ARITHMETIC) ||
        sql_is(token + 1, ARITHMETIC) || !parse_uint(token->at, token->size, &x) || x <= INT64_MAX)
        return false;
    char *blob = mem_format("(+cast('%0*" PRIu64 "' as blob))", WIDE_DIGITS, x);
    sql_replace(tokens, token, blob);
    free(blob);
    return true;
}

/* Sends a term that may be wide through `call`. */
static void check_term(struct sql_tokens *tokens, const struct sql_token *first,
                       const struct sql_token *end, const char *call)
{
    bool is_widened = tokens->replacements && tokens->replacements[first - tokens->first];
    if (first->kind == SQL_NUMBER ? is_widened
                                  : first->kind != SQL_STRING && !sql_is(first, "null"))
        sql_wrap(tokens, first, end, call, ")");
}

static void see_arithmetic(struct sql_tokens *tokens, struct sql_operand operand, bool has_wide)
{
    for (const struct sql_token *token = operand.first, *end; token < operand.end;
         token = end + (sql_is(end, "collate") ? 3 : 1)) {
        end = skip_term(token);
        bool is_masked = token == operand.first && sql_is(end, "&") && end + 2 == operand.end &&
                         end[1].kind == SQL_NUMBER && end[1].size < sizeof "0x800000000000000";
        if (end == token + 1 && is_quoted_number(token) &&
            (sql_is(token - 1, "+ - * / %") || sql_is(end, "+ - * / %")))
            unquote_for(tokens, token, "0", false);
        else if (has_wide && end > token)
            check_term(tokens, token, end, is_masked ? "_bits(" : "_narrow(");
    }
}

/* For an operand of one term, if it is an argument of a function that computes with it. */
static void see_argument(struct sql_tokens *tokens, struct sql_operand operand)
{
    const struct sql_token *open = operand.first - operand.first->to_open, *name = open - 1;
    const struct sql_token *after = sql_skip(open);
    bool names_columns = sql_is(after, "as") && sql_is(after + 1, "( not materialized");
    if (open == operand.first || !sql_is(open, "(") || !sql_is_name(name) || names_columns ||
        sql_is(open + 1, "select with values") || sql_is(name, PASSING) ||
        !sql_is(operand.first - 1, "( , distinct") || !sql_is(operand.end, ") , as"))
        return;
    bool takes_bits = sql_is(name, "printf format") ||
                      (sql_is(operand.end, "as") && sql_is(operand.end + 1, "integer int"));
    check_term(tokens, operand.first, operand.end, takes_bits ? "_bits(" : "_narrow(");
}

bool guard_statement(struct sql_tokens *tokens, bool reads_unsigned, bool *has_wide)
{
    /* Skip to the first expression: in what comes before, brackets hold names and types. */
    const struct sql_token *first = tokens->first;
    while (first->kind && !sql_is(first, "select values set where"))
        first = sql_is(first + 1, "select with values") ? first + 1 : sql_skip(first);
    for (const struct sql_token *token = first; reads_unsigned && token->kind; token++)
        *has_wide |= widen(tokens, token);
    for (const struct sql_token *token = first; token->kind; token++) {
        if (*has_wide && token->kind == SQL_NUMBER &&
            (sql_is(token - 1, ORDERING) || sql_is(token + 1, ORDERING)) &&
            strtod(token->at, NULL) >= 0x1p63 &&
            !parse_uint(token->at, token->size, &(uint64_t){0}))
            return error_set("write %.*s as an integer, to compare it with values past 2^63",
                             (int)MIN(token->size, 40), token->at);
        struct sql_operand operand = operand_from(token);
        if (operand.first == operand.end)
            continue;
        see_comparison(tokens, operand);
        if (skip_term(token) + 2 * sql_is(skip_term(token), "collate") != operand.end)
            see_arithmetic(tokens, operand, *has_wide);
        else if (*has_wide)
            see_argument(tokens, operand);
    }
    return true;
}
