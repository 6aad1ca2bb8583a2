#include "read/payload/fields.h"

#include "base/number.h"

enum { TASK_NAME_SIZE = 15, POINTER_DIGITS = 16, SAFE_DIGITS = 19 };

void fields_clear(struct fields *fields, size_t size)
{
    fields->count = fields->arrays.size = 0;
    /* An element takes at least two bytes of text, so the arrays never move. */
    buffer_room(&fields->arrays, 4 * size + 8);
}

void fields_free(struct fields *fields)
{
    buffer_free(&fields->arrays);
}

struct text_field *fields_add(struct fields *fields, struct span name, struct value value)
{
    struct text_field *field = &fields->items[fields->count++];
    *field = (struct text_field){.name = name, .value = value};
    return field;
}

struct text_field *fields_find(struct fields *fields, const char *name)
{
    for (size_t i = 0; i < fields->count; i++)
        if (span_is(fields->items[i].name, name))
            return &fields->items[i];
    return NULL;
}

struct value text_to_integer(struct span text)
{
    bool negative = span_take(&text, "-");
    uint64_t x = 0;
    const char *at = text.at;
    for (; at < text.end && is_digit(*at); at++)
        x = x * 10 + (uint64_t)(*at - '0');
    bool is_simple = at == text.end && span_size(text) <= SAFE_DIGITS;
    if (at == text.at || (!is_simple && !parse_uint(text.at, span_size(text), &x)))
        return NO_VALUE;
    if (!negative)
        return value_uint(x);
    return x <= (uint64_t)INT64_MAX + 1 ? value_int((int64_t)(0 - x)) : NO_VALUE;
}

struct value text_to_hex(struct span text)
{
    uint64_t x = 0;
    span_take(&text, "0x");
    if (span_is_empty(text))
        return NO_VALUE;
    for (; text.at < text.end; text.at++) {
        if (!is_hex_digit(*text.at) || x >> 60)
            return NO_VALUE;
        x = x << 4 | (uint64_t)(is_digit(*text.at) ? *text.at - '0' : (*text.at | 0x20) - 'a' + 10);
    }
    return value_uint(x);
}

struct value text_to_octal(struct span text)
{
    uint64_t x = 0;
    if (!span_begins(text, "0"))
        return NO_VALUE;
    for (; text.at < text.end; text.at++) {
        if (*text.at < '0' || *text.at > '7' || x >> 61)
            return NO_VALUE;
        x = x << 3 | (uint64_t)(*text.at - '0');
    }
    return value_uint(x);
}

/* The kernel's %p prints 16 hexadecimal digits without 0x, and now and then none is a letter. */
static struct value integer_unless_pointer(struct span text)
{
    bool pointer = span_size(text) == POINTER_DIGITS && span_begins(text, "00000000");
    return pointer ? NO_VALUE : text_to_integer(text);
}

static bool is_separator(char c)
{
    return c == ' ' || c == ',';
}

static bool is_element_part(char c)
{
    return !is_separator(c);
}

/* {1 2}, {0x1,0x2}, or the bytes that trace-cmd prints as ARRAY[0f, 00]. Without `store` it only
 * tells the kind. */
static struct value text_to_array(struct span text, struct buffer *store)
{
    bool bytes = span_take(&text, "ARRAY[");
    if (!(bytes || span_take(&text, "{")) || !span_take_back(&text, bytes ? "]" : "}"))
        return NO_VALUE;
    size_t start = store ? store->size : 0;
    bool negative = false, huge = false;
    while (span_take_all(&text, is_separator), !span_is_empty(text)) {
        struct span digits = span_take_all(&text, is_element_part);
        struct value element = bytes ? text_to_hex(digits) : text_to_integer(digits);
        negative |= element.kind == VALUE_INT && element.i < 0;
        huge |= element.kind == VALUE_UINT;
        if (!element.kind || (negative && huge))
            return NO_VALUE;
        if (store)
            buffer_add_u64(store, element.u);
    }
    return value_bytes(huge ? VALUE_UINT_ARRAY : VALUE_INT_ARRAY, store ? store->data + start : "",
                       store ? store->size - start : 0);
}

/* `860194 [ns]`, `12kB`, and `3829760B` if the field is a size: else that may be hexadecimal. */
static struct span without_unit(struct span text, bool is_size)
{
    struct span rest = text;
    bool has_unit =
        span_take_back(&rest, "]")
            ? !span_is_empty(span_take_all_back(&rest, is_letter)) && span_take_back(&rest, " [")
            : span_take_back(&rest, "kB") || (is_size && span_take_back(&rest, "B"));
    return has_unit && !span_begins(rest, "0x") && text_to_integer(rest).kind ? rest : text;
}

/* How the kernel's option `fields` and trace-cmd report -R print a value twice: `0x20 (32)`,
 * `'a'(97)`, `(0xffff8100:text)` and `function (0xffff8100)`. Absent for any other text. */
static struct value from_double_print(struct span text, bool is_unsigned)
{
    const char *open = span_take_back(&text, ")") ? memrchr(text.at, '(', span_size(text)) : NULL;
    if (!open)
        return NO_VALUE;
    struct span first = {text.at, open}, second = {open + 1, text.end};
    struct value number = text_to_integer(second);
    if (span_is_empty(first) && span_take(&second, "0x") && !number.kind) {
        span_take_all(&second, is_hex_digit);
        return span_take(&second, ":") ? span_value(second) : NO_VALUE;
    }
    if (!number.kind || span_is_empty(first) || (span_size(first) == 3 && *first.at == '\''))
        return number;
    if (!span_take_back(&first, " "))
        return NO_VALUE;
    if (!span_begins(first, "0x"))
        return span_begins(second, "0x") && span_size(second) >= strlen("0xc0008000")
                   ? span_value(first)
                   : NO_VALUE;
    /* Every number is printed as signed. One that is far below zero is an address. */
    struct value bits = text_to_hex(first);
    return !bits.kind || is_unsigned || number.i < INT32_MIN ? bits : number;
}

bool text_is_plain(struct span text)
{
    return !integer_unless_pointer(without_unit(text, true)).kind &&
           !text_to_array(text, NULL).kind && !from_double_print(text, false).kind;
}

static bool is_task_name(struct span name)
{
    return span_ends(name, "comm");
}

struct text_field *fields_add_name(struct fields *fields, struct span name, struct span text)
{
    struct text_field *field = fields_add(fields, name, span_value(text));
    field->text = text;
    field->form = FORM_NAME;
    struct value codes =
        span_begins(text, "ARRAY[") ? text_to_array(text, &fields->arrays) : NO_VALUE;
    if (!codes.kind)
        return field;
    /* Once trace-cmd report -R has met a name that is not ASCII, it prints all of them as bytes. */
    char *bytes = fields->arrays.data + fields->arrays.size - codes.size;
    for (size_t i = 0; i < codes.size / 8; i++)
        bytes[i] = (char)load_u64(bytes + 8 * i);
    field->value = value_string(bytes, strnlen(bytes, codes.size / 8));
    field->form = FORM_OTHER;
    return field;
}

struct text_field *fields_add_typed(struct fields *fields, struct span name, struct span text)
{
    if (is_task_name(name))
        return fields_add_name(fields, name, text);
    struct text_field *field = fields_add(fields, name, span_value(text));
    struct span number = without_unit(text, span_ends(name, "size"));
    struct value value;
    field->text = text;
    if ((value = integer_unless_pointer(number)).kind) {
        *field = (struct text_field){name, number, value, HINT_NONE, FORM_INTEGER};
        field->hint = span_begins(number, "0x") ? HINT_HEX : HINT_NONE;
    } else if ((value = text_to_array(text, &fields->arrays)).kind ||
               (value = from_double_print(text, span_is(name, "state"))).kind) {
        field->value = value;
    } else {
        field->form = FORM_TEXT;
    }
    return field;
}

static bool is_key_part(char c)
{
    return is_word_part(c) || c == '.' || c == '-';
}

static bool is_key(struct span key)
{
    return !span_is_empty(key) && span_size(key) <= PAYLOAD_NAME_LIMIT &&
           (is_letter(*key.at) || *key.at == '_');
}

bool text_begins_with_key(struct span text)
{
    return is_key(span_take_all(&text, is_key_part)) && span_begins(text, "=");
}

/* The first `key=` or `[key=` at or after `from` that begins the payload or follows a blank. It is
 * empty, at the payload's end, if there is none. */
static struct span next_key(struct span payload, const char *from)
{
    for (const char *sign; (sign = memchr(from, '=', (size_t)(payload.end - from)));
         from = sign + 1) {
        struct span before = {payload.at, sign};
        struct span key = span_take_all_back(&before, is_key_part);
        span_take_back(&before, "[");
        if (is_key(key) && (span_is_empty(before) || is_blank(before.end[-1])))
            return key;
    }
    return (struct span){payload.end, payload.end};
}

static bool comes_again(struct span payload, struct span key)
{
    struct span later = key;
    while (!span_is_empty(later) && !span_is_empty(later = next_key(payload, later.end + 1)))
        if (span_equal(later, key))
            return true;
    return false;
}

static bool is_bracketed(struct span payload, struct span key)
{
    return !span_is_empty(key) && key.at > payload.at && key.at[-1] == '[';
}

/* What lies between `from` and the next key, without what only separates them. */
static struct span text_before(struct span payload, const char *from, struct span next)
{
    struct span text = {from, next.at - is_bracketed(payload, next)};
    span_take_all_back(&text, is_blank);
    span_take_all_back(&text, is_line_end);
    if (!span_is_empty(next) && !span_take_back(&text, " ==>"))
        span_take_back(&text, ",");
    return text;
}

static bool parse_assignments(struct fields *fields, struct span payload)
{
    struct span key = next_key(payload, payload.at);
    if (span_is_empty(key))
        return false;
    struct span lead = text_before(payload, payload.at, key);
    if (!span_is_empty(lead))
        fields_add(fields, span_of("text"), span_value(lead));
    while (!span_is_empty(key)) {
        if (fields->count == PAYLOAD_FIELD_LIMIT)
            return false;
        const char *start = key.end + 1;
        struct span next = next_key(payload, start);
        /* A task may be called `x pid=1 y`. */
        while (is_task_name(key) && next.end - start < TASK_NAME_SIZE && comes_again(payload, next))
            next = next_key(payload, next.end + 1);
        struct span text = text_before(payload, start, next);
        if (is_bracketed(payload, key))
            span_take_back(&text, "]");
        fields_add_typed(fields, key, text);
        key = next;
    }
    return true;
}

/* Outside k=v, other text in a string's place could split the payload in another way. */
static void add_pair(struct fields *fields, struct span key, struct span text)
{
    struct text_field *field = fields_add_typed(fields, key, text);
    field->form = field->form == FORM_INTEGER ? FORM_INTEGER : FORM_OTHER;
}

/* f2fs: `dev = (7,0), ino = 8, checkpoint is not needed, ret = 0` */
static bool parse_spaced_assignments(struct fields *fields, struct span payload)
{
    while (!span_is_empty(payload)) {
        const char *comma = span_find(payload, ", ");
        struct span item = {payload.at, comma ? comma : payload.end}, rest = item;
        struct span key = span_take_all(&rest, is_key_part);
        if (fields->count == PAYLOAD_FIELD_LIMIT)
            return false;
        if (is_key(key) && span_take(&rest, " = ") && !span_find(rest, " = "))
            add_pair(fields, key, rest);
        else if (fields->count)
            fields_add(fields, span_of("text"), span_value(item));
        else
            return false;
        payload.at = comma ? comma + 2 : payload.end;
    }
    return true;
}

/* `cpu: 5 load: 0` with the mark ":", and `dev 8,13 ino 12` with none. */
static bool parse_pairs(struct fields *fields, struct span payload, const char *mark)
{
    while (!span_is_empty(payload)) {
        struct span token = span_take_token(&payload), text = span_take_token(&payload);
        struct span key = span_take_all(&token, is_key_part);
        span_take_back(&text, ",");
        if (!is_key(key) || !span_is(token, mark) || span_is_empty(text) || span_ends(text, ":") ||
            fields->count == PAYLOAD_FIELD_LIMIT)
            return false;
        add_pair(fields, key, text);
    }
    return true;
}

/* Prose such as `error: timeout` has no number in it. */
static bool parse_labelled(struct fields *fields, struct span payload)
{
    bool parsed = parse_pairs(fields, payload, ":");
    for (size_t i = 0; parsed && i < fields->count; i++)
        if (value_is_number(fields->items[i].value))
            return true;
    return false;
}

/* The file systems' way, which only the device at its start tells from prose. */
static bool parse_device_pairs(struct fields *fields, struct span payload)
{
    struct span rest = payload;
    return span_take(&rest, "dev ") && !span_is_empty(span_take_all(&rest, is_digit)) &&
           parse_pairs(fields, payload, "");
}

/* `sym+0x0/0x22`, or an address with or without 0x. */
static void add_probe_place(struct fields *fields, const char *name, struct span place)
{
    const char *offset = span_find(place, "+0x");
    struct value address = span_size(place) >= strlen("400000") ? text_to_hex(place) : NO_VALUE;
    place.end = offset ? offset : place.end;
    fields_add(fields, span_of(name), address.kind ? address : span_value(place))->hint =
        address.kind ? HINT_HEX : HINT_NONE;
}

/* A kprobe or uprobe: `(place) n=1 s="a b=c"`, or at a return `(caller <- function) ...`. */
static bool parse_probe(struct fields *fields, struct span payload)
{
    const char *close = span_take(&payload, "(") ? span_find(payload, ")") : NULL;
    if (!close)
        return false;
    struct span first = {payload.at, close}, rest = {close + 1, payload.end};
    const char *arrow = span_find(first, " <- ");
    first.end = arrow ? arrow : close;
    bool is_address = span_size(first) >= strlen("400000") && text_to_hex(first).kind;
    if (!is_address && !span_find(first, "+0x"))
        return false;
    if (arrow) {
        /* The print format, which trace-cmd and perf follow, has no 0x and the other order. */
        struct span second = {arrow + strlen(" <- "), close};
        bool is_swapped = is_address && !span_begins(first, "0x");
        add_probe_place(fields, is_swapped ? "__probe_func" : "__probe_ret_ip", first);
        add_probe_place(fields, is_swapped ? "__probe_ret_ip" : "__probe_func", second);
    } else {
        add_probe_place(fields, "__probe_ip", first);
    }
    while (span_take(&rest, " ") && text_begins_with_key(rest) &&
           fields->count < PAYLOAD_FIELD_LIMIT) {
        struct span key = span_take_all(&rest, is_key_part), next = next_key(payload, ++rest.at);
        bool is_quoted = span_take(&rest, "\"");
        while (is_quoted && !span_is_empty(next) && next.at[-2] != '"')
            next = next_key(payload, next.end + 1);
        struct span text = {rest.at, span_is_empty(next) ? rest.end : MAX(next.at - 1, rest.at)};
        rest.at = text.end;
        if (is_quoted) {
            span_take_back(&text, "\"");
            fields_add(fields, key, span_value(text));
        } else {
            add_pair(fields, key, text);
        }
    }
    /* It fails only past the limit, so that no other style makes a template of a probe. */
    if (span_is_empty(rest) || fields->count == PAYLOAD_FIELD_LIMIT)
        return span_is_empty(rest);
    fields_add(fields, span_of("text"), span_value(rest));
    return true;
}

void fields_parse(struct fields *fields, struct span payload)
{
    static bool (*const styles[])(struct fields *, struct span) = {
        parse_probe, parse_assignments, parse_spaced_assignments, parse_labelled,
        parse_device_pairs};
    struct span rest = payload = span_trim(payload);
    span_take(&rest, "[FAILED TO PARSE] ");
    for (size_t i = 0; i < COUNT_OF(styles); i++) {
        fields_clear(fields, span_size(payload));
        if (styles[i](fields, rest))
            return;
    }
    fields->count = 0;
    fields_add(fields, span_of("text"), span_value(payload));
}
