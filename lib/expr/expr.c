#include "expr/expr.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "expr/parse.h"
#include "expr/pattern.h"

struct expr *expr_new(void)
{
    return NEW(struct expr);
}

static void free_node(struct expr_node *node)
{
    for (size_t i = 0; i < node->set_count; i++)
        if (node->set[i].kind == VALUE_STRING)
            free((char *)node->set[i].bytes);
    free(node->set);
    buffer_free(&node->text);
    pattern_free(node->pattern);
    string_memo_free(&node->truths);
    free(node);
}

void expr_free(struct expr *expr)
{
    if (!expr)
        return;
    for (size_t i = 0; i < expr->node_count; i++)
        free_node(expr->nodes[i]);
    for (size_t i = 0; i < expr->definition_count; i++)
        free(expr->definitions[i].name);
    free(expr->nodes);
    free(expr->definitions);
    free(expr->values);
    list_free(&expr->texts);
    buffer_free(&expr->caret);
    free(expr);
}

static const struct expr_node *parse_copy(struct expr *expr, const char *text)
{
    list_add(&expr->texts, text, strlen(text));
    return expr_parse(expr);
}

bool expr_define(struct expr *expr, const char *name, const char *text)
{
    const struct expr_node *root = parse_copy(expr, text);
    if (!root)
        return false;
    GROW(expr->definitions, expr->definition_capacity, expr->definition_count + 1);
    expr->definitions[expr->definition_count++] = (struct definition){mem_string(name), root};
    expr->values = mem_resize(expr->values, expr->definition_count, sizeof *expr->values);
    return true;
}

bool expr_set_condition(struct expr *expr, const char *text)
{
    size_t first = expr->node_count;
    expr->condition = parse_copy(expr, text);
    for (size_t i = first; i < expr->node_count; i++)
        expr->condition_uses_definitions |= expr->nodes[i]->op == OP_DEFINED;
    return expr->condition;
}

const char *expr_caret(struct expr *expr)
{
    enum { BEFORE = 60, AFTER = 30 };
    const char *text = expr->texts.items[expr->texts.count - 1], *at = expr->error_at;
    size_t before = MIN((size_t)(at - text), BEFORE), after = strnlen(at, AFTER);
    struct buffer *out = &expr->caret;
    out->size = 0;
    buffer_add_text(out, at - before > text ? "  ..." : "  ");
    text_escape(out, at - before, before);
    size_t column = text_width(out->data, out->size);
    text_escape(out, at, after);
    buffer_add_text(out, at[after] ? "...\n" : "\n");
    buffer_repeat(out, " ", column);
    buffer_add_text(out, "^\n");
    return buffer_text(out);
}

size_t expr_definition_count(const struct expr *expr)
{
    return expr->definition_count;
}

const char *expr_definition_name(const struct expr *expr, size_t index)
{
    return expr->definitions[index].name;
}

ptrdiff_t expr_find_definition(const struct expr *expr, const char *name)
{
    return tree_find_definition(expr, name);
}

void expr_want_names(const struct expr *expr, struct names *names)
{
    for (size_t i = 0; i < expr->node_count; i++) {
        const struct expr_node *node = expr->nodes[i];
        if (node->op == OP_FIELD && node->may_be_word)
            names_want_word(names, node->text.data);
        else if (node->op == OP_FIELD)
            names_want_field(names, node->text.data);
    }
}

static const char *describe_kinds(unsigned kinds)
{
    return kinds & KINDS_INT      ? "an integer"
           : kinds & KINDS_FLOAT  ? "a float"
           : kinds & KINDS_STRING ? "a string"
                                  : "an array";
}

static void describe_misfit(const struct expr_node *node)
{
    unsigned a = node->misfit_kinds[0], b = node->misfit_kinds[1];
    if (node->seen & (SEEN_FIT | SEEN_DECIMAL)) {
        error_store("'%.*s' is %s where it is given a string that is no decimal number",
                    node_shown_size(node), node->start, op_is_test(node->op) ? "false" : "absent");
        return;
    }
    error_store(
        "'%.*s' is %s, because it is given %s%s%s; %s", node_shown_size(node), node->start,
        node->op == OP_UNEQUAL ? "never false"
        : op_is_test(node->op) ? "never true"
                               : "always absent",
        describe_kinds(a), b ? " and " : "", b ? describe_kinds(b) : "",
        (a | b) & KINDS_ARRAY
            ? "name an element, as in load[0]"
            : "strings go in quotes and numbers do not, and int(), float() and str() convert");
}

/* A field may hold both 45 and "n/a". Order and arithmetic must not skip the second in silence. */
static bool is_misfit(const struct expr_node *node)
{
    bool skips_text = op_computes(node->op) && node->seen & SEEN_WORD;
    return node->seen & SEEN_MISFIT && (skips_text || !(node->seen & (SEEN_FIT | SEEN_DECIMAL)));
}

static bool is_always_missing(const struct expr_node *node)
{
    return (node->seen & (SEEN_MISSING | SEEN_DECLARED)) == SEEN_MISSING;
}

/* Only the innermost such node is to blame. */
static bool describe_missing(const struct expr_node *node)
{
    if (!is_always_missing(node) || node->op == OP_DEFINED)
        return false;
    for (size_t i = 0; i < node->operand_count; i++)
        if (is_always_missing(node->operands[i]))
            return false;
    const struct expr_node *last = node->operands[node->operand_count == 2];
    if (node->op == OP_FIELD)
        error_store("none of the chosen events has the field '%s'%s", node->text.data,
                    node->may_be_word ? "; a string goes in quotes" : "");
    else
        error_store("no one record has all the fields of '%.*s'%s", node_shown_size(node),
                    node->start,
                    last->op == OP_FIELD && last->may_be_word ? "; a string goes in quotes" : "");
    return true;
}

static bool describe_doubt(const struct expr_node *node)
{
    if (is_misfit(node))
        describe_misfit(node);
    else if (node->seen & SEEN_UNITLESS)
        error_store("'%.*s' compares with a fraction of a nanosecond; add a unit, as in 1.5ms",
                    node_shown_size(node), node->start);
    else
        return describe_missing(node);
    return true;
}

bool expr_next_doubt(struct expr *expr)
{
    for (size_t i = 0; i < expr->node_count; i++) {
        struct expr_node *node = expr->nodes[i];
        if (!(node->seen & SEEN_TOLD) && describe_doubt(node)) {
            node->seen |= SEEN_TOLD;
            return true;
        }
    }
    return false;
}

bool expr_can_match(const struct expr *expr)
{
    for (size_t i = 0; i < expr->node_count; i++)
        if (expr->nodes[i]->seen & SEEN_DECIMAL)
            return true;
    return !expr->condition || expr->can_match_without_decimals;
}

bool expr_ok(const struct expr *expr)
{
    const struct expr_node *node = expr->overtaxed;
    return !node ||
           error_set("'%.*s' met a string past the limit of %d bytes for a regular expression "
                     "with *, + or {}; match a glob with ~, or test len() first",
                     node_shown_size(node), node->start, REPEATED_SEARCH_LIMIT);
}

void expr_add_counts(const struct expr *expr, struct counters *counters)
{
    static const struct counter_kind undefined = {
        "undefined_results",
        "results left absent for overflow, division by zero or a failed conversion", true};
    counters_add(counters, &undefined, expr->undefined_count);
}
