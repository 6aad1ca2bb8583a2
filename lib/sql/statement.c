#include "sql/statement.h"

#include <stdlib.h>

#include "base/mem.h"
#include "sql/guard.h"
#include "sql/sums.h"
#include "sql/vtable.h"

/* Prepares the statement with its replacements. NULL if SQLite refuses it. */
static sqlite3_stmt *prepare_again(sqlite3 *database, const struct sql_tokens *tokens)
{
    char *sql = sql_render(tokens);
    sqlite3_stmt *handle;
    database_checked(sqlite3_prepare_v2(database, sql, -1, &handle, NULL));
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
 * through an aggregate. So we strip the aggregates that keep their argument's unit, and ask about
 * that statement. */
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
    sqlite3_stmt *bare = tokens.replacements ? prepare_again(database, &tokens) : NULL;
    for (int i = 0; i < statement->column_count; i++)
        statement->columns[i].hint =
            vtables_hint(sqlite3_column_decltype(bare ? bare : statement->handle, i));
    sqlite3_finalize(bare);
    sql_tokens_free(&tokens);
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
    if (has_wide) {
        if (!batch->is_perfetto || sql_begins(tokens->first, "create virtual"))
            *has_wide |= mentions_wide(batch, tokens);
        if (!guard_statement(tokens, !batch->is_perfetto, has_wide))
            return false;
    }
    sums_announce(database, tokens);
    if (!tokens->replacements)
        return true;
    sqlite3_finalize(handle);
    return (statement->handle = prepare_again(database, tokens)) || database_fail(database);
}

void statement_free(struct sql_statement *statement)
{
    sqlite3_finalize(statement->handle);
    for (int i = 0; i < statement->column_count; i++)
        free(statement->columns[i].name);
    free(statement->columns);
}
