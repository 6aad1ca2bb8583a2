#include "sql/statement.h"

#include <stdlib.h>

#include "base/mem.h"
#include "sql/guard.h"
#include "sql/vtable.h"

/* Each costs another pass over the statement. */
enum { END_REWRITE_LIMIT = 32 };

/* From a token on, before which nothing is replaced. NULL if SQLite refuses it. */
static sqlite3_stmt *prepare_from(sqlite3 *database, const struct sql_tokens *tokens,
                                  const struct sql_token *first)
{
    char *sql = sql_render(tokens);
    sqlite3_stmt *handle;
    database_checked(
        sqlite3_prepare_v2(database, sql + (first->at - tokens->text), -1, &handle, NULL));
    free(sql);
    return handle;
}

/* Whether it is a whole column of a SELECT, and an aggregate in the unit of its argument. */
static bool keeps_unit(const struct sql_token *token)
{
    const struct sql_token *after = sql_skip(token + 1), *name_end = sql_skip_qualified(token + 2);
    return sql_is(token, "min max avg sum total median percentile") && token[1].to_close &&
           sql_is(token - 1, "select distinct ,") &&
           (name_end + 1 == after || (sql_is(token, "percentile") && name_end + 3 == after)) &&
           (sql_is(after, ", as from") || (sql_is_name(after) && sql_is(after + 1, ", from")));
}

/* SQLite tells a column's declared type, and so its unit, through views and subqueries but not
 * through an aggregate. So it is asked about the statement without those that keep a unit. */
static void find_hints(sqlite3 *database, const char *sql, struct sql_statement *statement)
{
    struct sql_tokens tokens;
    sql_tokenize(&tokens, sql);
    for (const struct sql_token *token = tokens.first; token->kind; token++) {
        if (keeps_unit(token)) {
            const struct sql_token *rest = sql_skip_qualified(token + 2);
            sql_replace(&tokens, token, "");
            for (; rest + 1 < sql_skip(token + 1); rest++)
                sql_replace(&tokens, rest, "");
        }
    }
    sqlite3_stmt *bare = tokens.replacements ? prepare_from(database, &tokens, tokens.first) : NULL;
    for (int i = 0; i < statement->column_count; i++)
        statement->columns[i].hint =
            vtables_hint(sqlite3_column_decltype(bare ? bare : statement->handle, i));
    sqlite3_finalize(bare);
    sql_tokens_free(&tokens);
}

/* For `start + dur` as a whole side of a comparison, perhaps with one qualifier on both: the token
 * of `dur`. Else NULL. */
static const struct sql_token *find_compared_end(const struct sql_token *start, bool may_be_bare)
{
    if (!sql_is(start, "start ts") || !sql_is(start + 1, "+"))
        return NULL;
    bool is_qualified = sql_is(start - 1, ".");
    const struct sql_token *before = start - (is_qualified ? 3 : 1);
    const struct sql_token *dur = start + (is_qualified ? 4 : 2);
    bool is_of_one_table = is_qualified ? sql_is(dur - 1, ".") && dur[-2].size == start[-2].size &&
                                              memcmp(dur[-2].at, start[-2].at, dur[-2].size) == 0
                                        : may_be_bare;
    bool is_compared = sql_is(before, "< <= > >= between and") ||
                       (sql_is(before, "on where (") && sql_is(dur + 1, "< <= > >="));
    bool ends = dur[1].kind != SQL_SYMBOL || sql_is(dur + 1, "< <= > >= ) ;");
    return sql_is(dur, "dur") && is_of_one_table && is_compared && ends ? dur : NULL;
}

/* SQLite searches by columns and not by sums, so `x.start + x.dur` becomes the hidden column that
 * holds it, wherever x has one. */
static void use_end_columns(sqlite3 *database, struct sql_tokens *tokens)
{
    size_t count = 0, select_count = 0;
    /* SQLite does not look into a view that it creates, so the query is tried alone. */
    const struct sql_token *query = tokens->first;
    while (sql_is(tokens->first, "create") && query->kind && !sql_is(query, "select with"))
        query = sql_skip(query);
    /* In a subquery, a bare name might find the hidden column of a table further out. */
    for (const struct sql_token *token = query; token->kind; token++)
        select_count += sql_is(token, "select");
    for (const struct sql_token *start = query; start->kind; start++) {
        const struct sql_token *dur = find_compared_end(start, select_count == 1);
        if (!dur || count++ >= END_REWRITE_LIMIT)
            continue;
        for (const struct sql_token *token = start; token <= dur; token++)
            sql_replace(tokens, token, "");
        sql_replace(tokens, start, sql_is(start, "ts") ? "[ts+dur]" : "[start+dur]");
        sqlite3_stmt *handle = prepare_from(database, tokens, query);
        for (const struct sql_token *token = start; !handle && token <= dur; token++)
            sql_replace(tokens, token, NULL);
        sqlite3_finalize(handle);
    }
}

static bool mentions_wide(const struct sql_batch *batch, const struct sql_tokens *tokens)
{
    bool mentions = false;
    for (const struct sql_token *token = tokens->first; token->kind && !mentions; token++) {
        char *name = sql_unquote(token);
        const struct sql_table *table = batch_find_table(batch, name);
        mentions = table && table->has_wide;
        free(name);
    }
    return mentions;
}

bool statement_init(struct sql_statement *statement, sqlite3_stmt *handle,
                    struct sql_tokens *tokens, const struct sql_batch *batch, bool *has_wide)
{
    *statement = (struct sql_statement){.handle = handle};
    if (!handle)
        return true;
    sqlite3 *database = sqlite3_db_handle(handle);
    statement->column_count = sqlite3_column_count(handle);
    /* BEGIN and most pragmas count as read-only, but give no rows. */
    statement->changes_database = !sqlite3_stmt_isexplain(handle) &&
                                  (!sqlite3_stmt_readonly(handle) || !statement->column_count);
    statement->columns = mem_alloc((size_t)statement->column_count, sizeof *statement->columns);
    for (int i = 0; i < statement->column_count; i++) {
        const char *name = sqlite3_column_name(handle, i);
        if (!name)
            mem_exhausted();
        statement->columns[i].name = mem_string(name);
    }
    if (statement->column_count)
        find_hints(database, tokens->text, statement);
    use_end_columns(database, tokens);
    if (has_wide) {
        if (!batch->is_perfetto || sql_begins(tokens->first, "create virtual"))
            *has_wide |= mentions_wide(batch, tokens);
        if (!guard_statement(tokens, !batch->is_perfetto, has_wide))
            return false;
    }
    if (!tokens->replacements)
        return true;
    sqlite3_finalize(handle);
    return (statement->handle = prepare_from(database, tokens, tokens->first)) ||
           database_fail(database);
}

void statement_free(struct sql_statement *statement)
{
    sqlite3_finalize(statement->handle);
    for (int i = 0; i < statement->column_count; i++)
        free(statement->columns[i].name);
    free(statement->columns);
}
