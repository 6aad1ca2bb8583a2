#include "write/json.h"

#include <math.h>
#include <stdlib.h>

#include "base/mem.h"
#include "stream/type_cache.h"

struct json_member {
    struct column column;
    size_t key_at, key_size;
};

struct json_binding {
    struct buffer keys; /* "name": for each member */
    size_t count;
    struct json_member members[];
};

struct json {
    struct stage stage;
    struct output *output;
    const struct print_options *options;
    struct type_cache bindings;
};

void json_add_string(struct buffer *out, const char *text, size_t size)
{
    buffer_add_byte(out, '"');
    for (size_t i = 0; i < size;) {
        size_t plain = i;
        while (plain < size && text[plain] >= ' ' && text[plain] < 0x7f && text[plain] != '"' &&
               text[plain] != '\\')
            plain++;
        buffer_add(out, text + i, plain - i);
        if ((i = plain) == size)
            break;
        uint32_t code;
        size_t length = text_decode(text + i, size - i, &code);
        if (!length)
            buffer_add_text(out, "\\ufffd");
        else if (code == '"' || code == '\\')
            buffer_format(out, "\\%c", (int)code);
        else if (code < 0xa0 || code == 0x2028 || code == 0x2029)
            buffer_format(out, "\\u%04x", (unsigned)code);
        else
            buffer_add(out, text + i, length);
        i += MAX(length, 1);
    }
    buffer_add_byte(out, '"');
}

static void add_value(struct buffer *out, struct value value, unsigned hint)
{
    if (value_is_array(value)) {
        struct value element;
        buffer_add_byte(out, '[');
        for (size_t i = 0; value_shift(&value, &element); i++) {
            buffer_repeat(out, ",", i > 0);
            add_value(out, element, hint);
        }
        buffer_add_byte(out, ']');
    } else if (value.kind == VALUE_STRING) {
        json_add_string(out, value.bytes, value.size);
    } else if (!value.kind || (value.kind == VALUE_FLOAT && !isfinite(value.f))) {
        buffer_add_text(out, "null");
    } else {
        print_in_seconds(out, value, hint);
    }
}

static void release(void *entry)
{
    buffer_free(&((struct json_binding *)entry)->keys);
}

/* Chosen fields and a table's columns are always there, as null if need be. */
static struct json_binding *bind(struct json *json, const struct type *type)
{
    const struct list *chosen = &json->options->fields;
    const struct field *fields[PRINTED_LIMIT];
    size_t count = chosen->count ? chosen->count : print_order(type, fields);
    struct json_binding *binding =
        type_cache_add(&json->bindings, type, sizeof *binding + count * sizeof(struct json_member));
    for (size_t i = 0; i < count; i++) {
        if (!chosen->count && !fields[i]->storage && !(type->flags & TYPE_TABLE))
            continue;
        const char *name = chosen->count ? chosen->items[i] : fields[i]->name;
        size_t start = binding->keys.size;
        buffer_repeat(&binding->keys, ",", binding->count > 0);
        json_add_string(&binding->keys, name, strlen(name));
        buffer_add_byte(&binding->keys, ':');
        binding->members[binding->count++] =
            (struct json_member){type_column(type, name), start, binding->keys.size - start};
    }
    return binding;
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct json *json = (struct json *)stage;
    struct buffer *out = &json->output->buffer;
    for (struct record record; rows_next(rows, &record);) {
        if (record.type->flags & TYPE_MARKER)
            continue;
        const struct json_binding *binding = type_cache_get(&json->bindings, record.type);
        if (!binding)
            binding = bind(json, record.type);
        buffer_add_byte(out, '{');
        for (size_t i = 0; i < binding->count; i++) {
            const struct json_member *member = &binding->members[i];
            const struct field *field = member->column.field;
            buffer_add(out, binding->keys.data + member->key_at, member->key_size);
            add_value(out, record_column(&record, member->column),
                      field && json->options->seconds ? field->hint : HINT_NONE);
        }
        buffer_add(out, "}\n", 2);
        if (!output_drain(json->output))
            return false;
    }
    return true;
}

static bool declare(struct stage *stage, const struct type *type)
{
    return print_check_clock(((struct json *)stage)->options, type);
}

static void close_json(struct stage *stage)
{
    type_cache_free(&((struct json *)stage)->bindings);
    free(stage);
}

struct stage *json_new(struct output *output, const struct print_options *options)
{
    struct json *json = NEW(struct json);
    *json = (struct json){{.declare = declare, .take = take, .close = close_json},
                          output,
                          options,
                          {.release = release}};
    return &json->stage;
}
