/* Regular expressions against the C library's, on strings short enough for that. */
#include "unit.h"

#include <regex.h>
#include <stdlib.h>

#include "expr/regex.h"

static uint64_t seed = 1;

static size_t below(size_t count)
{
    return (size_t)(next_random(&seed) % count);
}

/* glibc errs on anchors inside repeats, and on repeated groups that can be empty. */
static void add_pattern(struct buffer *out, int depth)
{
    static const char *const atoms[] = {"a",    "a",    "b",   "b",   "-",   ".",           "\\.",
                                        "[ab]", "[^a]", "\\w", "\\W", "\\s", "[[:alpha:]]", "[]-]"};
    static const char *const repeats[] = {"+", "{2}", "{1,3}", "{2,}", "*", "?", "{,2}", "{0}"};
    static const char *const anchors[] = {"^", "$", "\\b", "\\<", "\\>"};
    for (size_t left = 1 + below(3); left--;) {
        if (depth < 2 && below(4) == 0) {
            buffer_add_byte(out, '(');
            add_pattern(out, depth + 1);
            buffer_add_byte(out, ')');
        } else {
            buffer_add_text(out, atoms[below(COUNT_OF(atoms))]);
        }
        if (below(2))
            buffer_add_text(out, repeats[below(depth && !left ? 4 : COUNT_OF(repeats))]);
        if (!depth && below(6) == 0)
            buffer_add_text(out, anchors[below(COUNT_OF(anchors))]);
    }
    if (below(4) == 0) {
        buffer_add_text(out, !depth && below(2) ? "|^" : "|");
        add_pattern(out, depth);
    }
}

/* glibc divides a match among groups in ways of its own under a range of counts, and prefers the
 * alternative that has no anchor. */
static size_t comparable_groups(const char *pattern)
{
    bool has_anchor = strpbrk(pattern, "$<>") || strstr(pattern, "\\b") || strstr(pattern, "|^");
    return strstr(pattern, "){") || (has_anchor && strchr(pattern, '|')) ? 1 : REGEX_GROUP_COUNT;
}

static void compare(const char *pattern, struct regex *ours, const regex_t *theirs)
{
    char text[12] = {0};
    size_t size = below(sizeof text), from = below(2) * size / 2;
    for (size_t i = 0; i < size; i++)
        text[i] = "aaabb -."[below(8)];
    regmatch_t wanted[REGEX_GROUP_COUNT] = {{(regoff_t)from, (regoff_t)size}};
    struct regex_match match;
    bool found = regexec(theirs, text, REGEX_GROUP_COUNT, wanted, REG_STARTEND) == 0;
    bool agrees = regex_find(ours, value_text(text), from, REGEX_GROUP_COUNT, &match) == found &&
                  (from || regex_matches(ours, value_text(text)) == found);
    for (size_t i = 0; agrees && found && i < comparable_groups(pattern); i++)
        agrees = (regoff_t)match.marks[2 * i] == MAX(wanted[i].rm_so, 0) &&
                 (regoff_t)match.marks[2 * i + 1] == MAX(wanted[i].rm_eo, 0);
    if (!agrees)
        fail_msg("%s on '%s' from %zu", pattern, text, from);
}

TEST(random_patterns_match_as_in_the_c_library)
{
    for (int i = 0; i < 1000; i++) {
        struct buffer pattern = {0};
        add_pattern(&pattern, 0);
        regex_t theirs;
        struct regex *ours = regex_new(buffer_text(&pattern));
        assert_non_null(ours);
        assert_int_equal(regcomp(&theirs, pattern.data, REG_EXTENDED), 0);
        for (int j = 0; j < 20; j++)
            compare(pattern.data, ours, &theirs);
        regfree(&theirs);
        regex_free(ours);
        buffer_free(&pattern);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_patterns_match_as_in_the_c_library)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
