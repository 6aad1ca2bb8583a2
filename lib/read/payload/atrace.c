#include "read/payload/atrace.h"

#include <stdlib.h>

#include "base/number.h"
#include "read/payload/fields.h"

const char *const atrace_names[ATRACE_COUNT] = {"ph",    "tgid",   "name",
                                                "value", "cookie", "track_name"};

static bool is_not_bar(char c)
{
    return c != '|';
}

static struct value text_to_float(struct span text)
{
    char copy[NUMBER_ROOM] = "", *end;
    if (span_is_empty(text) || span_size(text) >= sizeof copy || !is_digit(text.end[-1]))
        return NO_VALUE;
    memcpy(copy, text.at, span_size(text));
    double x = strtod(copy, &end);
    return end == copy + span_size(text) ? value_float(x) : NO_VALUE;
}

/* Takes `|number` off the back, or `|number|category` as Chrome writes it. */
static struct value take_number(struct span *text, bool may_be_float)
{
    for (int tries = 0; tries < 2; tries++) {
        struct span last = span_trim(span_take_all_back(text, is_not_bar));
        if (!span_take_back(text, "|"))
            break;
        struct value number = text_to_integer(last);
        if (number.kind || (may_be_float && (number = text_to_float(last)).kind))
            return number;
    }
    return NO_VALUE;
}

static bool parse(struct span text, struct value *values)
{
    if (span_is_empty(text))
        return false;
    char phase = *text.at;
    values[ATRACE_PH] = value_string(text.at++, 1);
    if (!span_take(&text, "|"))
        return phase == 'E' && span_is_empty(span_trim(text));
    struct span tgid = span_trim(span_take_all(&text, is_not_bar));
    values[ATRACE_TGID] = text_to_integer(tgid);
    bool named = span_take(&text, "|");
    if (!values[ATRACE_TGID].kind && !span_is_empty(tgid))
        return false;
    if (phase == 'C')
        named = (values[ATRACE_VALUE] = take_number(&text, true)).kind;
    else if (phase == 'S' || phase == 'F' || phase == 'G' || phase == 'H')
        named = (values[ATRACE_COOKIE] = take_number(&text, false)).kind;
    else if (phase != 'B' && phase != 'E' && phase != 'I' && phase != 'N')
        return false;
    if (phase == 'G' || phase == 'H' || phase == 'N') {
        values[ATRACE_TRACK] = span_value(span_take_all(&text, is_not_bar));
        named &= span_take(&text, "|") || phase == 'H';
    }
    if ((phase != 'E' && phase != 'H') || !span_is_empty(text))
        values[ATRACE_NAME] = span_value(text);
    return named || phase == 'E';
}

bool atrace_parse(struct span text, struct value values[ATRACE_COUNT])
{
    memset(values, 0, ATRACE_COUNT * sizeof *values);
    bool parsed = parse(text, values);
    if (!parsed)
        memset(values, 0, ATRACE_COUNT * sizeof *values);
    return parsed;
}
