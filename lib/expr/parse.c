/* Precedence climbing. Every function that returns a node gives NULL on failure. */
#include "expr/parse.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "expr/arithmetic.h"
#include "expr/pattern.h"
#include "expr/token.h"

/* Unlike in C, `flags & 4 == 4` and `!pid == 1` mean what they seem to. */
enum level {
    LEVEL_CHOICE,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_TEST,
    LEVEL_BIT_OR,
    LEVEL_BIT_XOR,
    LEVEL_BIT_AND,
    LEVEL_SHIFT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_PREFIX,
};

static const struct infix {
    const char *text;
    enum op op;
    enum level level;
} infixes[] = {
    {"?", OP_CHOOSE, LEVEL_CHOICE},      {"||", OP_OR, LEVEL_OR},
    {"&&", OP_AND, LEVEL_AND},           {"==", OP_EQUAL, LEVEL_TEST},
    {"!=", OP_UNEQUAL, LEVEL_TEST},      {"<", OP_LESS, LEVEL_TEST},
    {"<=", OP_AT_MOST, LEVEL_TEST},      {">", OP_GREATER, LEVEL_TEST},
    {">=", OP_AT_LEAST, LEVEL_TEST},     {"in", OP_IN, LEVEL_TEST},
    {"~", OP_MATCH, LEVEL_TEST},         {"=~", OP_MATCH, LEVEL_TEST},
    {"|", OP_BIT_OR, LEVEL_BIT_OR},      {"^", OP_BIT_XOR, LEVEL_BIT_XOR},
    {"&", OP_BIT_AND, LEVEL_BIT_AND},    {"<<", OP_SHIFT_LEFT, LEVEL_SHIFT},
    {">>", OP_SHIFT_RIGHT, LEVEL_SHIFT}, {"+", OP_ADD, LEVEL_SUM},
    {"-", OP_SUBTRACT, LEVEL_SUM},       {"*", OP_MULTIPLY, LEVEL_PRODUCT},
    {"/", OP_DIVIDE, LEVEL_PRODUCT},     {"//", OP_FLOOR_DIVIDE, LEVEL_PRODUCT},
    {"%", OP_REMAINDER, LEVEL_PRODUCT},
};

static const struct builtin {
    const char *name;
    enum op op;
    enum pattern_kind pattern;
} functions[] = {
    {"has", .op = OP_HAS},
    {"abs", .op = OP_ABS},
    {"min", .op = OP_MIN},
    {"max", .op = OP_MAX},
    {"round", .op = OP_ROUND},
    {"int", .op = OP_INT},
    {"float", .op = OP_FLOAT},
    {"str", .op = OP_STRING},
    {"len", .op = OP_LENGTH},
    {"sub", OP_REPLACE, PATTERN_REPLACE_FIRST},
    {"gsub", OP_REPLACE, PATTERN_REPLACE_ALL},
};

/* What people bring from other languages. */
static const struct {
    const char *text, *cure;
} slips[] = {
    {"=", "=="},  {"and", "&&"}, {"AND", "&&"}, {"or", "||"},
    {"OR", "||"}, {"not", "!"},  {"like", "~"}, {"!~", "!(a ~ b) or !(a =~ b)"},
};

struct parser {
    struct expr *expr;
    struct token token;
    const char *consumed; /* the end of the token before */
    unsigned depth;
};

static struct expr_node *parse(struct parser *parser, enum level level);

static bool advance(struct parser *parser)
{
    parser->consumed = parser->token.end;
    return token_next(&parser->token);
}

static bool unexpected(struct parser *parser, const char *wanted)
{
    const struct token *token = &parser->token;
    if (token->kind == TOKEN_END)
        return error_set("the expression ends where %s should be", wanted);
    for (size_t i = 0; i < COUNT_OF(slips); i++)
        if (token_is(token, slips[i].text))
            return error_set("'%s' is no operator; write %s", slips[i].text, slips[i].cure);
    return error_set("'%.*s' stands where %s should be", (int)MIN(token->end - token->start, 40),
                     token->start, wanted);
}

static bool expect(struct parser *parser, const char *symbol)
{
    if (token_is(&parser->token, symbol))
        return advance(parser);
    return unexpected(parser, (char[]){'\'', *symbol, '\'', '\0'});
}

static void add_operand(struct expr_node *node, struct expr_node *operand)
{
    const struct expr_node *field = operand->sole_field;
    node->operands[node->operand_count++] = operand;
    node->reads_more |= operand->reads_more;
    if (field && node->sole_field)
        node->reads_more |= strcmp(field->text.data, node->sole_field->text.data) != 0;
    else if (field)
        node->sole_field = field;
}

/* Its text runs from `start` through the last token consumed. `a` and `b` may be NULL. */
static struct expr_node *make(struct parser *parser, enum op op, const char *start,
                              struct expr_node *a, struct expr_node *b)
{
    struct expr *expr = parser->expr;
    if (expr->node_count == NODE_LIMIT) {
        error_store("more than the limit of %d operators and operands; 'in' takes long lists",
                    NODE_LIMIT);
        return NULL;
    }
    struct expr_node *node = NEW(struct expr_node);
    *node = (struct expr_node){op, expr->node_count, .start = start, .end = parser->consumed};
    GROW(expr->nodes, expr->node_capacity, expr->node_count + 1);
    expr->nodes[expr->node_count++] = node;
    if (a)
        add_operand(node, a);
    if (b)
        add_operand(node, b);
    return node;
}

/* Consumes the token. */
static struct expr_node *make_leaf(struct parser *parser, enum op op, struct value value)
{
    const struct token *token = &parser->token;
    struct expr_node *node = make(parser, op, token->start, NULL, NULL);
    if (!node)
        return NULL;
    node->end = token->end;
    node->hint = token->hint;
    buffer_add(&node->text, token->text.data, token->text.size);
    const char *text = buffer_text(&node->text);
    node->value = value.kind == VALUE_STRING ? value_string(text, value.size) : value;
    return advance(parser) ? node : NULL;
}

static struct expr_node *parse_field(struct parser *parser)
{
    bool bare = parser->token.kind == TOKEN_WORD;
    ptrdiff_t definition = tree_find_definition(parser->expr, buffer_text(&parser->token.text));
    struct expr_node *node = make_leaf(parser, definition < 0 ? OP_FIELD : OP_DEFINED, NO_VALUE);
    if (!node)
        return NULL;
    if (bare && strcmp(node->text.data, "not") == 0 && parser->token.kind == TOKEN_WORD &&
        !token_is(&parser->token, "in")) {
        parser->token.start = node->start;
        error_store("'not' is no operator; write !");
        return NULL;
    }
    node->definition = (size_t)definition;
    node->reads_more = definition >= 0;
    node->sole_field = node;
    return node;
}

static bool need_string(struct parser *parser, const char *what)
{
    const struct token *token = &parser->token;
    return (token->kind == TOKEN_LITERAL && token->value.kind == VALUE_STRING) ||
           unexpected(parser, what);
}

/* Reads the pattern at the token, for `subject`. */
static struct expr_node *parse_pattern(struct parser *parser, enum op op, const char *start,
                                       struct expr_node *subject, enum pattern_kind kind)
{
    if (!need_string(parser, "a pattern in quotes"))
        return NULL;
    if (kind != PATTERN_GLOB && ++parser->expr->regex_count > REGEX_COUNT_LIMIT) {
        error_store("more than the limit of %d regular expressions", REGEX_COUNT_LIMIT);
        return NULL;
    }
    struct expr_node *node = make(parser, op, start, subject, NULL);
    if (!node || !(node->pattern = pattern_new(kind, parser->token.value)))
        return NULL;
    node->end = parser->token.end;
    return advance(parser) ? node : NULL;
}

static struct expr_node *parse_replace(struct parser *parser, const char *start,
                                       struct expr_node *subject, enum pattern_kind kind)
{
    struct expr_node *node =
        expect(parser, ",") ? parse_pattern(parser, OP_REPLACE, start, subject, kind) : NULL;
    bool ok = node && expect(parser, ",") && need_string(parser, "the new text in quotes") &&
              pattern_set_replacement(node->pattern, parser->token.value) && advance(parser);
    return ok ? node : NULL;
}

static const struct builtin *find_function(struct token *token)
{
    struct nearest nearest = {.name = buffer_text(&token->text)};
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (token_is(token, functions[i].name))
            return &functions[i];
        nearest_offer(&nearest, functions[i].name);
    }
    if (token_is(token, "not"))
        error_store("'not' is no operator; write !");
    else if (nearest.best[0])
        error_store("no function is called '%s'; did you mean %s?", nearest.name, nearest.best[0]);
    else
        error_store("no function is called '%.80s'; 'man 5 tk-expr' lists them", nearest.name);
    return NULL;
}

static struct expr_node *parse_call(struct parser *parser)
{
    const char *start = parser->token.start;
    const struct builtin *function = find_function(&parser->token);
    if (!function || !advance(parser) || !expect(parser, "("))
        return NULL;
    struct expr_node *node = parse(parser, LEVEL_CHOICE);
    if (node && function->op == OP_REPLACE) {
        node = parse_replace(parser, start, node, function->pattern);
    } else if (node && (function->op == OP_MIN || function->op == OP_MAX)) {
        do {
            struct expr_node *next = expect(parser, ",") ? parse(parser, LEVEL_CHOICE) : NULL;
            node = next ? make(parser, function->op, start, node, next) : NULL;
        } while (node && token_is(&parser->token, ","));
    } else if (node) {
        node = make(parser, function->op, start, node, NULL);
    }
    if (!node || !expect(parser, ")"))
        return NULL;
    node->end = parser->consumed;
    return node;
}

static struct expr_node *parse_primary(struct parser *parser)
{
    const struct token *token = &parser->token;
    if (token->kind == TOKEN_LITERAL)
        return make_leaf(parser, OP_LITERAL, token->value);
    if (token_is(token, "true") || token_is(token, "false"))
        return make_leaf(parser, OP_LITERAL, value_int(token_is(token, "true")));
    if (token->kind == TOKEN_WORD && token->end[strspn(token->end, " ")] == '(')
        return parse_call(parser);
    if (token->kind == TOKEN_WORD || token->kind == TOKEN_QUOTED_NAME)
        return parse_field(parser);
    if (!token_is(token, "(")) {
        unexpected(parser, "a field or a value");
        return NULL;
    }
    struct expr_node *node = advance(parser) ? parse(parser, LEVEL_CHOICE) : NULL;
    return node && expect(parser, ")") ? node : NULL;
}

static struct expr_node *parse_operand(struct parser *parser)
{
    const char *start = parser->token.start;
    bool inverts = token_is(&parser->token, "!");
    if (inverts || token_is(&parser->token, "-")) {
        struct expr_node *operand =
            advance(parser) ? parse(parser, inverts ? LEVEL_TEST : LEVEL_PREFIX) : NULL;
        return operand ? make(parser, inverts ? OP_NOT : OP_NEGATE, start, operand, NULL) : NULL;
    }
    struct expr_node *node = parse_primary(parser);
    while (node && token_is(&parser->token, "[")) {
        struct expr_node *index = advance(parser) ? parse(parser, LEVEL_CHOICE) : NULL;
        node = index && expect(parser, "]") ? make(parser, OP_INDEX, start, node, index) : NULL;
    }
    return node;
}

static bool parse_member(struct parser *parser, struct expr_node *node)
{
    const struct token *token = &parser->token;
    bool negative = token_is(token, "-");
    if (negative && !advance(parser))
        return false;
    struct value value = token->value;
    if (token->kind != TOKEN_LITERAL || (negative && !value_is_number(value)))
        return unexpected(parser, negative ? "a number" : "a number or a string in quotes");
    if (negative && !(value = arithmetic(OP_NEGATE, value, value)).kind)
        return error_set("this is below the least 64-bit integer");
    if (value.kind == VALUE_STRING)
        value.bytes = mem_copy(value.bytes, value.size);
    GROW(node->set, node->set_capacity, node->set_count + 1);
    node->set[node->set_count++] = value;
    node->set_kinds |= kinds_of(value.kind);
    if (token->hint)
        node->hint = token->hint;
    return advance(parser);
}

static int compare_members(const void *a, const void *b)
{
    return value_compare(*(const struct value *)a, *(const struct value *)b);
}

static struct expr_node *parse_set(struct parser *parser, const char *start,
                                   struct expr_node *subject)
{
    struct expr_node *node = make(parser, OP_IN, start, subject, NULL);
    bool ok = node && expect(parser, "(") && parse_member(parser, node);
    while (ok && token_is(&parser->token, ","))
        ok = advance(parser) && parse_member(parser, node);
    if (!ok || !expect(parser, ")"))
        return NULL;
    qsort(node->set, node->set_count, sizeof *node->set, compare_members);
    node->end = parser->consumed;
    return node;
}

static struct expr_node *parse_choice(struct parser *parser, const char *start,
                                      struct expr_node *condition)
{
    struct expr_node *yes = parse(parser, LEVEL_CHOICE);
    struct expr_node *no = yes && expect(parser, ":") ? parse(parser, LEVEL_CHOICE) : NULL;
    struct expr_node *node = no ? make(parser, OP_CHOOSE, start, condition, yes) : NULL;
    if (node)
        add_operand(node, no);
    return node;
}

static struct expr_node *parse_infix(struct parser *parser, const struct infix *infix,
                                     const char *start, struct expr_node *left)
{
    if (!advance(parser))
        return NULL;
    if (infix->op == OP_CHOOSE)
        return parse_choice(parser, start, left);
    if (infix->op == OP_IN)
        return parse_set(parser, start, left);
    if (infix->op == OP_MATCH)
        return parse_pattern(parser, OP_MATCH, start, left,
                             *infix->text == '~' ? PATTERN_GLOB : PATTERN_REGEX);
    struct expr_node *right = parse(parser, (enum level)(infix->level + 1));
    if (!right)
        return NULL;
    right->may_be_word = infix->op == OP_EQUAL || infix->op == OP_UNEQUAL;
    return make(parser, infix->op, start, left, right);
}

static const struct infix *find_infix(const struct token *token, enum level least)
{
    for (size_t i = 0; i < COUNT_OF(infixes); i++)
        if (infixes[i].level >= least && token_is(token, infixes[i].text))
            return &infixes[i];
    return NULL;
}

/* Takes the operators that bind at least as tightly as `level`. */
static struct expr_node *parse(struct parser *parser, enum level level)
{
    if (++parser->depth > NESTING_LIMIT) {
        error_store("this is nested deeper than the limit of %d", NESTING_LIMIT);
        return NULL;
    }
    const char *start = parser->token.start;
    struct expr_node *node = parse_operand(parser);
    bool tested = false;
    for (const struct infix *infix; node && (infix = find_infix(&parser->token, level));) {
        if (tested && infix->level >= LEVEL_TEST) {
            error_store("'%s' cannot follow a comparison; join two with &&, or add parentheses",
                        infix->text);
            return NULL;
        }
        tested = infix->level == LEVEL_TEST;
        node = parse_infix(parser, infix, start, node);
    }
    parser->depth--;
    return node;
}

const struct expr_node *expr_parse(struct expr *expr)
{
    const char *text = expr->texts.items[expr->texts.count - 1];
    struct parser parser = {expr, .token = token_before(text)};
    const struct expr_node *root = NULL;
    if (strlen(text) > TEXT_LIMIT)
        error_store("the expression is longer than the limit of %d KiB", TEXT_LIMIT >> 10);
    else if (advance(&parser))
        root = parse(&parser, LEVEL_CHOICE);
    if (root && parser.token.kind != TOKEN_END && !unexpected(&parser, "an operator"))
        root = NULL;
    expr->error_at = parser.token.start;
    buffer_free(&parser.token.text);
    return root;
}
