#include "sql/syntax.h"

#include <sqlite3.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/input.h"
#include "base/mem.h"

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

bool sql_claim_name(struct map *taken, const char *name)
{
    char *folded = mem_string(name);
    for (char *at = folded; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at += 'a' - 'A';
    bool added;
    map_put(taken, folded, strlen(folded), &added);
    free(folded);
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

/* What follows the comment at the start of `text`, if there is one. */
static const char *after_comment(const char *text)
{
    if (text[0] == '-' && text[1] == '-')
        return text + strcspn(text, "\n");
    if (text[0] != '/' || text[1] != '*')
        return text;
    const char *end = strstr(text + 2, "*/");
    return end ? end + 2 : text + strlen(text);
}

static bool is_blank(const char *text)
{
    const char *before;
    do {
        before = text;
        text = after_comment(text + strspn(text, " \t\r\n\f;"));
    } while (text != before);
    return !*text;
}

/* Up to and with the first semicolon outside quotes and comments. Asking SQLite at each of the
 * others would take quadratic time. */
static size_t size_to_semicolon(const char *script)
{
    const char *at = script;
    while (*(at += strcspn(at, ";'\"`[-/")) && *at != ';') {
        if (*at == '-' || *at == '/') {
            const char *after = after_comment(at);
            at = after > at ? after : at + 1;
        } else {
            at = strchrnul(at + 1, *at == '[' ? ']' : *at);
            at += *at != '\0';
        }
    }
    return (size_t)(at - script) + (*at == ';');
}

void sql_split(const char *script, struct list *statements)
{
    struct buffer statement = {0};
    while (*script) {
        size_t size = size_to_semicolon(script);
        buffer_add(&statement, script, size);
        script += size;
        if (*script && !sqlite3_complete(buffer_text(&statement)))
            continue;
        if (!is_blank(buffer_text(&statement)))
            list_add(statements, statement.data, statement.size);
        statement.size = 0;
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
