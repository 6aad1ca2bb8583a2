#include "sql/vtable.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/sorter.h"
#include "sql/lookup.h"
#include "sql/scan.h"
#include "sql/selection.h"
#include "sql/sums.h"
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
    /* A search for one row by its number goes on from where the last one stopped. */
    int number_key; /* -1 if it is no such search */
    struct sql_scan parked;
    bool is_lent;
};

struct vtable {
    sqlite3_vtab base;
    struct table_part part;
    char *failure;               /* why the table cannot be made for this trace, or NULL */
    char *name;                  /* NULL once it is dropped */
    struct sql_table *selection; /* if it has one */
    struct vtable_search **searches;
    size_t count, capacity;
    bool uses_thread;
};

/* Rows come from `found` (an index) or `row` (the sorter) if either is set. Otherwise they come
 * from `scan`, which is `own_scan` or the search's `parked`. */
struct vcursor {
    sqlite3_vtab_cursor base;
    sqlite3_stmt *found;
    struct vtable_search *search;
    bool ended;
    struct sql_scan *scan, own_scan;
    struct sorter sorter;
    struct value *row; /* the sorter's latest: its number, then its columns */
};

/* The affinity only tells SQLite how to compare; values are given as they are. A column of text and
 * numbers is numeric, since such text is mostly like 45.5. One of integers and floats gets none: a
 * copy made by a query would convert one into the other, and so change what `/` does. */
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

static sqlite3_vtab *add_vtable(struct vtables *vtables, const char *name,
                                const struct sql_table *source, struct sql_table *selection)
{
    struct vtable *vtable = NEW(struct vtable);
    *vtable = (struct vtable){.name = mem_string(name),
                              .selection = selection,
                              .uses_thread = vtables->batch->options.uses_thread};
    if (!batch_find_part(vtables->batch, vtables->trace, source, &vtable->part))
        vtable->failure = mem_string(error_text());
    vtable->part.table = selection ? selection : source;
    GROW(vtables->open, vtables->capacity, vtables->count + 1);
    vtables->open[vtables->count++] = vtable;
    return &vtable->base;
}

static int connect_table(sqlite3 *database, void *context, int count, const char *const *words,
                         sqlite3_vtab **result, char **message)
{
    (void)count;
    (void)words;
    const struct vtable_name *name = context;
    if (!batch_make_table(name->vtables->batch, name->table) || !declare(database, name->table))
        return database_pass_error(message);
    *result = add_vtable(name->vtables, name->table->name, name->table, NULL);
    return SQLITE_OK;
}

/* The words are the module, the database and the table, then the arguments. */
static int connect_selection(sqlite3 *database, void *context, int count, const char *const *words,
                             sqlite3_vtab **result, char **message)
{
    struct vtables *vtables = context;
    const struct sql_table *source;
    struct sql_table *selection =
        count > 4 || error_set("tk_event() takes an event and some of its fields")
            ? selection_new(vtables->batch, words + 3, (size_t)count - 3, &source)
            : NULL;
    if (!selection || !declare(database, selection)) {
        selection_free(selection);
        return database_pass_error(message);
    }
    *result = add_vtable(vtables, words[2], source, selection);
    return SQLITE_OK;
}

/* If xCreate and xConnect were one function, SQLite would make `tk_event` itself a table. */
static int create_selection(sqlite3 *database, void *context, int count, const char *const *words,
                            sqlite3_vtab **result, char **message)
{
    return connect_selection(database, context, count, words, result, message);
}

/* vtables_free frees the rest. */
static int disconnect_table(sqlite3_vtab *base)
{
    struct vtable *vtable = (struct vtable *)base;
    sqlite3_free(base->zErrMsg);
    free(vtable->name);
    vtable->name = NULL;
    return SQLITE_OK;
}

static int find_number_key(const struct sql_plan *plan, const struct sql_table *table)
{
    for (int i = 0; i < plan->key_count; i++)
        if (plan->keys[i].op == SQLITE_INDEX_CONSTRAINT_EQ &&
            (plan->keys[i].column < 0 || table->columns[plan->keys[i].column].form == FORM_NUMBER))
            return i;
    return -1;
}

static int choose_plan(sqlite3_vtab *base, sqlite3_index_info *question)
{
    struct vtable *vtable = (struct vtable *)base;
    struct sql_plan plan = plan_choose(question, vtable->part.table, vtable->part.rows);
    size_t i = 0;
    while (i < vtable->count && memcmp(&vtable->searches[i]->plan, &plan, sizeof plan) != 0)
        i++;
    if (i == vtable->count) {
        GROW(vtable->searches, vtable->capacity, i + 1);
        struct vtable_search *search = vtable->searches[vtable->count++] =
            NEW(struct vtable_search);
        search->plan = plan;
        search->number_key = find_number_key(&plan, vtable->part.table);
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
        lookup_give_back(cursor->search->lookup, cursor->found);
    else if (cursor->scan == &cursor->own_scan)
        scan_close(cursor->scan);
    else if (cursor->scan)
        cursor->search->is_lent = false;
    if (cursor->row) {
        sorter_free(&cursor->sorter);
        free(cursor->row);
    }
    cursor->row = NULL;
    cursor->found = NULL;
    cursor->scan = NULL;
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

static bool next_sorted(struct vcursor *cursor)
{
    struct sorted item;
    if ((cursor->ended = !sorter_next(&cursor->sorter, &item)))
        return !cursor->sorter.has_failed;
    cursor->row[0] = value_unpack(&item.bytes.at);
    for (size_t i = 0; cursor_left(&item.bytes); i++)
        if (plan_uses(&cursor->search->plan, i))
            cursor->row[1 + i] = value_unpack(&item.bytes.at);
    return true;
}

static bool sort_rows(struct vcursor *cursor, const struct vtable *vtable)
{
    const struct sql_plan *plan = &cursor->search->plan;
    size_t count = vtable->part.table->column_count;
    struct sql_scan scan;
    bool ok;
    cursor->sorter = (struct sorter){.uses_thread = vtable->uses_thread};
    cursor->row = mem_alloc(1 + count, sizeof *cursor->row);
    for (scan_open(&scan, &vtable->part); (ok = scan_next(&scan)) && !scan.ended;) {
        struct buffer *bytes = sorter_begin(&cursor->sorter);
        value_pack(bytes, value_uint(scan.number));
        for (size_t i = 0; i < count; i++)
            if (plan_uses(plan, i))
                value_pack(bytes, scan_value(&scan, i));
        int64_t key = scan_value(&scan, (size_t)plan->group_column).i;
        sorter_end(&cursor->sorter, 0, plan->descends ? ~key : key);
    }
    scan_close(&scan);
    return ok && sorter_seal(&cursor->sorter) && next_sorted(cursor);
}

static int next_row(sqlite3_vtab_cursor *base)
{
    struct vcursor *cursor = (struct vcursor *)base;
    bool ok = true;
    if (cursor->found) {
        ok = next_found(cursor);
    } else if (cursor->row) {
        ok = next_sorted(cursor);
    } else if (LIKELY(cursor->scan == &cursor->own_scan)) {
        ok = scan_next(cursor->scan);
        cursor->ended = cursor->scan->ended;
    } else {
        cursor->ended = true;
    }
    return LIKELY(ok) ? SQLITE_OK : database_pass_error(&base->pVtab->zErrMsg);
}

static bool wants_index(const struct vtable_search *search, const struct table_part *part)
{
    return part->rows && (search->lookup || search->plan.order_column >= 0 ||
                          search->spent > INDEXED_ROW_COST * part->rows);
}

static bool seek_number(struct vcursor *cursor, const struct table_part *part, int64_t number)
{
    struct vtable_search *search = cursor->search;
    struct sql_scan *scan = cursor->scan = &search->parked;
    search->is_lent = true;
    if ((cursor->ended = number < 1 || (uint64_t)number > part->rows))
        return true;
    if (!scan->part.table || scan->ended || scan->number > (uint64_t)number) {
        search->spent += PASS_COST + scan->number * (part->stream_rows / part->rows + 1);
        scan_close(scan);
        scan_open(scan, part);
    }
    while (!scan->ended && scan->number < (uint64_t)number)
        if (!scan_next(scan))
            return false;
    cursor->ended = scan->ended;
    return true;
}

/* Moves to the first row. */
static bool begin_search(struct vcursor *cursor, const struct vtable *vtable, sqlite3_value **keys)
{
    struct vtable_search *search = cursor->search;
    const struct table_part *part = &vtable->part;
    if (vtable->failure)
        return error_set("%s", vtable->failure);
    if (search->plan.groups)
        return sort_rows(cursor, vtable);
    if (wants_index(search, part))
        return (search->lookup || (search->lookup = lookup_new(part, &search->plan))) &&
               (cursor->found = lookup_search(search->lookup, keys)) && next_found(cursor);
    if (search->number_key >= 0 && !search->is_lent &&
        sqlite3_value_type(keys[search->number_key]) != SQLITE_TEXT)
        return seek_number(cursor, part, sqlite3_value_int64(keys[search->number_key]));
    search->spent += PASS_COST + part->stream_rows + ROW_COST * part->rows;
    scan_open(cursor->scan = &cursor->own_scan, part);
    bool ok = scan_next(cursor->scan);
    cursor->ended = cursor->scan->ended;
    return ok;
}

static int filter(sqlite3_vtab_cursor *base, int number, const char *text, int count,
                  sqlite3_value **keys)
{
    (void)text;
    (void)count;
    struct vcursor *cursor = (struct vcursor *)base;
    struct vtable *vtable = (struct vtable *)base->pVtab;
    end_search(cursor);
    cursor->search = vtable->searches[number];
    return begin_search(cursor, vtable, keys) ? SQLITE_OK
                                              : database_pass_error(&vtable->base.zErrMsg);
}

static int has_ended(sqlite3_vtab_cursor *base)
{
    return ((struct vcursor *)base)->ended;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    struct vcursor *cursor = (struct vcursor *)base;
    if (cursor->found)
        sqlite3_result_value(
            context, sqlite3_column_value(cursor->found,
                                          lookup_place(cursor->search->lookup, (size_t)column)));
    else
        database_give(context, cursor->row ? cursor->row[1 + column]
                                           : scan_value(cursor->scan, (size_t)column));
    return SQLITE_OK;
}

static int give_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    const struct vcursor *cursor = (struct vcursor *)base;
    *rowid = cursor->found ? sqlite3_column_int64(cursor->found, 0)
             : cursor->row ? cursor->row[0].i
                           : (sqlite3_int64)cursor->scan->number;
    return SQLITE_OK;
}

#define READING_METHODS                                                                            \
    .xDisconnect = disconnect_table, .xBestIndex = choose_plan, .xOpen = open_cursor,              \
    .xClose = close_cursor, .xFilter = filter, .xNext = next_row, .xEof = has_ended,               \
    .xColumn = give_column, .xRowid = give_rowid, .xFindFunction = sums_find_function

/* With no xCreate, the module's name is a table that SQLite connects when a statement names it. */
static const sqlite3_module module = {.xConnect = connect_table, READING_METHODS};
static const sqlite3_module selection_module = {.xCreate = create_selection,
                                                .xConnect = connect_selection,
                                                .xDestroy = disconnect_table,
                                                READING_METHODS};

void vtables_install(struct vtables *vtables, sqlite3 *database, struct sql_batch *batch,
                     const struct batch_trace *trace)
{
    *vtables = (struct vtables){.batch = batch, .trace = trace};
    vtables->names = mem_alloc(batch->table_count, sizeof *vtables->names);
    database_checked(sqlite3_create_module(database, "tk_event", &selection_module, vtables));
    for (size_t i = 0; !batch->is_perfetto && i < batch->table_count; i++) {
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
            struct vtable_search *search = vtables->open[i]->searches[j];
            lookup_free(search->lookup);
            scan_close(&search->parked);
            search->lookup = NULL;
            search->spent = 0;
        }
    }
}

bool vtables_has(const struct vtables *vtables, const char *name)
{
    for (size_t i = 0; i < vtables->count; i++)
        if (sqlite3_stricmp(vtables->open[i]->name, name) == 0)
            return true;
    return !vtables->batch->is_perfetto && batch_find_table(vtables->batch, name);
}

void vtables_free(struct vtables *vtables)
{
    vtables_end_statement(vtables);
    for (size_t i = 0; i < vtables->count; i++) {
        for (size_t j = 0; j < vtables->open[i]->count; j++)
            free(vtables->open[i]->searches[j]);
        selection_free(vtables->open[i]->selection);
        free(vtables->open[i]->searches);
        free(vtables->open[i]->failure);
        free(vtables->open[i]);
    }
    free(vtables->open);
    free(vtables->names);
}
