/* Expressions made of random tokens: each is refused, or its quick test agrees with its value. */
#include <stdlib.h>

#include "unit.h"

#include "base/error.h"
#include "expr/expr.h"

static const char *const operands[] = {
    "n",
    "big",
    "s",
    "f",
    "load",
    "load1",
    "none",
    "_event",
    "0",
    "-1",
    "255",
    "2.5",
    "1ms",
    "0xffffffffffffffff",
    "\"ab\"",
    "''",
    "len(s)",
    "str(load)",
    "has(none)",
    "load[n]",
    "sub(s, 'a|(b)', '\\1')",
    "(s ~ 'a*')",
    "(n in (-3, 1, 'ab'))",
    "round(f)",
    "min(n, f)",
};
static const char *const operators[] = {
    "+",  "-",  "*", "/",  "//", "%",  "&",    "|",     "^",     "<<",  ">>",
    "==", "!=", "<", ">=", "&&", "||", "&& !", "? n :", "? 0 :", "* -",
};
static const char *const regex_parts[] = {
    "a",     "b",  ".", "(", "(",     ")", ")",   "|", "*",   "+",   "?",  "{2}",
    "{1,9}", "{,", "^", "$", "[a-c]", "[", "[[:", "]", "\\d", "\\b", "\\", "()",
};

#define ANY(array, seed) ((array)[next_random(seed) % COUNT_OF(array)])

static struct string_table strings;
static char row[64 + PADDING];
static struct record record = {.row = row, .strings = &strings};

static int make_record(void **state __attribute__((unused)))
{
    static const struct field_spec fields[] = {
        {"n", STORAGE_I8, HINT_NONE},           {"big", STORAGE_U64, HINT_HEX},
        {"s", STORAGE_STRING, HINT_NONE},       {"f", STORAGE_FLOAT, HINT_DURATION},
        {"load", STORAGE_INT_ARRAY, HINT_NONE}, {"then", STORAGE_U64, HINT_TICK},
    };
    struct buffer encoded = {0};
    type_encode(&encoded, "event", NULL, 0, fields, COUNT_OF(fields));
    const struct type *type = record.type = type_decode(0, encoded.data, encoded.size);
    buffer_free(&encoded);
    string_table_init(&strings);
    row[type->fields[0].offset] = (char)-3;
    store_u64(row + type->fields[1].offset, UINT64_MAX - 1);
    store_u16(row + type->fields[2].offset, string_table_add(&strings, "ab\0aab", 6));
    store_u64(row + type->fields[3].offset, float_bits(-0.75));
    store_u16(row + type->fields[4].offset, string_table_add(&strings, "12345678abcdefgh", 16));
    return 0;
}

static int free_record(void **state __attribute__((unused)))
{
    free((void *)record.type);
    string_table_free(&strings);
    return 0;
}

/* All the steps in one call, for the record: appends the plain text of the value to `out`, and says
 * whether it holds as a condition. False if the text does not parse. */
static bool evaluate(const char *text, struct buffer *out, bool *holds)
{
    struct expr *expr = expr_new();
    bool ok = expr_set_condition(expr, text) && expr_define(expr, "", text);
    if (ok) {
        struct expr_code *code = expr_compile(expr, record.type);
        struct gate gate = expr_gate(code);
        *holds =
            (expr_test(code, &record) || expr_gate_decides(code)) && gate_passes(&gate, record.row);
        value_format(out, *expr_compute(code, &record));
        expr_code_free(code);
        while (expr_next_doubt(expr))
            ;
    } else {
        expr_caret(expr);
    }
    expr_free(expr);
    return ok;
}

/* Whether the text parses. */
static bool check(const char *text)
{
    struct buffer truth = {0}, value = {0};
    bool holds, ignored;
    buffer_format(&truth, "!!(%s)", text);
    bool parses = evaluate(text, &value, &holds);
    value.size = 0;
    if (parses && evaluate(buffer_text(&truth), &value, &ignored) &&
        strcmp(buffer_text(&value), holds ? "1" : "0") != 0)
        fail_msg("the test and the value of %s differ", text);
    assert_true(parses || *error_text());
    buffer_free(&truth);
    buffer_free(&value);
    return parses;
}

TEST(random_expressions)
{
    struct buffer text = {0};
    size_t parsed = 0;
    for (uint64_t round = 0, seed = 1; round < 4000; round++) {
        text.size = 0;
        for (uint64_t left = next_random(&seed) % 4; left; left--) {
            buffer_add_text(&text, ANY(operands, &seed));
            buffer_format(&text, " %s ", ANY(operators, &seed));
        }
        buffer_add_text(&text, ANY(operands, &seed));
        if (round % 4 == 0) {
            size_t at = (size_t)(next_random(&seed) % text.size);
            text.data[at] = (char)next_random(&seed);
        }
        parsed += check(buffer_text(&text));
    }
    assert_in_range(parsed, 2000, 3900);
    buffer_free(&text);
}

TEST(random_regular_expressions)
{
    struct buffer text = {0};
    size_t parsed = 0;
    for (uint64_t round = 0, seed = 2; round < 4000; round++) {
        text.size = 0;
        buffer_add_text(&text, round % 2 ? "(s =~ '" : "gsub(s, '");
        for (uint64_t left = next_random(&seed) % 10; left; left--)
            buffer_add_text(&text, ANY(regex_parts, &seed));
        buffer_add_text(&text, round % 2 ? "')" : "', '<\\0>')");
        parsed += check(buffer_text(&text));
    }
    assert_in_range(parsed, 500, 3500);
    buffer_free(&text);
}

/* What is known of a condition before any row, with `twice` defined as n + n and `late` as
 * then + 1. */
static void assert_known(const char *text, bool always, bool uses_only_n, bool is_valid)
{
    struct expr *expr = expr_new();
    assert_true(expr_define(expr, "twice", "n + n") && expr_define(expr, "late", "then + 1") &&
                expr_set_condition(expr, text));
    struct expr_code *code = expr_compile(expr, record.type);
    if (expr_is_always(code) != always || expr_check(code) != is_valid ||
        expr_uses_only(code, (const char *const[]){"n"}, 1) != uses_only_n)
        fail_msg("%s", text);
    expr_code_free(code);
    expr_free(expr);
}

TEST(the_fields_that_a_condition_reads)
{
    assert_known("_event == 'event' || s == 'a'", true, true, true);
    assert_known("has(s) && n <= 127", true, true, true);
    assert_known("_event == 'other' && s == 'a' || n in (1, 2)", false, true, true);
    assert_known("twice == 4 || none > big", false, true, true);
    assert_known("(has(s) ? n : big) % 2", false, true, true);
    assert_known("n == 1 && big & 4", false, false, true);
    assert_known("n == 1 || s ~ 'a*'", false, false, true);
    assert_known("late > n", false, false, true);
}

TEST(ticks_do_not_mix_with_nanoseconds)
{
    static const char *const mixed[] = {"then > 1s",         "late - then < 1ms", "then + f",
                                        "float(then) / 1us", "then in (1, 2s)",   "n ? then : f",
                                        "max(-then * 2, f)"};
    for (size_t i = 0; i < COUNT_OF(mixed); i++)
        assert_known(mixed[i], false, false, false);
    assert_non_null(strstr(error_text(), "--clock-rate"));
    assert_known("then > 100 && then * 40ns > 1ms && late / then * f > 1ms", false, false, true);
}

/* Linux refuses so long an argument, unless its pages are larger than 4 KiB. */
TEST(text_past_the_limit)
{
    struct buffer text = {0};
    buffer_add_text(&text, "1");
    buffer_repeat(&text, " ", 128 * 1024);
    struct expr *expr = expr_new();
    assert_false(expr_set_condition(expr, buffer_text(&text)));
    assert_non_null(strstr(error_text(), "limit of 128 KiB"));
    expr_free(expr);
    buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_expressions),
        cmocka_unit_test(random_regular_expressions),
        cmocka_unit_test(the_fields_that_a_condition_reads),
        cmocka_unit_test(ticks_do_not_mix_with_nanoseconds),
        cmocka_unit_test(text_past_the_limit),
    };
    return cmocka_run_group_tests(tests, make_record, free_record);
}
