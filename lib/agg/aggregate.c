#include "agg/aggregate.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/text.h"
#include "stream/type.h"

#define DIGITS "0123456789"

static const struct {
    const char *name;
    enum function function;
    double percent;
} functions[] = {
    {"count", FUNCTION_COUNT, 0},   {"sum", FUNCTION_SUM, 0},
    {"min", FUNCTION_MIN, 0},       {"max", FUNCTION_MAX, 0},
    {"mean", FUNCTION_MEAN, 0},     {"median", FUNCTION_PERCENTILE, 50},
    {"stddev", FUNCTION_STDDEV, 0}, {"distinct", FUNCTION_DISTINCT, 0},
    {"first", FUNCTION_FIRST, 0},   {"last", FUNCTION_LAST, 0},
};

/* Cuts the spaces off both ends, in place. */
static char *trim(char *text)
{
    text += strspn(text, " \t\n");
    for (char *end = text + strlen(text); end > text && strchr(" \t\n", end[-1]);)
        *--end = '\0';
    return text;
}

static bool read_percent(struct aggregate *aggregate, const char *name)
{
    const char *point = name + 1 + strspn(name + 1, DIGITS);
    size_t places = *point == '.' ? strspn(point + 1, DIGITS) : 0;
    aggregate->function = FUNCTION_PERCENTILE;
    aggregate->percent = strtod(name + 1, NULL);
    if (point[places ? places + 1 : 0] || places > 7 || aggregate->percent > 100)
        return error_set("'%s' is not a percentile: those run from p0 to p100, as in p99.9, "
                         "with at most seven decimal places",
                         name);
    return true;
}

static bool read_function(struct aggregate *aggregate, const char *name)
{
    if (name[0] == 'p' && strspn(name + 1, DIGITS))
        return read_percent(aggregate, name);
    struct nearest nearest = {.name = strcmp(name, "avg") == 0 ? "mean" : name};
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        aggregate->function = functions[i].function;
        aggregate->percent = functions[i].percent;
        if (strcmp(name, functions[i].name) == 0)
            return true;
        nearest_offer(&nearest, functions[i].name);
    }
    if (nearest.best[0])
        return error_set("'%s' is not an aggregate; did you mean %s?", name, nearest.best[0]);
    return error_set("'%s' is not an aggregate; they are count, sum(FIELD), min, max, mean, "
                     "median, stddev, distinct, first, last and percentiles such as p99",
                     name);
}

static char *default_column(const char *function, const char *field)
{
    char *column = field ? mem_format("%s_%s", function, field) : mem_string(function);
    char *point = memchr(column, '.', strlen(function));
    if (point)
        *point = '_';
    return column;
}

/* [NAME=]FUNCTION[(FIELD)], which it cuts up. */
static bool read_aggregate(struct aggregate *aggregate, char *text)
{
    char *name = NULL, *field = NULL, *mark = text + strcspn(text, "=(");
    if (*mark == '=') {
        *mark = '\0';
        name = trim(text);
        text = mark + 1;
    }
    if ((mark = strchr(text, '('))) {
        *mark = '\0';
        char *end = strrchr(++mark, ')');
        if (!end || end[1])
            return error_set("it should end with ')'; aggregates are separated by commas");
        *end = '\0';
        field = trim(mark);
    }
    if (!read_function(aggregate, text = trim(text)))
        return false;
    if (field && (!*field || strcmp(field, "*") == 0))
        field = NULL;
    if (!field && aggregate->function != FUNCTION_COUNT)
        return error_set("%s needs a field, as in %s(latency)", text, text);
    if (field && strpbrk(field, "()+*/"))
        return error_set("an aggregate takes one field; compute it first with tk-select -s");
    if (name && (!*name || strcmp(name, "_event") == 0 || strcmp(name, "_trace") == 0))
        return error_set("a column cannot be called '%s'", name);
    aggregate->field = field ? mem_string(field) : NULL;
    aggregate->column = name ? mem_string(name) : default_column(text, field);
    return true;
}

bool aggregates_parse(struct aggregates *aggregates, const char *text)
{
    struct list items = {0};
    bool ok = list_split(&items, text);
    if (ok && items.count > AGGREGATE_LIMIT - aggregates->count)
        ok = error_set("more than the limit of %d aggregates", AGGREGATE_LIMIT);
    for (size_t i = 0; ok && i < items.count; i++) {
        char *copy = mem_string(items.items[i]);
        ok = read_aggregate(&aggregates->items[aggregates->count], trim(copy));
        if (!ok && strpbrk(items.items[i], "(="))
            error_store_context("%s", items.items[i]);
        aggregates->count += ok;
        free(copy);
    }
    list_free(&items);
    return ok;
}

void aggregates_free(struct aggregates *aggregates)
{
    for (size_t i = 0; i < aggregates->count; i++) {
        free(aggregates->items[i].field);
        free(aggregates->items[i].column);
    }
    aggregates->count = 0;
}

enum hint aggregate_hint(const struct aggregate *aggregate, enum hint hint)
{
    switch (aggregate->function) {
    case FUNCTION_COUNT:
    case FUNCTION_DISTINCT:
        return HINT_NONE;
    case FUNCTION_SUM:
    case FUNCTION_STDDEV:
        return hint_is_point(hint) || hint_is_length(hint) ? hint_length(hint) : HINT_NONE;
    case FUNCTION_MEAN:
        return hint == HINT_HEX ? HINT_NONE : hint;
    default:
        return hint;
    }
}
