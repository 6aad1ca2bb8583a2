#include "expr/bind.h"

#include <math.h>

#include "base/mem.h"
#include "expr/evaluate.h"

static void make_literal(struct term *term, struct value value)
{
    term->op = OP_LITERAL;
    term->value = value;
    term->kinds = kinds_of(value.kind);
}

static unsigned element_kinds(unsigned kinds)
{
    return (kinds & (1 << VALUE_INT_ARRAY | 1 << VALUE_UINT_ARRAY) ? KINDS_INT : 0U) |
           (kinds & 1 << VALUE_FLOAT_ARRAY ? KINDS_FLOAT : 0U) |
           (kinds & 1 << VALUE_STRING_ARRAY ? KINDS_STRING : 0U);
}

static void bind_field(struct term *term, const struct type *type)
{
    const char *name = term->node->text.data;
    struct column column = type_column(type, name);
    const struct field *field = column.field;
    /* Any record may lack a part of the envelope. */
    term->missing = !field && !is_envelope_name(name);
    term->hint = field ? (enum hint)field->hint : HINT_NONE;
    term->counts_ticks = hint_counts_ticks(term->hint);
    if (!field || field->storage == STORAGE_ABSENT) {
        make_literal(term, NO_VALUE);
    } else if (field->storage == STORAGE_EVENT || field->storage == STORAGE_TRACE) {
        make_literal(term, record_other_value(&(struct record){.type = type}, field));
    } else {
        unsigned kinds = kinds_of(storage_kind(field->storage));
        term->column = column;
        term->kinds = column.is_element ? element_kinds(kinds) : kinds;
    }
}

/* All that can be compared with those kinds. */
static unsigned alike_kinds(unsigned kinds)
{
    return (kinds & KINDS_NUMBER ? KINDS_NUMBER : 0U) | (kinds & KINDS_STRING) |
           (kinds & KINDS_ARRAY ? KINDS_ARRAY : 0U);
}

static unsigned number_kinds(enum op op, unsigned a, unsigned b)
{
    if (op >= OP_BIT_AND && op <= OP_SHIFT_RIGHT)
        return a & b & KINDS_INT;
    if (!(a & KINDS_NUMBER) || !(b & KINDS_NUMBER))
        return 0;
    if (op == OP_DIVIDE)
        return KINDS_FLOAT;
    if (op == OP_FLOOR_DIVIDE || op == OP_ROUND)
        return KINDS_INT;
    return (a & b & KINDS_INT) | ((a | b) & KINDS_FLOAT);
}

/* What the operator makes of operands of those kinds; 0 if it does not take them. */
static unsigned result_kinds(enum op op, unsigned a, unsigned b)
{
    if (op_is_comparison(op) || op == OP_IN)
        return alike_kinds(a) & b ? KINDS_INT : 0;
    switch (op) {
    case OP_MATCH:
        return a & KINDS_STRING ? KINDS_INT : 0;
    case OP_MIN:
    case OP_MAX:
        return (alike_kinds(a) & b) | (alike_kinds(b) & a);
    case OP_INT:
        return a & (KINDS_NUMBER | KINDS_STRING) ? KINDS_INT : 0;
    case OP_FLOAT:
        return a & (KINDS_NUMBER | KINDS_STRING) ? KINDS_FLOAT : 0;
    case OP_INDEX:
        return b & KINDS_INT ? element_kinds(a) : 0;
    case OP_LENGTH:
        return a & (KINDS_STRING | KINDS_ARRAY) ? KINDS_INT : 0;
    case OP_STRING:
        return a ? KINDS_STRING : 0;
    case OP_REPLACE:
        return a & KINDS_STRING;
    default:
        return number_kinds(op, a, b);
    }
}

static enum hint common_hint(enum hint a, enum hint b)
{
    if (hint_is_point(a) || hint_is_point(b))
        return hint_is_point(a) ? a : b;
    return !a || a == b ? b : b ? HINT_NONE : a;
}

static enum hint result_hint(enum op op, enum hint a, enum hint b)
{
    bool a_timed = hint_is_point(a) || hint_is_length(a);
    bool b_timed = hint_is_point(b) || hint_is_length(b);
    switch (op) {
    case OP_SUBTRACT:
        return hint_is_point(b) ? hint_length(b) : common_hint(a, b);
    case OP_ADD:
    case OP_MIN:
    case OP_MAX:
        return common_hint(a, b);
    case OP_MULTIPLY:
        return a_timed == b_timed ? HINT_NONE : a_timed ? a : b;
    case OP_DIVIDE:
    case OP_FLOOR_DIVIDE:
        return a_timed && !b_timed ? a : HINT_NONE;
    case OP_REMAINDER:
        return a_timed ? hint_length(a) : HINT_NONE;
    case OP_BIT_AND:
    case OP_BIT_OR:
    case OP_BIT_XOR:
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        return a == HINT_HEX || b == HINT_HEX ? HINT_HEX : HINT_NONE;
    case OP_NEGATE:
    case OP_ABS:
    case OP_ROUND:
    case OP_INDEX:
        return a;
    default:
        return HINT_NONE;
    }
}

static bool counts_nanoseconds(const struct term *term)
{
    return term->hint == HINT_TIME || term->hint == HINT_DURATION;
}

/* A product may mix clocks, since that is how one is converted by hand. */
static void bind_clock(struct term *term, const struct term *a, const struct term *b)
{
    enum op op = term->op;
    bool has_ticks = a->counts_ticks || b->counts_ticks;
    bool has_nanoseconds = counts_nanoseconds(a) || counts_nanoseconds(b) ||
                           (op == OP_IN && term->node->hint == HINT_DURATION);
    bool is_ratio = (op == OP_DIVIDE || op == OP_FLOOR_DIVIDE) && b->counts_ticks;
    term->mixes_clocks = has_ticks && has_nanoseconds && op != OP_MULTIPLY && a->kinds && b->kinds;
    term->counts_ticks =
        has_ticks && !has_nanoseconds && !is_ratio && !op_is_test(op) && op < OP_LENGTH;
}

static bool lacks_unit(const struct term *time, const struct term *number)
{
    return counts_nanoseconds(time) && time->kinds == KINDS_INT && number->op == OP_LITERAL &&
           number->kinds == KINDS_FLOAT && !number->hint &&
           number->value.f != trunc(number->value.f);
}

/* Its kinds, if a string may spell a decimal. */
static unsigned with_decimals(const struct term *term)
{
    bool may_be_decimal = term->op == OP_LITERAL && term->value.kind == VALUE_STRING
                              ? value_read_fraction(term->value).kind == VALUE_FLOAT
                              : term->kinds & KINDS_STRING;
    return term->kinds | (may_be_decimal ? KINDS_FLOAT : 0U);
}

/* For an operator that needs all its operands. If it takes one, `b` is the same as `a`. */
static void bind_strict(struct term *term, const struct term *a, const struct term *b)
{
    struct expr_node *node = term->node;
    unsigned b_kinds = term->op == OP_IN ? node->set_kinds : b->kinds;
    bool present = a->kinds && b_kinds;
    term->missing = a->missing || b->missing;
    term->hint = result_hint(term->op, a->hint, b->hint);
    bool fits = result_kinds(term->op, a->kinds, b_kinds);
    term->kinds =
        result_kinds(term->op, with_decimals(a), term->op == OP_IN ? b_kinds : with_decimals(b));
    term->needs_decimals =
        term->op != OP_UNEQUAL && (!fits || (!op_is_test(a->op) && a->needs_decimals) ||
                                   (!op_is_test(b->op) && b->needs_decimals));
    bind_clock(term, a, b);
    if (op_is_comparison(term->op) && (lacks_unit(a, b) || lacks_unit(b, a)))
        node->seen |= SEEN_UNITLESS;
    if (fits) {
        node->seen |= SEEN_FIT;
        return;
    }
    if (present) {
        node->seen |= SEEN_MISFIT;
        node->misfit_kinds[0] = a->kinds;
        node->misfit_kinds[1] = a == b && term->op != OP_IN ? 0 : b_kinds;
    }
    if (present && term->op == OP_UNEQUAL)
        term->kinds = KINDS_INT;
    else if (!term->kinds)
        make_literal(term, op_is_test(term->op) ? value_int(0) : NO_VALUE);
}

static void bind_choice(struct term *term, const struct term *condition, const struct term *yes,
                        const struct term *no)
{
    if (condition->op == OP_LITERAL)
        yes = no = value_is_true(condition->value) ? yes : no;
    term->kinds = yes->kinds | no->kinds;
    term->hint = common_hint(yes->hint, no->hint);
    term->missing = yes->missing && no->missing;
    bind_clock(term, yes, no);
}

static void bind_logic(struct term *term, const struct term *a, const struct term *b)
{
    term->kinds = KINDS_INT;
    if (term->op == OP_AND)
        term->missing = a->missing || b->missing;
    else if (term->op == OP_OR)
        term->missing = a->missing && b->missing;
    /* Asking whether a field is there is no mistake where it is not. */
    else if (term->op == OP_HAS)
        a->node->seen |= SEEN_DECLARED;
    if (term->op == OP_HAS && a->op == OP_FIELD && !a->column.is_element)
        make_literal(term, value_int(1));
}

static void fold(struct expr *expr, struct term *term)
{
    /* The results of str() and sub() lie in the node, where the next evaluation overwrites them. */
    if (term->op == OP_LITERAL || term->op == OP_STRING || term->op == OP_REPLACE)
        return;
    for (size_t i = 0; i < term->node->operand_count; i++)
        if (term->operands[i]->op != OP_LITERAL)
            return;
    /* An undefined result is left to be counted for each record. */
    uint64_t undefined_count = expr->undefined_count;
    struct value value = term_evaluate(expr, term, NULL);
    if (expr->undefined_count == undefined_count)
        make_literal(term, value);
    expr->undefined_count = undefined_count;
}

static void bind_defined(struct term *term, const struct term *definition)
{
    struct expr_node *node = term->node;
    *term = *definition;
    term->node = node;
    if (term->op != OP_LITERAL && term->op != OP_FIELD)
        term->op = OP_DEFINED;
}

static void bind_operator(struct expr *expr, const struct term *terms, struct term *term)
{
    const struct expr_node *node = term->node;
    for (size_t i = 0; i < node->operand_count; i++)
        term->operands[i] = &terms[node->operands[i]->index];
    const struct term *first = &terms[node->operands[0]->index];
    const struct term *last = &terms[node->operands[node->operand_count - 1]->index];
    if (term->op == OP_CHOOSE)
        bind_choice(term, first, &terms[node->operands[1]->index], last);
    else if (term->op <= OP_HAS)
        bind_logic(term, first, last);
    else
        bind_strict(term, first, last);
    fold(expr, term);
}

struct term *expr_bind(struct expr *expr, const struct type *type)
{
    struct term *terms = mem_alloc(expr->node_count, sizeof *terms);
    for (size_t i = 0; i < expr->node_count; i++) {
        struct expr_node *node = expr->nodes[i];
        struct term *term = &terms[i];
        *term = (struct term){.op = node->op, .hint = node->hint, .node = node};
        if (node->op == OP_LITERAL)
            make_literal(term, node->value);
        else if (node->op == OP_FIELD)
            bind_field(term, type);
        else if (node->op == OP_DEFINED)
            bind_defined(term, &terms[expr->definitions[node->definition].root->index]);
        else
            bind_operator(expr, terms, term);
        node->seen |= term->missing ? SEEN_MISSING : SEEN_DECLARED;
    }
    return terms;
}
