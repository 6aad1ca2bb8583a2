#include "base/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/bytes.h"
#include "base/error.h"

#define EIGHT_ZEROS UINT64_C(0x3030303030303030)
#define HUNDRED_MILLION 100000000

/* The eight digits of x, one a byte, the first in the lowest: halves, then pairs, then digits. */
static ALWAYS_INLINE uint64_t spread_digits(uint32_t x)
{
    uint64_t halves = x / 10000 | (uint64_t)(x % 10000) << 32;
    uint64_t hundreds = halves * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    uint64_t pairs = hundreds | (halves - hundreds * 100) << 16;
    uint64_t tens = pairs * 103 >> 10 & UINT64_C(0x000f000f000f000f);
    return tens | (pairs - tens * 10) << 8;
}

static ALWAYS_INLINE char *put_eight(char *to, uint32_t x)
{
    store_u64(to, spread_digits(x) + EIGHT_ZEROS);
    return to + 8;
}

static ALWAYS_INLINE char *put_up_to_eight(char *to, uint32_t x)
{
    uint64_t digits = spread_digits(x);
    int zeros = __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    store_u64(to, (digits + EIGHT_ZEROS) >> 8 * zeros);
    return to + 8 - zeros;
}

char *put_uint(char *to, uint64_t x)
{
    if (x < HUNDRED_MILLION)
        return put_up_to_eight(to, (uint32_t)x);
    uint64_t high = x / HUNDRED_MILLION;
    if (high < HUNDRED_MILLION)
        to = put_up_to_eight(to, (uint32_t)high);
    else
        to = put_eight(put_up_to_eight(to, (uint32_t)(high / HUNDRED_MILLION)),
                       (uint32_t)(high % HUNDRED_MILLION));
    return put_eight(to, (uint32_t)(x % HUNDRED_MILLION));
}

/* Writes a minus if one is due, and returns the magnitude. */
static uint64_t put_sign(char **to, int64_t x)
{
    **to = '-';
    *to += x < 0;
    return x < 0 ? -(uint64_t)x : (uint64_t)x;
}

char *put_int(char *to, int64_t x)
{
    uint64_t magnitude = put_sign(&to, x);
    return put_uint(to, magnitude);
}

char *put_hex(char *to, uint64_t x)
{
    *to++ = '0';
    *to++ = 'x';
    for (int shift = (63 - __builtin_clzll(x | 1)) & ~3; shift >= 0; shift -= 4)
        *to++ = "0123456789abcdef"[x >> shift & 15];
    return to;
}

char *put_float(char *to, double x)
{
    int size = 0;
    for (int digits = 15; digits <= 17; digits++) {
        size = snprintf(to, NUMBER_ROOM, "%.*g", digits, isnan(x) ? fabs(x) : x);
        if (strtod(to, NULL) == x)
            break;
    }
    return to + size;
}

char *put_seconds(char *to, int64_t ns)
{
    uint64_t magnitude = put_sign(&to, ns);
    uint32_t fraction = (uint32_t)(magnitude % NS_PER_SECOND);
    to = put_uint(to, magnitude / NS_PER_SECOND);
    *to++ = '.';
    *to++ = (char)('0' + fraction / HUNDRED_MILLION);
    return put_eight(to, fraction % HUNDRED_MILLION);
}

static const struct unit {
    const char *name;
    int64_t ns;
} units[] = {
    {"ns", 1},
    {"us", 1000},
    {"ms", NS_PER_MS},
    {"s", NS_PER_SECOND},
    {"m", 60 * NS_PER_SECOND},
    {"min", 60 * NS_PER_SECOND},
    {"h", 3600 * NS_PER_SECOND},
    {"\u00b5s", 1000},
    {"\u03bcs", 1000},
};

char *put_duration(char *to, int64_t ns)
{
    uint64_t magnitude = put_sign(&to, ns), step = 1;
    while (magnitude / step >= 10000 && step < NS_PER_SECOND)
        step *= 10;
    magnitude = (magnitude + step / 2) / step * step;
    const struct unit *unit = units;
    while (unit->ns < NS_PER_SECOND && magnitude >= (uint64_t)unit[1].ns)
        unit++;
    uint64_t scale = (uint64_t)unit->ns, rest = magnitude % scale;
    to = put_uint(to, magnitude / scale);
    if (rest)
        *to++ = '.';
    for (; rest; rest %= scale) {
        scale /= 10;
        *to++ = (char)('0' + rest / scale);
    }
    return stpcpy(to, unit->name);
}

bool parse_uint(const char *text, size_t size, uint64_t *x)
{
    bool hex = size > 2 && text[0] == '0' && (text[1] | 0x20) == 'x';
    unsigned base = hex ? 16 : 10;
    *x = 0;
    for (size_t i = hex ? 2 : 0; i < size; i++) {
        unsigned digit = (unsigned)(text[i] - '0'), letter = (unsigned)((text[i] | 0x20) - 'a');
        if (digit > 9)
            digit = letter < 6 ? letter + 10 : base;
        if (digit >= base || __builtin_mul_overflow(*x, base, x) ||
            __builtin_add_overflow(*x, digit, x))
            return false;
    }
    return size > 0;
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at;
}

static int64_t find_unit(const char *at, const char *end)
{
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strlen(units[i].name) == (size_t)(end - at) &&
            memcmp(units[i].name, at, (size_t)(end - at)) == 0)
            return units[i].ns;
    return 0;
}

bool parse_time(const char *text, size_t size, int64_t *ns)
{
    const char *end = text + size, *digits = text + (size && *text == '-');
    const char *point = skip_digits(digits, end);
    const char *fraction = point + (point < end && *point == '.');
    const char *suffix = skip_digits(fraction, end);
    int64_t unit = point == end ? 1 : find_unit(suffix, end);
    int shown = (int)MIN(size, 60);
    if (!unit || (point == digits && suffix == fraction))
        return error_set("'%.*s' is not a time; give a number and a unit, such as 250us or 1.5s",
                         shown, text);
    /* From the last digit back, so that every step is exact. */
    int64_t part = 0;
    for (const char *at = suffix; at > fraction; part /= 10) {
        part += (*--at - '0') * unit;
        if (part % 10)
            return error_set("'%.*s' is not a whole number of nanoseconds", shown, text);
    }
    uint64_t whole = 0;
    if ((point > digits && !parse_uint(digits, (size_t)(point - digits), &whole)) ||
        __builtin_mul_overflow(whole, unit, ns) || __builtin_add_overflow(*ns, part, ns))
        return error_set("'%.*s' is too long a time: the limit is 292 years", shown, text);
    if (digits > text)
        *ns = -*ns;
    return true;
}

int64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}
