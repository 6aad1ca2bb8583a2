#include "read/text/log.h"

enum { SYSLOG_PREFIX_LIMIT = 120 };

/* In the pattern, 9 is a digit, _ a digit or a blank, and a is a letter. */
static bool take_pattern(struct span *text, const char *pattern)
{
    const char *at = text->at;
    for (; *pattern; pattern++, at++)
        if (at == text->end || !(*pattern == '9'   ? is_digit(*at)
                                 : *pattern == '_' ? is_digit(*at) || *at == ' '
                                 : *pattern == 'a' ? is_letter(*at)
                                                   : *at == *pattern))
            return false;
    text->at = at;
    return true;
}

static bool take_syslog(struct span *text)
{
    struct span rest = {text->at, text->at + MIN(span_size(*text), SYSLOG_PREFIX_LIMIT)};
    if (!take_pattern(&rest, "aaa _9 99:99:99") && !take_pattern(&rest, "9999-99-99T99:99:99"))
        return false;
    const char *tag = span_find(rest, " kernel: ");
    text->at = tag ? tag + strlen(" kernel: ") : text->at;
    return tag;
}

static bool take_stamp(struct span *text)
{
    struct span rest = *text;
    take_pattern(&rest, "<9>");
    if (!span_take(&rest, "["))
        return false;
    span_take_all(&rest, is_blank);
    if (!take_pattern(&rest, "aaa aaa _9 99:99:99 9999]") &&
        (span_is_empty(span_take_all(&rest, is_digit)) || !take_pattern(&rest, ".999999]")))
        return false;
    /* The task or CPU that printed it. */
    if (span_take(&rest, "[")) {
        span_take_all(&rest, is_blank);
        span_take_all(&rest, is_word_part);
        span_take(&rest, "]");
    }
    span_take(&rest, " ");
    *text = rest;
    return true;
}

bool line_take_start(struct span *text)
{
    span_take(text, "\ufeff");
    span_take_all(text, is_line_end);
    if (span_begins(*text, " "))
        return false;
    bool is_syslog = take_syslog(text);
    return take_stamp(text) || is_syslog;
}
