/* Extended regular expressions on strings of any bytes, in time that is linear in the string and in
 * memory that depends on the pattern alone.
 *
 * regexec gives neither: it starts afresh at each byte, so that a.*z takes minutes on a megabyte,
 * and it keeps every state that it meets, of which ^.*a.{20}c has millions. */
#ifndef TK_EXPR_REGEX_H
#define TK_EXPR_REGEX_H

#include "stream/value.h"

/* The whole match, and the first nine groups. */
enum { REGEX_GROUP_COUNT = 10 };

struct regex;

struct regex_match {
    /* Where each group starts and ends; both are 0 for one that took no part. */
    uint32_t marks[2 * REGEX_GROUP_COUNT];
    size_t read_until; /* which may be far past the match */
};

/* NULL, with an error, if it is malformed or past a limit. */
struct regex *regex_new(const char *text);
/* Accepts NULL. */
void regex_free(struct regex *regex);

/* Not counting the whole match. */
size_t regex_group_count(const struct regex *regex);

bool regex_matches(struct regex *regex, struct value string);

/* The longest of the matches that start earliest, from `from` on. It fills in the first `groups`
 * groups, at least one. Within the match, earlier alternatives and longer repeats are preferred. */
bool regex_find(struct regex *regex, struct value string, size_t from, size_t groups,
                struct regex_match *match);

#endif
