#include "read/text/perf.h"

#include "read/text/known.h"

enum { ADDRESS_COLUMN = 16, SHORTEST_ADDRESS = 4, UNTIMED_HEAD_LIMIT = 512 };

static bool is_only_perfs(struct span name)
{
    return memchr(name.at, ':', span_size(name)) || memchr(name.at, '/', span_size(name)) ||
           event_is_among(
               name,
               "cycles instructions branches faults cs cpu-* task-clock page-* "
               "minor-faults major-faults context-switches cache-* branch-* L1-* LLC-* ref-cycles");
}

static bool parse_untimed_task(struct span text, struct line *line)
{
    line->head = (struct head){0};
    span_take_all_back(&text, is_blank);
    head_take_cpu(&text, &line->head);
    span_take_all_back(&text, is_blank);
    return head_set_perf_task(text, line);
}

bool perf_parse_untimed(struct span text, bool is_expected, struct line *line)
{
    struct span rest = {text.at, text.at + MIN(span_size(text), UNTIMED_HEAD_LIMIT)}, name;
    do
        name = span_take_token(&rest);
    while (!span_is_empty(name) && !span_ends(name, ":"));
    if (!span_take_back(&name, ":") || !is_letter(*name.at) || span_begins(text, "#"))
        return false;
    struct span task = {text.at, name.at}, before_period = task;
    span_take_all_back(&before_period, is_blank);
    span_take_all_back(&before_period, is_digit);
    *line = (struct line){.body = {before_period.end, text.end}};
    if (!parse_untimed_task(before_period, line)) {
        line->body.at = name.at;
        if (!parse_untimed_task(task, line))
            return false;
    }
    return is_expected || line->head.traits & HEAD_HAS_CPU || is_only_perfs(name);
}

struct span text_take_remark(struct span *text)
{
    size_t depth = 0;
    for (const char *at = text->end; span_ends(*text, ")") && at-- > text->at;) {
        depth += *at == ')';
        if (*at != '(' || --depth)
            continue;
        if (at > text->at && at[-1] != ' ')
            break;
        struct span remark = {at + 1, text->end - 1};
        *text = span_trim((struct span){text->at, at});
        return remark;
    }
    return (struct span){text->end, text->end};
}

bool perf_parse_address(struct span text, struct perf_address *address)
{
    address->digits = span_take_token(&text);
    address->symbol = span_trim(text);
    address->library = text_take_remark(&address->symbol);
    return text_to_hex(address->digits).kind;
}

/* The address is right-aligned in its column, which a blank sets off. */
bool perf_take_address(struct span *payload, struct perf_address *address)
{
    const char *sign = memrchr(payload->at, '=', span_size(*payload));
    for (struct span rest = {sign ? sign : payload->at, payload->end}; !span_is_empty(rest);) {
        const char *start = rest.at;
        struct span token = span_take_token(&rest);
        bool fits = token.end - start > ADDRESS_COLUMN && span_size(token) >= SHORTEST_ADDRESS &&
                    *token.at != '0';
        if (fits && perf_parse_address((struct span){start, payload->end}, address)) {
            payload->end = start;
            return true;
        }
    }
    /* A sample's payload is only an address, so it is taken however it is aligned. */
    if (!perf_parse_address(*payload, address) || span_is_empty(address->library) ||
        span_begins(address->digits, "0x") || (sign && sign < address->digits.end))
        return false;
    payload->end = payload->at;
    return true;
}

void perf_add_address(struct fields *fields, const struct perf_address *address)
{
    if (fields->count + 3 > PAYLOAD_FIELD_LIMIT)
        return;
    fields_add(fields, span_of("ip"), text_to_hex(address->digits))->hint = HINT_HEX;
    if (!span_is_empty(address->symbol))
        fields_add(fields, span_of("sym"), span_value(address->symbol));
    if (!span_is_empty(address->library))
        fields_add(fields, span_of("dso"), span_value(address->library));
}

bool perf_is_frame(struct span text)
{
    struct span rest = text, digits = span_take_token(&rest);
    return digits.at > text.at && digits.end - text.at == ADDRESS_COLUMN + 1 &&
           span_size(digits) >= SHORTEST_ADDRESS && text_to_hex(digits).kind &&
           !text_to_integer(digits).kind;
}

/* `  spin.c:12`, or without debugging information `  libc.so.6[1a2b]`. */
bool perf_is_source_line(struct span text)
{
    if (!span_take(&text, "  ") || span_begins(text, " "))
        return false;
    text_take_remark(&text);
    return span_ends(text, "]") ||
           (!span_is_empty(span_take_all_back(&text, is_digit)) && span_ends(text, ":"));
}
