#include "sched/results.h"

#include <stdlib.h>

#include "base/mem.h"

static bool has_features(unsigned features, unsigned needs)
{
    return (features & needs) == needs;
}

/* If `forms` is 0 it declares every column, as absent. */
static const struct type *declare(const struct result_types *types, struct writer *writer,
                                  uint64_t forms)
{
    static const enum storage storages[] = {STORAGE_ABSENT, STORAGE_U32, STORAGE_I64,
                                            STORAGE_STRING};
    struct field_spec specs[RESULT_COLUMN_LIMIT];
    size_t left = 0, count = 0;
    for (const struct result_column *column = types->kind->columns; column->name; column++)
        left += has_features(types->features, column->needs);
    for (const struct result_column *column = types->kind->columns; column->name; column++) {
        if (!has_features(types->features, column->needs))
            continue;
        enum storage storage = storages[(forms >> FORM_BITS * --left) % COUNT_OF(storages)];
        if (storage || !forms || !is_envelope_name(column->name))
            specs[count++] =
                (struct field_spec){column->name, storage,
                                    column->hint == HINT_TIME ? hint_point(types->clock)
                                    : column->hint            ? hint_length(types->clock)
                                                              : HINT_NONE};
    }
    return writer_declare(writer, types->kind->event, types->trace, 0, specs, count);
}

bool results_declare(const struct result_types *types, struct writer *writer, uint64_t forms,
                     struct result_type *type)
{
    const struct type *declared = declare(types, writer, forms);
    if (declared)
        *type = (struct result_type){forms, writer_epoch(writer), declared->id};
    return declared;
}

uint16_t results_intern(struct copier *copier, const struct string_table *strings,
                        struct label *label)
{
    label->output_epoch = copier->epoch;
    return label->output_id =
               label->epoch == strings->epoch
                   ? copier_string(copier, strings, label->id)
                   : writer_string(copier->writer, label_value(label).bytes, label->size);
}

void results_init(struct results *results, struct writer *writer, const struct result_kind *kinds,
                  unsigned features)
{
    *results = (struct results){.kinds = kinds, .features = features};
    holdback_init(&results->holdback, writer);
    for (; kinds->event; kinds++, results->kind_count++) {
        writer_prepare(writer);
        if (has_features(features, kinds->needs))
            declare(&(struct result_types){.kind = kinds, .features = features}, writer, 0);
    }
    /* Two for each kind: the holdback has one writer for the output and one for held rows. */
    results->types_by_trace.value_size = 2 * results->kind_count * sizeof(struct result_types);
}

struct result_types *results_types(struct results *results, const struct type *type)
{
    const struct field *time = type_find(type, "_ts");
    if (!time)
        time = type_find(type, "since");
    return results_types_of(results, type->trace, hint_point(time ? time->hint : HINT_NONE));
}

struct result_types *results_types_of(struct results *results, const char *trace, enum hint clock)
{
    char *key = mem_format("%c%s", '0' + clock, trace);
    bool added;
    struct result_types *types = map_put(&results->types_by_trace, key, strlen(key), &added);
    for (size_t i = 0; added && i < 2 * results->kind_count; i++)
        types[i] =
            (struct result_types){.kind = &results->kinds[i / 2],
                                  .trace = map_key(&results->types_by_trace, types, NULL) + 1,
                                  .features = results->features,
                                  .clock = clock};
    free(key);
    return types;
}

void results_forget_types(struct results *results)
{
    map_free(&results->types_by_trace);
    results->types = NULL;
}

bool results_include(const struct results *results, const struct type *type)
{
    for (const struct result_kind *kind = results->kinds; kind->event; kind++)
        if (has_features(results->features, kind->needs) && strcmp(kind->event, type->event) == 0)
            return type_find(type, "start") && type_find(type, "dur");
    return false;
}

void results_free(struct results *results)
{
    results_forget_types(results);
    holdback_free(&results->holdback);
}
