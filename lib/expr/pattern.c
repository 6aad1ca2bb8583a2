#include "expr/pattern.h"

#include <errno.h>
#include <fnmatch.h>
#include <regex.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/map.h"
#include "base/mem.h"
#include "expr/regex_check.h"

enum {
    PATTERN_LIMIT = 1024,
    GROWTH_LIMIT = 64 * 1024,
    CACHE_CAP = 1 << 20,
    CACHE_ENTRY_COST = 80,
    GROUP_COUNT = 10,
    /* regexec keeps every state that it meets, and each byte may bring a new one. */
    BYTES_BETWEEN_COMPILES = 16 * 1024,
};

struct result {
    size_t offset, size;
};

struct pattern {
    enum pattern_kind kind;
    struct buffer text, subject, replacement;
    regex_t regex;
    bool compiled, repeats;
    size_t bytes_searched;

    /* What strings were replaced with, since a trace has few that differ. */
    struct map cache;
    struct buffer results;
    size_t cache_size;
};

static bool compile(struct pattern *pattern)
{
    int flags = REG_EXTENDED | (pattern->kind == PATTERN_REGEX ? REG_NOSUB : 0);
    int code = regcomp(&pattern->regex, buffer_text(&pattern->text), flags);
    if (code == REG_ESPACE)
        mem_exhausted();
    pattern->compiled = code == 0;
    if (pattern->compiled)
        return true;
    char why[128];
    regerror(code, &pattern->regex, why, sizeof why);
    return error_set("this is no regular expression: %s", why);
}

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
        buffer_add_text(&pattern->text, copy);
    else
        ok = regex_check(copy, &pattern->text, &pattern->repeats) && compile(pattern);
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
    if (pattern->compiled)
        regfree(&pattern->regex);
    buffer_free(&pattern->text);
    buffer_free(&pattern->subject);
    buffer_free(&pattern->replacement);
    buffer_free(&pattern->results);
    map_free(&pattern->cache);
    free(pattern);
}

/* The C library would stop at a NUL, so another control character stands in for it. */
static const char *terminated(struct pattern *pattern, struct value string)
{
    pattern->bytes_searched += string.size;
    pattern->subject.size = 0;
    buffer_add(&pattern->subject, string.bytes, string.size);
    char *text = buffer_text(&pattern->subject);
    for (char *at = text; (at += strlen(at)) < text + string.size;)
        *at = '\1';
    return text;
}

static bool search(struct pattern *pattern, const char *subject, regmatch_t *groups, size_t count)
{
    if (pattern->bytes_searched > BYTES_BETWEEN_COMPILES) {
        pattern->bytes_searched = 0;
        regfree(&pattern->regex);
        if (!compile(pattern))
            mem_exhausted();
    }
    /* glibc reports a failed allocation as no match. */
    errno = 0;
    bool found = regexec(&pattern->regex, subject, count, groups, REG_STARTEND) == 0;
    if (!found && errno == ENOMEM)
        mem_exhausted();
    return found;
}

bool pattern_takes(const struct pattern *pattern, struct value string)
{
    return !pattern->repeats || string.size <= REPEATED_SEARCH_LIMIT;
}

bool pattern_matches(struct pattern *pattern, struct value string)
{
    const char *subject = terminated(pattern, string);
    if (pattern->kind == PATTERN_GLOB)
        return fnmatch(buffer_text(&pattern->text), subject, 0) == 0;
    return search(pattern, subject, &(regmatch_t){0, (regoff_t)string.size}, 0);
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
    for (const char *at = text.bytes, *end = at + text.size; at < end; at++) {
        if (group_at(at, end) > (int)pattern->regex.re_nsub)
            return error_set("the pattern has no group %c", at[1]);
        at += is_double_backslash(at, end);
    }
    buffer_add(&pattern->replacement, text.bytes, text.size);
    return true;
}

static void add_replacement(struct pattern *pattern, const char *string, const regmatch_t *groups,
                            size_t limit)
{
    struct buffer *out = &pattern->results;
    const char *at = buffer_text(&pattern->replacement), *end = at + pattern->replacement.size;
    for (; at < end && out->size <= limit; at++) {
        int group = group_at(at, end);
        if (group < 0)
            buffer_add_byte(out, *at);
        else if (groups[group].rm_so >= 0 && groups[group].rm_eo > groups[group].rm_so)
            buffer_add(out, string + groups[group].rm_so,
                       (size_t)(groups[group].rm_eo - groups[group].rm_so));
        at += group >= 0 || is_double_backslash(at, end);
    }
}

/* Appends to the results; false once they are past `limit`. */
static bool replace(struct pattern *pattern, struct value string, size_t limit)
{
    const char *subject = terminated(pattern, string);
    struct buffer *out = &pattern->results;
    size_t copied = 0;
    for (size_t from = 0; from <= string.size && out->size <= limit;) {
        regmatch_t groups[GROUP_COUNT] = {{(regoff_t)from, (regoff_t)string.size}};
        if (!search(pattern, subject, groups, GROUP_COUNT))
            break;
        size_t start = (size_t)groups[0].rm_so, end = (size_t)groups[0].rm_eo;
        from = end + (start == end);
        /* As in sed, an empty match does not count right after another. */
        if (copied && end == copied)
            continue;
        buffer_add(out, string.bytes + copied, start - copied);
        add_replacement(pattern, string.bytes, groups, limit);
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
