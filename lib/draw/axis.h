/* Round numbers, and axes that are marked with them. */
#ifndef TK_DRAW_AXIS_H
#define TK_DRAW_AXIS_H

#include "base/text.h"
#include "stream/type.h"

enum scale { SCALE_DEFAULT, SCALE_LINEAR, SCALE_LOG, SCALE_LOG2 };

/* x * 10^power, so that 3 and -1 give the double that reads 0.3. */
double times_ten_to(double x, int power);

struct round_step {
    double lead;
    int power;
};

/* The least of 1, 2 or 5 times a power of ten that is not below x, which is positive. */
struct round_step step_at_least(double x);

/* Appends a round number with its unit and all the digits that it needs: 20us, 1.5ms, 15.25s. */
void label_number(struct buffer *out, struct value number, enum hint hint);
/* 1,895 */
void label_count(struct buffer *out, uint64_t count);

/* A count, or a sum of weights in their unit. */
void label_amount(struct buffer *out, uint64_t amount, enum hint unit);
/* A percentage: <0.1%, 12.5%, 100%. It never rounds to 0% or to 100%. */
void label_share(struct buffer *out, uint64_t part, uint64_t whole);
/* Moves the text to the list, and returns it. */
const char *label_keep(struct list *texts, struct buffer *text);

enum { TICK_LIMIT = 40, TICK_LABEL_SIZE = 48 };

struct axis {
    double low, high; /* their logarithms, on a log scale */
    bool is_log;
    size_t count;
    struct tick {
        double place; /* from 0 at `low` to 1 at `high` */
        char label[TICK_LABEL_SIZE];
    } ticks[TICK_LIMIT];
};

/* From exactly `low` to `high`, with at most about `most` ticks. On a log scale both are positive.
 */
void axis_over(struct axis *axis, double low, double high, bool is_log, enum hint hint,
               size_t most);
/* The same, widened to round ends. */
void axis_around(struct axis *axis, double low, double high, bool is_log, enum hint hint,
                 size_t most);
/* Times, with labels that fit side by side in that many characters. To place a time on it, give
 * axis_place its time_distance from `from`. */
void axis_of_time(struct axis *axis, int64_t from, int64_t to, enum hint clock, size_t characters);

/* From 0 to 1; what lies outside is put at the nearer end. */
double axis_place(const struct axis *axis, double x);

static inline double time_distance(int64_t from, int64_t to)
{
    return (double)((uint64_t)to - (uint64_t)from);
}

#endif
