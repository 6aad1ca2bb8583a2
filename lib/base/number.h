/* Numbers and times to and from text, whatever the locale. Times never pass through a float. */
#ifndef TK_BASE_NUMBER_H
#define TK_BASE_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)

/* Each put_ function needs this much room at `to`, may scribble on all of it, adds no NUL, and
 * returns the end of its text. */
enum { NUMBER_ROOM = 40 };

char *put_uint(char *to, uint64_t x);
char *put_int(char *to, int64_t x);
/* 0x1f */
char *put_hex(char *to, uint64_t x);
/* The fewest digits, from 15, that read back as the same double; `nan`, `inf`, `-inf`. */
char *put_float(char *to, double x);
/* 15.008287070 */
char *put_seconds(char *to, int64_t ns);
/* For people, rounded to four digits: 950ns, 185.5us, 34.96ms, 2s. parse_time reads it back. */
char *put_duration(char *to, int64_t ns);

/* Decimal digits, or hexadecimal after 0x. False unless that is the whole text and it fits. */
bool parse_uint(const char *text, size_t size, uint64_t *x);

/* A decimal number and a unit (ns, us, µs, ms, s, m or min, h), or a bare integer of nanoseconds.
 * Sets an error for anything else, and for what is not a whole number of nanoseconds. */
bool parse_time(const char *text, size_t size, int64_t *ns);

/* Arithmetic on times from a file, which may hold anything: it stops at the ends of the range. */
static inline int64_t time_add(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? (b < 0 ? INT64_MIN : INT64_MAX) : sum;
}

static inline int64_t time_subtract(int64_t a, int64_t b)
{
    int64_t difference;
    return __builtin_sub_overflow(a, b, &difference) ? (b < 0 ? INT64_MAX : INT64_MIN) : difference;
}

/* The greatest multiple of `step`, which is positive, that is not above `time`. */
static inline int64_t time_floor(int64_t time, int64_t step)
{
    int64_t rest = time % step;
    return time_subtract(time, rest < 0 ? rest + step : rest);
}

/* Nanoseconds of wall time from an arbitrary start, good to a few milliseconds. */
int64_t clock_now(void);

#endif
