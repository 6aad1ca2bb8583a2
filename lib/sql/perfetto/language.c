#include "sql/perfetto/language.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "expr/pattern.h"
#include "sql/perfetto/span_join.h"
#include "sql/syntax.h"

static void call_utid(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    database_give(context, utid_value(sqlite3_user_data(context), database_value(arguments[0]),
                                      sqlite3_value_int64(arguments[1])));
}

/* str_split(TEXT, SEPARATOR, N) is the Nth part, from 0. */
static void call_split(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct value text = database_value(arguments[0]), separator = database_value(arguments[1]);
    struct value index = database_value(arguments[2]);
    if (separator.kind != VALUE_STRING || !separator.size || index.kind != VALUE_INT ||
        index.i < 0) {
        sqlite3_result_error(context, "str_split takes text, a separator and a number from 0", -1);
        return;
    }
    for (const char *at = text.bytes, *end; text.kind == VALUE_STRING; at = end + separator.size) {
        size_t left = text.size - (size_t)(at - text.bytes);
        end = memmem(at, left, separator.bytes, separator.size);
        if (!index.i)
            database_give(context, value_string(at, end ? (size_t)(end - at) : left));
        if (!end || !index.i--)
            return;
    }
}

static void free_pattern(void *pattern)
{
    pattern_free(pattern);
}

static void call_regexp(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct value source = value_text((const char *)sqlite3_value_text(arguments[0]));
    struct value text = value_text((const char *)sqlite3_value_text(arguments[1]));
    if (!source.kind || !text.kind)
        return;
    struct pattern *known = sqlite3_get_auxdata(context, 0);
    struct pattern *pattern = known ? known : pattern_new(PATTERN_REGEX, source);
    if (pattern && (pattern_takes(pattern, text) ||
                    error_set("regexp met a string past the limit of %d bytes for an expression "
                              "with *, + or {}; use glob, or test length() first",
                              REPEATED_SEARCH_LIMIT)))
        sqlite3_result_int(context, pattern_matches(pattern, text));
    else
        sqlite3_result_error(context, error_text(), -1);
    if (pattern && !known)
        sqlite3_set_auxdata(context, 0, pattern, free_pattern);
}

void perfetto_install(sqlite3 *database, const struct pid_reuses *reuses)
{
    database_add_function(database, "_utid", 2, call_utid, (void *)reuses);
    database_add_function(database, "str_split", 3, call_split, NULL);
    database_add_function(database, "regexp", 2, call_regexp, NULL);
}

const struct sql_token *perfetto_created(const struct sql_token *first)
{
    return sql_begins(first, "create perfetto")              ? first + 2
           : sql_begins(first, "create or replace perfetto") ? first + 4
                                                             : NULL;
}

bool perfetto_translate(sqlite3 *database, const struct sql_tokens *tokens, struct list *statements)
{
    const struct sql_token *first = tokens->first, *kind = perfetto_created(first);
    if (sql_begins(first, "create virtual table") && sql_is(first + 4, "using") &&
        sql_is(first + 5, "span_join span_left_join span_outer_join"))
        return span_join_translate(database, first + 3, statements);
    if (kind && !sql_is(kind, "table view index"))
        return error_set("CREATE PERFETTO makes a TABLE, VIEW, INDEX or FUNCTION here, and no %.*s",
                         (int)MIN(kind->size, 40), kind->at);
    struct buffer script = {0};
    if (sql_begins(first, "drop perfetto index"))
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it takes first + 2 for NULL */
        buffer_format(&script, "drop index if exists %.*s", (int)first[3].size, first[3].at);
    if (kind) {
        char *named = sql_source(kind, kind + 2);
        if (sql_is(first + 1, "or"))
            buffer_format(&script, "drop %.*s if exists %s;", (int)kind->size, named,
                          named + kind->size);
        /* The types of the columns are left out: SQLite takes them from the query. */
        buffer_format(&script, "create %s %s", named,
                      (kind[2].to_close ? sql_skip(kind + 2) : kind + 2)->at);
        free(named);
    }
    sql_split(buffer_text(&script), statements);
    buffer_free(&script);
    return true;
}
