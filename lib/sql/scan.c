#include "sql/scan.h"

#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "write/json.h"

struct scan_binding {
    bool belongs;
    struct column columns[];
};

void scan_open(struct sql_scan *scan, const struct table_part *part)
{
    *scan = (struct sql_scan){.part = *part};
    if (!part->rows)
        return;
    scan->input = scratch_input(part->scratch, part->area);
    decoder_init(&scan->decoder);
}

void scan_close(struct sql_scan *scan)
{
    if (scan->input)
        decoder_free(&scan->decoder);
    input_close(scan->input);
    type_cache_free(&scan->bindings);
    buffer_free(&scan->text);
    *scan = (struct sql_scan){0};
}

static const struct scan_binding *bind(struct sql_scan *scan, const struct type *type)
{
    const struct sql_table *table = scan->part.table;
    bool belongs = !(type->flags & TYPE_LEAD_IN) &&
                   (table->is_every_event || (strcmp(type->event, table->event) == 0 &&
                                              analysis_of(type) == table->analysis));
    size_t count = belongs ? table->column_count : 0;
    struct scan_binding *binding =
        type_cache_add(&scan->bindings, type, sizeof *binding + count * sizeof(struct column));
    binding->belongs = belongs;
    for (size_t i = 0; i < count; i++) {
        const struct sql_column *column = &table->columns[i];
        binding->columns[i] =
            (struct column){type_find(type, column->field), column->is_element, column->index};
    }
    return binding;
}

static bool seek_in_frame(struct sql_scan *scan)
{
    struct rows rows = scan->decoder.rows;
    bool found = false;
    for (struct record record; !found && rows_next(&rows, &record);) {
        const struct scan_binding *binding = type_cache_get(&scan->bindings, record.type);
        if (UNLIKELY(!binding))
            binding = bind(scan, record.type);
        if ((found = binding->belongs)) {
            scan->record = record;
            scan->columns = binding->columns;
            scan->number++;
        }
    }
    scan->decoder.rows.at = rows.at;
    return found;
}

bool scan_seek(struct sql_scan *scan)
{
    scan->record.type = NULL;
    scan->ended = scan->number >= scan->part.rows;
    while (!scan->ended && !seek_in_frame(scan)) {
        enum item item = decoder_read(&scan->decoder, scan->input);
        if (item == ITEM_ERROR)
            return false;
        scan->ended = item == ITEM_MORE;
    }
    return true;
}

static void add_json(struct buffer *out, struct value value)
{
    if (value.kind == VALUE_STRING)
        json_add_string(out, value.bytes, value.size);
    else if (value.kind == VALUE_FLOAT && !isfinite(value.f))
        buffer_add_text(out, "null");
    else if (value.kind == VALUE_UINT) /* as a number, json_each would round it */
        buffer_format(out, "\"0x%" PRIx64 "\"", value.u);
    else
        value_format(out, value);
}

static void add_json_array(struct buffer *out, struct value array)
{
    size_t start = out->size;
    buffer_add_byte(out, '[');
    for (struct value element; value_shift(&array, &element);) {
        buffer_repeat(out, ",", out->size > start + 1);
        add_json(out, element);
    }
    buffer_add_byte(out, ']');
}

static void add_json_fields(struct buffer *out, const struct record *record)
{
    buffer_add_byte(out, '{');
    for (size_t i = 0; i < record->type->field_count; i++) {
        const struct field *field = &record->type->fields[i];
        struct value value = record_value(record, field);
        if (!value.kind || is_envelope_name(field->name))
            continue;
        buffer_repeat(out, ",", out->size > 1);
        json_add_string(out, field->name, strlen(field->name));
        buffer_add_byte(out, ':');
        if (value_is_array(value))
            add_json_array(out, value);
        else
            add_json(out, value.kind == VALUE_UINT ? value_int(value.i) : value);
    }
    buffer_add_byte(out, '}');
}

struct value scan_convert(struct sql_scan *scan, size_t column, struct value value)
{
    enum column_form form = scan->part.table->columns[column].form;
    if (value_is_array(value) || form == FORM_FIELDS) {
        scan->text.size = 0;
        if (form == FORM_FIELDS)
            add_json_fields(&scan->text, &scan->record);
        else
            add_json_array(&scan->text, value);
        return value_string(scan->text.data, scan->text.size);
    }
    switch (form) {
    case FORM_NUMBER:
        return value_uint(scan->number);
    case FORM_NULL:
        return NO_VALUE;
    case FORM_DECIMAL:
        return value.kind == VALUE_STRING ? value_read_fraction(value) : value;
    case FORM_END: {
        struct value dur = record_value(&scan->record, type_find(scan->record.type, "dur"));
        return value.kind && dur.kind ? value_int(time_add(value.i, dur.i)) : NO_VALUE;
    }
    default:
        return value;
    }
}
