/* Globs and regular expressions, on strings of any bytes. */
#ifndef TK_EXPR_PATTERN_H
#define TK_EXPR_PATTERN_H

#include "stream/value.h"

enum pattern_kind { PATTERN_GLOB, PATTERN_REGEX, PATTERN_REPLACE_FIRST, PATTERN_REPLACE_ALL };

/* The C library's search with a repeat takes quadratic time in the length of the string. A marker,
 * a path and a line of Android's log all fit in this. */
enum { REPEATED_SEARCH_LIMIT = 4096 };

struct pattern;

/* NULL, with an error, if it is malformed or would cost too much. */
struct pattern *pattern_new(enum pattern_kind kind, struct value text);
/* Accepts NULL. */
void pattern_free(struct pattern *pattern);

/* Whether the string is short enough for the calls below. */
bool pattern_takes(const struct pattern *pattern, struct value string);

bool pattern_matches(struct pattern *pattern, struct value string);

/* In `text`, \0 is the match and \1 to \9 are its groups. Fails if it names a missing group. */
bool pattern_set_replacement(struct pattern *pattern, struct value text);
/* Valid until the next call. Absent if it would be longer than both `string` and 64 KiB. */
struct value pattern_replace(struct pattern *pattern, struct value string);

#endif
