#include "sql/survey.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "stream/type_cache.h"

/* Rows are counted by type, and credited to the table and its fields when the type goes. */
struct survey_binding {
    struct sql_table *table; /* NULL if the type is left out */
    uint64_t rows;
    bool has_large_values; /* arrays, or integers that may be past 2^63 */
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
    char *first_trace;
    /* Few traces have a string such as 45.5, and until one does no row is searched for it. */
    bool has_decimals;
    unsigned epoch;
    size_t strings_seen;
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
        member->field->strings += member->kind == VALUE_STRING ? binding->rows : 0;
    }
}

static bool declare(struct stage *stage, const struct type *type)
{
    struct catalog_survey *survey = (struct catalog_survey *)stage;
    struct survey_binding *binding =
        type_cache_add(&survey->bindings, type,
                       sizeof *binding + type->field_count * sizeof(struct survey_member));
    enum sql_analysis analysis = analysis_of(type);
    if ((survey->results_only && !analysis) || type->flags & TYPE_LEAD_IN)
        return true;
    if (*type->trace && !survey->first_trace)
        survey->first_trace = mem_string(type->trace);
    survey->catalog->holds_several |= *type->trace && strcmp(type->trace, survey->first_trace) != 0;
    binding->table = sql_catalog_table(survey->catalog, type->event, analysis);
    binding->count = type->field_count;
    for (size_t i = 0; i < type->field_count; i++) {
        struct sql_field *field =
            sql_catalog_field(survey->catalog, binding->table, type->fields[i].name);
        /* A name that is only declared may not know its hint. */
        if (type->fields[i].hint || type->fields[i].storage != STORAGE_ABSENT)
            field->hints |= 1U << type->fields[i].hint;
        binding->members[i] = (struct survey_member){field, storage_kind(type->fields[i].storage)};
        binding->has_large_values |=
            storage_is_array(type->fields[i].storage) ||
            (type->fields[i].storage == STORAGE_U64 && !hint_is_point(type->fields[i].hint));
    }
    return sql_catalog_check_size(survey->catalog);
}

static bool is_decimal(struct value value)
{
    return value.kind == VALUE_STRING && value_read_fraction(value).kind == VALUE_FLOAT;
}

static void look_for_decimals(struct catalog_survey *survey, const struct string_table *strings)
{
    if (survey->epoch != strings->epoch)
        survey->strings_seen = 0;
    survey->epoch = strings->epoch;
    while (!survey->has_decimals && survey->strings_seen < strings->count)
        survey->has_decimals =
            is_decimal(string_table_get(strings, (uint16_t)survey->strings_seen++));
}

static void measure(const struct catalog_survey *survey, const struct survey_binding *binding,
                    const struct record *record)
{
    for (size_t i = 0; i < binding->count; i++) {
        struct sql_field *field = binding->members[i].field;
        struct value value = record_value(record, &record->type->fields[i]);
        field->decimals += survey->has_decimals && is_decimal(value);
        field->is_wide |= value.kind == VALUE_UINT;
        if (value_is_array(value))
            field->length = MAX(field->length, value_length(value));
        for (struct value element;
             value.kind == VALUE_UINT_ARRAY && !field->is_wide && value_shift(&value, &element);)
            field->is_wide = element.kind == VALUE_UINT;
    }
}

static bool learn(struct stage *stage, struct fact *fact)
{
    struct catalog_survey *survey = (struct catalog_survey *)stage;
    for (const struct result_table *each = result_tables; each->name; each++)
        if (survey->results_only && fact->kind == FACT_LACK &&
            lack_is_whole((unsigned)fact->number) && strcmp(fact->text, each->name) == 0)
            sql_catalog_table(survey->catalog, each->name, each->analysis)->is_left_out = true;
    survey->catalog->is_incomplete |=
        fact->kind == FACT_REORDERED ||
        (fact->kind == FACT_LACK && lack_thinning((unsigned)fact->number));
    return true;
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct catalog_survey *survey = (struct catalog_survey *)stage;
    struct rows left = *rows;
    look_for_decimals(survey, rows->strings);
    for (struct record record; rows_next(&left, &record);) {
        struct survey_binding *binding = type_cache_get(&survey->bindings, record.type);
        binding->rows++;
        if (UNLIKELY(binding->has_large_values || survey->has_decimals))
            measure(survey, binding, &record);
    }
    *rows = left;
    return true;
}

static void close_survey(struct stage *stage)
{
    type_cache_free(&((struct catalog_survey *)stage)->bindings);
    free(((struct catalog_survey *)stage)->first_trace);
    free(stage);
}

struct stage *sql_survey_new(struct sql_catalog *catalog, bool results_only)
{
    struct catalog_survey *survey = NEW(struct catalog_survey);
    *survey = (struct catalog_survey){
        .stage = {.declare = declare, .learn = learn, .take = take, .close = close_survey},
        .catalog = catalog,
        .results_only = results_only,
        .bindings.release = credit};
    return &survey->stage;
}
