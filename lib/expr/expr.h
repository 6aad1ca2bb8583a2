/* The expression language of tk-expr(5): named values, and a condition that may use them.
 *
 * Text is parsed once, then compiled for each record type. */
#ifndef TK_EXPR_EXPR_H
#define TK_EXPR_EXPR_H

#include "base/counters.h"
#include "stream/names.h"
#include "stream/record.h"

struct expr;
struct expr_code;

/* With no definitions, and a condition that is always true. */
struct expr *expr_new(void) RETURNS_NONNULL;
/* Free its codes first. Accepts NULL. */
void expr_free(struct expr *expr);

/* Both copy their text, which sees the names defined before it in place of a record's own. After a
 * failure, only expr_caret and expr_free may be called. */
bool expr_define(struct expr *expr, const char *name, const char *text);
bool expr_set_condition(struct expr *expr, const char *text);
/* Two lines for a terminal: the text that failed, and a caret under the place. */
const char *expr_caret(struct expr *expr);

size_t expr_definition_count(const struct expr *expr);
const char *expr_definition_name(const struct expr *expr, size_t index);
/* The last definition of that name, or -1. */
ptrdiff_t expr_find_definition(const struct expr *expr, const char *name);

/* Registers the fields that are read from records. */
void expr_want_names(const struct expr *expr, struct names *names);

/* Sets the error to the next part that made sense for none of the types compiled so far, such as a
 * string compared with a number. Each is reported once; false if there are no more. */
bool expr_next_doubt(struct expr *expr);
/* Whether the condition could be true of any record so far. Unlike expr_is_never, it knows whether
 * the strings that met numbers were decimals. */
bool expr_can_match(const struct expr *expr);
/* False, with an error, once a test or a definition has met a value past a limit. */
bool expr_ok(const struct expr *expr);
/* Adds how often a result was absent for overflow or division by zero. */
void expr_add_counts(const struct expr *expr, struct counters *counters);

/* The code can be run while the type lasts, and freed at any time. */
struct expr_code *expr_compile(struct expr *expr, const struct type *type) RETURNS_NONNULL;
/* Accepts NULL. */
void expr_code_free(struct expr_code *code);

/* False, with an error, if the expression has no meaning for the type: it mixes ticks with
 * nanoseconds. */
bool expr_check(const struct expr_code *code);

/* Whether the condition holds. */
bool expr_test(const struct expr_code *code, const struct record *record);
/* After expr_test on that record: a value for each definition, valid until the next test. */
const struct value *expr_compute(const struct expr_code *code, const struct record *record);

enum hint expr_hint(const struct expr_code *code, size_t definition);
/* False if the type lacks a field without which that definition has no value. */
bool expr_applies(const struct expr_code *code, size_t definition);
/* Whether the condition is false for the type, whatever a row holds. */
bool expr_is_never(const struct expr_code *code);
/* Whether it is true of every row of the type. */
bool expr_is_always(const struct expr_code *code);
/* Whether the condition reads no field but these, once what the type settles is folded away. That
 * includes `_event`, `_trace` and whether a field is there. Definitions are followed. */
bool expr_uses_only(const struct expr_code *code, const char *const *names, size_t count);

/* A range test on some bits of a row, which takes no branch. A zeroed gate lets every row pass. */
struct gate {
    uint64_t mask, sign, low, span;
    size_t offset;
};

#define CLOSED_GATE ((struct gate){.low = 1})

static ALWAYS_INLINE bool gate_passes(const struct gate *gate, const char *row)
{
    return ((load_u64(row + gate->offset) & gate->mask) ^ gate->sign) - gate->low <= gate->span;
}

/* The condition is false for rows that do not pass it. */
struct gate expr_gate(const struct expr_code *code);
/* Whether it is also true for all that do. */
bool expr_gate_decides(const struct expr_code *code);

#endif
