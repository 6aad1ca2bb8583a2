#include "draw/axis.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/number.h"
#include "write/print.h"

double times_ten_to(double x, int power)
{
    if (power > 300 || power < -300)
        return times_ten_to(times_ten_to(x, power / 2), power - power / 2);
    return power < 0 ? x / pow(10, -power) : x * pow(10, power);
}

struct round_step step_at_least(double x)
{
    int power = (int)floor(log10(x));
    double lead = times_ten_to(x, -power);
    return lead > 5 ? (struct round_step){1, power + 1}
                    : (struct round_step){lead > 2   ? 5
                                          : lead > 1 ? 2
                                                     : 1,
                                          power};
}

static void label_time(struct buffer *out, int64_t ns, bool in_seconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    uint64_t size = ns < 0 ? -(uint64_t)ns : (uint64_t)ns, scale = 1;
    int unit = 0;
    for (; unit < 3 && (in_seconds || size / scale >= 1000); unit++)
        scale *= 1000;
    buffer_format(out, "%s%" PRIu64, ns < 0 ? "-" : "", size / scale);
    if (size % scale) {
        buffer_format(out, ".%0*" PRIu64, 3 * unit, size % scale);
        while (out->data[out->size - 1] == '0')
            out->size--;
    }
    buffer_add_text(out, ns || in_seconds ? units[unit] : "");
}

void label_number(struct buffer *out, struct value number, enum hint hint)
{
    if (number.kind == VALUE_FLOAT && fabs(number.f) < 1e18 && number.f == floor(number.f))
        number = value_int((int64_t)number.f);
    if (number.kind == VALUE_INT && hint_is_temporal(hint))
        label_time(out, number.i, hint == HINT_TIME);
    else if (number.kind == VALUE_FLOAT)
        buffer_format(out, "%.15g%s", number.f,
                      hint_is_temporal(hint) ? "ns"
                      : hint == HINT_TICKS   ? "ticks"
                                             : "");
    else
        print_readably(out, number, hint);
}

void label_count(struct buffer *out, uint64_t count)
{
    if (count >= 1000)
        label_count(out, count / 1000);
    buffer_format(out, count >= 1000 ? ",%03u" : "%u", (unsigned)(count % 1000));
}

void label_amount(struct buffer *out, uint64_t amount, enum hint unit)
{
    if (hint_is_length(unit))
        print_readably(out, value_uint(amount), unit);
    else
        label_count(out, amount);
}

void label_share(struct buffer *out, uint64_t part, uint64_t whole)
{
    double percent = 100 * (double)part / (double)MAX(whole, 1);
    if (part == whole || percent < 0.05)
        buffer_add_text(out, part == whole ? "100%" : "<0.1%");
    else
        buffer_format(out, "%.1f%%", MIN(percent, 99.9));
}

const char *label_keep(struct list *texts, struct buffer *text)
{
    list_add(texts, text->data, text->size);
    text->size = 0;
    return texts->items[texts->count - 1];
}

double axis_place(const struct axis *axis, double x)
{
    if (axis->is_log)
        x = x > 0 ? log10(x) : axis->low;
    /* In halves, so that the widest range does not overflow. */
    double place = (x / 2 - axis->low / 2) / (axis->high / 2 - axis->low / 2);
    return place > 0 ? MIN(place, 1) : 0;
}

static void add_tick(struct axis *axis, double x, struct value label, enum hint hint)
{
    if (axis->count == TICK_LIMIT)
        return;
    struct tick *tick = &axis->ticks[axis->count++];
    struct buffer text = {0};
    label_number(&text, label, hint);
    tick->place = axis_place(axis, x);
    snprintf(tick->label, sizeof tick->label, "%s", buffer_text(&text));
    buffer_free(&text);
}

static struct round_step step_between(double low, double high, size_t most)
{
    double step = high / (double)most - low / (double)most;
    return step_at_least(MIN(MAX(step, MAX(fabs(low) * 1e-14, 1e-300)), DBL_MAX / 4));
}

static void mark_evenly(struct axis *axis, double low, double high, enum hint hint, size_t most)
{
    struct round_step step = step_between(low, high, most);
    double first = floor(times_ten_to(low, -step.power) / step.lead);
    for (int i = 0; i < TICK_LIMIT; i++) {
        double x = times_ten_to((first + i) * step.lead, step.power);
        if (x >= low && x <= high)
            add_tick(axis, x, value_float(x), hint);
    }
}

static void mark_decades(struct axis *axis, enum hint hint, size_t most)
{
    static const int leads[] = {1, 2, 5};
    double decades = axis->high - axis->low;
    int stride = (int)MAX(ceil(decades / (double)most), 1);
    size_t lead_count = decades * 3 <= (double)most ? COUNT_OF(leads) : 1;
    for (int power = (int)floor(axis->low); power <= (int)ceil(axis->high); power += stride) {
        for (size_t i = 0; i < lead_count; i++) {
            double x = times_ten_to(leads[i], power);
            if (log10(x) > axis->low - 1e-9 && log10(x) < axis->high + 1e-9)
                add_tick(axis, x, value_float(x), hint);
        }
    }
}

void axis_over(struct axis *axis, double low, double high, bool is_log, enum hint hint, size_t most)
{
    axis->low = is_log ? log10(low) : low;
    axis->high = is_log ? log10(high) : high;
    axis->is_log = is_log;
    axis->count = 0;
    if (is_log && high >= 5 * low)
        mark_decades(axis, hint, most);
    else
        mark_evenly(axis, low, high, hint, most);
}

void axis_around(struct axis *axis, double low, double high, bool is_log, enum hint hint,
                 size_t most)
{
    if (is_log) {
        int first = (int)floor(log10(low)), last = MAX((int)ceil(log10(high)), first + 1);
        low = MAX(times_ten_to(1, first), DBL_TRUE_MIN);
        high = times_ten_to(1, last);
    } else {
        if (low == high) {
            double margin = MAX(fabs(low) / 10, 1);
            low -= low != 0 ? margin : 0;
            high += margin;
        }
        struct round_step step = step_between(low, high, most);
        double first = floor(times_ten_to(low, -step.power) / step.lead);
        double last = ceil(times_ten_to(high, -step.power) / step.lead);
        low = times_ten_to(first * step.lead, step.power);
        high = times_ten_to(last * step.lead, step.power);
        most = (size_t)MIN(MAX(last - first, 1), TICK_LIMIT - 3);
        /* A hair more, so that rounding cannot bring on a longer step. */
        most += most > 1;
    }
    axis_over(axis, MAX(low, -DBL_MAX), MIN(high, DBL_MAX), is_log, hint, most);
}

void axis_of_time(struct axis *axis, int64_t from, int64_t to, enum hint clock, size_t characters)
{
    *axis = (struct axis){.high = MAX(time_distance(from, to), 1)};
    for (size_t most = 12; most; most--) {
        struct round_step round = step_at_least(MAX(axis->high / (double)most, 1));
        int64_t step = (int64_t)MIN(times_ten_to(round.lead, round.power), 5e18);
        step = MAX(step, 1);
        size_t widest = 0;
        axis->count = 0;
        for (int64_t time = time_floor(from, step); time <= to && time < INT64_MAX;
             time = time_add(time, step))
            if (time >= from)
                add_tick(axis, time_distance(from, time), value_int(time), clock);
        for (size_t i = 0; i < axis->count; i++)
            widest = MAX(widest, strlen(axis->ticks[i].label));
        if ((double)(widest + 3) <= (double)step / axis->high * (double)characters)
            return;
    }
}
