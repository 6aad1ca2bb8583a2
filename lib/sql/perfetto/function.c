#include "sql/perfetto/function.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/text.h"
#include "sql/syntax.h"

enum { CALL_DEPTH_LIMIT = 64, FUNCTION_ARGUMENT_LIMIT = 100 };

struct sql_function {
    struct sql_functions *all;
    struct sql_function *next;
    char *name;
    struct list parameters; /* each with its $ */
    struct buffer declaration;
    int column_count;
    sqlite3_stmt *body;
    bool is_busy; /* `body` is in use, so another call needs a copy */
};

static sqlite3_stmt *begin_call(struct sql_function *function, sqlite3_value **arguments)
{
    sqlite3 *database = sqlite3_db_handle(function->body);
    sqlite3_stmt *call = function->body;
    if (function->is_busy && sqlite3_prepare_v2(database, sqlite3_sql(call), -1, &call, NULL)) {
        database_fail(database);
        return NULL;
    }
    function->is_busy = true;
    for (size_t i = 0; i < function->parameters.count; i++) {
        int number = sqlite3_bind_parameter_index(call, function->parameters.items[i]);
        if (number)
            database_checked(sqlite3_bind_value(call, number, arguments[i]));
    }
    return call;
}

static void end_call(struct sql_function *function, sqlite3_stmt *call)
{
    if (call == function->body) {
        sqlite3_reset(call);
        function->is_busy = false;
    } else {
        sqlite3_finalize(call);
    }
}

static bool step_call(struct sql_function *function, sqlite3_stmt *call, bool *has_row)
{
    if (function->all->depth == CALL_DEPTH_LIMIT)
        return error_set("functions call each other past the limit of %d deep", CALL_DEPTH_LIMIT);
    function->all->depth++;
    int code = sqlite3_step(call);
    function->all->depth--;
    *has_row = code == SQLITE_ROW;
    return *has_row || code == SQLITE_DONE || database_fail(sqlite3_db_handle(call));
}

static void call_scalar(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct sql_function *function = sqlite3_user_data(context);
    sqlite3_stmt *call = begin_call(function, arguments);
    bool has_row, ok = call && step_call(function, call, &has_row);
    if (ok && has_row) {
        sqlite3_result_value(context, sqlite3_column_value(call, 0));
        ok = step_call(function, call, &has_row) &&
             (!has_row || error_set("%s gives more than one row", function->name));
    }
    if (!ok)
        sqlite3_result_error(context, error_text(), -1);
    end_call(function, call);
}

struct function_table {
    sqlite3_vtab base;
    struct sql_function *function;
};

struct function_cursor {
    sqlite3_vtab_cursor base;
    struct sql_function *function;
    sqlite3_stmt *call;
    sqlite3_int64 row;
    bool has_row;
};

static int connect_function(sqlite3 *database, void *context, int count, const char *const *words,
                            sqlite3_vtab **result, char **message)
{
    (void)count;
    (void)words;
    struct sql_function *function = context;
    if (sqlite3_declare_vtab(database, buffer_text(&function->declaration))) {
        database_fail(database);
        return database_pass_error(message);
    }
    struct function_table *table = NEW(struct function_table);
    table->function = function;
    *result = &table->base;
    return SQLITE_OK;
}

static int disconnect_function(sqlite3_vtab *base)
{
    sqlite3_free(base->zErrMsg);
    free(base);
    return SQLITE_OK;
}

/* The arguments are hidden columns, and a plan needs them all. */
static int plan_call(sqlite3_vtab *base, sqlite3_index_info *question)
{
    const struct sql_function *function = ((struct function_table *)base)->function;
    for (int argument = 0; argument < (int)function->parameters.count; argument++) {
        int i = 0;
        while (i < question->nConstraint &&
               !(question->aConstraint[i].usable &&
                 question->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ &&
                 question->aConstraint[i].iColumn == function->column_count + argument))
            i++;
        if (i == question->nConstraint)
            return SQLITE_CONSTRAINT;
        question->aConstraintUsage[i].argvIndex = argument + 1;
        question->aConstraintUsage[i].omit = 1;
    }
    question->estimatedCost = 100;
    return SQLITE_OK;
}

static int open_call(sqlite3_vtab *base, sqlite3_vtab_cursor **result)
{
    struct function_cursor *cursor = NEW(struct function_cursor);
    cursor->function = ((struct function_table *)base)->function;
    *result = &cursor->base;
    return SQLITE_OK;
}

static int close_call(sqlite3_vtab_cursor *base)
{
    struct function_cursor *cursor = (struct function_cursor *)base;
    end_call(cursor->function, cursor->call);
    free(cursor);
    return SQLITE_OK;
}

static int next_of_call(sqlite3_vtab_cursor *base)
{
    struct function_cursor *cursor = (struct function_cursor *)base;
    cursor->row++;
    return cursor->call && step_call(cursor->function, cursor->call, &cursor->has_row)
               ? SQLITE_OK
               : database_pass_error(&base->pVtab->zErrMsg);
}

static int start_call(sqlite3_vtab_cursor *base, int number, const char *text, int count,
                      sqlite3_value **arguments)
{
    (void)number;
    (void)text;
    (void)count;
    struct function_cursor *cursor = (struct function_cursor *)base;
    end_call(cursor->function, cursor->call);
    cursor->call = begin_call(cursor->function, arguments);
    cursor->row = 0;
    return next_of_call(base);
}

static int call_has_ended(sqlite3_vtab_cursor *base)
{
    return !((struct function_cursor *)base)->has_row;
}

static int give_call_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const struct function_cursor *cursor = (struct function_cursor *)base;
    if (column < cursor->function->column_count)
        sqlite3_result_value(context, sqlite3_column_value(cursor->call, column));
    return SQLITE_OK;
}

static int give_call_row(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    *rowid = ((struct function_cursor *)base)->row;
    return SQLITE_OK;
}

static const sqlite3_module function_module = {
    .xConnect = connect_function,
    .xDisconnect = disconnect_function,
    .xBestIndex = plan_call,
    .xOpen = open_call,
    .xClose = close_call,
    .xFilter = start_call,
    .xNext = next_of_call,
    .xEof = call_has_ended,
    .xColumn = give_call_column,
    .xRowid = give_call_row,
};

const char *function_body(const struct sql_token *name)
{
    const struct sql_token *token = sql_skip(name + 1);
    bool has_head = sql_is_name(name) && name[1].to_close && sql_is(token, "returns");
    while (token->kind && !sql_is(token, "as"))
        token = sql_skip(token);
    if (has_head && token[1].kind && !sql_is(token + 1, ";"))
        return token[1].at;
    error_store("a function is written NAME(ARGUMENT TYPE, ...) RETURNS TYPE AS QUERY");
    return NULL;
}

/* The first word of each item in the brackets. */
static void read_names(const struct sql_token *open, const char *prefix, struct list *names)
{
    for (const struct sql_token *token = open + 1; token < open + open->to_close;
         token = sql_skip(token)) {
        if (token != open + 1 && !sql_is(token - 1, ","))
            continue;
        char *name = sql_unquote(token), *whole = mem_format("%s%s", prefix, name);
        list_add(names, whole, strlen(whole));
        free(name);
        free(whole);
    }
}

static void declare_columns(struct sql_function *function, const struct sql_token *open)
{
    struct list columns = {0};
    read_names(open, "", &columns);
    function->column_count = (int)columns.count;
    for (size_t i = 0; i < columns.count + function->parameters.count; i++) {
        buffer_add_text(&function->declaration, i ? "," : "create table x(");
        sql_quote(&function->declaration, i < columns.count
                                              ? columns.items[i]
                                              : function->parameters.items[i - columns.count]);
        buffer_add_text(&function->declaration, i < columns.count ? "" : " hidden");
    }
    buffer_add_byte(&function->declaration, ')');
    list_free(&columns);
}

bool function_define(struct sql_functions *functions, const struct sql_token *name,
                     sqlite3_stmt *body)
{
    struct sql_function *function = NEW(struct sql_function);
    *function = (struct sql_function){.all = functions,
                                      .next = functions->first,
                                      .name = sql_unquote(name),
                                      .column_count = 1,
                                      .body = body};
    functions->first = function;
    const struct sql_token *type = sql_skip(name + 1) + 1;
    read_names(name + 1, "$", &function->parameters);
    if (sql_is(type, "table"))
        declare_columns(function, type + 1);
    if (function->parameters.count > FUNCTION_ARGUMENT_LIMIT)
        return error_set("more than the limit of %d arguments", FUNCTION_ARGUMENT_LIMIT);
    for (int i = 1; i <= sqlite3_bind_parameter_count(body); i++) {
        const char *parameter = sqlite3_bind_parameter_name(body, i);
        if (!parameter || !list_has(&function->parameters, parameter))
            return error_set("%s has no argument %s", function->name, parameter ? parameter : "?");
    }
    if (sqlite3_column_count(body) != function->column_count || !sqlite3_stmt_readonly(body))
        return error_set("%s needs a query of %d columns", function->name, function->column_count);
    sqlite3 *database = sqlite3_db_handle(body);
    if (sql_is(type, "table"))
        database_checked(
            sqlite3_create_module(database, function->name, &function_module, function));
    else
        database_add_function(database, function->name, (int)function->parameters.count,
                              call_scalar, function);
    return true;
}

void functions_free(struct sql_functions *functions)
{
    for (struct sql_function *function; (function = functions->first); free(function)) {
        functions->first = function->next;
        sqlite3_finalize(function->body);
        list_free(&function->parameters);
        buffer_free(&function->declaration);
        free(function->name);
    }
}
