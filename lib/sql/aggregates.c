#include "sql/aggregates.h"

#include <stdlib.h>

#include "agg/percentile.h"
#include "base/error.h"
#include "base/mem.h"

enum { SAMPLE_MEMORY_LIMIT = 1 << 20 };

#define SIGN_BIT (UINT64_C(1) << 63)

struct percentile_sample {
    double percent;
    uint64_t total;
    bool has_floats, failed;
    struct value *held;
    size_t count, capacity;
    /* Past SAMPLE_MEMORY_LIMIT, all values are in a table of this database. */
    sqlite3 *spill;
    sqlite3_stmt *insert;
};

static bool spill_held(struct percentile_sample *sample)
{
    if (!sample->spill) {
        sample->spill = database_open();
        if (sqlite3_exec(sample->spill, "pragma journal_mode = off; begin; create table t(x)", NULL,
                         NULL, NULL) ||
            sqlite3_prepare_v2(sample->spill, "insert into t values(?)", -1, &sample->insert, NULL))
            return database_fail(sample->spill);
    }
    for (size_t i = 0; i < sample->count; i++) {
        database_bind(sample->insert, 1, sample->held[i]);
        sqlite3_step(sample->insert);
        if (sqlite3_reset(sample->insert))
            return database_fail(sample->spill);
    }
    sample->count = 0;
    return true;
}

static bool add(struct percentile_sample *sample, struct value value, struct value percent,
                struct percentile_rule *rule)
{
    double p = value_is_number(percent) ? value_to_float(percent) : -1;
    if (p < 0 || p > 100)
        return error_set("percentile(X, P) takes a P from 0 to 100, such as 99.9");
    if (sample->total && p != sample->percent)
        return error_set("percentile(X, P) takes the same P for all rows");
    if (value.kind == VALUE_ABSENT)
        return true;
    if (value.kind == VALUE_UINT)
        return error_set("a percentile is of signed numbers, and there is one past 2^63");
    if (!value_is_number(value))
        return error_set("a percentile is of numbers, and '%.*s' is text", (int)MIN(value.size, 40),
                         value.bytes);
    if (sample->count == SAMPLE_MEMORY_LIMIT && !spill_held(sample))
        return false;
    if (sample->count == sample->capacity)
        GROW(sample->held, sample->capacity, sample->count + 1);
    sample->held[sample->count++] = value;
    sample->total++;
    sample->percent = p;
    sample->has_floats |= value.kind == VALUE_FLOAT;
    rule->saw_fraction |= p > 0 && p < 1;
    return true;
}

static void step(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct percentile_sample *sample = sqlite3_aggregate_context(context, sizeof *sample);
    if (!sample)
        mem_exhausted();
    sample->failed =
        !add(sample, database_value(arguments[0]),
             count > 1 ? database_value(arguments[1]) : value_int(50), sqlite3_user_data(context));
    if (sample->failed)
        sqlite3_result_error(context, error_text(), -1);
}

/* Keys that order as the values do. */
static uint64_t key_of(struct value value, bool as_float)
{
    uint64_t bits = as_float ? float_bits(value_to_float(value)) : value.u;
    return as_float && bits & SIGN_BIT ? ~bits : bits ^ SIGN_BIT;
}

static struct value pick_held(const struct percentile_sample *sample, uint64_t rank)
{
    uint64_t *keys = mem_resize(NULL, sample->count, sizeof *keys);
    for (size_t i = 0; i < sample->count; i++)
        keys[i] = key_of(sample->held[i], sample->has_floats);
    size_t place;
    select_ranks(keys, sample->count, &rank, 1, &place);
    free(keys);
    return sample->held[place];
}

static bool pick_spilled(struct percentile_sample *sample, uint64_t rank, struct value *value)
{
    sqlite3_stmt *sorted = NULL;
    if (!spill_held(sample))
        return false;
    bool ok = !sqlite3_prepare_v2(sample->spill, "select x from t order by x", -1, &sorted, NULL);
    for (uint64_t i = 0; ok && i <= rank; i++)
        ok = sqlite3_step(sorted) == SQLITE_ROW;
    if (ok)
        *value = database_value(sqlite3_column_value(sorted, 0));
    else
        database_fail(sample->spill);
    sqlite3_finalize(sorted);
    return ok;
}

static bool pick(struct percentile_sample *sample, uint64_t rank, struct value *value)
{
    if (sample->spill)
        return pick_spilled(sample, rank, value);
    *value = pick_held(sample, rank);
    return true;
}

static bool interpolate(struct percentile_sample *sample, struct value *value)
{
    double place = sample->percent * (double)(sample->total - 1) / 100;
    uint64_t rank = MIN((uint64_t)place, sample->total - 1);
    struct value low, high;
    if (!pick(sample, rank, &low) || !pick(sample, MIN(rank + 1, sample->total - 1), &high))
        return false;
    *value = value_float(value_to_float(low) +
                         (value_to_float(high) - value_to_float(low)) * (place - (double)rank));
    return true;
}

static void finish(sqlite3_context *context)
{
    const struct percentile_rule *rule = sqlite3_user_data(context);
    struct percentile_sample *sample = sqlite3_aggregate_context(context, 0);
    if (!sample)
        return;
    if (sample->total && !sample->failed) {
        struct value value = NO_VALUE;
        if (rule->interpolates
                ? interpolate(sample, &value)
                : pick(sample, percentile_index(sample->percent, sample->total), &value))
            database_give(context, value);
        else
            sqlite3_result_error(context, error_text(), -1);
    }
    sqlite3_finalize(sample->insert);
    sqlite3_close(sample->spill);
    free(sample->held);
}

void aggregates_install(sqlite3 *database, struct percentile_rule *rule)
{
    const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;
    database_checked(
        sqlite3_create_function(database, "percentile", 2, flags, rule, NULL, step, finish));
    database_checked(
        sqlite3_create_function(database, "median", 1, flags, rule, NULL, step, finish));
}
