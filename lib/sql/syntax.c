#include "sql/syntax.h"

#include <sqlite3.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/input.h"
#include "base/mem.h"
#include "sql/tokens.h"

enum { SCRIPT_LIMIT = 16 << 20 };

const char *const sql_own_tables[] = {"sqlite_master", "sqlite_schema", "sqlite_temp_master",
                                      "sqlite_temp_schema", NULL};

void sql_quote(struct buffer *out, const char *name)
{
    buffer_add_byte(out, '"');
    for (; *name; name++) {
        buffer_repeat(out, "\"", *name == '"');
        buffer_add_byte(out, *name);
    }
    buffer_add_byte(out, '"');
}

void sql_spell(struct buffer *out, const char *name)
{
    if (sqlite3_strglob("[A-Za-z_]*", name) == 0 && sqlite3_strglob("*[^A-Za-z0-9_]*", name) != 0 &&
        !sqlite3_keyword_check(name, (int)strlen(name)))
        buffer_add_text(out, name);
    else
        sql_quote(out, name);
}

static char *fold(const char *name)
{
    char *folded = mem_string(name);
    for (char *at = folded; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at += 'a' - 'A';
    return folded;
}

void *sql_put_name(struct map *names, const char *name, bool *added)
{
    char *folded = fold(name);
    void *value = map_put(names, folded, strlen(folded), added);
    free(folded);
    return value;
}

void *sql_find_name(const struct map *names, const char *name)
{
    char *folded = fold(name);
    void *value = map_find(names, folded, strlen(folded));
    free(folded);
    return value;
}

bool sql_claim_name(struct map *taken, const char *name)
{
    bool added;
    sql_put_name(taken, name, &added);
    return added;
}

char *sql_claim_other_name(struct map *taken, const char *name)
{
    for (size_t number = 2;; number++) {
        char *other = mem_format("%s_%zu", name, number);
        if (sql_claim_name(taken, other))
            return other;
        free(other);
    }
}

void sql_split(const char *script, struct list *statements)
{
    struct buffer statement = {0};
    for (bool is_blank = true; *script;) {
        struct sql_token token = sql_first_token(script);
        bool is_semicolon = sql_is(&token, ";");
        buffer_add(&statement, script, (size_t)(token.at + token.size - script));
        script = token.at + token.size;
        is_blank &= !token.kind || is_semicolon || (token.kind == SQL_UNCLOSED && *token.at == '/');
        /* A trigger has semicolons inside it. */
        if (*script && !(is_semicolon && sqlite3_complete(buffer_text(&statement))))
            continue;
        if (!is_blank)
            list_add(statements, statement.data, statement.size);
        statement.size = 0;
        is_blank = true;
    }
    buffer_free(&statement);
}

bool sql_split_file(const char *path, struct list *statements)
{
    struct input *input = input_open(path);
    if (!input)
        return false;
    input->stops_on_interrupt = true;
    bool ok = input_need(input, SCRIPT_LIMIT + 1);
    size_t size = input_available(input);
    if (ok && memchr(input->at, '\0', size))
        ok = error_set("%s: not SQL in UTF-8", input->name);
    if (ok && size > SCRIPT_LIMIT)
        ok = error_set("%s: longer than the limit of %d MiB", input->name, SCRIPT_LIMIT >> 20);
    if (ok) {
        char *script = mem_copy(input->at, size);
        sql_split(script + (strncmp(script, "\ufeff", 3) == 0 ? 3 : 0), statements);
        free(script);
        ok = statements->count || error_set("%s: there is no SQL statement in it", input->name);
    }
    input_close(input);
    return ok;
}
