#include "sql/tokens.h"

#include <sqlite3.h>
#include <stdlib.h>

#include "base/mem.h"

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_word_byte(char byte)
{
    return (uint8_t)byte >= 0x80 || byte == '_' || byte == '$' || is_digit(byte) ||
           ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

static const char *skip_word(const char *at)
{
    while (is_word_byte(*at))
        at++;
    return at;
}

static const char *skip_number(const char *start)
{
    const char *at = skip_word(start);
    if (*at == '.')
        at = skip_word(at + 1);
    bool has_sign =
        (at[-1] | 0x20) == 'e' && (*at == '+' || *at == '-') && (start[1] | 0x20) != 'x';
    return has_sign ? skip_word(at + 1) : at;
}

/* NULL if the quote is never closed. */
static const char *skip_quoted(const char *at)
{
    char quote = *at == '[' ? ']' : *at;
    do
        at = strchr(at + 1, quote);
    while (at && *++at == quote && quote != ']');
    return at;
}

static const char *skip_symbol(const char *at)
{
    static const char *const long_ones[] = {"->>", "->", "<=", ">=", "<>",
                                            "!=",  "==", "<<", ">>", "||"};
    for (size_t i = 0; i < COUNT_OF(long_ones); i++)
        if (*at == *long_ones[i] && strncmp(at, long_ones[i], strlen(long_ones[i])) == 0)
            return at + strlen(long_ones[i]);
    return at + 1;
}

static const char *skip_blank(const char *at)
{
    for (const char *end;;) {
        at += strspn(at, " \t\r\n\f");
        if (at[0] == '-' && at[1] == '-')
            at += strcspn(at, "\n");
        else if (at[0] == '/' && at[1] == '*' && (end = strstr(at + 2, "*/")))
            at = end + 2;
        else
            return at;
    }
}

struct sql_token sql_first_token(const char *text)
{
    const char *at = skip_blank(text), *end;
    enum sql_token_kind kind;
    if (!*at) {
        kind = SQL_NOTHING, end = at;
    } else if (at[0] == '/' && at[1] == '*') {
        kind = SQL_UNCLOSED, end = NULL;
    } else if (strchr("'\"`[", *at)) {
        kind = *at == '\'' ? SQL_STRING : SQL_QUOTED_NAME, end = skip_quoted(at);
    } else if ((*at | 0x20) == 'x' && at[1] == '\'') {
        kind = SQL_NUMBER, end = skip_quoted(at + 1); /* a blob */
    } else if (is_digit(*at) || (*at == '.' && is_digit(at[1]))) {
        kind = SQL_NUMBER, end = skip_number(at);
    } else if (strchr("?:@$", *at)) {
        kind = SQL_PARAMETER, end = skip_word(at + 1);
    } else if (is_word_byte(*at)) {
        kind = SQL_WORD, end = skip_word(at);
    } else {
        kind = SQL_SYMBOL, end = skip_symbol(at);
    }
    return (struct sql_token){.at = at,
                              .size = (uint32_t)(end ? (size_t)(end - at) : strlen(at)),
                              .kind = end ? kind : SQL_UNCLOSED};
}

static void find_groups(struct sql_token *token)
{
    for (struct sql_token *open = NULL; token->kind; token++) {
        if (open && sql_is(token, *open->at == '(' ? ")" : "end")) {
            open->to_close = (uint32_t)(token - open);
            open = open->to_open ? open - open->to_open : NULL;
        }
        token->to_open = open ? (uint32_t)(token - open) : 0;
        if (sql_is(token, "( case"))
            open = token;
    }
}

void sql_tokenize(struct sql_tokens *tokens, const char *text)
{
    size_t count = 0;
    for (struct sql_token token = sql_first_token(text); token.kind; count++)
        token = sql_first_token(token.at + token.size);
    struct sql_token *all = mem_alloc(count + 2 * (size_t)SQL_MARGIN, sizeof *all);
    *tokens = (struct sql_tokens){.text = text, .first = all + SQL_MARGIN, .count = count};
    for (size_t i = 0; i < count + 2 * (size_t)SQL_MARGIN; i++) {
        all[i] = i < SQL_MARGIN ? (struct sql_token){.at = text} : sql_first_token(text);
        text = all[i].at + all[i].size;
    }
    find_groups(tokens->first);
}

void sql_tokens_free(struct sql_tokens *tokens)
{
    for (size_t i = 0; tokens->replacements && i < tokens->count; i++)
        free(tokens->replacements[i]);
    free(tokens->replacements);
    free(tokens->first - SQL_MARGIN);
}

/* Takes the first of the words. */
static bool is_next_word(const struct sql_token *token, const char **words)
{
    const char *word = *words;
    size_t size = strcspn(word, " ");
    *words += size + (word[size] == ' ');
    return size == token->size && sqlite3_strnicmp(token->at, word, (int)size) == 0;
}

bool sql_is(const struct sql_token *token, const char *words)
{
    while (*words && (token->kind == SQL_WORD || token->kind == SQL_SYMBOL))
        if (is_next_word(token, &words))
            return true;
    return false;
}

bool sql_begins(const struct sql_token *token, const char *words)
{
    while (*words)
        if (!is_next_word(token++, &words))
            return false;
    return true;
}

bool sql_is_name(const struct sql_token *token)
{
    /* Most of SQLite's keywords, such as `key` and `row`, may be names too. These stand between
     * expressions. */
    return token->kind == SQL_QUOTED_NAME ||
           (token->kind == SQL_WORD &&
            !sql_is(token, "all and as asc between by case collate desc distinct else escape "
                           "except from glob group having in intersect is isnull join like limit "
                           "match not notnull on or order regexp returning select set then union "
                           "values when where"));
}

char *sql_unquote(const struct sql_token *token)
{
    char *text = mem_copy(token->at, token->size), *to = text;
    if (token->kind != SQL_QUOTED_NAME && token->kind != SQL_STRING)
        return text;
    for (const char *at = token->at + 1; at < token->at + token->size - 1; at++) {
        *to++ = *at;
        at += *at == *token->at && *at != '[';
    }
    *to = '\0';
    return text;
}

char *sql_source(const struct sql_token *first, const struct sql_token *end)
{
    return mem_copy(first->at, end > first ? (size_t)(end[-1].at + end[-1].size - first->at) : 0);
}

const struct sql_token *sql_skip_qualified(const struct sql_token *token)
{
    while (sql_is(token + 1, ".") && token[2].kind)
        token += 2;
    return token + 1;
}

static char **replacement_of(struct sql_tokens *tokens, const struct sql_token *token)
{
    if (!tokens->replacements)
        tokens->replacements = mem_alloc(tokens->count, sizeof *tokens->replacements);
    return &tokens->replacements[token - tokens->first];
}

void sql_replace(struct sql_tokens *tokens, const struct sql_token *token, const char *text)
{
    char **replacement = replacement_of(tokens, token);
    free(*replacement);
    *replacement = text ? mem_string(text) : NULL;
}

static void surround(struct sql_tokens *tokens, const struct sql_token *token, const char *before,
                     const char *after)
{
    char **replacement = replacement_of(tokens, token);
    char *text = *replacement ? *replacement : sql_source(token, token + 1);
    *replacement = mem_format("%s%s%s", before, text, after);
    free(text);
}

void sql_wrap(struct sql_tokens *tokens, const struct sql_token *first, const struct sql_token *end,
              const char *before, const char *after)
{
    surround(tokens, first, before, "");
    surround(tokens, end - 1, "", after);
}

char *sql_render(const struct sql_tokens *tokens)
{
    struct buffer out = {0};
    const char *at = tokens->text;
    for (size_t i = 0; tokens->replacements && i < tokens->count; i++) {
        if (!tokens->replacements[i])
            continue;
        buffer_add(&out, at, (size_t)(tokens->first[i].at - at));
        buffer_format(&out, " %s", tokens->replacements[i]);
        at = tokens->first[i].at + tokens->first[i].size;
    }
    buffer_add_text(&out, at);
    return buffer_text(&out);
}
