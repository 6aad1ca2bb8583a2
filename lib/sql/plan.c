#include "sql/plan.h"

#include <math.h>
#include <stdlib.h>

#include "base/mem.h"

/* How useful a comparison is as a key. One with another table's column is worth most, since it
 * narrows each of a join's many searches. */
enum worth { USELESS = 0, CONSTANT = 1, VARYING = 3 };

/* One of SQLite's constraints. */
struct plan_term {
    struct plan_key key;
    enum worth worth;
    int side; /* 0 for a bound from below, 1 from above, and -1 for an equality */
};

struct plan_question {
    sqlite3_index_info *info;
    const struct sql_table *table;
    struct plan_term *terms;
    int count;
};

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

static bool is_field(const struct sql_table *table, int column, const char *field)
{
    return column >= 0 && !table->columns[column].form && !table->columns[column].is_element &&
           strcmp(table->columns[column].field, field) == 0;
}

/* The constraint's column and operator. A pair of sums.h's calls, on a start and on `dur`, becomes
 * a bound on the hidden column that holds their sum. */
static struct plan_key key_of(const sqlite3_index_info *info, const struct sql_table *table, int i)
{
    struct plan_key key = {info->aConstraint[i].iColumn, info->aConstraint[i].op};
    int call = key.op - SQLITE_INDEX_CONSTRAINT_FUNCTION;
    bool has_twin = false;
    for (int j = 0; call >= 0 && j < info->nConstraint; j++)
        has_twin |= info->aConstraint[j].op == key.op &&
                    is_field(table, info->aConstraint[j].iColumn, "dur");
    for (size_t end = 0; has_twin && end < table->column_count; end++)
        if (table->columns[end].form == FORM_END &&
            is_field(table, key.column, table->columns[end].field))
            return (struct plan_key){(int)end, call % 2 ? SQLITE_INDEX_CONSTRAINT_LE
                                                        : SQLITE_INDEX_CONSTRAINT_GE};
    return key;
}

/* Before 3.38 SQLite tells of neither IN nor constants, and all count as varying. */
static struct plan_term term_of(sqlite3_index_info *info, const struct sql_table *table, int i)
{
    struct plan_term term = {.key = key_of(info, table, i), .side = -1};
    const char *sign = plan_operator(term.key.op);
    if (!info->aConstraint[i].usable || !sign ||
        sqlite3_stricmp(sqlite3_vtab_collation(info, i), "binary") != 0)
        return term;
    term.side = *sign == '>' ? 0 : *sign == '<' ? 1 : -1;
    term.worth = VARYING;
#if SQLITE_VERSION_NUMBER >= 3038000
    sqlite3_value *constant;
    /* IN is best left to SQLite, which needs one pass for it and keeps the rows in time order. */
    if (sqlite3_vtab_in(info, i, -1))
        term.worth = USELESS;
    else if (sqlite3_vtab_rhs_value(info, i, &constant) == SQLITE_OK)
        term.worth = CONSTANT;
#endif
    return term;
}

static struct range range_on(const struct plan_question *question, int column)
{
    struct range range = {column, {-1, -1}, USELESS};
    if (plan_is_loose(question->table, column))
        return range;
    enum worth best[2] = {USELESS, USELESS};
    for (int i = 0; i < question->count; i++) {
        const struct plan_term *term = &question->terms[i];
        if (term->key.column == column && term->side >= 0 && term->worth > best[term->side]) {
            best[term->side] = term->worth;
            range.bounds[term->side] = i;
        }
    }
    range.worth = best[0] + best[1];
    return range;
}

static struct range best_range(const struct plan_question *question)
{
    struct range best = {.bounds = {-1, -1}};
    for (int i = 0; i < question->count; i++) {
        struct range range = range_on(question, question->terms[i].key.column);
        if (range.worth > best.worth)
            best = range;
    }
    return best;
}

/* A varying bound from below on one column of integers, and one from above on another. */
static struct range find_overlap(const struct plan_question *question)
{
    struct range range = {.bounds = {-1, -1}};
    for (int i = 0; i < question->count; i++) {
        const struct plan_term *term = &question->terms[i];
        if (term->key.column >= 0 &&
            question->table->columns[term->key.column].kinds == 1U << VALUE_INT &&
            term->worth == VARYING && term->side >= 0 && range.bounds[term->side] < 0)
            range.bounds[term->side] = i;
    }
    range.worth = range.bounds[0] >= 0 && range.bounds[1] >= 0 ? 2 * VARYING : USELESS;
    return range;
}

static void add_key(struct sql_plan *plan, const struct plan_question *question, int i)
{
    struct plan_key key = plan->keys[plan->key_count++] = question->terms[i].key;
    if (key.column >= 0)
        plan->used |= UINT64_C(1) << MIN(key.column, 63);
    question->info->aConstraintUsage[i].argvIndex = plan->key_count;
}

/* Our sort of integers is much faster than SQLite's, and the tables that are joined by that column
 * are then searched in order. But it sorts before SQLite filters, so it is not worth it under an
 * equality or the like, which tends to leave few rows. */
static bool is_worth_grouping(const struct plan_question *question)
{
#if SQLITE_VERSION_NUMBER >= 3038000
    sqlite3_index_info *info = question->info;
    int column = info->nOrderBy == 1 ? info->aOrderBy[0].iColumn : -1;
    for (int i = 0; i < question->count; i++)
        if (info->aConstraint[i].usable && question->terms[i].side < 0)
            return false;
    return column >= 0 && sqlite3_vtab_distinct(info) == 1 &&
           question->table->columns[column].sorts_as_int;
#else
    (void)question;
    return false;
#endif
}

/* The figures are guesses. They need only rank a search for a key or an interval far ahead of a
 * pass over the table. */
struct sql_plan plan_choose(sqlite3_index_info *info, const struct sql_table *table, uint64_t rows)
{
    struct plan_question question = {info, table,
                                     mem_alloc((size_t)info->nConstraint, sizeof *question.terms),
                                     info->nConstraint};
    for (int i = 0; i < question.count; i++)
        question.terms[i] = term_of(info, table, i);
    struct sql_plan plan = {.used = info->colUsed, .order_column = -1};
    double found = (double)rows + 1;
    bool varies = false;
    for (int i = 0; i < info->nConstraint && plan.key_count < PLAN_KEY_LIMIT - 2; i++) {
        enum worth worth = question.terms[i].worth;
        if (!worth || question.terms[i].side >= 0)
            continue;
        add_key(&plan, &question, i);
        varies |= worth == VARYING;
        found = worth == VARYING ? sqrt(found) : found / 8;
    }
    struct range range = best_range(&question);
    varies |= range.worth >= VARYING;
    struct range overlap = find_overlap(&question);
    if ((plan.overlaps = overlap.worth > range.worth))
        range = overlap;

    /* This makes "the latest one before this time" a single step. */
    if (varies && !plan.overlaps && info->nOrderBy == 1 && info->aOrderBy[0].iColumn >= 0) {
        struct range ordered = range_on(&question, info->aOrderBy[0].iColumn);
        if (ordered.worth == range.worth || range.worth < VARYING) {
            range = ordered;
            plan.order_column = ordered.column;
            plan.descends = info->aOrderBy[0].desc;
            info->orderByConsumed = 1;
        }
    }
    if (!varies && is_worth_grouping(&question)) {
        plan.groups = info->orderByConsumed = 1;
        plan.group_column = info->aOrderBy[0].iColumn;
        plan.descends = info->aOrderBy[0].desc;
    }
    for (size_t side = 0; side < 2; side++)
        if (range.bounds[side] >= 0)
            add_key(&plan, &question, range.bounds[side]);
    if (range.worth)
        found = range.worth == 2 * VARYING ? sqrt(sqrt(found)) : found / 3;
    info->estimatedRows = (sqlite3_int64)found + 1;
    info->estimatedCost = 10 + (varies ? found : (double)rows);
    free(question.terms);
    return plan;
}
