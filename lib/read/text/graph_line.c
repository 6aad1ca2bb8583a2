#include "read/text/graph_line.h"

#include "base/number.h"
#include "read/payload/fields.h"

enum { GRAPH_COMM_COLUMN = 7 };

static bool is_decimal_part(char c)
{
    return is_digit(c) || c == '.';
}

/* Seconds, or in the latency tracers microseconds, and then the CPU. */
static void take_time_and_cpu(struct span *text, struct graph_line *parsed)
{
    struct head *head = &parsed->line.head;
    struct span rest = *text;
    span_take_all(&rest, is_blank);
    struct span time = span_take_all(&rest, is_decimal_part);
    bool relative = span_take(&rest, " us |");
    int64_t ts;
    if ((relative ? !memchr(time.at, '.', span_size(time)) : span_take(&rest, " |")) &&
        scaled_decimal(time, relative ? 1000 : NS_PER_SECOND, &ts)) {
        head->ts = ts;
        head->traits |= HEAD_HAS_TS;
        parsed->has_columns = true;
        *text = rest;
    }
    rest = *text;
    span_take_all(&rest, is_blank);
    struct span cpu = span_take_all(&rest, is_digit);
    if (span_take(&rest, ")") && head_set_cpu(head, cpu))
        *text = rest;
}

bool graph_line_parse_start(struct span text, struct line *line)
{
    struct graph_line parsed = {0};
    take_time_and_cpu(&text, &parsed);
    *line = (struct line){.head = parsed.line.head, .body = {text.end, text.end}};
    return line->head.traits & HEAD_HAS_CPU;
}

static bool parse_task(struct span text, struct line *line)
{
    text = span_trim(text);
    struct span pid = span_take_all_back(&text, is_digit);
    if (!span_take_back(&text, "-") || !head_set_task(line, text, pid))
        return false;
    if (span_size(line->comm) == GRAPH_COMM_COLUMN)
        line->head.traits |= HEAD_COMM_IS_CUT;
    return true;
}

static bool parse_duration(struct span text, struct graph_line *parsed)
{
    int64_t ns;
    if (span_is_empty(text) || span_is(text, "==========>") || span_is(text, "<=========="))
        return true;
    if (!span_take_back(&text, " us"))
        return false;
    text = span_trim(text);
    struct span number = span_take_all_back(&text, is_decimal_part);
    /* What is left is the mark of a long call. */
    if (span_size(span_trim(text)) > 1 || !scaled_decimal(number, 1000, &ns))
        return false;
    parsed->duration = value_int(ns);
    return true;
}

static void take_columns(struct span *text, struct graph_line *parsed)
{
    for (const char *bar; (bar = memchr(text->at, '|', span_size(*text)));) {
        struct span column = span_trim((struct span){text->at, bar});
        bool is_last = parse_duration(column, parsed);
        if (!is_last && !head_set_flags(&parsed->line.head, column) &&
            (parsed->line.head.traits & HEAD_HAS_PID || !parse_task(column, &parsed->line)))
            return;
        parsed->has_columns = true;
        text->at = bar + 1;
        if (is_last)
            return;
    }
}

static bool is_function_part(char c)
{
    return is_word_part(c) || c == '.' || c == '$' || c == ':';
}

/* With the module, as in `name [module]`. */
static struct span take_function(struct span *text)
{
    struct span name = span_take_all(text, is_function_part), rest = *text;
    if (span_take(&rest, " [") && !span_is_empty(span_take_all(&rest, is_word_part)) &&
        span_take(&rest, "]"))
        name.end = text->at = rest.at;
    return name;
}

static bool is_result_part(char c)
{
    return is_word_part(c) || c == '-';
}

/* What follows a call or a brace: `<-caller`, and `ret=0x1` or, in older kernels, `= 0x1`. */
static void parse_remarks(struct span text, struct graph_line *parsed)
{
    const char *arrow = span_find(text, " <-"), *sign = memchr(text.at, '=', span_size(text));
    if (arrow)
        parsed->caller = take_function(&(struct span){arrow + strlen(" <-"), text.end});
    if (!sign)
        return;
    text = span_trim((struct span){sign + 1, text.end});
    struct span word = span_take_all(&text, is_result_part);
    struct value result = span_is(word, "true") || span_is(word, "false")
                              ? value_int(*word.at == 't')
                              : text_to_integer(word);
    parsed->result = result.kind ? value_uint(result.u) : NO_VALUE;
}

static bool parse_step(struct span text, struct graph_line *parsed)
{
    parsed->depth = ((int64_t)span_size(span_take_all(&text, is_blank)) - 1) / 2;
    span_take_all_back(&text, is_blank);
    if (span_take(&text, "/*")) {
        parsed->step = GRAPH_COMMENT;
        bool closed = span_take_back(&text, "*/");
        parsed->line.body = span_trim(text);
        return closed;
    }
    if (span_take(&text, "}")) {
        parsed->step = GRAPH_EXIT;
        if (span_take(&text, " /* "))
            parsed->function = take_function(&text);
        parse_remarks(text, parsed);
        return span_is_empty(text) || is_blank(*text.at);
    }
    parsed->function = take_function(&text);
    const char *close = memchr(text.at, ')', span_size(text));
    if (span_is_empty(parsed->function) || !span_take(&text, "(") || !close)
        return false;
    parsed->arguments = (struct span){text.at, close};
    text.at = close;
    parse_remarks(text, parsed);
    parsed->step = span_begins(text, ");") ? GRAPH_LEAF : GRAPH_ENTRY;
    return parsed->step == GRAPH_LEAF || span_begins(text, ") {") || span_find(text, "*/ {");
}

bool graph_line_parse(struct span text, struct graph_line *parsed)
{
    struct span whole = text, rule = span_trim(text);
    if (span_size(span_take_all(&rule, is_dash)) >= 40 && span_is_empty(rule))
        return true;
    if (!(parsed->line.head.traits & HEAD_HAS_TS))
        take_time_and_cpu(&text, parsed);
    take_columns(&text, parsed);
    if (span_is_empty(span_trim(text)))
        return span_find(whole, "==========");
    if (parse_step(text, parsed))
        return true;
    const char *arrow = span_find(text, " => ");
    parsed->step = GRAPH_SWITCH;
    return arrow && !parsed->has_columns && parsed->line.head.traits & HEAD_HAS_CPU &&
           parse_task((struct span){arrow + 4, text.end}, &parsed->line);
}
