#include "stream/record.h"

struct value record_other_value(const struct record *record, const struct field *field)
{
    struct value value = {0};
    if (field->storage == STORAGE_EVENT)
        return value_text(record->type->event);
    if (field->storage == STORAGE_TRACE)
        return *record->type->trace ? value_text(record->type->trace) : NO_VALUE;
    if (field->storage == STORAGE_FLOAT)
        value.u = load_u64(record->row + field->offset);
    else if (storage_is_interned(field->storage))
        value = string_table_get(record->strings, record_string_id(record, field));
    value.kind = storage_kind(field->storage);
    return value;
}

void record_values(const struct record *record, struct value *values)
{
    for (size_t i = 0; i < record->type->field_count; i++)
        values[i] = record_value(record, &record->type->fields[i]);
}
