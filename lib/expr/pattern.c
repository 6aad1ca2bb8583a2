#include "expr/pattern.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/map.h"
#include "base/mem.h"
#include "expr/regex.h"

enum {
    PATTERN_LIMIT = 1024,
    GROWTH_LIMIT = 64 * 1024,
    CACHE_CAP = 1 << 20,
    CACHE_ENTRY_COST = 80,
    /* Each search may read far past its match, as a|a.*z does, and the next one reads that again.
     */
    READING_LIMIT = 16 << 20,
};

struct result {
    size_t offset, size;
};

struct pattern {
    enum pattern_kind kind;
    struct buffer glob, subject, replacement;
    struct regex *regex;
    size_t groups_used; /* up to the last that the replacement names */

    /* What strings were replaced with, since a trace has few that differ. */
    struct map cache;
    struct buffer results;
    size_t cache_size;
};

struct pattern *pattern_new(enum pattern_kind kind, struct value text)
{
    struct pattern *pattern = NEW(struct pattern);
    char *copy = mem_copy(text.bytes, text.size);
    bool ok = true;
    pattern->kind = kind;
    pattern->cache = MAP_OF(struct result);
    if (text.size > PATTERN_LIMIT)
        ok = error_set("the pattern is longer than the limit of %d bytes", PATTERN_LIMIT);
    else if (strlen(copy) < text.size)
        ok = error_set("a pattern cannot hold a NUL; a wildcard matches one");
    else if (kind == PATTERN_GLOB)
        buffer_add_text(&pattern->glob, copy);
    else
        ok = (pattern->regex = regex_new(copy));
    free(copy);
    if (ok)
        return pattern;
    pattern_free(pattern);
    return NULL;
}

void pattern_free(struct pattern *pattern)
{
    if (!pattern)
        return;
    regex_free(pattern->regex);
    buffer_free(&pattern->glob);
    buffer_free(&pattern->subject);
    buffer_free(&pattern->replacement);
    buffer_free(&pattern->results);
    map_free(&pattern->cache);
    free(pattern);
}

/* fnmatch would stop at a NUL, so another control character stands in for it. */
static const char *terminated(struct pattern *pattern, struct value string)
{
    pattern->subject.size = 0;
    buffer_add(&pattern->subject, string.bytes, string.size);
    char *text = buffer_text(&pattern->subject);
    for (char *at = text; (at += strlen(at)) < text + string.size;)
        *at = '\1';
    return text;
}

bool pattern_matches(struct pattern *pattern, struct value string)
{
    if (pattern->kind == PATTERN_GLOB)
        return fnmatch(buffer_text(&pattern->glob), terminated(pattern, string), 0) == 0;
    return regex_matches(pattern->regex, string);
}

/* The group that the text at `at` names, or -1. */
static int group_at(const char *at, const char *end)
{
    return end - at >= 2 && at[0] == '\\' && at[1] >= '0' && at[1] <= '9' ? at[1] - '0' : -1;
}

static bool is_double_backslash(const char *at, const char *end)
{
    return end - at >= 2 && at[0] == '\\' && at[1] == '\\';
}

bool pattern_set_replacement(struct pattern *pattern, struct value text)
{
    if (text.size > PATTERN_LIMIT)
        return error_set("the new text is longer than the limit of %d bytes", PATTERN_LIMIT);
    pattern->groups_used = 1;
    for (const char *at = text.bytes, *end = at + text.size; at < end; at++) {
        int group = group_at(at, end);
        if (group > (int)regex_group_count(pattern->regex))
            return error_set("the pattern has no group %c", at[1]);
        if (group >= (int)pattern->groups_used)
            pattern->groups_used = (size_t)group + 1;
        at += is_double_backslash(at, end);
    }
    buffer_add(&pattern->replacement, text.bytes, text.size);
    return true;
}

static void add_replacement(struct pattern *pattern, const char *string,
                            const struct regex_match *match, size_t limit)
{
    struct buffer *out = &pattern->results;
    const char *at = buffer_text(&pattern->replacement), *end = at + pattern->replacement.size;
    for (; at < end && out->size <= limit; at++) {
        int group = group_at(at, end);
        if (group < 0)
            buffer_add_byte(out, *at);
        else
            buffer_add(out, string + match->marks[2 * (size_t)group],
                       match->marks[2 * (size_t)group + 1] - match->marks[2 * (size_t)group]);
        at += group >= 0 || is_double_backslash(at, end);
    }
}

/* Appends to the results; false once they are past `limit`, or it has read too much. */
static bool replace(struct pattern *pattern, struct value string, size_t limit)
{
    struct buffer *out = &pattern->results;
    size_t copied = 0, read = 0;
    for (size_t from = 0; from <= string.size && out->size <= limit;) {
        struct regex_match match;
        if (!regex_find(pattern->regex, string, from, pattern->groups_used, &match))
            break;
        if ((read += match.read_until - from) > READING_LIMIT)
            return false;
        size_t start = match.marks[0], end = match.marks[1];
        from = end + (start == end);
        /* As in sed, an empty match does not count right after another. */
        if (copied && end == copied)
            continue;
        buffer_add(out, string.bytes + copied, start - copied);
        add_replacement(pattern, string.bytes, &match, limit);
        copied = end;
        if (pattern->kind == PATTERN_REPLACE_FIRST)
            break;
    }
    buffer_add(out, string.bytes + copied, string.size - copied);
    return out->size <= limit;
}

struct value pattern_replace(struct pattern *pattern, struct value string)
{
    if (pattern->cache_size + pattern->results.size > CACHE_CAP) {
        map_free(&pattern->cache);
        pattern->cache_size = pattern->results.size = 0;
    }
    bool added;
    struct result *result = map_put(&pattern->cache, string.bytes, string.size, &added);
    if (added) {
        pattern->cache_size += CACHE_ENTRY_COST + string.size;
        result->offset = pattern->results.size;
        bool fits = replace(pattern, string, result->offset + MAX(string.size, GROWTH_LIMIT));
        result->size = fits ? pattern->results.size - result->offset : SIZE_MAX;
    }
    if (result->size == SIZE_MAX)
        return NO_VALUE;
    return value_string(buffer_text(&pattern->results) + result->offset, result->size);
}
