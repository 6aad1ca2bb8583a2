#include "sql/plan.h"

#include <math.h>

/* What a comparison is worth: one with another table's column narrows each of many searches. */
enum worth { USELESS = 0, CONSTANT = 1, VARYING = 3 };

struct range {
    int column, bounds[2]; /* the constraints from below and from above, or -1 */
    unsigned worth;
};

const char *plan_operator(int op)
{
    switch (op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
        return "=";
    case SQLITE_INDEX_CONSTRAINT_IS:
        return "is";
    case SQLITE_INDEX_CONSTRAINT_GT:
        return ">";
    case SQLITE_INDEX_CONSTRAINT_GE:
        return ">=";
    case SQLITE_INDEX_CONSTRAINT_LT:
        return "<";
    case SQLITE_INDEX_CONSTRAINT_LE:
        return "<=";
    default:
        return NULL;
    }
}

/* Before 3.38 SQLite tells of neither IN nor constants, and all count as varying. */
static enum worth worth_of(sqlite3_index_info *question, int i)
{
    const struct sqlite3_index_constraint *constraint = &question->aConstraint[i];
    if (!constraint->usable || !plan_operator(constraint->op) ||
        sqlite3_stricmp(sqlite3_vtab_collation(question, i), "binary") != 0)
        return USELESS;
#if SQLITE_VERSION_NUMBER >= 3038000
    sqlite3_value *constant;
    /* IN is best left to SQLite, which needs one pass for it and keeps the rows in time order. */
    if (sqlite3_vtab_in(question, i, -1))
        return USELESS;
    if (sqlite3_vtab_rhs_value(question, i, &constant) == SQLITE_OK)
        return CONSTANT;
#endif
    return VARYING;
}

/* 0 for a bound from below, 1 from above, and -1 for an equality. */
static int side_of(const sqlite3_index_info *question, int i)
{
    char first = *plan_operator(question->aConstraint[i].op);
    return first == '>' ? 0 : first == '<' ? 1 : -1;
}

static struct range range_on(sqlite3_index_info *question, const struct sql_table *table,
                             int column)
{
    struct range range = {column, {-1, -1}, USELESS};
    if (plan_is_loose(table, column))
        return range;
    enum worth best[2] = {USELESS, USELESS};
    for (int i = 0; i < question->nConstraint; i++) {
        enum worth worth =
            question->aConstraint[i].iColumn == column ? worth_of(question, i) : USELESS;
        int side = worth ? side_of(question, i) : -1;
        if (side >= 0 && worth > best[side]) {
            best[side] = worth;
            range.bounds[side] = i;
        }
    }
    range.worth = best[0] + best[1];
    return range;
}

static struct range best_range(sqlite3_index_info *question, const struct sql_table *table)
{
    struct range best = {.bounds = {-1, -1}};
    for (int i = 0; i < question->nConstraint; i++) {
        struct range range = range_on(question, table, question->aConstraint[i].iColumn);
        if (range.worth > best.worth)
            best = range;
    }
    return best;
}

/* A varying bound from below on one column of integers, and one from above on another. */
static struct range find_overlap(sqlite3_index_info *question, const struct sql_table *table)
{
    struct range range = {.bounds = {-1, -1}};
    for (int i = 0; i < question->nConstraint; i++) {
        int column = question->aConstraint[i].iColumn;
        if (column >= 0 && table->columns[column].kinds == 1U << VALUE_INT &&
            worth_of(question, i) == VARYING && side_of(question, i) >= 0 &&
            range.bounds[side_of(question, i)] < 0)
            range.bounds[side_of(question, i)] = i;
    }
    range.worth = range.bounds[0] >= 0 && range.bounds[1] >= 0 ? 2 * VARYING : USELESS;
    return range;
}

static void add_key(struct sql_plan *plan, sqlite3_index_info *question, int i)
{
    plan->keys[plan->key_count++] =
        (struct plan_key){question->aConstraint[i].iColumn, question->aConstraint[i].op};
    if (question->aConstraint[i].iColumn >= 0)
        plan->used |= UINT64_C(1) << MIN(question->aConstraint[i].iColumn, 63);
    question->aConstraintUsage[i].argvIndex = plan->key_count;
}

/* The figures are guesses. They need only rank a search for a key or an interval far ahead of a
 * pass over the table. */
struct sql_plan plan_choose(sqlite3_index_info *question, const struct sql_table *table,
                            uint64_t rows)
{
    struct sql_plan plan = {.used = question->colUsed, .order_column = -1};
    double found = (double)rows + 1;
    bool varies = false;
    for (int i = 0; i < question->nConstraint && plan.key_count < PLAN_KEY_LIMIT - 2; i++) {
        enum worth worth = worth_of(question, i);
        if (!worth || side_of(question, i) >= 0)
            continue;
        add_key(&plan, question, i);
        varies |= worth == VARYING;
        found = worth == VARYING ? sqrt(found) : found / 8;
    }
    struct range range = best_range(question, table);
    varies |= range.worth >= VARYING;
    struct range overlap = find_overlap(question, table);
    if ((plan.overlaps = overlap.worth > range.worth))
        range = overlap;

    /* This makes "the latest one before this time" a single step. */
    if (varies && !plan.overlaps && question->nOrderBy == 1 && question->aOrderBy[0].iColumn >= 0) {
        struct range ordered = range_on(question, table, question->aOrderBy[0].iColumn);
        if (ordered.worth == range.worth || range.worth < VARYING) {
            range = ordered;
            plan.order_column = ordered.column;
            plan.descends = question->aOrderBy[0].desc;
            question->orderByConsumed = 1;
        }
    }
    for (size_t side = 0; side < 2; side++)
        if (range.bounds[side] >= 0)
            add_key(&plan, question, range.bounds[side]);
    if (range.worth)
        found = range.worth == 2 * VARYING ? sqrt(sqrt(found)) : found / 3;
    question->estimatedRows = (sqlite3_int64)found + 1;
    question->estimatedCost = 10 + (varies ? found : (double)rows);
    return plan;
}
