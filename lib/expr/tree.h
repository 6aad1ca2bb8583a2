/* Inside lib/expr: the parsed tree, and its form for one type. */
#ifndef TK_EXPR_TREE_H
#define TK_EXPR_TREE_H

#include "base/text.h"
#include "stream/record.h"

enum {
    TEXT_LIMIT = 128 * 1024,
    NODE_LIMIT = 2048, /* also bounds the recursion over a tree */
    NESTING_LIMIT = 100,
    REGEX_COUNT_LIMIT = 64,
};

enum op {
    OP_LITERAL,
    OP_FIELD,
    OP_DEFINED,

    /* These have a value even if an operand has none. */
    OP_NOT,
    OP_AND,
    OP_OR,
    OP_CHOOSE,
    OP_HAS,

    /* These are false if an operand is absent. */
    OP_EQUAL,
    OP_UNEQUAL,
    OP_LESS,
    OP_AT_MOST,
    OP_GREATER,
    OP_AT_LEAST,
    OP_IN,
    OP_MATCH,

    /* These are absent if an operand is. */
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_FLOOR_DIVIDE,
    OP_REMAINDER,
    OP_BIT_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_NEGATE,
    OP_ABS,
    OP_ROUND,
    OP_MIN,
    OP_MAX,
    OP_INT,
    OP_FLOAT,
    OP_INDEX,
    OP_LENGTH,
    OP_STRING,
    OP_REPLACE,
};

static inline bool op_is_comparison(enum op op)
{
    return op >= OP_EQUAL && op <= OP_AT_LEAST;
}

static inline bool op_is_test(enum op op)
{
    return op >= OP_EQUAL && op <= OP_MATCH;
}

/* Whether it takes text such as 45.5 as a number, even with no other number at hand. */
static inline bool op_computes(enum op op)
{
    return (op >= OP_LESS && op <= OP_AT_LEAST) || (op >= OP_ADD && op <= OP_MAX);
}

/* A set of value kinds. Absent is in none. */
enum {
    KINDS_INT = 1 << VALUE_INT,
    KINDS_FLOAT = 1 << VALUE_FLOAT,
    KINDS_NUMBER = KINDS_INT | KINDS_FLOAT,
    KINDS_STRING = 1 << VALUE_STRING,
    KINDS_ARRAY = 15 << VALUE_INT_ARRAY,
};

static inline unsigned kinds_of(enum value_kind kind)
{
    return kind == VALUE_UINT ? KINDS_INT : kind ? 1U << kind : 0;
}

/* What the types so far have made of a node. */
enum seen {
    SEEN_FIT = 1,
    SEEN_MISFIT = 2,   /* operands of the wrong kinds */
    SEEN_MISSING = 4,  /* a field that it needs is not declared */
    SEEN_DECLARED = 8, /* all are, though they may be absent */
    SEEN_TOLD = 16,
    SEEN_UNITLESS = 32, /* it compares a time with a fraction of a nanosecond */
    SEEN_DECIMAL = 64,  /* where it wanted a number, it met a string that spells a decimal */
    SEEN_WORD = 128,    /* the same, but any other string */
};

struct expr_node {
    enum op op;
    size_t index; /* in the expression's nodes */
    size_t operand_count;
    struct expr_node *operands[3];
    const char *start, *end; /* its text */

    struct value value; /* of a literal */
    enum hint hint;
    struct buffer text; /* a field's name, or the bytes of a string value */
    size_t definition;
    bool may_be_word;  /* a field that stands where a string might have been meant */
    struct value *set; /* sorted; owns its strings */
    size_t set_count, set_capacity;
    unsigned set_kinds;
    struct pattern *pattern;

    /* If it reads one field and nothing else, its truth is remembered for each string there. */
    const struct expr_node *sole_field;
    bool reads_more;
    struct string_memo truths;

    unsigned seen, misfit_kinds[2];
};

/* How much of its text a message quotes. */
static inline int node_shown_size(const struct expr_node *node)
{
    return (int)MIN(node->end - node->start, 200);
}

struct definition {
    char *name;
    const struct expr_node *root;
};

struct expr {
    struct expr_node **nodes; /* operands come before their users */
    size_t node_count, node_capacity, regex_count;
    struct definition *definitions;
    size_t definition_count, definition_capacity;
    const struct expr_node *condition; /* or NULL */
    bool condition_uses_definitions;

    struct list texts;
    const char *error_at; /* in the last of them */
    struct buffer caret;

    struct value *values; /* of the definitions, for the current record */
    uint64_t undefined_count;
    bool can_match_without_decimals;
    const struct expr_node *overtaxed; /* a regular expression that met too long a string */
};

/* The last definition of that name, or -1. */
static inline ptrdiff_t tree_find_definition(const struct expr *expr, const char *name)
{
    for (size_t i = expr->definition_count; i--;)
        if (strcmp(expr->definitions[i].name, name) == 0)
            return (ptrdiff_t)i;
    return -1;
}

/* A node as it is for one type. What is known in advance has become a literal. */
struct term {
    enum op op;
    enum hint hint;
    unsigned kinds; /* that it may have */
    bool missing;
    bool needs_decimals; /* it has no value, or is false, unless a string spells a decimal */
    bool counts_ticks;   /* unlike the hint, this outlasts int() and float() */
    bool mixes_clocks;   /* one operand counts ticks, and the other nanoseconds */
    struct expr_node *node;
    const struct term *operands[3];
    union {
        struct value value;
        struct column column;
    };
};

#endif
