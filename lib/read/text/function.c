#include "read/text/function.h"

#include "base/number.h"

static bool is_not_comma(char c)
{
    return c != ',';
}

void function_add_arguments(struct fields *fields, struct span text)
{
    struct buffer *store = &fields->arrays;
    size_t start = store->size;
    while (!span_is_empty(text)) {
        struct span argument = span_take_all(&text, is_not_comma);
        const char *sign = memchr(argument.at, '=', span_size(argument));
        argument.at = sign ? sign + 1 : argument.at;
        /* A struct that is passed by value has no number, and the rest would lose their places. */
        struct value number = text_to_integer(span_take_token(&argument));
        if (!number.kind)
            break;
        buffer_add_u64(store, number.u);
        span_take(&text, ",");
    }
    if (store->size > start)
        fields_add(fields, span_of("args"),
                   value_bytes(VALUE_UINT_ARRAY, store->data + start, store->size - start))
            ->hint = HINT_HEX;
}

/* `repeats: 40, last_ts: 10.000190` from the kernel; trace-cmd has `count:`, or with -N `delta:`.
 */
static void add_repeats(struct fields *fields, const struct head *head, struct span text)
{
    struct span count = span_take_all(&text, is_digit);
    struct span last = span_take_all_back(&text, is_not_blank);
    int64_t time, scale = span_find(last, ".") ? NS_PER_SECOND : 1;
    bool is_delta = span_take(&last, "-");
    span_take(&last, "last_ts:");
    fields_add(fields, span_of("count"), text_to_integer(count));
    if (scaled_decimal(last, scale, &time))
        fields_add(fields, span_of("last_ts"),
                   value_int(is_delta ? time_subtract(head->ts, time) : time))
            ->hint = HINT_TIME;
}

void function_read(struct text_reader *reader, const struct line *line, struct span text)
{
    struct fields *fields = &reader->fields;
    const char *open = span_ends(text, ")") ? memrchr(text.at, '(', span_size(text)) : NULL;
    struct span repeats = {open ? open : text.end, text.end - (open != NULL)};
    bool has_repeats = span_take(&repeats, "(repeats:") || span_take(&repeats, "(count:");
    text = span_trim((struct span){text.at, has_repeats ? open : text.end});

    const char *arrow = span_find(text, " <-");
    struct span callee = {text.at, arrow ? arrow : text.end}, caller = {callee.end, text.end};
    open = span_ends(callee, ")") ? memchr(callee.at, '(', span_size(callee)) : NULL;
    fields_clear(fields, span_size(text));
    fields_add(fields, span_of("ip"),
               span_value(span_trim((struct span){callee.at, open ? open : callee.end})));
    if (span_take(&caller, " <-- ") || span_take(&caller, " <-"))
        fields_add(fields, span_of("parent_ip"), span_value(caller));
    if (open)
        function_add_arguments(fields, (struct span){open + 1, callee.end - 1});
    if (has_repeats)
        add_repeats(fields, &line->head, span_trim(repeats));
    reader_arrive(reader, &line->head);
    reader_put(reader, line, span_of(has_repeats ? "func_repeats" : "function"));
}
