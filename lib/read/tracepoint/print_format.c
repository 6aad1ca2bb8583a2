#include "read/tracepoint/print_format.h"

#include "read/tracepoint/printk.h"

enum { LABEL_NAME_LIMIT = 128 };

static bool is_space(char c)
{
    return is_blank(c) || c == '\n';
}

static bool is_literal(char c)
{
    return c != '%';
}

static bool is_cast_part(char c)
{
    return is_word_part(c) || c == ' ' || c == '*' || c == '(' || c == ')';
}

static bool is_closing(char c)
{
    return is_space(c) || c == ')';
}

/* Takes the text up to the next comma that is outside brackets and quotes, and the comma. */
static struct span take_argument(struct span *text)
{
    span_take_all(text, is_space);
    struct span argument = {text->at, text->at};
    bool quoted = false;
    for (ptrdiff_t depth = 0; !span_is_empty(*text); text->at++) {
        char c = *text->at;
        if (c == '\\' && span_size(*text) > 1)
            text->at++;
        else if (c == '"')
            quoted = !quoted;
        else if (!quoted && c == ',' && !depth)
            break;
        else if (!quoted)
            depth += (c == '(' || c == '{') - (c == ')' || c == '}');
    }
    argument.end = text->at;
    span_take(text, ",");
    span_take_all_back(&argument, is_space);
    return argument;
}

/* The field whose name follows the first `before` in the text, which then follows that name. */
static struct event_field *field_after(const struct description *description, struct span *text,
                                       const char *before)
{
    const char *at = span_find(*text, before);
    if (!at)
        return NULL;
    text->at = at + strlen(before);
    return description_find(description, span_take_all(text, is_word_part));
}

/* The field that the argument is, apart from casts; or NULL. */
static struct event_field *plain_field(const struct description *description, struct span argument)
{
    struct span rest = argument, casts = span_take_all(&rest, is_cast_part);
    if (!span_ends(casts, "REC") || (span_size(casts) > 3 && *casts.at != '('))
        return NULL;
    rest.at -= 3;
    struct event_field *field =
        span_begins(rest, "REC->") ? field_after(description, &rest, "REC->") : NULL;
    span_take_all(&rest, is_closing);
    return span_is_empty(rest) ? field : NULL;
}

static void refine_number(struct event_field *field, const struct conversion *conversion)
{
    char letter = conversion->letter;
    struct span suffix = conversion->suffix;
    if (letter == 'x' || letter == 'X' || letter == 'p')
        field->hint = HINT_HEX;
    if (span_is(suffix, "s") || span_is(suffix, "f"))
        field->style = STYLE_SYMBOL;
    else if (span_is(suffix, "S") || span_is(suffix, "F"))
        field->style = STYLE_SYMBOL_OFFSET;
    else if (letter == 's' && field->is_char_pointer)
        field->style = STYLE_KERNEL_STRING;
    else if ((letter == 'd' || letter == 'i') && !conversion->length && field->size == 4)
        field->is_signed = true; /* so that a -1 kept in a u32 reads as it does in text */
}

static void refine_bytes(struct event_field *field, const struct conversion *conversion)
{
    struct span suffix = conversion->suffix;
    if (field->element != 1)
        return;
    if (conversion->letter == 's')
        field->style = STYLE_TEXT;
    else if (field->place == PLACE_FIXED && ((span_is(suffix, "I4") && field->size == 4) ||
                                             (span_begins(suffix, "I6") && field->size == 16)))
        field->style = STYLE_IP_ADDRESS;
    else if (field->place == PLACE_FIXED && span_is(suffix, "M") && field->size == 6)
        field->style = STYLE_MAC_ADDRESS;
}

/* For the helpers that say what a run of bytes is. */
static void refine_by_call(const struct description *description, struct span argument)
{
    static const struct {
        const char *call;
        enum style style;
    } calls[] = {
        {"__get_str(", STYLE_TEXT},           {"__get_rel_str(", STYLE_TEXT},
        {"__get_bitmask(", STYLE_BITMASK},    {"__get_rel_bitmask(", STYLE_BITMASK},
        {"__get_cpumask(", STYLE_BITMASK},    {"__get_rel_cpumask(", STYLE_BITMASK},
        {"__print_hex(REC->", STYLE_ARRAY},   {"__print_hex(__get_dynamic_array(", STYLE_ARRAY},
        {"__print_array(REC->", STYLE_ARRAY}, {"__print_array(__get_dynamic_array(", STYLE_ARRAY},
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        struct span rest = argument;
        struct event_field *field = span_begins(rest, calls[i].call)
                                        ? field_after(description, &rest, calls[i].call)
                                        : NULL;
        if (field && !style_is_number(field->style))
            field->style = calls[i].style;
    }
    /* The bytes that a system call was given to write. */
    struct event_field *bytes = span_begins(argument, "__print_dynamic_array(")
                                    ? field_after(description, &argument, "(")
                                    : NULL;
    if (bytes && bytes->style == STYLE_TEXT)
        bytes->style = STYLE_WHOLE_TEXT;
}

/* `key` is the name that the argument is printed under, if it has one. */
static void add_label(struct description *description, struct span key, struct span argument)
{
    struct span rest = argument;
    if (span_is_empty(key) || span_size(key) > LABEL_NAME_LIMIT ||
        !span_begins(argument, "__print_symbolic(REC->"))
        return;
    const struct event_field *number = field_after(description, &rest, "REC->");
    struct event_field *label = number && number->style == STYLE_NUMBER && span_begins(rest, ",")
                                    ? description_add(description, key, number)
                                    : NULL;
    if (label) {
        label->style = STYLE_LABEL;
        label->hint = HINT_NONE;
        label->variable = number->name;
        label->expression = argument;
    }
}

void print_format_apply(struct description *description, struct span text, size_t room)
{
    struct span format = take_argument(&text);
    struct event_field *state = NULL;
    for (;;) {
        struct span literal = span_take_all(&format, is_literal), key = literal;
        if (!span_take(&format, "%"))
            return;
        struct conversion conversion = printk_take_conversion(&format);
        if (conversion.letter == '%')
            continue;
        for (int stars = (conversion.width == STAR) + (conversion.precision == STAR); stars;
             stars--)
            take_argument(&text);
        struct span argument = take_argument(&text);
        key = span_take_back(&key, "=") ? span_take_all_back(&key, is_word_part) : span_of("");

        /* A state is all the strings that follow its name with nothing between them. */
        if (!span_is_empty(literal))
            state = span_is(key, "prev_state") ? description_find(description, key) : NULL;
        if (state && state->style == STYLE_TASK_STATE && conversion.letter == 's')
            state->expression = (struct span){
                span_is_empty(literal) && state->expression.at ? state->expression.at : argument.at,
                argument.end};

        struct event_field *field = plain_field(description, argument);
        if (field && field->style == STYLE_NUMBER)
            refine_number(field, &conversion);
        else if (field && !style_is_number(field->style))
            refine_bytes(field, &conversion);
        refine_by_call(description, argument);
        if (description->count < room)
            add_label(description, key, argument);
    }
}
