/* Scripts of SQL: split, rewritten by the guard, and translated from Perfetto's language. What
 * SQLite accepts as it was written, it must accept as it is rewritten. Nothing is run. */
#include "harness.h"

#include <stdlib.h>

#include "base/mem.h"
#include "sql/guard.h"
#include "sql/perfetto/function.h"
#include "sql/perfetto/language.h"
#include "sql/sums.h"
#include "sql/syntax.h"

static bool is_accepted(sqlite3 *database, const char *sql)
{
    sqlite3_stmt *statement;
    bool ok = !sqlite3_prepare_v2(database, sql, -1, &statement, NULL) || database_fail(database);
    sqlite3_finalize(statement);
    return ok;
}

static void try_statement(sqlite3 *database, const char *sql)
{
    struct sql_tokens tokens;
    struct list plain = {0};
    sql_tokenize(&tokens, sql);
    const struct sql_token *created = perfetto_created(tokens.first);
    if (!(created && sql_is(created, "function") ? function_body(created + 1) != NULL
                                                 : perfetto_translate(database, &tokens, &plain)))
        expect_message();
    if (sql_is(tokens.first, "select with") && is_accepted(database, sql)) {
        bool ok = guard_statement(&tokens, true, &(bool){true});
        sums_announce(database, &tokens);
        char *rewritten = sql_render(&tokens);
        if (!ok)
            expect_message();
        else if (!is_accepted(database, rewritten))
            fault(rewritten);
        free(rewritten);
    }
    list_free(&plain);
    sql_tokens_free(&tokens);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static sqlite3 *database;
    if (!database) {
        guard_install(database = database_open());
        sqlite3_exec(database,
                     "create table e(_ts, v, n); create table l(ts, dur, a, cpu);"
                     "create table latency(_ts, start, dur, latency, comm)",
                     NULL, NULL, NULL);
    }
    struct trial trial = trial_of(data, size);
    char *script = mem_copy(trial.bytes, trial.size);
    struct list statements = {0};
    sql_split(script, &statements);
    for (size_t i = 0; i < statements.count; i++)
        try_statement(database, statements.items[i]);
    list_free(&statements);
    free(script);
    return 0;
}
