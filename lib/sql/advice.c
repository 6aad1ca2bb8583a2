#include "sql/advice.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/number.h"
#include "sql/syntax.h"

/* The most names to try as the cause of an error. A message has few, unless it quotes the
 * statement. */
enum { SUSPECT_LIMIT = 32 };

static void suggest(struct buffer *text, const char *name, const struct list *known)
{
    enum { SHOWN = 24 };
    struct nearest nearest = {.name = name};
    struct buffer names = {0};
    for (size_t i = 0; i < known->count; i++)
        nearest_offer(&nearest, known->items[i]);
    if (nearest_describe(&nearest, &names)) {
        buffer_format(text, "; did you mean %s?", buffer_text(&names));
    } else {
        for (size_t i = 0; i < MIN(known->count, SHOWN); i++)
            buffer_format(text, "%s%s", i ? ", " : "; there are ", known->items[i]);
        buffer_add_text(text, known->count > SHOWN ? " and more" : "");
    }
    buffer_free(&names);
}

static void add_spelt(struct list *known, const char *name, bool may_repeat)
{
    struct buffer spelt = {0};
    sql_spell(&spelt, name);
    if (!may_repeat || !list_has(known, buffer_text(&spelt)))
        list_add(known, spelt.data, spelt.size);
    buffer_free(&spelt);
}

static void suggest_table(const struct vtables *vtables, const struct sql_library *library,
                          struct buffer *text, const char *name)
{
    const struct sql_batch *batch = vtables->batch;
    struct list known = {0};
    if (!batch->is_perfetto && sqlite3_strnicmp(name, "ros2_", 5) == 0 &&
        !sql_find_name(&library->definitions, "ros2_callback")) {
        buffer_add_text(text, "; for the tables of tk-sql-ros2(7), begin with 'include ros2;'");
        return;
    }
    library_list(library, &known);
    for (size_t i = 0; !batch->is_perfetto && i < batch->table_count; i++)
        add_spelt(&known, batch->tables[i]->name, false);
    suggest(text, name, &known);
    list_free(&known);
}

static void add_columns(sqlite3 *database, const struct sql_token *table, const char *but,
                        struct list *known)
{
    char *sql = mem_format("select * from %.*s", (int)table->size, table->at);
    sqlite3_stmt *statement;
    database_checked(sqlite3_prepare_v2(database, sql, -1, &statement, NULL));
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const char *name = sqlite3_column_name(statement, i);
        if (name && strcmp(name, but) != 0)
            add_spelt(known, name, true);
    }
    sqlite3_finalize(statement);
    free(sql);
}

/* From the tables that the statement names. */
static void suggest_column(sqlite3 *database, const struct sql_token *token, struct buffer *text,
                           const char *name)
{
    struct list known = {0};
    while (token[-1].kind)
        token--;
    for (size_t count = 0; token->kind && count < SUSPECT_LIMIT; token++) {
        if (sql_is(token - 1, "from join") && sql_is_name(token)) {
            add_columns(database, token, name, &known);
            count++;
        }
    }
    if (sqlite3_stricmp(name, "ts") == 0 && list_has(&known, "start") && list_has(&known, "dur"))
        buffer_add_text(text, "; an interval begins at start and lasts dur");
    else
        suggest(text, name, &known);
    list_free(&known);
}

/* SQLite has one code for all mistakes, and its words change from release to release. So a cause is
 * recognised by making that mistake on purpose, and comparing the messages. */
static bool fails_alike(sqlite3 *database, const char *message, const char *start, const char *rest)
{
    char *sql = mem_format("%s%s", start, rest);
    sqlite3_stmt *statement;
    bool is_alike = database_checked(sqlite3_prepare_v2(database, sql, -1, &statement, NULL)) &&
                    strcmp(sqlite3_errmsg(database), message) == 0;
    sqlite3_finalize(statement);
    free(sql);
    return is_alike;
}

/* Says nothing unless the name that starts at `token` is the cause. */
static void blame_name(sqlite3 *database, const struct vtables *vtables,
                       const struct sql_library *library, const char *message,
                       const struct sql_token *token, struct buffer *text)
{
    const struct sql_token *end = sql_skip_qualified(token);
    char *source = sql_source(token, end), *name = sql_unquote(end - 1);
    int qualifier = (int)(end[-1].at - token->at);
    /* Rule out a keyword or the like, which fails with the same message wherever it stands. */
    bool is_valid = !fails_alike(database, message, "select 1 as ", source);
    if (is_valid && fails_alike(database, message, "select ", source)) {
        buffer_format(text, "no such column: %.*s%s%s", qualifier, source, name,
                      *source == '"' ? " (a string takes single quotes)" : "");
        suggest_column(database, token, text, name);
    } else if (is_valid && !vtables_has(vtables, name) &&
               fails_alike(database, message, "select 1 from ", source)) {
        buffer_format(text, "no such table: %s", name);
        suggest_table(vtables, library, text, name);
    } else if (vtables_has(vtables, name) &&
               fails_alike(database, message, "delete from ", source) &&
               !fails_alike(database, message, "select 1 from ", source)) {
        buffer_format(text, "%s cannot be changed; make a copy with CREATE TABLE ... AS SELECT",
                      name);
    }
    free(source);
    free(name);
}

static bool is_mentioned(const struct sql_token *token, const char *message)
{
    char *name = sql_unquote(sql_skip_qualified(token) - 1);
    size_t size = strlen(name);
    const char *at = size ? strstr(message, name) : NULL;
    while (at && ((at > message && !strchr(" .\"", at[-1])) || !strchr(" \"", at[size])))
        at = strstr(at + 1, name);
    free(name);
    return at;
}

/* Whether the statement has a name that is Perfetto's alone, and that the message is about. */
static bool needs_perfetto(const struct sql_token *token, const char *message)
{
    struct sql_library library = {0};
    bool needs = false;
    library_add(&library, "perfetto/", "tables", "file");
    for (; token->kind && !needs; token++) {
        char *name = sql_unquote(token);
        needs =
            (sql_is(token, "ts utid upid track_id parent_id arg_set_id thread_slice str_split") ||
             (!sql_is(token, "slice sched_slice thread_state") &&
              sql_find_name(&library.definitions, name))) &&
            is_mentioned(token, message);
        free(name);
    }
    library_free(&library);
    return needs;
}

bool advise(sqlite3 *database, const struct vtables *vtables, const struct sql_library *library,
            const struct sql_tokens *tokens)
{
    struct buffer text = {0};
    char *message = mem_string(sqlite3_errmsg(database));
    database_fail(database);
    char *plain = mem_string(error_text());
    size_t suspects = 0;
    int64_t ns;
    if (fails_alike(database, message, "select (", ""))
        buffer_add_text(&text, "the statement ends too soon");
    for (const struct sql_token *token = tokens->first;
         token->kind && !text.size && suspects < SUSPECT_LIMIT; token++) {
        if (*token->at == ':' && token[-1].kind == SQL_WORD &&
            token[-1].at + token[-1].size == token->at) {
            buffer_format(&text, "%s; put a name that has a colon in double quotes", plain);
        } else if (token->kind == SQL_NUMBER && isalpha((uint8_t)token->at[token->size - 1]) &&
                   is_mentioned(token, message) && parse_time(token->at, token->size, &ns)) {
            buffer_format(&text, "SQL has no units; in nanoseconds, %.*s is %" PRId64,
                          (int)token->size, token->at, ns);
        } else if (sql_is_name(token) && !sql_is(token - 1, ".") && is_mentioned(token, message)) {
            blame_name(database, vtables, library, message, token, &text);
            suspects++;
        }
    }
    bool hints = !vtables->batch->is_perfetto && needs_perfetto(tokens->first, message);
    error_store("%s%s", text.size ? buffer_text(&text) : plain,
                hints ? " (for Perfetto's tables and columns, give --perfetto)" : "");
    buffer_free(&text);
    free(message);
    free(plain);
    return false;
}
