#include "sql/library.h"

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/program.h"
#include "sql/syntax.h"
#include "sql/tokens.h"

struct sql_definition {
    struct list statements;
    bool is_table;
};

/* `*skips` is set if the latest table was defined already, so that its INSERTs and indexes are
 * skipped too. */
static void define(struct sql_library *library, const char *sql, bool *skips)
{
    struct sql_token token = sql_first_token(sql);
    while (token.kind && !sql_is(&token, "table view function on into"))
        token = sql_first_token(token.at + token.size);
    struct sql_token named = sql_first_token(token.at + token.size);
    char *name = sql_unquote(&named);
    bool added;
    struct sql_definition *definition = sql_put_name(&library->definitions, name, &added);
    if (!sql_is(&token, "on into"))
        *skips = !added;
    if (!*skips)
        list_add(&definition->statements, sql, strlen(sql));
    definition->is_table = !sql_is(&token, "function");
    free(name);
}

static bool refuse(const char *folder, const char *name, const char *kind)
{
    char *pattern = mem_format("%s*.sql", folder);
    struct buffer known = {0};
    glob_t found;
    if (glob(pattern, 0, NULL, &found) == GLOB_NOSPACE)
        mem_exhausted();
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *file = found.gl_pathv[i] + strlen(folder);
        buffer_format(&known, "%s%.*s", i ? ", " : "", (int)(strlen(file) - strlen(".sql")), file);
    }
    if (known.size)
        error_store("there is no %s %s; there is %s", kind, name, buffer_text(&known));
    else
        error_store("cannot find %s%s.sql, which is installed with this program", folder, name);
    globfree(&found);
    buffer_free(&known);
    free(pattern);
    return false;
}

bool library_add(struct sql_library *library, const char *folder, const char *name,
                 const char *kind)
{
    char *top = program_path(1, "share/tk");
    if (!top)
        return false;
    char *whole = mem_format("%s/%s", top, folder), *path = mem_format("%s%s.sql", whole, name);
    struct list statements = {0};
    bool skips = false;
    bool ok = strchr(name, '/') || access(path, F_OK) != 0 ? refuse(whole, name, kind)
                                                           : sql_split_file(path, &statements);
    library->definitions.value_size = sizeof(struct sql_definition);
    for (size_t i = 0; ok && i < statements.count; i++)
        define(library, statements.items[i], &skips);
    list_free(&statements);
    free(top);
    free(whole);
    free(path);
    return ok;
}

struct list library_take(struct sql_library *library, const char *name)
{
    struct sql_definition *definition = sql_find_name(&library->definitions, name);
    struct list statements = {0};
    if (definition) {
        statements = definition->statements;
        definition->statements = (struct list){0};
    }
    return statements;
}

void library_list(const struct sql_library *library, struct list *names)
{
    const struct map *all = &library->definitions;
    for (const struct sql_definition *each = map_first(all); each; each = map_next(each)) {
        size_t size;
        const char *name = map_key(all, each, &size);
        if (each->is_table && *name != '_')
            list_add(names, name, size);
    }
}

void library_free(struct sql_library *library)
{
    for (struct sql_definition *each = map_first(&library->definitions); each;
         each = map_next(each))
        list_free(&each->statements);
    map_free(&library->definitions);
}
