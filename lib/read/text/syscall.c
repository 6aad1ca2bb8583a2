#include "read/text/syscall.h"

#include <stdio.h>

/* Where the next `, name: ` begins, after `mark`; or the end. */
static const char *next_argument(struct span text, const char *mark)
{
    for (const char *at; (at = span_find(text, mark));) {
        text.at = at + strlen(mark);
        struct span rest = text;
        if (!span_is_empty(span_take_all(&rest, is_word_part)) && span_begins(rest, ": "))
            return text.at - strlen(", ");
    }
    return text.end;
}

/* `(2b:20, ...)`, and perhaps the same bytes again between quotes. */
static struct value take_bytes(struct span *text, struct buffer *store)
{
    size_t start = store->size;
    for (; !span_is_empty(*text) && !span_take(text, ")");) {
        span_take(text, "0x");
        struct value byte = text_to_hex(span_take_all(text, is_hex_digit));
        if (byte.kind)
            buffer_add_byte(store, (uint8_t)byte.u);
        else if (!span_is_empty(*text))
            text->at++;
    }
    size_t size = store->size - start;
    if (span_take(text, " \"")) {
        text->at += MIN(size, span_size(*text));
        text->at = next_argument(*text, ", ");
    }
    return value_string(store->data + start, size);
}

/* What the kernel copied from where an argument points, under the name that it has in trace.dat. */
static void take_pointed_to(struct fields *fields, struct span name, struct span *text)
{
    struct buffer *store = &fields->arrays;
    struct value value;
    if (span_take(text, " (")) {
        value = take_bytes(text, store);
    } else if (span_take(text, " \"")) {
        struct span string = {text->at, next_argument(*text, "\", ")};
        text->at = string.end;
        span_take_back(&string, "\"");
        value = span_value(string);
    } else {
        return;
    }
    size_t start = store->size;
    buffer_add(store, "__", 2);
    buffer_add(store, name.at, span_size(name));
    buffer_add(store, "_val", 4);
    fields_add(fields, (struct span){store->data + start, store->data + store->size}, value);
}

/* Old kernels print bare hexadecimal. Those that print 0x or strings print other numbers as C. */
static bool parse_arguments(struct fields *fields, struct span text)
{
    bool is_as_c = span_find(text, ": 0x") || span_find(text, " \"");
    fields_clear(fields, span_size(text));
    while (!span_is_empty(text)) {
        struct span name = span_take_all(&text, is_word_part);
        if (span_is_empty(name) || span_size(name) + strlen("___val") > PAYLOAD_NAME_LIMIT ||
            !span_take(&text, ": ") || fields->count + 2 > PAYLOAD_FIELD_LIMIT)
            return false;
        const char *start = text.at;
        struct span word = span_take_all(&text, is_word_part);
        struct value value = is_as_c ? text_to_integer(word) : text_to_hex(word);
        if (is_as_c && text_to_octal(word).kind)
            value = text_to_octal(word);
        if (value.kind) {
            fields_add(fields, name, value)->hint = HINT_HEX;
            take_pointed_to(fields, name, &text);
        } else {
            /* Flags, by name. */
            text.at = next_argument(text, ", ");
            fields_add(fields, name, span_value((struct span){start, text.at}));
        }
        if (!span_is_empty(text) && !span_take(&text, ", "))
            return false;
    }
    return true;
}

static bool parse_result(struct fields *fields, struct span text)
{
    struct value result = span_begins(text, "0x") ? text_to_hex(text) : NO_VALUE;
    fields_clear(fields, 0);
    /* It is a long, so that errors are negative. */
    fields_add(fields, span_of("ret"), value_int(result.i));
    return result.kind;
}

/* trace-cmd report -R prints a result as unsigned, and a mode in octal. */
static bool parse_raw(struct fields *fields, struct span text)
{
    if (!text_begins_with_key(text))
        return false;
    fields_parse(fields, text);
    struct text_field *result = fields_find(fields, "ret"), *mode = fields_find(fields, "mode");
    if (result && result->form == FORM_INTEGER)
        *result = (struct text_field){.name = result->name, .value = value_int(result->value.i)};
    if (mode && text_to_octal(mode->text).kind)
        mode->value = text_to_octal(mode->text);
    return true;
}

bool syscall_read_call(struct text_reader *reader, const struct line *line, struct span body)
{
    if (!span_take(&body, "sys_"))
        return false;
    struct span call = span_take_all(&body, is_word_part);
    bool enters = span_take(&body, "(") && span_take_back(&body, ")");
    if (!enters && !span_take(&body, " -> "))
        return false;
    char event[PAYLOAD_NAME_LIMIT + 1];
    snprintf(event, sizeof event, "sys_%s_%.*s", enters ? "enter" : "exit", (int)span_size(call),
             call.at);
    if (!(enters ? parse_arguments : parse_result)(&reader->fields, body)) {
        /* The function tracer prints such names too. */
        if (span_find(line->body, " <-") || strcmp(reader->tracer, "function") == 0)
            return false;
        reader->fields.count = 0;
        fields_add(&reader->fields, span_of("text"), span_value(body));
    }
    reader_arrive(reader, &line->head);
    reader_put(reader, line, span_of(event));
    return true;
}

bool syscall_read_event(struct text_reader *reader, const struct line *line, struct span event,
                        struct span payload)
{
    bool enters = span_begins(event, "sys_enter_");
    if (!(enters || span_begins(event, "sys_exit_")) ||
        !(parse_raw(&reader->fields, payload) ||
          (enters ? parse_arguments : parse_result)(&reader->fields, payload)))
        return false;
    reader_arrive(reader, &line->head);
    reader_put(reader, line, event);
    return true;
}
