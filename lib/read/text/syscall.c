#include "read/text/syscall.h"

#include <stdio.h>

static bool parse_arguments(struct fields *fields, struct span text)
{
    fields_clear(fields, 0);
    while (!span_is_empty(text)) {
        struct span name = span_take_all(&text, is_word_part);
        if (span_is_empty(name) || span_size(name) > PAYLOAD_NAME_LIMIT ||
            !span_take(&text, ": ") || fields->count == PAYLOAD_FIELD_LIMIT)
            return false;
        struct value value = text_to_hex(span_take_all(&text, is_word_part));
        fields_add(fields, name, value)->hint = HINT_HEX;
        if (!value.kind || !(span_is_empty(text) || span_take(&text, ", ")))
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
    reader_arrive(reader, &line->head);
    if (!(enters ? parse_arguments : parse_result)(&reader->fields, body)) {
        reader->fields.count = 0;
        fields_add(&reader->fields, span_of("text"), span_value(body));
    }
    reader_put(reader, line, span_of(event));
    return true;
}

bool syscall_read_event(struct text_reader *reader, const struct line *line, struct span event,
                        struct span payload)
{
    bool enters = span_begins(event, "sys_enter_");
    if (!(enters || span_begins(event, "sys_exit_")) ||
        !(enters ? parse_arguments : parse_result)(&reader->fields, payload))
        return false;
    reader_arrive(reader, &line->head);
    reader_put(reader, line, event);
    return true;
}
