/* Splits the text of an expression into tokens. */
#ifndef TK_EXPR_TOKEN_H
#define TK_EXPR_TOKEN_H

#include "stream/format.h"
#include "stream/value.h"

enum token_kind { TOKEN_END, TOKEN_SYMBOL, TOKEN_WORD, TOKEN_QUOTED_NAME, TOKEN_LITERAL };

struct token {
    enum token_kind kind;
    const char *start, *end;
    struct value value; /* of a literal; a string lies in `text` */
    enum hint hint;
    struct buffer text; /* a name or a string, with its escapes undone */
};

/* An empty token before the text, which it borrows. Free its own `text` afterwards. */
static inline struct token token_before(const char *text)
{
    return (struct token){.start = text, .end = text};
}

/* On failure, `start` is the place. */
bool token_next(struct token *token);

/* Whether it is that symbol or bare word. */
bool token_is(const struct token *token, const char *text);

#endif
