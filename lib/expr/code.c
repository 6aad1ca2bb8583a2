/* A condition as steps that each make one test and name the next step for either outcome. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "expr/arithmetic.h"
#include "expr/bind.h"
#include "expr/evaluate.h"
#include "expr/expr.h"

/* The two ends; steps are numbered from 0. */
enum { NO = -1, YES = -2 };

enum step_kind {
    STEP_RANGE,  /* the gate */
    STEP_STRING, /* the term, once for each string at the gate's offset */
    STEP_TERM,
};

struct code_step {
    enum step_kind kind;
    int next[2];
    struct gate gate;
    const struct term *term;
    const struct field *field; /* of a range */
};

struct expr_code {
    struct expr *expr;
    struct term *terms;
    struct code_step *steps;
    size_t step_count, step_capacity;
    int entry;
    bool assumes_no_decimals;
};

static int add_step(struct expr_code *code, struct code_step step, int yes, int no)
{
    if (yes == no)
        return yes;
    step.next[true] = yes;
    step.next[false] = no;
    GROW(code->steps, code->step_capacity, code->step_count + 1);
    code->steps[code->step_count] = step;
    return (int)code->step_count++;
}

/* With its sign bit flipped, a field's bits rise with its value. `low` and `high` are such bits. */
static int add_range(struct expr_code *code, const struct field *field, uint64_t low, uint64_t high,
                     int yes, int no)
{
    struct gate gate = {field->mask, field->sign, low, high - low, field->offset};
    if (low == 0 && high == field->mask)
        return yes;
    return add_step(code, (struct code_step){STEP_RANGE, .gate = gate, .field = field}, yes, no);
}

static struct value value_at(const struct field *field, uint64_t bits)
{
    return field->sign ? value_int((int64_t)(bits - field->sign)) : value_uint(bits);
}

/* Goes to `yes` if the field is at least `bound`, or with `strictly`, above it. */
static int add_lower_bound(struct expr_code *code, const struct field *field, struct value bound,
                           bool strictly, int yes, int no)
{
    uint64_t low = 0, high = field->mask;
    if (value_compare(value_at(field, high), bound) < strictly)
        return no;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (value_compare(value_at(field, middle), bound) < strictly)
            low = middle + 1;
        else
            high = middle;
    }
    return add_range(code, field, low, field->mask, yes, no);
}

static int add_equality(struct expr_code *code, const struct field *field, struct value number,
                        int yes, int no)
{
    struct value whole = number.kind == VALUE_FLOAT ? integer_from_float(number.f) : number;
    uint64_t bits = (whole.u + field->sign) & field->mask;
    return value_compare(value_at(field, bits), number) == 0
               ? add_range(code, field, bits, bits, yes, no)
               : no;
}

static int add_comparison(struct expr_code *code, enum op op, const struct field *field,
                          struct value number, int yes, int no)
{
    /* Each of these is the opposite of one of the other three. */
    bool opposite = op == OP_UNEQUAL || op == OP_LESS || op == OP_AT_MOST;
    int hit = opposite ? no : yes, miss = opposite ? yes : no;
    if (op == OP_EQUAL || op == OP_UNEQUAL)
        return add_equality(code, field, number, hit, miss);
    return add_lower_bound(code, field, number, op == OP_GREATER || op == OP_AT_MOST, hit, miss);
}

static enum op mirrored(enum op op)
{
    static const enum op mirrors[] = {OP_EQUAL,    OP_UNEQUAL, OP_GREATER,
                                      OP_AT_LEAST, OP_LESS,    OP_AT_MOST};
    return mirrors[op - OP_EQUAL];
}

static const struct field *int_field(const struct term *term)
{
    return term && term->op == OP_FIELD && storage_is_int(term->column.field->storage)
               ? term->column.field
               : NULL;
}

static bool is_number(const struct term *term)
{
    return term && term->op == OP_LITERAL && value_is_number(term->value) &&
           !isnan(value_to_float(term->value));
}

/* The field, if the term reads nothing else and it holds strings. */
static const struct field *sole_string(const struct expr_code *code, const struct term *term)
{
    const struct expr_node *node = term->node;
    if (node->reads_more || !node->sole_field)
        return NULL;
    const struct term *leaf = &code->terms[node->sole_field->index];
    return leaf->op == OP_FIELD && leaf->column.field->storage == STORAGE_STRING
               ? leaf->column.field
               : NULL;
}

static int add_test(struct expr_code *code, const struct term *term, int yes, int no)
{
    enum { SHORT_SET = 8 };
    const struct term *a = term->operands[0], *b = term->operands[1];
    const struct field *field = int_field(a);
    if (op_is_comparison(term->op) && field && is_number(b))
        return add_comparison(code, term->op, field, b->value, yes, no);
    if (op_is_comparison(term->op) && is_number(a) && int_field(b))
        return add_comparison(code, mirrored(term->op), int_field(b), a->value, yes, no);
    if (term->op == OP_BIT_AND && field && is_number(b) && b->value.u <= field->mask &&
        b->value.i > 0) {
        struct gate gate = {.mask = b->value.u, .offset = field->offset};
        return add_step(code, (struct code_step){STEP_RANGE, .gate = gate, .field = field}, no,
                        yes);
    }
    if (term->op == OP_IN && field && term->node->set_count <= SHORT_SET) {
        int entry = no;
        for (size_t i = 0; i < term->node->set_count; i++)
            if (value_is_number(term->node->set[i]))
                entry = add_equality(code, field, term->node->set[i], yes, entry);
        return entry;
    }
    return add_step(code, (struct code_step){STEP_TERM, .term = term}, yes, no);
}

/* Returns where to start, to reach `yes` if the term is true and `no` if it is not. */
static int add_steps(struct expr_code *code, const struct term *term, int yes, int no)
{
    const struct term *const *operands = term->operands;
    if (yes == no || term->op == OP_LITERAL)
        return yes == no || value_is_true(term->value) ? yes : no;
    if (code->assumes_no_decimals && term->needs_decimals)
        return no;
    const struct field *string = code->assumes_no_decimals ? NULL : sole_string(code, term);
    if (string)
        return add_step(code, (struct code_step){STEP_STRING, .gate.offset = string->offset, term},
                        yes, no);
    switch (term->op) {
    case OP_NOT:
        return add_steps(code, operands[0], no, yes);
    case OP_AND:
        return add_steps(code, operands[0], add_steps(code, operands[1], yes, no), no);
    case OP_OR:
        return add_steps(code, operands[0], yes, add_steps(code, operands[1], yes, no));
    case OP_CHOOSE: {
        int otherwise = add_steps(code, operands[2], yes, no);
        return add_steps(code, operands[0], add_steps(code, operands[1], yes, no), otherwise);
    }
    default:
        return int_field(term) ? add_equality(code, int_field(term), value_int(0), no, yes)
                               : add_test(code, term, yes, no);
    }
}

struct expr_code *expr_compile(struct expr *expr, const struct type *type)
{
    struct expr_code *code = NEW(struct expr_code);
    *code = (struct expr_code){.expr = expr, .terms = expr_bind(expr, type), .entry = YES};
    if (!expr->condition)
        return code;
    const struct term *condition = &code->terms[expr->condition->index];
    if (!expr->can_match_without_decimals) {
        code->assumes_no_decimals = true;
        expr->can_match_without_decimals = add_steps(code, condition, YES, NO) != NO;
        code->assumes_no_decimals = false;
        code->step_count = 0;
    }
    code->entry = add_steps(code, condition, YES, NO);
    return code;
}

void expr_code_free(struct expr_code *code)
{
    if (!code)
        return;
    free(code->terms);
    free(code->steps);
    free(code);
}

bool expr_check(const struct expr_code *code)
{
    for (size_t i = 0; i < code->expr->node_count; i++) {
        const struct expr_node *node = code->terms[i].node;
        if (code->terms[i].mixes_clocks)
            return error_set("'%.*s' mixes ticks with nanoseconds: " TICKS_CURE,
                             node_shown_size(node), node->start);
    }
    return true;
}

static const struct term *definition_term(const struct expr_code *code, size_t definition)
{
    return &code->terms[code->expr->definitions[definition].root->index];
}

static void compute(const struct expr_code *code, const struct record *record)
{
    struct expr *expr = code->expr;
    for (size_t i = 0; i < expr->definition_count; i++)
        expr->values[i] = term_evaluate(expr, definition_term(code, i), record);
}

static inline bool run_step(struct expr *expr, const struct code_step *step,
                            const struct record *record)
{
    if (step->kind == STEP_RANGE)
        return gate_passes(&step->gate, record->row);
    if (step->kind == STEP_TERM)
        return value_is_true(term_evaluate(expr, step->term, record));
    struct string_memo *truths = &step->term->node->truths;
    uint16_t id = load_u16(record->row + step->gate.offset);
    uint32_t note = string_memo_get(truths, record->strings, id);
    if (LIKELY(note))
        return note & 1;
    /* An undefined result is not remembered, so that it is counted for each record. */
    uint64_t undefined_count = expr->undefined_count;
    bool is_true = value_is_true(term_evaluate(expr, step->term, record));
    if (expr->undefined_count == undefined_count)
        string_memo_set(truths, id, 2U | is_true);
    return is_true;
}

bool expr_test(const struct expr_code *code, const struct record *record)
{
    if (code->expr->condition_uses_definitions)
        compute(code, record);
    int at = code->entry;
    while (at >= 0)
        at = code->steps[at].next[run_step(code->expr, &code->steps[at], record)];
    return at == YES;
}

const struct value *expr_compute(const struct expr_code *code, const struct record *record)
{
    if (!code->expr->condition_uses_definitions)
        compute(code, record);
    return code->expr->values;
}

enum hint expr_hint(const struct expr_code *code, size_t definition)
{
    return definition_term(code, definition)->hint;
}

bool expr_applies(const struct expr_code *code, size_t definition)
{
    return !definition_term(code, definition)->missing;
}

bool expr_is_never(const struct expr_code *code)
{
    return code->entry == NO;
}

bool expr_is_always(const struct expr_code *code)
{
    return code->entry == YES;
}

static bool is_among(const struct field *field, const char *const *names, size_t count)
{
    while (count && strcmp(field->name, names[count - 1]) != 0)
        count--;
    return count;
}

/* Marks the terms that evaluating this one may read. */
static void mark_operands(const struct expr_code *code, const struct term *term, bool *is_read)
{
    if (term->op == OP_DEFINED) {
        is_read[definition_term(code, term->node->definition) - code->terms] = true;
        return;
    }
    const struct term *first = term->operands[0];
    size_t skipped = SIZE_MAX;
    if (first->op == OP_LITERAL && term->op == OP_CHOOSE)
        skipped = value_is_true(first->value) ? 2 : 1;
    else if (first->op == OP_LITERAL && term->op == (value_is_true(first->value) ? OP_OR : OP_AND))
        skipped = 1;
    for (size_t i = 0; i < term->node->operand_count; i++)
        is_read[term->operands[i] - code->terms] |= i != skipped;
}

/* A step leads only to earlier steps, and a term reads only earlier terms. */
bool expr_uses_only(const struct expr_code *code, const char *const *names, size_t count)
{
    bool *is_read = mem_alloc(code->expr->node_count + code->step_count, sizeof *is_read);
    bool *is_reached = is_read + code->expr->node_count, only = true;
    for (int at = code->entry; at >= 0; at--) {
        const struct code_step *step = &code->steps[at];
        if (at != code->entry && !is_reached[at])
            continue;
        for (size_t i = 0; i < COUNT_OF(step->next); i++)
            if (step->next[i] >= 0)
                is_reached[step->next[i]] = true;
        if (step->kind == STEP_RANGE)
            only &= is_among(step->field, names, count);
        else
            is_read[step->term - code->terms] = true;
    }
    for (size_t i = code->expr->node_count; i--;) {
        const struct term *term = &code->terms[i];
        if (is_read[i] && term->op == OP_FIELD)
            only &= is_among(term->column.field, names, count);
        else if (is_read[i] && term->op != OP_LITERAL)
            mark_operands(code, term, is_read);
    }
    free(is_read);
    return only;
}

struct gate expr_gate(const struct expr_code *code)
{
    if (code->entry < 0)
        return code->entry == NO ? CLOSED_GATE : (struct gate){0};
    const struct code_step *step = &code->steps[code->entry];
    struct gate gate = step->gate;
    if (step->kind != STEP_RANGE || (step->next[false] != NO && step->next[true] != NO))
        return (struct gate){0};
    /* What lies outside a range is a range too, since the subtraction wraps round. */
    if (step->next[true] == NO) {
        gate.low += gate.span + 1;
        gate.span = ~gate.span - 1;
    }
    return gate;
}

bool expr_gate_decides(const struct expr_code *code)
{
    const struct code_step *step = code->entry < 0 ? NULL : &code->steps[code->entry];
    return !step || (step->kind == STEP_RANGE && step->next[false] < 0 && step->next[true] < 0);
}
