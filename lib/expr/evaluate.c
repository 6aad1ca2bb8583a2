#include "expr/evaluate.h"

#include <math.h>

#include "base/number.h"
#include "expr/arithmetic.h"
#include "expr/pattern.h"

bool value_is_true(struct value value)
{
    if (value.kind == VALUE_FLOAT)
        return value.f != 0;
    return value_is_number(value) ? value.u != 0 : value.size != 0;
}

static bool are_alike(struct value a, struct value b)
{
    return value_is_number(a) == value_is_number(b) && value_is_array(a) == value_is_array(b);
}

static bool compare(enum op op, struct value a, struct value b)
{
    if (!are_alike(a, b) || value_is_nan(a) || value_is_nan(b))
        return op == OP_UNEQUAL;
    int order = a.kind == VALUE_INT && b.kind == VALUE_INT ? (a.i > b.i) - (a.i < b.i)
                                                           : value_compare(a, b);
    if (order == 0)
        return op == OP_EQUAL || op == OP_AT_MOST || op == OP_AT_LEAST;
    return op == OP_UNEQUAL ||
           (order < 0 ? op == OP_LESS || op == OP_AT_MOST : op == OP_GREATER || op == OP_AT_LEAST);
}

static bool is_member(const struct expr_node *node, struct value value)
{
    for (size_t low = 0, high = node->set_count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = value_compare(value, node->set[middle]);
        if (order == 0)
            return true;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}

static struct value integer_from_string(struct value text)
{
    bool negative = text.size && text.bytes[0] == '-';
    uint64_t magnitude;
    if (!parse_uint(text.bytes + negative, text.size - negative, &magnitude))
        return NO_VALUE;
    struct value x = value_uint(magnitude);
    return negative ? arithmetic(OP_NEGATE, x, x) : x;
}

static struct value to_float(struct value value)
{
    if (value.kind == VALUE_STRING)
        value = value_read_fraction(value);
    if (value.kind == VALUE_STRING)
        value = integer_from_string(value);
    return value_is_number(value) ? value_float(value_to_float(value)) : NO_VALUE;
}

static struct value element(struct value array, struct value index)
{
    if (index.kind != VALUE_INT)
        return NO_VALUE;
    int64_t at = index.i < 0 ? index.i + (int64_t)value_length(array) : index.i;
    return at < 0 || at > STRING_LIMIT ? NO_VALUE : value_element(array, (size_t)at);
}

static struct value to_string(struct expr_node *node, struct value value)
{
    if (value.kind == VALUE_STRING)
        return value;
    node->text.size = 0;
    value_format(&node->text, value);
    return value_string(node->text.data, node->text.size);
}

static struct value counted(struct expr *expr, struct value result)
{
    expr->undefined_count += !result.kind;
    return result;
}

static struct value on_numbers(struct expr *expr, enum op op, struct value a, struct value b)
{
    bool on_bits = op >= OP_BIT_AND && op <= OP_SHIFT_RIGHT;
    if (!value_is_number(a) || !value_is_number(b) ||
        (on_bits && (a.kind == VALUE_FLOAT || b.kind == VALUE_FLOAT)))
        return NO_VALUE;
    return counted(expr, arithmetic(op, a, b));
}

/* Trace text gives 45 as an integer and 45.5 as a string. */
static struct value read_decimal(struct expr_node *node, struct value value)
{
    if (value.kind != VALUE_STRING)
        return value;
    value = value_read_fraction(value);
    node->seen |= value.kind == VALUE_FLOAT ? SEEN_DECIMAL : SEEN_WORD;
    return value;
}

/* Two strings are equal only by their bytes, and are in the order of numbers only if both are. */
static void read_decimals(const struct term *term, struct value *a, struct value *b)
{
    enum op op = term->op;
    bool are_strings = a->kind == VALUE_STRING && b->kind == VALUE_STRING;
    bool orders = op_is_comparison(op) || op == OP_MIN || op == OP_MAX;
    if (are_strings && orders &&
        (!op_computes(op) || value_read_fraction(*a).kind != VALUE_FLOAT ||
         value_read_fraction(*b).kind != VALUE_FLOAT))
        return;
    *a = read_decimal(term->node, *a);
    *b = read_decimal(term->node, *b);
}

static bool is_short_enough(struct expr *expr, const struct expr_node *node, struct value string)
{
    if (pattern_takes(node->pattern, string))
        return true;
    expr->overtaxed = node;
    expr->undefined_count++; /* so that the result is neither folded nor remembered */
    return false;
}

/* Both operands have values. For an operator that takes one, `b` is the same as `a`. */
static struct value apply(struct expr *expr, const struct term *term, struct value a,
                          struct value b)
{
    if ((a.kind == VALUE_STRING || b.kind == VALUE_STRING) &&
        (op_is_comparison(term->op) || op_computes(term->op) || term->op == OP_INT))
        read_decimals(term, &a, &b);
    switch (term->op) {
    case OP_IN:
        return value_int(is_member(term->node, a) ||
                         (a.kind == VALUE_STRING && term->node->set_kinds & KINDS_NUMBER &&
                          is_member(term->node, read_decimal(term->node, a))));
    case OP_MATCH:
        return value_int(a.kind == VALUE_STRING && is_short_enough(expr, term->node, a) &&
                         pattern_matches(term->node->pattern, a));
    case OP_MIN:
    case OP_MAX:
        if (!are_alike(a, b))
            return NO_VALUE;
        return value_is_nan(b) || compare(term->op == OP_MIN ? OP_LESS : OP_GREATER, b, a) ? b : a;
    case OP_INT:
        if (a.kind == VALUE_STRING)
            return counted(expr, integer_from_string(a));
        if (a.kind == VALUE_FLOAT)
            return counted(expr, integer_from_float(a.f));
        return value_is_number(a) ? a : NO_VALUE;
    case OP_FLOAT:
        return counted(expr, to_float(a));
    case OP_INDEX:
        return element(a, b);
    case OP_LENGTH:
        return value_is_number(a) ? NO_VALUE
                                  : value_uint(value_is_array(a) ? value_length(a) : a.size);
    case OP_STRING:
        return to_string(term->node, a);
    case OP_REPLACE:
        return a.kind == VALUE_STRING && is_short_enough(expr, term->node, a)
                   ? counted(expr, pattern_replace(term->node->pattern, a))
                   : NO_VALUE;
    default:
        return op_is_comparison(term->op) ? value_int(compare(term->op, a, b))
                                          : on_numbers(expr, term->op, a, b);
    }
}

static ALWAYS_INLINE struct value operand(struct expr *expr, const struct term *term, size_t index,
                                          const struct record *record)
{
    const struct term *each = term->operands[index];
    if (each->op == OP_LITERAL)
        return each->value;
    return each->op == OP_FIELD ? record_column(record, each->column)
                                : term_evaluate(expr, each, record);
}

struct value term_evaluate(struct expr *expr, const struct term *term, const struct record *record)
{
    if (term->op == OP_LITERAL)
        return term->value;
    if (term->op == OP_FIELD)
        return record_column(record, term->column);
    if (term->op == OP_DEFINED)
        return expr->values[term->node->definition];
    struct value a = operand(expr, term, 0, record);
    switch (term->op) {
    case OP_NOT:
        return value_int(!value_is_true(a));
    case OP_AND:
        return value_int(value_is_true(a) && value_is_true(operand(expr, term, 1, record)));
    case OP_OR:
        return value_int(value_is_true(a) || value_is_true(operand(expr, term, 1, record)));
    case OP_CHOOSE:
        return operand(expr, term, value_is_true(a) ? 1 : 2, record);
    case OP_HAS:
        return value_int(a.kind != VALUE_ABSENT);
    default:
        break;
    }
    struct value b = term->operands[1] ? operand(expr, term, 1, record) : a;
    if (!a.kind || !b.kind)
        return op_is_test(term->op) ? value_int(0) : NO_VALUE;
    return apply(expr, term, a, b);
}
