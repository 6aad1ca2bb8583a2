#include "read/text/known.h"

#include "base/number.h"
#include "kernel/durations.h"
#include "read/text/head.h"

/* It bounds the search for where a name ends. */
enum { KNOWN_NAME_LIMIT = 255 };

bool event_is_among(struct span event, const char *list)
{
    for (struct span names = span_of(list); !span_is_empty(names);) {
        struct span name = span_take_token(&names), start = event;
        if (span_take_back(&name, "*"))
            start.end = start.at + MIN(span_size(start), span_size(name));
        if (span_equal(name, start))
            return true;
    }
    return false;
}

const struct known_event *known_event_find(struct span event)
{
    const struct known_event *known = known_events;
    while (known->events && !event_is_among(event, known->events))
        known++;
    return known->events ? known : NULL;
}

const char *known_renaming_find(struct span event)
{
    const struct known_renaming *renaming = known_renamings;
    while (renaming->events && !event_is_among(event, renaming->events))
        renaming++;
    return renaming->names;
}

static bool is_not_sign(char c)
{
    return c != '=';
}

void known_rename(const char *names, struct fields *fields)
{
    for (struct span rest = span_of(names); !span_is_empty(rest);) {
        struct span name = span_take_token(&rest), printed = span_take_all(&name, is_not_sign);
        name.at++;
        for (struct text_field *field = fields->items; field < fields->items + fields->count;
             field++) {
            if (!span_equal(field->name, printed))
                continue;
            struct value number = span_is(name, "%")   ? text_to_hex(field->text)
                                  : span_is(name, "0") ? text_to_octal(field->text)
                                                       : NO_VALUE;
            if (number.kind)
                *field = (struct text_field){printed, field->text, number,
                                             *name.at == '%' ? HINT_HEX : HINT_NONE, FORM_OTHER};
            else if (span_size(name) > 1)
                field->name = name;
            else
                field->form = FORM_OTHER; /* or its template would take the digits of later lines */
        }
    }
}

void known_scale_durations(struct span event, struct fields *fields)
{
    for (struct text_field *field = fields->items; field < fields->items + fields->count; field++) {
        int64_t ns, unit = kernel_duration_unit(event.at, span_size(event), field->name.at,
                                                span_size(field->name));
        if (unit && field->value.kind == VALUE_INT &&
            !__builtin_mul_overflow(field->value.i, unit, &ns))
            *field = (struct text_field){
                .name = field->name, .value = value_int(ns), .hint = HINT_DURATION};
    }
}

static bool is_list_part(char c)
{
    return is_hex_digit(c) || c == ',' || c == ' ';
}

static bool is_number_part(char c)
{
    return is_hex_digit(c) || c == 'x' || c == '-';
}

static bool fits(char kind, struct span text)
{
    int64_t ns;
    return kind == 'd'   ? text_to_integer(text).kind && !text_is_plain(text)
           : kind == 'x' ? text_to_hex(text).kind
           : kind == 's' ? scaled_decimal(text, NS_PER_SECOND, &ns)
           : kind == 'w' ? !span_is_empty(text) && !memchr(text.at, '=', span_size(text))
                         : true;
}

/* Each name and word is as short as lets the rest match. */
static bool match(const char *format, struct span text, struct span *holes)
{
    for (; *format && *format != '%'; format++) {
        if (span_is_empty(text) || (*format == '~' ? !is_blank(*text.at) : *text.at != *format))
            return false;
        text.at++;
        if (*format == '~')
            span_take_all(&text, is_blank);
    }
    if (!*format)
        return span_is_empty(text);
    char kind = format[1];
    struct span most = {text.at, text.at + MIN(span_size(text), KNOWN_NAME_LIMIT)};
    bool is_text = kind == 'n' || kind == 't';
    if (!is_text)
        most = span_take_all(&most, kind == 'w' || kind == 's' ? is_not_blank
                                    : kind == 'a'              ? is_list_part
                                                               : is_number_part);
    for (const char *end = is_text || kind == 'w' ? most.at : most.end; end <= most.end; end++) {
        *holes = (struct span){text.at, end};
        if ((end < text.end ? *end == format[2] || format[2] == '~' : !format[2]) &&
            fits(kind, *holes) && match(format + 2, (struct span){end, text.end}, holes + 1))
            return true;
    }
    return false;
}

static struct value hex_array(struct span text, struct buffer *store)
{
    size_t start = store->size;
    while (!span_is_empty(text)) {
        struct span digits = span_take_token(&text);
        span_take_back(&digits, ",");
        buffer_add_u64(store, text_to_hex(digits).u);
    }
    return value_bytes(VALUE_UINT_ARRAY, store->data + start, store->size - start);
}

static void add_field(struct fields *fields, char kind, struct span name, struct span text)
{
    if (kind == 'w') {
        struct text_field *field = fields_add_typed(fields, name, text);
        field->form = field->form == FORM_TEXT ? FORM_WORD : field->form;
        return;
    }
    if (kind == 't') {
        /* What else may stand here is known only for the other holes. */
        fields_add_typed(fields, name, text)->form = FORM_OTHER;
        return;
    }
    if (kind == 'n') {
        fields_add_name(fields, name, text);
        return;
    }
    struct text_field *field = fields_add(fields, name, NO_VALUE);
    field->text = text;
    if (kind == 's') {
        field->value = value_int(0);
        scaled_decimal(text, NS_PER_SECOND, &field->value.i);
    } else if (kind == 'd') {
        field->value = text_to_integer(text);
        field->form = FORM_INTEGER;
        field->hint = span_begins(text, "0x") ? HINT_HEX : HINT_NONE;
    } else {
        field->value = kind == 'x' ? text_to_hex(text) : hex_array(text, &fields->arrays);
        field->hint = HINT_HEX;
    }
}

bool known_event_parse(const struct known_event *known, struct span payload, struct fields *fields)
{
    struct span holes[KNOWN_HOLE_LIMIT] = {0};
    const struct known_layout *layout = known->layouts;
    payload = span_trim(payload);
    while (layout->format && !match(layout->format, payload, holes))
        layout++;
    if (!layout->format)
        return false;
    fields_clear(fields, span_size(payload));
    const char *hole = layout->format;
    const struct span *text = holes;
    for (struct span names = span_of(layout->names); !span_is_empty(names);) {
        struct span constant = span_take_token(&names),
                    name = span_take_all(&constant, is_not_sign);
        if (span_take(&constant, "=")) {
            fields_add(fields, name, text_to_integer(constant));
            continue;
        }
        hole = strchr(hole, '%') + 1;
        if (!span_is(name, "-"))
            add_field(fields, *hole, name, *text);
        text++;
    }
    return true;
}
