/* SQL as tokens, to look at a statement's shape and to rewrite parts of it. Any text is accepted:
 * SQLite alone judges whether it is valid. */
#ifndef TK_SQL_TOKENS_H
#define TK_SQL_TOKENS_H

#include "base/buffer.h"

enum sql_token_kind {
    SQL_NOTHING, /* before the first token and after the last */
    SQL_WORD,
    SQL_QUOTED_NAME,
    SQL_STRING,
    SQL_NUMBER,
    SQL_PARAMETER,
    SQL_SYMBOL,
    SQL_UNCLOSED, /* a string, name or comment that the text ends in */
};

struct sql_token {
    const char *at;
    uint32_t size;
    enum sql_token_kind kind;
    /* A group runs from ( to ) or from CASE to END. These count tokens: on to the end of the group
     * that this one opens, and back to the start of the group around it. Either may be 0. */
    uint32_t to_close, to_open;
};

/* The first token of the text, after any space and comments. */
struct sql_token sql_first_token(const char *text);

/* The array has this many SQL_NOTHING at each end, so that looking a few tokens away is safe. */
enum { SQL_MARGIN = 8 };

struct sql_tokens {
    const char *text; /* borrowed */
    struct sql_token *first;
    size_t count;
    char **replacements; /* by token; NULL until there is one */
};

void sql_tokenize(struct sql_tokens *tokens, const char *text);
void sql_tokens_free(struct sql_tokens *tokens);

/* Whether it is one of these keywords or symbols, given in lower case with a space between. */
bool sql_is(const struct sql_token *token, const char *words);
/* Whether the tokens from this one on are those words, in order. */
bool sql_begins(const struct sql_token *token, const char *words);
/* Whether it can name a table, a column or a function. */
bool sql_is_name(const struct sql_token *token);
/* Without its quotes, for free(). */
char *sql_unquote(const struct sql_token *token) RETURNS_NONNULL;
/* The text from `first` to just before `end`, for free(). */
char *sql_source(const struct sql_token *first, const struct sql_token *end) RETURNS_NONNULL;

/* The token after this one, or after the group that it opens. */
static inline const struct sql_token *sql_skip(const struct sql_token *token)
{
    return token + token->to_close + 1;
}

/* The token after a name and its qualifiers, as in a.b.c. */
const struct sql_token *sql_skip_qualified(const struct sql_token *token);

/* Puts text in a token's place; NULL takes that back. */
void sql_replace(struct sql_tokens *tokens, const struct sql_token *token, const char *text);
/* Puts text around the tokens from `first` to just before `end`, as they are by now. */
void sql_wrap(struct sql_tokens *tokens, const struct sql_token *first, const struct sql_token *end,
              const char *before, const char *after);
/* The text with those changes, for free(). */
char *sql_render(const struct sql_tokens *tokens) RETURNS_NONNULL;

#endif
