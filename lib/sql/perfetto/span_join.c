#include "sql/perfetto/span_join.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "sql/syntax.h"

#define EARLIEST "-9223372036854775807"
#define LATEST "9223372036854775807"

struct join_side {
    const char *copy;        /* the name of its copy */
    char *table, *partition; /* the second may be NULL */
    bool has_ts, has_dur, has_gaps;
    struct list columns; /* the others */
};

/* Returns what follows the side, or NULL. */
static const struct sql_token *read_side(sqlite3 *database, const struct sql_token *token,
                                         struct join_side *side)
{
    side->table = sql_source(token, token + 1);
    side->partition = sql_is(token + 1, "partitioned") ? sql_unquote(token + 2) : NULL;
    char *sql = mem_format("select * from %s", side->table);
    sqlite3_stmt *statement;
    bool ok = !sqlite3_prepare_v2(database, sql, -1, &statement, NULL) || database_fail(database);
    bool has_partition = !side->partition;
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const char *name = sqlite3_column_name(statement, i);
        if (!name)
            mem_exhausted();
        if (sqlite3_stricmp(name, "ts") == 0)
            side->has_ts = true;
        else if (sqlite3_stricmp(name, "dur") == 0)
            side->has_dur = true;
        else if (sqlite3_stricmp(name, side->partition) == 0)
            has_partition = true;
        else
            list_add(&side->columns, name, strlen(name));
    }
    sqlite3_finalize(statement);
    free(sql);
    if (ok && !(side->has_ts && has_partition))
        ok = error_set("%s has no column %s to join by", side->table,
                       side->has_ts ? side->partition : "ts");
    return ok ? token + (side->partition ? 3 : 1) : NULL;
}

static bool check_sides(const struct join_side *a, const struct join_side *b)
{
    if (a->partition && b->partition && sqlite3_stricmp(a->partition, b->partition) != 0)
        return error_set("both sides of a span join are partitioned by one name, or only one is");
    for (size_t i = 0; i < a->columns.count; i++)
        if (list_has(&b->columns, a->columns.items[i]))
            return error_set("both %s and %s have the column %s; rename one in a view", a->table,
                             b->table, a->columns.items[i]);
    return a->has_dur || b->has_dur || error_set("a span join needs the column dur on one side");
}

/* In a copy, `stop` is ts + dur, and `until` is the same but at least ts, since dur may be -1. A
 * row with no partition is left out. */
static void add_copy(struct buffer *sql, const struct join_side *side)
{
    const char *dur = side->has_dur ? "ifnull(dur, 0)" : "0";
    struct buffer partition = {0};
    if (side->partition)
        sql_quote(&partition, side->partition);
    const char *part = side->partition ? buffer_text(&partition) : "0";
    buffer_format(sql,
                  "create table %s as select %s as part, ts, ts + %s as stop, "
                  "ts + max(%s, 0) as until, 1 as is_real",
                  side->copy, part, dur, dur);
    for (size_t i = 0; i < side->columns.count; i++) {
        buffer_add_text(sql, ", ");
        sql_quote(sql, side->columns.items[i]);
        buffer_format(sql, " as c%zu", i);
    }
    buffer_format(sql, " from %s where %s notnull and ts notnull;", side->table, part);
    buffer_free(&partition);
}

/* The gaps before each interval and after the last, and one for each partition that it lacks. */
static void add_gaps(struct buffer *sql, const struct join_side *side,
                     const struct join_side *other)
{
    buffer_format(sql,
                  "insert into %s(part, ts, stop, until, is_real) "
                  "select part, since, ts, ts, 0 from (select part, ts, ifnull(max(until) over "
                  "(partition by part order by ts, until rows between unbounded preceding and "
                  "1 preceding), " EARLIEST ") as since from (select part, ts, until from %s "
                  "union all select part, " LATEST ", " LATEST " from (select part from %s union ",
                  side->copy, side->copy, side->copy);
    if (!side->partition)
        buffer_add_text(sql, "select 0");
    else
        buffer_format(sql, "select part from %s", other->partition ? other->copy : side->copy);
    buffer_add_text(sql, "))) where since < ts;");
}

/* The pairs in which `inner` starts within `outer`; with `ties`, also where both start together. */
static void add_pairs(struct buffer *sql, const struct join_side *sides,
                      const struct join_side *outer, const struct join_side *inner, bool ties)
{
    const struct join_side *parted = sides[0].partition ? &sides[0] : &sides[1];
    const char *o = outer->copy, *i = inner->copy;
    buffer_format(sql, "select %s.ts as ts, min(%s.stop, %s.stop) - %s.ts as dur", i, i, o, i);
    if (parted->partition) {
        buffer_format(sql, ", %s.part as ", parted->copy);
        sql_quote(sql, parted->partition);
    }
    for (const struct join_side *side = sides; side < sides + 2; side++) {
        for (size_t column = 0; column < side->columns.count; column++) {
            buffer_format(sql, ", %s.c%zu as ", side->copy, column);
            sql_quote(sql, side->columns.items[column]);
        }
    }
    buffer_format(sql, " from %s cross join %s where (%s.is_real or %s.is_real) and ", o, i, o, i);
    if (outer->partition && inner->partition)
        buffer_format(sql, "%s.part = %s.part and ", i, o);
    if (ties)
        buffer_format(sql,
                      "%s.ts between %s.ts and %s.until and (%s.ts < %s.until or %s.ts = %s.ts)", i,
                      o, o, i, o, i, o);
    else
        buffer_format(sql, "%s.ts > %s.ts and %s.ts < %s.until", i, o, i, o);
}

static void write_join(struct buffer *sql, const struct sql_token *name,
                       const struct join_side *sides)
{
    add_copy(sql, &sides[0]);
    add_copy(sql, &sides[1]);
    for (size_t i = 0; i < 2; i++) {
        if (sides[i].has_gaps)
            add_gaps(sql, &sides[i], &sides[!i]);
        buffer_format(sql, "create index %s_order on %s(%sts);", sides[i].copy, sides[i].copy,
                      sides[0].partition && sides[1].partition ? "part, " : "");
    }
    buffer_format(sql, "create table %.*s as ", (int)name->size, name->at);
    add_pairs(sql, sides, &sides[0], &sides[1], true);
    buffer_add_text(sql, " union all ");
    add_pairs(sql, sides, &sides[1], &sides[0], false);
    buffer_format(sql, " order by %s1, 2; drop table %s; drop table %s;",
                  sides[0].partition || sides[1].partition ? "3, " : "", sides[0].copy,
                  sides[1].copy);
}

bool span_join_translate(sqlite3 *database, const struct sql_token *name, struct list *statements)
{
    static const char usage[] = "a span join takes (A [PARTITIONED X], B [PARTITIONED X])";
    struct join_side sides[] = {
        {.copy = "_span_left", .has_gaps = sql_is(name + 2, "span_outer_join")},
        {.copy = "_span_right", .has_gaps = !sql_is(name + 2, "span_join")}};
    const struct sql_token *token = name + 3;
    for (size_t i = 0; token && i < 2; i++)
        token = sql_is(token, i ? "," : "(") || error_set("%s", usage)
                    ? read_side(database, token + 1, &sides[i])
                    : NULL;
    bool ok = token && (sql_is(token, ")") || error_set("%s", usage)) &&
              check_sides(&sides[0], &sides[1]);
    struct buffer script = {0};
    if (ok)
        write_join(&script, name, sides);
    sql_split(buffer_text(&script), statements);
    buffer_free(&script);
    for (size_t i = 0; i < 2; i++) {
        free(sides[i].table);
        free(sides[i].partition);
        list_free(&sides[i].columns);
    }
    return ok;
}
