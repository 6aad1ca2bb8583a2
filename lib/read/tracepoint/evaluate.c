#include "read/tracepoint/evaluate.h"

#include <stdlib.h>

#include "base/number.h"

enum { LABEL_DEPTH_LIMIT = 200 };

/* After the first failure the text counts as ended, so all later steps fail too. */
struct evaluation {
    struct span rest;
    const char *variable;
    uint64_t number;
    int depth;
    bool failed;
};

struct label_term {
    bool is_text;
    uint64_t number;
    char text[LABEL_ROOM];
};

static struct label_term conditional(struct evaluation *state);

static void require(struct evaluation *state, bool condition)
{
    if (!condition) {
        state->failed = true;
        state->rest.at = state->rest.end;
    }
}

static bool take(struct evaluation *state, const char *token)
{
    span_take_all(&state->rest, is_blank);
    return span_take(&state->rest, token);
}

static void expect(struct evaluation *state, const char *token)
{
    require(state, take(state, token));
}

static uint64_t as_number(struct evaluation *state, struct label_term term)
{
    require(state, !term.is_text);
    return term.number;
}

static void append(struct evaluation *state, char *text, struct span more)
{
    size_t size = strlen(text);
    require(state, size + span_size(more) < LABEL_ROOM);
    if (!state->failed) {
        memcpy(text + size, more.at, span_size(more));
        text[size + span_size(more)] = '\0';
    }
}

static bool is_in_string(char c)
{
    return c != '"' && c != '\\';
}

/* The list of __print_flags, which has a separator, or of __print_symbolic. What no entry names is
 * given in hexadecimal, as the kernel does. */
static struct label_term look_up(struct evaluation *state, bool is_flags)
{
    struct label_term result = {.is_text = true}, separator = {0};
    uint64_t number = as_number(state, conditional(state));
    if (is_flags) {
        expect(state, ",");
        separator = conditional(state);
    }
    bool found = false;
    while (take(state, ",") && take(state, "{")) {
        if (take(state, "}"))
            continue;
        uint64_t key = as_number(state, conditional(state));
        expect(state, ",");
        struct label_term name = conditional(state);
        expect(state, "}");
        if (name.is_text &&
            (is_flags ? number && (number & key) == key : !found && number == key)) {
            append(state, result.text, span_of(found ? separator.text : ""));
            append(state, result.text, span_of(name.text));
            number &= ~key;
            found = true;
        }
    }
    expect(state, ")");
    if (is_flags ? number != 0 : !found) {
        char digits[NUMBER_ROOM];
        append(state, result.text, span_of(found ? separator.text : ""));
        append(state, result.text, (struct span){digits, put_hex(digits, number)});
    }
    return result;
}

static uint64_t literal(struct evaluation *state)
{
    char digits[LABEL_ROOM] = "", *end;
    append(state, digits, span_take_all(&state->rest, is_word_part));
    uint64_t number = strtoull(digits, &end, 0);
    require(state, end != digits && strspn(end, "uUlL") == strlen(end));
    return number;
}

static struct label_term operand(struct evaluation *state)
{
    struct label_term term = {0};
    require(state, ++state->depth < LABEL_DEPTH_LIMIT);
    if (take(state, "((void *)0)") || take(state, "NULL")) {
        term.number = 0;
    } else if (take(state, "(")) {
        term = conditional(state);
        expect(state, ")");
    } else if (take(state, "\"")) {
        term.is_text = true;
        append(state, term.text, span_take_all(&state->rest, is_in_string));
        expect(state, "\"");
    } else if (take(state, "-")) {
        term.number = -as_number(state, operand(state));
    } else if (take(state, "~")) {
        term.number = ~as_number(state, operand(state));
    } else if (take(state, "!")) {
        term.number = !as_number(state, operand(state));
    } else if (take(state, "REC->")) {
        require(state, span_is(span_take_all(&state->rest, is_word_part), state->variable));
        term.number = state->number;
    } else if (take(state, "__print_flags(")) {
        term = look_up(state, true);
    } else if (take(state, "__print_symbolic(")) {
        term = look_up(state, false);
    } else {
        term.number = literal(state);
    }
    state->depth--;
    return term;
}

/* Where one spelling begins another, the longer is first. */
static const struct {
    const char *spelling;
    char code;
    int precedence;
} operators[] = {
    {"||", 'o', 1}, {"&&", 'a', 2}, {"|", '|', 3},  {"^", '^', 4}, {"&", '&', 5}, {"==", '=', 6},
    {"!=", '!', 6}, {"<<", '<', 7}, {">>", '>', 7}, {"+", '+', 8}, {"-", '-', 8}, {"*", '*', 9},
};

static uint64_t apply(char code, uint64_t a, uint64_t b)
{
    switch (code) {
    case 'o':
        return a || b;
    case 'a':
        return a && b;
    case '|':
        return a | b;
    case '^':
        return a ^ b;
    case '&':
        return a & b;
    case '=':
        return a == b;
    case '!':
        return a != b;
    case '<':
        return b < 64 ? a << b : 0;
    case '>':
        return b < 64 ? a >> b : 0;
    case '+':
        return a + b;
    case '-':
        return a - b;
    default:
        return a * b;
    }
}

static struct label_term binary(struct evaluation *state, int least)
{
    for (struct label_term left = operand(state);;) {
        size_t i = 0;
        span_take_all(&state->rest, is_blank);
        while (i < COUNT_OF(operators) && !span_begins(state->rest, operators[i].spelling))
            i++;
        if (i == COUNT_OF(operators) || operators[i].precedence < least)
            return left;
        expect(state, operators[i].spelling);
        uint64_t right = as_number(state, binary(state, operators[i].precedence + 1));
        left.number = apply(operators[i].code, as_number(state, left), right);
    }
}

static struct label_term conditional(struct evaluation *state)
{
    require(state, ++state->depth < LABEL_DEPTH_LIMIT);
    struct label_term term = binary(state, 0);
    if (take(state, "?")) {
        struct label_term yes = conditional(state);
        expect(state, ":");
        struct label_term no = conditional(state);
        term = as_number(state, term) ? yes : no;
    }
    state->depth--;
    return term;
}

bool evaluate_label(struct span arguments, const char *variable, uint64_t number,
                    char label[LABEL_ROOM])
{
    struct evaluation state = {.rest = arguments, .variable = variable, .number = number};
    *label = '\0';
    do {
        struct label_term term = conditional(&state);
        require(&state, term.is_text);
        append(&state, label, span_of(term.text));
    } while (take(&state, ","));
    return !state.failed && span_is_empty(state.rest);
}
