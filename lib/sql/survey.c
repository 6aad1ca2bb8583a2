#include "sql/survey.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "stream/type_cache.h"

/* Rows are counted by type, and credited to the table and its fields when the type goes. */
struct survey_binding {
    struct sql_table *table; /* NULL if the type is left out */
    uint64_t rows;
    bool has_arrays;
    size_t count;
    struct survey_member {
        struct sql_field *field;
        enum value_kind kind;
    } members[];
};

struct catalog_survey {
    struct stage stage;
    struct sql_catalog *catalog;
    bool results_only;
    struct type_cache bindings;
};

static void credit(void *entry)
{
    const struct survey_binding *binding = entry;
    if (!binding->table || !binding->rows)
        return;
    binding->table->rows += binding->rows;
    for (const struct survey_member *member = binding->members;
         member < binding->members + binding->count; member++) {
        if (member->kind == VALUE_ABSENT)
            continue;
        member->field->kinds |= 1U << member->kind;
        member->field->filled += binding->rows;
    }
}

static bool declare(struct stage *stage, const struct type *type)
{
    struct catalog_survey *survey = (struct catalog_survey *)stage;
    struct survey_binding *binding =
        type_cache_add(&survey->bindings, type,
                       sizeof *binding + type->field_count * sizeof(struct survey_member));
    enum analysis analysis = analysis_of(type);
    if (survey->results_only && !analysis)
        return true;
    binding->table = sql_catalog_table(survey->catalog, type->event, analysis);
    binding->count = type->field_count;
    for (size_t i = 0; i < type->field_count; i++) {
        struct sql_field *field =
            sql_catalog_field(survey->catalog, binding->table, type->fields[i].name);
        /* A name that is only declared may not know its hint. */
        if (type->fields[i].hint || type->fields[i].storage != STORAGE_ABSENT)
            field->hints |= 1U << type->fields[i].hint;
        binding->members[i] = (struct survey_member){field, storage_kind(type->fields[i].storage)};
        binding->has_arrays |= storage_is_array(type->fields[i].storage);
    }
    return sql_catalog_check_size(survey->catalog);
}

static void measure_arrays(const struct survey_binding *binding, const struct record *record)
{
    for (size_t i = 0; i < binding->count; i++) {
        if (!storage_is_array(record->type->fields[i].storage))
            continue;
        struct sql_field *field = binding->members[i].field;
        size_t length = value_length(record_value(record, &record->type->fields[i]));
        field->length = MAX(field->length, length);
    }
}

static bool take(struct stage *stage, struct rows *rows)
{
    const struct catalog_survey *survey = (struct catalog_survey *)stage;
    struct rows left = *rows;
    for (struct record record; rows_next(&left, &record);) {
        struct survey_binding *binding = type_cache_get(&survey->bindings, record.type);
        binding->rows++;
        if (UNLIKELY(binding->has_arrays))
            measure_arrays(binding, &record);
    }
    *rows = left;
    return true;
}

static void close_survey(struct stage *stage)
{
    type_cache_free(&((struct catalog_survey *)stage)->bindings);
    free(stage);
}

struct stage *sql_survey_new(struct sql_catalog *catalog, bool results_only)
{
    struct catalog_survey *survey = NEW(struct catalog_survey);
    *survey =
        (struct catalog_survey){.stage = {.declare = declare, .take = take, .close = close_survey},
                                .catalog = catalog,
                                .results_only = results_only,
                                .bindings.release = credit};
    return &survey->stage;
}
