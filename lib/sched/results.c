#include "sched/results.h"

#include <stdlib.h>

#include "base/mem.h"

static bool has_features(const struct results *results, unsigned needs)
{
    return (results->features & needs) == needs;
}

static struct shape *make_shape(const struct results *results, const struct result_kind *kind,
                                const char *trace, enum hint clock)
{
    struct shape *shape = shape_new(kind->event, trace, 0);
    for (const struct result_column *column = kind->columns; column->name; column++)
        if (has_features(results, column->needs))
            shape_add(shape, column->name,
                      column->hint == HINT_TIME       ? hint_point(clock)
                      : column->hint == HINT_DURATION ? hint_length(clock)
                                                      : column->hint);
    return shape;
}

void results_init(struct results *results, struct writer *writer, const struct result_kind *kinds,
                  unsigned features)
{
    *results = (struct results){.kinds = kinds, .features = features};
    holdback_init(&results->holdback, writer);
    for (; kinds->event; kinds++, results->kind_count++) {
        if (!has_features(results, kinds->needs))
            continue;
        struct shape *shape = make_shape(results, kinds, NULL, HINT_TIME);
        shape_declare(shape, writer);
        shape_free(shape);
    }
    /* One for each writer of the holdback. */
    results->shapes_by_trace.value_size = 2 * results->kind_count * sizeof(struct shape *);
}

struct shape **results_shapes(struct results *results, const struct type *type)
{
    const struct field *time = type_find(type, "_ts");
    if (!time)
        time = type_find(type, "since");
    return results_shapes_of(results, type->trace, hint_point(time ? time->hint : HINT_NONE));
}

struct shape **results_shapes_of(struct results *results, const char *trace, enum hint clock)
{
    char *key = mem_format("%d%s", clock, trace);
    bool added;
    struct shape **shapes = map_put(&results->shapes_by_trace, key, strlen(key), &added);
    for (size_t i = 0; added && i < 2 * results->kind_count; i++)
        shapes[i] = make_shape(results, &results->kinds[i / 2], trace, clock);
    free(key);
    return shapes;
}

void results_forget_shapes(struct results *results)
{
    for (struct shape **each = map_first(&results->shapes_by_trace); each; each = map_next(each))
        for (size_t i = 0; i < 2 * results->kind_count; i++)
            shape_free(each[i]);
    map_free(&results->shapes_by_trace);
    results->shapes = NULL;
}

bool results_include(const struct results *results, const struct type *type)
{
    for (const struct result_kind *kind = results->kinds; kind->event; kind++)
        if (has_features(results, kind->needs) && strcmp(kind->event, type->event) == 0)
            return type_find(type, "start") && type_find(type, "dur");
    return false;
}

void results_free(struct results *results)
{
    results_forget_shapes(results);
    holdback_free(&results->holdback);
}
