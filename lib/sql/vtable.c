#include "sql/vtable.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "sql/lookup.h"
#include "sql/scan.h"
#include "sql/syntax.h"

/* Costs, in the time it takes to step over a row of another table. A search makes passes over the
 * stream until they have cost about as much as an index would, and then it makes the index. */
enum { PASS_COST = 10000, ROW_COST = 8, INDEXED_ROW_COST = 24 };

/* The first word of a declared type carries the hint into results. SQLite sees no affinity in it.
 */
static const char *const hint_words[HINT_COUNT] = {"",     "time ", "duration ",
                                                   "hex ", "tick ", "ticks "};

struct vtable_name {
    struct vtables *vtables;
    struct sql_table *table;
};

struct vtable_search {
    struct sql_plan plan;
    uint64_t spent;
    struct lookup *lookup;
};

struct vtable {
    sqlite3_vtab base;
    struct table_part part;
    char *failure; /* why this trace has no such part */
    struct vtable_search *searches;
    size_t count, capacity;
};

/* It reads through `found` if there is one, else through `scan`. */
struct vcursor {
    sqlite3_vtab_cursor base;
    sqlite3_stmt *found;
    struct lookup *lookup;
    bool ended;
    struct sql_scan scan;
};

static int fail(char **message)
{
    sqlite3_free(*message);
    *message = sqlite3_mprintf("%s", error_text());
    return SQLITE_ERROR;
}

/* It only tells SQLite how to compare: the values are given as they are. Text among numbers is
 * mostly numbers too, such as the 45.5 of a trace in text. Integers among floats get none, since a
 * copy that a query makes would change one kind into the other, and with it the meaning of `/`. */
static const char *affinity_of(const struct sql_column *column)
{
    if (!column->kinds || column->kinds == (1U << VALUE_INT | 1U << VALUE_FLOAT))
        return "blob";
    if (column->kinds == 1U << VALUE_INT)
        return "integer";
    if (column->kinds == 1U << VALUE_FLOAT)
        return "real";
    return column->kinds & (1U << VALUE_INT | 1U << VALUE_FLOAT) ? "numeric" : "text";
}

static bool declare(sqlite3 *database, const struct sql_table *table)
{
    struct buffer sql = {0};
    for (const struct sql_column *column = table->columns;
         column < table->columns + table->column_count; column++) {
        buffer_add_text(&sql, sql.size ? "," : "create table x(");
        sql_quote(&sql, column->name);
        buffer_format(&sql, " %s%s%s%s", hint_words[column->hint], affinity_of(column),
                      column->is_hidden ? " hidden" : "", column->is_never_null ? " not null" : "");
    }
    buffer_add_byte(&sql, ')');
    int code = sqlite3_declare_vtab(database, buffer_text(&sql));
    buffer_free(&sql);
    return code == SQLITE_OK || database_fail(database);
}

enum hint vtables_hint(const char *declared)
{
    for (unsigned hint = HINT_NONE + 1; declared && hint < HINT_COUNT; hint++)
        if (strncmp(declared, hint_words[hint], strlen(hint_words[hint])) == 0)
            return (enum hint)hint;
    return HINT_NONE;
}

static int connect_table(sqlite3 *database, void *context, int count, const char *const *words,
                         sqlite3_vtab **result, char **message)
{
    (void)count;
    (void)words;
    const struct vtable_name *name = context;
    struct vtables *vtables = name->vtables;
    if (!batch_make_table(vtables->batch, name->table) || !declare(database, name->table))
        return fail(message);
    struct vtable *vtable = NEW(struct vtable);
    if (!batch_find_part(vtables->batch, vtables->trace, name->table, &vtable->part))
        vtable->failure = mem_string(error_text());
    GROW(vtables->open, vtables->capacity, vtables->count + 1);
    vtables->open[vtables->count++] = vtable;
    *result = &vtable->base;
    return SQLITE_OK;
}

/* vtables_free frees it. */
static int disconnect_table(sqlite3_vtab *base)
{
    sqlite3_free(base->zErrMsg);
    return SQLITE_OK;
}

static int choose_plan(sqlite3_vtab *base, sqlite3_index_info *question)
{
    struct vtable *vtable = (struct vtable *)base;
    struct sql_plan plan = plan_choose(question, vtable->part.table, vtable->part.rows);
    size_t i = 0;
    while (i < vtable->count && memcmp(&vtable->searches[i].plan, &plan, sizeof plan) != 0)
        i++;
    if (i == vtable->count) {
        GROW(vtable->searches, vtable->capacity, i + 1);
        vtable->searches[vtable->count++] = (struct vtable_search){.plan = plan};
    }
    question->idxNum = (int)i;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **result)
{
    (void)base;
    *result = &NEW(struct vcursor)->base;
    return SQLITE_OK;
}

static void end_search(struct vcursor *cursor)
{
    if (cursor->found)
        lookup_give_back(cursor->lookup, cursor->found);
    else
        scan_close(&cursor->scan);
    cursor->found = NULL;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    end_search((struct vcursor *)base);
    free(base);
    return SQLITE_OK;
}

static bool next_found(struct vcursor *cursor)
{
    int code = sqlite3_step(cursor->found);
    cursor->ended = code != SQLITE_ROW;
    return code == SQLITE_ROW || code == SQLITE_DONE ||
           database_fail(sqlite3_db_handle(cursor->found));
}

static int next_row(sqlite3_vtab_cursor *base)
{
    struct vcursor *cursor = (struct vcursor *)base;
    bool ok = cursor->found ? next_found(cursor) : scan_next(&cursor->scan);
    return LIKELY(ok) ? SQLITE_OK : fail(&base->pVtab->zErrMsg);
}

static bool wants_index(struct vtable_search *search, const struct table_part *part)
{
    if (!part->rows)
        return false;
    if (search->lookup || search->plan.order_column >= 0 ||
        search->spent > INDEXED_ROW_COST * part->rows)
        return true;
    search->spent += PASS_COST + part->stream_rows + ROW_COST * part->rows;
    return false;
}

static bool begin_search(struct vcursor *cursor, const struct vtable *vtable,
                         struct vtable_search *search, sqlite3_value **keys)
{
    if (vtable->failure)
        return error_set("%s", vtable->failure);
    if (!wants_index(search, &vtable->part)) {
        scan_open(&cursor->scan, &vtable->part);
        return true;
    }
    if (!search->lookup && !(search->lookup = lookup_new(&vtable->part, &search->plan)))
        return false;
    cursor->lookup = search->lookup;
    return (cursor->found = lookup_search(search->lookup, keys)) != NULL;
}

static int filter(sqlite3_vtab_cursor *base, int number, const char *text, int count,
                  sqlite3_value **keys)
{
    (void)text;
    (void)count;
    struct vcursor *cursor = (struct vcursor *)base;
    struct vtable *vtable = (struct vtable *)base->pVtab;
    end_search(cursor);
    return begin_search(cursor, vtable, &vtable->searches[number], keys)
               ? next_row(base)
               : fail(&vtable->base.zErrMsg);
}

static int has_ended(sqlite3_vtab_cursor *base)
{
    const struct vcursor *cursor = (struct vcursor *)base;
    return cursor->found ? cursor->ended : cursor->scan.ended;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    struct vcursor *cursor = (struct vcursor *)base;
    if (cursor->found)
        sqlite3_result_value(
            context,
            sqlite3_column_value(cursor->found, lookup_place(cursor->lookup, (size_t)column)));
    else
        database_give(context, scan_value(&cursor->scan, (size_t)column));
    return SQLITE_OK;
}

static int give_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    const struct vcursor *cursor = (struct vcursor *)base;
    *rowid =
        cursor->found ? sqlite3_column_int64(cursor->found, 0) : (sqlite3_int64)cursor->scan.number;
    return SQLITE_OK;
}

/* With no xCreate, the module's name is a table that SQLite connects when a statement names it. */
static const sqlite3_module module = {
    .xConnect = connect_table,
    .xDisconnect = disconnect_table,
    .xBestIndex = choose_plan,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = filter,
    .xNext = next_row,
    .xEof = has_ended,
    .xColumn = give_column,
    .xRowid = give_rowid,
};

void vtables_install(struct vtables *vtables, sqlite3 *database, struct sql_batch *batch,
                     const struct batch_trace *trace)
{
    *vtables = (struct vtables){.batch = batch, .trace = trace};
    vtables->names = mem_alloc(batch->table_count, sizeof *vtables->names);
    for (size_t i = 0; i < batch->table_count; i++) {
        vtables->names[i] = (struct vtable_name){vtables, batch->tables[i]};
        database_checked(
            sqlite3_create_module(database, batch->tables[i]->name, &module, &vtables->names[i]));
    }
}

/* The plans stay, since statements that are still prepared refer to them by number. */
void vtables_end_statement(struct vtables *vtables)
{
    for (size_t i = 0; i < vtables->count; i++) {
        for (size_t j = 0; j < vtables->open[i]->count; j++) {
            struct vtable_search *search = &vtables->open[i]->searches[j];
            lookup_free(search->lookup);
            *search = (struct vtable_search){.plan = search->plan};
        }
    }
}

bool vtables_has(const struct vtables *vtables, const char *name)
{
    return batch_find_table(vtables->batch, name);
}

const struct sql_table *vtables_table(const struct vtables *vtables, size_t index)
{
    return vtables->open[index]->part.table;
}

void vtables_free(struct vtables *vtables)
{
    vtables_end_statement(vtables);
    for (size_t i = 0; i < vtables->count; i++) {
        free(vtables->open[i]->searches);
        free(vtables->open[i]->failure);
        free(vtables->open[i]);
    }
    free(vtables->open);
    free(vtables->names);
}
