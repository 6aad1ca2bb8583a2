#include "sql/lookup.h"

#include <stdlib.h>

#include "base/mem.h"
#include "sql/scan.h"

struct lookup {
    sqlite3 *database;
    struct sql_plan plan;
    const struct sql_table *table;
    int *places; /* by the table's column; 0 for one that was not copied */
    struct buffer search_text;
    sqlite3_stmt *spare;
};

int lookup_place(const struct lookup *lookup, size_t column)
{
    return lookup->places[column];
}

/* Keys reach a virtual table as they are, and SQLite applies the affinity of the comparison only
 * when it tests the row. number(X) is what a column of numbers would make of X. */
static void give_number(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    sqlite3_value_numeric_type(arguments[0]);
    sqlite3_result_value(context, arguments[0]);
}

/* loose(X) is the key for a column with text, where SQLite may compare a numeral as a number, or a
 * number as text of 15 digits. All values that might compare equal get the same key. */
static void give_loose(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    int type = sqlite3_value_numeric_type(arguments[0]);
    char text[32];
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) {
        sqlite3_result_value(context, arguments[0]);
        return;
    }
    sqlite3_snprintf(sizeof text, text, "%!.15g", sqlite3_value_double(arguments[0]));
    sqlite3_result_text(context, text, -1, SQLITE_TRANSIENT);
}

/* reach(X) is the least power of 8 above the length X. An index is sorted by start, and an interval
 * that overlaps a time may have started any time before. So intervals are grouped by their reach,
 * and each group is searched only that far back. */
static void give_reach(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    int64_t length = sqlite3_value_int64(arguments[0]), reach = 1;
    while (reach <= length && reach <= INT64_MAX / 8)
        reach *= 8;
    database_give(context, reach > length ? value_int(reach) : value_float(0x1p65));
}

static bool execute(struct lookup *lookup, struct buffer *sql)
{
    bool ok = sqlite3_exec(lookup->database, buffer_text(sql), NULL, NULL, NULL) == SQLITE_OK ||
              database_fail(lookup->database);
    buffer_free(sql);
    return ok;
}

static sqlite3_stmt *prepare(struct lookup *lookup, struct buffer *sql)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(lookup->database, buffer_text(sql), -1, &statement, NULL))
        database_fail(lookup->database);
    return statement;
}

static bool copy_row(struct lookup *lookup, struct sql_scan *scan, sqlite3_stmt *insert)
{
    for (size_t i = 0; i < lookup->table->column_count; i++)
        if (lookup->places[i])
            database_bind(insert, lookup->places[i], scan_value(scan, i));
    sqlite3_step(insert);
    return sqlite3_reset(insert) == SQLITE_OK || database_fail(lookup->database);
}

/* Rows go in in order, so each one's rowid is its number. */
static bool copy(struct lookup *lookup, const struct table_part *part)
{
    struct buffer create = {0}, values = {0};
    int place = 0;
    buffer_add_text(&create, "pragma journal_mode = off; begin; create table t(");
    buffer_add_text(&values, "insert into t values(");
    for (size_t i = 0; i < lookup->table->column_count; i++) {
        if (!plan_uses(&lookup->plan, i))
            continue;
        lookup->places[i] = ++place;
        buffer_format(&create, "%sc%zu", place > 1 ? "," : "", i);
        buffer_add_text(&values, place > 1 ? ",?" : "?");
    }
    /* A loose key gets a second column, which holds loose() of it. */
    for (int i = 0; i < lookup->plan.key_count; i++) {
        int column = lookup->plan.keys[i].column;
        if (!plan_is_loose(lookup->table, column))
            continue;
        buffer_format(&create, ",k%d", i);
        buffer_format(&values, ",loose(?%d)", lookup->places[column]);
    }
    if (lookup->plan.overlaps) {
        const struct plan_key *end = &lookup->plan.keys[lookup->plan.key_count - 2];
        buffer_add_text(&create, ",reach");
        buffer_format(&values, ",reach(?%d - ?%d)", lookup->places[end[0].column],
                      lookup->places[end[1].column]);
    }
    buffer_add_text(&create, place ? ")" : "nothing_read)");
    buffer_add_text(&values, place ? ")" : "null)");
    sqlite3_stmt *insert = execute(lookup, &create) ? prepare(lookup, &values) : NULL;
    buffer_free(&values);

    struct sql_scan scan;
    scan_open(&scan, part);
    bool ok = insert;
    while (ok && (ok = scan_next(&scan)) && !scan.ended)
        ok = copy_row(lookup, &scan, insert);
    scan_close(&scan);
    sqlite3_finalize(insert);
    return ok;
}

static void add_key_name(const struct lookup *lookup, struct buffer *out, int key)
{
    int column = lookup->plan.keys[key].column;
    if (column < 0)
        buffer_add_text(out, "t.rowid");
    else if (plan_is_loose(lookup->table, column))
        buffer_format(out, "k%d", key);
    else
        buffer_format(out, "c%d", column);
}

static bool add_index(struct lookup *lookup)
{
    const struct sql_plan *plan = &lookup->plan;
    struct buffer sql = {0};
    int last = -1;
    for (int i = 0; i < plan->key_count; i++) {
        if (plan->keys[i].column < 0 || plan->keys[i].column == last)
            continue;
        last = plan->keys[i].column;
        buffer_add_text(&sql, sql.size ? "," : "create index i on t(");
        if (plan->overlaps && i == plan->key_count - 2)
            buffer_add_text(&sql, "reach");
        else
            add_key_name(lookup, &sql, i);
    }
    if (sql.size && plan->order_column >= 0 && plan->order_column != last)
        buffer_format(&sql, ",c%d", plan->order_column);
    buffer_add_text(&sql, sql.size ? "); commit" : "commit");
    if (plan->overlaps)
        buffer_add_text(&sql, "; create table reaches as select distinct reach as r from t");
    return execute(lookup, &sql);
}

static void write_search(struct lookup *lookup)
{
    const struct sql_plan *plan = &lookup->plan;
    struct buffer *sql = &lookup->search_text;
    buffer_format(sql, "select t.rowid, t.* from %s",
                  plan->overlaps ? "reaches cross join t indexed by i" : "t");
    for (int i = 0; i < plan->key_count; i++) {
        buffer_add_text(sql, i ? " and " : " where ");
        add_key_name(lookup, sql, i);
        buffer_format(sql, " %s %s(?)", plan_operator(plan->keys[i].op),
                      plan_is_loose(lookup->table, plan->keys[i].column) ? "loose" : "number");
    }
    if (plan->overlaps)
        buffer_format(sql, " and reach = r and c%d >= cast(number(?%d) as integer) - r",
                      plan->keys[plan->key_count - 1].column, plan->key_count - 1);
    if (plan->order_column >= 0)
        buffer_format(sql, " order by c%d%s", plan->order_column, plan->descends ? " desc" : "");
}

struct lookup *lookup_new(const struct table_part *part, const struct sql_plan *plan)
{
    struct lookup *lookup = NEW(struct lookup);
    *lookup = (struct lookup){.database = database_open(),
                              .plan = *plan,
                              .table = part->table,
                              .places = mem_alloc(part->table->column_count, sizeof(int))};
    database_add_function(lookup->database, "number", 1, give_number, NULL);
    database_add_function(lookup->database, "loose", 1, give_loose, NULL);
    database_add_function(lookup->database, "reach", 1, give_reach, NULL);
    write_search(lookup);
    if (copy(lookup, part) && add_index(lookup))
        return lookup;
    lookup_free(lookup);
    return NULL;
}

void lookup_free(struct lookup *lookup)
{
    if (!lookup)
        return;
    sqlite3_finalize(lookup->spare);
    sqlite3_close(lookup->database);
    buffer_free(&lookup->search_text);
    free(lookup->places);
    free(lookup);
}

sqlite3_stmt *lookup_search(struct lookup *lookup, sqlite3_value **keys)
{
    sqlite3_stmt *search = lookup->spare ? lookup->spare : prepare(lookup, &lookup->search_text);
    lookup->spare = NULL;
    for (int i = 0; search && i < lookup->plan.key_count; i++)
        database_checked(sqlite3_bind_value(search, i + 1, keys[i]));
    return search;
}

void lookup_give_back(struct lookup *lookup, sqlite3_stmt *search)
{
    sqlite3_reset(search);
    sqlite3_finalize(lookup->spare);
    lookup->spare = search;
}
