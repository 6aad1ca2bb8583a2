#include "read/csv/numeral.h"

#include <errno.h>
#include <math.h>

#include "base/number.h"

enum { NUMERAL_LIMIT = 64, FLOAT_DIGITS = 17 };

static const char *skip_digits(const char *at)
{
    while (*at >= '0' && *at <= '9')
        at++;
    return at;
}

/* As C, Python, R and JavaScript write them; "Nan" is more likely a person. */
static bool is_named_float(struct csv_cell cell)
{
    static const char *const names[] = {"nan", "NaN",  "inf",      "-inf",
                                        "Inf", "-Inf", "Infinity", "-Infinity"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (*cell.text == *names[i] && cell.size == strlen(names[i]) &&
            memcmp(cell.text, names[i], cell.size) == 0)
            return true;
    return false;
}

static struct numeral of_kind(enum numeral_kind kind)
{
    return (struct numeral){.kind = kind};
}

/* Digits among points, commas, apostrophes and spaces, the no-break ones too. */
static struct numeral scan_other(struct csv_cell cell)
{
    size_t sign = *cell.text == '-' || *cell.text == '+';
    bool alike = sign + strspn(cell.text + sign, "0123456789.,' \u00a0\u202f") >= cell.size &&
                 strcspn(cell.text, "0123456789") < cell.size;
    return of_kind(alike ? NUMERAL_LOOKALIKE : NUMERAL_NONE);
}

static struct numeral scan_integer(const char *digits, size_t size, bool negative)
{
    uint64_t x = 0;
    for (size_t i = 0; i < size; i++)
        x = x * 10 + (uint64_t)(digits[i] - '0');
    if ((size > 19 && !parse_uint(digits, size, &x)) || (negative && x > UINT64_C(1) << 63))
        return of_kind(NUMERAL_LOOKALIKE);
    if (negative && !x)
        return of_kind(NUMERAL_FLOAT);
    return (struct numeral){NUMERAL_INTEGER,
                            .integer = negative ? value_int((int64_t)-x) : value_uint(x)};
}

static struct numeral scan_decimal(struct csv_cell cell, const char *digits, const char *point)
{
    const char *end = cell.text + cell.size, *at = point;
    struct numeral numeral = {.kind = NUMERAL_FRACTION};
    if (*point == '.' || *point == ',') {
        at = skip_digits(point + 1);
        numeral.mark = *point;
        numeral.places = (size_t)(at - point - 1);
    }
    if (numeral.places && at == end) {
        numeral.may_be_grouped =
            numeral.places == 3 && point > digits && point - digits <= 3 && *digits != '0';
        return numeral;
    }
    if (at == end || (*at | 0x20) != 'e' || (point == digits && !numeral.places))
        return scan_other(cell);
    const char *exponent = at + 1 + (at[1] == '-' || at[1] == '+');
    if (exponent >= end || skip_digits(exponent) != end)
        return of_kind(NUMERAL_NONE);
    /* With neither a point nor a sign, as in 1e5, it is as likely a name or a hash. */
    numeral.kind = numeral.places || exponent > at + 1 ? NUMERAL_FLOAT : NUMERAL_LOOKALIKE;
    return numeral;
}

struct numeral numeral_scan(struct csv_cell cell)
{
    if (!cell.size)
        return of_kind(NUMERAL_NONE);
    if (cell.size >= NUMERAL_LIMIT)
        return scan_other(cell);
    const char *digits = cell.text + (*cell.text == '-'), *point = skip_digits(digits);
    size_t size = (size_t)(point - digits);
    uint64_t x;
    if (!size && *digits > '9')
        return of_kind(is_named_float(cell) ? NUMERAL_FLOAT : NUMERAL_NONE);
    if (size > 1 && *digits == '0')
        return scan_other(cell);
    if (size && point == cell.text + cell.size)
        return scan_integer(digits, size, digits > cell.text);
    if ((*point | 0x20) == 'x' && parse_uint(cell.text, cell.size, &x))
        return (struct numeral){NUMERAL_HEX, .integer = value_uint(x)};
    return scan_decimal(cell, digits, point);
}

static void copy_with_point(char copy[NUMERAL_LIMIT], struct csv_cell cell)
{
    for (size_t i = 0; i < cell.size; i++)
        copy[i] = (char)(cell.text[i] == ',' ? '.' : cell.text[i]);
    copy[cell.size] = '\0';
}

static size_t significant_digits(const char *text)
{
    size_t count = 0, kept = 0;
    for (const char *at = text + strspn(text, "-0."); *at && (*at | 0x20) != 'e'; at++) {
        count += *at != '.';
        kept = *at > '0' ? count : kept;
    }
    return kept;
}

struct value numeral_value(struct numeral numeral, struct csv_cell cell)
{
    if (numeral.integer.kind)
        return numeral.integer;
    char text[NUMERAL_LIMIT];
    copy_with_point(text, cell);
    size_t whole = cell.size - numeral.places - 1;
    if (numeral.kind == NUMERAL_FRACTION && strspn(text + whole + 1, "0") == numeral.places) {
        struct value integer = numeral_scan((struct csv_cell){text, whole}).integer;
        if (integer.kind)
            return integer;
    }
    errno = 0;
    double x = strtod(text, NULL);
    bool out_of_range = errno == ERANGE && (x == 0 || isinf(x));
    return out_of_range || significant_digits(text) > FLOAT_DIGITS ? NO_VALUE : value_float(x);
}

bool numeral_seconds(struct csv_cell cell, int64_t *ns)
{
    char text[NUMERAL_LIMIT];
    copy_with_point(text, cell);
    text[cell.size] = 's';
    return parse_time(text, cell.size + 1, ns);
}
