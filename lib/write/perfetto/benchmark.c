#include "write/perfetto/benchmark.h"

#include "base/error.h"
#include "base/number.h"

static const ProtobufCFieldDescriptor *find_key(const char *pair, size_t size)
{
    const ProtobufCMessageDescriptor *message = &pf__benchmark__descriptor;
    struct buffer keys = {0};
    for (size_t i = 0; i < message->n_fields; i++)
        if (value_is(value_string(pair, size), message->fields[i].name))
            return &message->fields[i];
    for (size_t i = 0; i < message->n_fields; i++)
        buffer_format(&keys, "%s%s", i ? ", " : "", message->fields[i].name);
    error_store("no such key; the keys are %s", buffer_text(&keys));
    buffer_free(&keys);
    return NULL;
}

static bool parse_number(const char *text, int64_t most, int64_t *number)
{
    bool is_negative = *text == '-';
    uint64_t size;
    if (!parse_uint(text + is_negative, strlen(text + is_negative), &size) || size > (uint64_t)most)
        return error_set("the value must be a whole number of %d bits", most > INT32_MAX ? 64 : 32);
    *number = is_negative ? -(int64_t)size : (int64_t)size;
    return true;
}

static void add_tags(Pf__Benchmark *benchmark, const char *text, struct packets *packets)
{
    for (size_t size; *text; text += size + (text[size] == ','))
        if ((size = strcspn(text, ",")))
            benchmark->story_tags[benchmark->n_story_tags++] =
                bytes_of_value(packets_text(packets, value_string(text, size)));
}

static bool set_pair(Pf__Benchmark *benchmark, const char *pair, struct packets *packets)
{
    size_t size = strcspn(pair, "=");
    const char *text = pair + size + 1;
    if (!pair[size])
        return error_set("write it as KEY=VALUE");
    const ProtobufCFieldDescriptor *field = find_key(pair, size);
    if (!field)
        return false;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        add_tags(benchmark, text, packets);
        return true;
    }
    void *member = (char *)benchmark + field->offset;
    void *is_set = (char *)benchmark + field->quantifier_offset;
    int64_t number;
    if (field->type == PROTOBUF_C_TYPE_BYTES) {
        *(ProtobufCBinaryData *)member = bytes_of_value(packets_text(packets, value_text(text)));
    } else if (field->type == PROTOBUF_C_TYPE_BOOL) {
        bool is_true = strcmp(text, "true") == 0 || strcmp(text, "1") == 0;
        if (!is_true && strcmp(text, "false") != 0 && strcmp(text, "0") != 0)
            return error_set("the value must be true or false");
        *(protobuf_c_boolean *)member = is_true;
    } else if (field->type == PROTOBUF_C_TYPE_INT32) {
        if (!parse_number(text, INT32_MAX, &number))
            return false;
        *(int32_t *)member = (int32_t)number;
    } else if (!parse_number(text, INT64_MAX, member)) {
        return false;
    }
    *(protobuf_c_boolean *)is_set = true;
    return true;
}

bool benchmark_parse(Pf__Benchmark *benchmark, const struct list *pairs, struct packets *packets)
{
    size_t most_tags = 0;
    for (size_t i = 0; i < pairs->count; i++)
        most_tags += strlen(pairs->items[i]);
    pf__benchmark__init(benchmark);
    benchmark->story_tags = arena_take(&packets->arena, most_tags * sizeof *benchmark->story_tags);
    for (size_t i = 0; i < pairs->count; i++)
        if (!set_pair(benchmark, pairs->items[i], packets))
            return error_wrap("--meta %s", pairs->items[i]);
    return true;
}

void benchmark_read(struct list *pairs, const struct record *record, struct packets *packets)
{
    const ProtobufCMessageDescriptor *message = &pf__benchmark__descriptor;
    struct buffer pair = {0};
    for (size_t i = 0; i < message->n_fields; i++) {
        const char *key = message->fields[i].name;
        struct value rest = record_value(record, type_find(record->type, key)), value = rest;
        for (bool is_list = value_is_array(rest); is_list ? value_shift(&rest, &value) : value.kind;
             value = NO_VALUE) {
            Pf__Benchmark trial;
            pair.size = 0;
            buffer_format(&pair, "%s=", key);
            value_format(&pair, value);
            char *text = buffer_text(&pair);
            if (benchmark_parse(&trial, &(struct list){.items = &text, .count = 1}, packets))
                list_add(pairs, text, strlen(text));
        }
    }
    buffer_free(&pair);
}
