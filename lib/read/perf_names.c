#include "read/perf_names.h"

static bool is_not_colon(char c)
{
    return c != ':';
}

static bool is_not_slash(char c)
{
    return c != '/';
}

static bool is_not_comma(char c)
{
    return c != ',';
}

static bool is_term_part(char c)
{
    return is_word_part(c) || c == '-';
}

static bool is_modifier(char c)
{
    return c && strchr("ukhpPGHSDIWebRX", c);
}

/* Whether these are terms that any event takes, rather than those that choose one of a PMU. */
static bool are_settings(struct span terms)
{
    static const char *const settings[] = {"period",     "freq",       "time",      "call-graph",
                                           "stack-size", "max-stack",  "nr",        "cpu",
                                           "inherit",    "no-inherit", "overwrite", "no-overwrite",
                                           "percore",    "branch_type"};
    do {
        struct span key = span_take_all(&terms, is_term_part);
        size_t i = 0;
        while (i < COUNT_OF(settings) && !span_is(key, settings[i]))
            i++;
        if (i == COUNT_OF(settings))
            return false;
        span_take_all(&terms, is_not_comma);
    } while (span_take(&terms, ","));
    return true;
}

struct span perf_event_name(struct span name)
{
    struct span rest = name, event = span_take_all(&rest, is_not_slash);
    if (span_take(&rest, "/") && !are_settings(span_take_all(&rest, is_not_slash)))
        return name;
    struct span bare = event;
    span_take_all_back(&bare, is_modifier);
    if (span_take_back(&bare, ":"))
        event = bare;
    rest = event;
    span_take_all(&rest, is_not_colon);
    return span_take(&rest, ":") ? rest : event;
}
