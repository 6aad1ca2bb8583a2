/* How a statement searches a table: the comparisons and the order that an index would serve.
 * SQLite tests every row again, so the keys only ever save time. */
#ifndef TK_SQL_PLAN_H
#define TK_SQL_PLAN_H

#include "sql/catalog.h"
#include "sql/database.h"

enum { PLAN_KEY_LIMIT = 12 };

/* Has no padding, so that equal plans have equal bytes. */
struct sql_plan {
    uint64_t used; /* a bit for each column that is read; bit 63 stands for all later ones too */
    /* Equalities, then bounds. Each takes one of SQLite's arguments. */
    struct plan_key {
        int32_t column, op;
    } keys[PLAN_KEY_LIMIT];
    int32_t key_count;
    int32_t order_column; /* the rows must come sorted by it; -1 if any order will do */
    int32_t descends;
    int32_t groups, group_column; /* a pass must give the rows sorted by it, for GROUP BY */
    int32_t overlaps; /* the last two keys bound different columns: an end, then a start */
};

/* Answers SQLite's question about a table of that many rows. */
struct sql_plan plan_choose(sqlite3_index_info *info, const struct sql_table *table, uint64_t rows);

/* As SQL: "=", "<" and so on. NULL for what is no key. */
const char *plan_operator(int op);

/* A column with text, or with no affinity: SQLite may compare '012' there as text or as 12, and
 * does not say which. So it takes no bounds, and a search for an equal value must find both. */
static inline bool plan_is_loose(const struct sql_table *table, int column)
{
    unsigned kinds = column >= 0 ? table->columns[column].kinds : 0;
    return kinds >> VALUE_STRING || kinds == (1U << VALUE_INT | 1U << VALUE_FLOAT);
}

static inline bool plan_uses(const struct sql_plan *plan, size_t column)
{
    return plan->used >> MIN(column, 63) & 1;
}

#endif
