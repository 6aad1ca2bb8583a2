#include "hist/bins.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "agg/percentile.h"
#include "base/mem.h"

enum { LINEAR_BINS = 20, LOG_BINS = 24, SLOT_BITS = 5 };

static void bounds_add_key(struct bounds *bounds, uint64_t key, uint64_t one)
{
    bounds->least = MIN(bounds->least, key);
    bounds->most = MAX(bounds->most, key);
    bounds->least_positive = MIN(bounds->least_positive, key < one ? UINT64_MAX : key);
}

void bounds_add(struct bounds *bounds, const struct series *series, enum domain domain)
{
    uint64_t one = key_of_number(domain, value_int(0)) + 1;
    struct bounds local = *bounds;
    for (size_t i = 0; i < series->count; i++)
        bounds_add_key(&local, series->keys[i], one);
    if (series->weights) {
        bounds_add_key(&local, series->least.key, one);
        bounds_add_key(&local, series->most.key, one);
    }
    *bounds = local;
}

static double float_of(const struct bins *bins, uint64_t key)
{
    return value_to_float(number_of_key(bins->domain, key));
}

static void add_low(struct bins *bins, uint64_t key)
{
    if (bins->count && key <= bins->lows[bins->count - 1])
        return;
    GROW(bins->lows, bins->capacity, bins->count + 2);
    bins->lows[bins->count++] = key;
}

/* The first number of the domain's kind at or above x; x itself past the integers. */
static struct value edge_at(enum domain domain, double x)
{
    if (domain == DOMAIN_FLOAT || x >= 0x1p64)
        return value_float(x);
    return x < 0 ? value_int((int64_t)x) : value_uint((uint64_t)ceil(x));
}

/* Takes edges in rising order, and is false once one has closed the last bin. An edge at or below
 * the least number replaces those before it, so that the first bin is not empty. */
static bool add_edge(struct bins *bins, const struct bounds *bounds, double x)
{
    bins->top = edge_at(bins->domain, x);
    if (value_compare(bins->top, number_of_key(bins->domain, bounds->most)) > 0)
        return false;
    uint64_t key = key_of_number(bins->domain, bins->top);
    if (key <= bounds->least)
        bins->count = 0;
    else if (!bins->count)
        add_low(bins, bounds->least);
    add_low(bins, key);
    return true;
}

/* Each ladder lists the edges in one decade, in tenths. Uses the finest that gives few enough
 * bins. */
static void add_ladder(struct bins *bins, const struct bounds *bounds, double low, double high)
{
    static const int ladders[][11] = {{10, 12, 15, 20, 25, 30, 40, 50, 60, 80},
                                      {10, 15, 20, 30, 50, 70},
                                      {10, 20, 50},
                                      {10, 30},
                                      {10}};
    double decades = log10(high) - log10(low), most = LOG_BINS - 1;
    const int *rungs = ladders[decades * 10 <= most  ? 0
                               : decades * 6 <= most ? 1
                               : decades * 3 <= most ? 2
                               : decades * 2 <= most ? 3
                                                     : 4];
    int stride = (int)MAX(ceil(decades / most), 1);
    for (int power = (int)floor(log10(low)) - 1;; power += stride) {
        for (const int *rung = rungs; *rung; rung++) {
            double x = times_ten_to(*rung, power), next = rung[1] ? rung[1] : 100;
            bool too_low = stride == 1 && times_ten_to(next, power) <= low;
            if (!too_low && !add_edge(bins, bounds, x))
                return;
        }
        if (power == (int)floor(log10(low)) - 1)
            power -= stride - 1;
    }
}

static void add_powers_of_two(struct bins *bins, const struct bounds *bounds, double low,
                              double high, size_t count)
{
    int first = ilogb(low), span = ilogb(high) - first + 1;
    int stride = count ? (span + (int)count - 1) / (int)count : 1;
    for (int power = first; add_edge(bins, bounds, ldexp(1, power));)
        power += stride;
}

/* `count` equal ratios, with the edges rounded to as few digits as keep them apart. */
static void add_ratios(struct bins *bins, const struct bounds *bounds, double low, double high,
                       size_t count)
{
    double step = (log10(high) - log10(low)) / (double)count;
    int digits = (int)MIN(MAX(ceil(0.5 - log10(step + DBL_MIN)), 2), 15);
    for (size_t i = 0; i <= count; i++) {
        double x = !i ? low : i == count ? high : pow(10, log10(low) + step * (double)i);
        x = MIN(MAX(x, low), high);
        int power = (int)floor(log10(x)) - digits + 1;
        double lead = times_ten_to(x, -power);
        lead = !i ? floor(lead) : i == count ? floor(lead) + 1 : round(lead);
        if (!add_edge(bins, bounds,
                      !i ? MIN(times_ten_to(lead, power), low) : times_ten_to(lead, power)))
            return;
    }
}

static void make_log(struct bins *bins, struct bounds bounds, enum scale scale, size_t count)
{
    double low = float_of(bins, bounds.least_positive), high = float_of(bins, bounds.most);
    uint64_t zero = key_of_number(bins->domain, value_int(0));
    if (bounds.least < zero)
        add_low(bins, bounds.least);
    if (bounds.least <= zero)
        add_low(bins, zero);
    if (count)
        count = count > bins->count ? count - bins->count : 1;
    if (scale == SCALE_LOG2)
        add_powers_of_two(bins, &bounds, low, high, count);
    else if (count)
        add_ratios(bins, &bounds, low, high, count);
    else
        add_ladder(bins, &bounds, low, high);
}

/* The greatest key at or below `key` whose number is a multiple of `unit`, or the least key. */
static uint64_t floor_key(const struct bins *bins, uint64_t key, uint64_t unit)
{
    uint64_t zero = key_of_number(bins->domain, value_int(0));
    uint64_t rest = key >= zero ? (key - zero) % unit : unit - 1 - (zero - 1 - key) % unit;
    return key - MIN(rest, key);
}

/* In integers, since addresses and times have more digits than a double. */
static void make_even_integers(struct bins *bins, struct bounds bounds, enum hint hint,
                               size_t count)
{
    uint64_t span = bounds.most - bounds.least, width = 1, low = bounds.least;
    if (count && span >= count) {
        uint64_t unit = 1;
        while (span / count / unit >= 100)
            unit *= 10;
        low = floor_key(bins, low, unit);
        uint64_t units = (bounds.most - low) / count / unit + 1;
        width = units > UINT64_MAX / unit ? UINT64_MAX : units * unit;
    } else if (!count) {
        for (int step = 0; span / width >= (width == 1 ? LOG_BINS : LINEAR_BINS); step++)
            width = hint != HINT_HEX && step % 3 == 1 ? width / 2 * 5 : width * 2;
        low = floor_key(bins, low, width);
    }
    for (bool more = true; more; low += width) {
        add_low(bins, low);
        uint64_t high = low + width;
        if (high < low) {
            struct value last = number_of_key(bins->domain, low);
            bins->top = bins->domain == DOMAIN_INT && last.i >= 0 && last.u + width > last.u
                            ? value_uint(last.u + width)
                            : value_float(value_to_float(last) + (double)width);
            return;
        }
        bins->top = number_of_key(bins->domain, high);
        more = count && span >= count ? bins->count < count : high <= bounds.most;
    }
}

static void make_even_floats(struct bins *bins, struct bounds bounds, size_t count)
{
    double low = float_of(bins, bounds.least), high = float_of(bins, bounds.most);
    double parts = count ? (double)count : LINEAR_BINS, size = MAX(fabs(low), fabs(high));
    double need = low == high ? size / 100 : MAX(high / parts - low / parts, size * 1e-14);
    need = MIN(MAX(need, 1e-300), DBL_MAX / 2);
    struct round_step step = step_at_least(size != 0 ? need : 1);
    double first = floor(times_ten_to(low, -step.power) / step.lead) * step.lead;
    if (count && low != high) {
        step.power = (int)floor(log10(need)) - 1;
        first = floor(times_ten_to(low, -step.power));
        step.lead = floor((times_ten_to(high, -step.power) - first) / parts) + 1;
    }
    for (size_t i = 0; i <= (count ? count : 2 * LINEAR_BINS); i++) {
        double x = MAX(times_ten_to(first + step.lead * (double)i, step.power), -DBL_MAX);
        bool more = add_edge(bins, &bounds, i ? x : MIN(x, low));
        if (!more && (bins->count >= count || low == high || !isfinite(x)))
            return;
        if (!more)
            add_low(bins, key_of_number(DOMAIN_FLOAT, bins->top));
    }
}

size_t bins_find(const struct bins *bins, uint64_t key)
{
    size_t at = 0;
    for (size_t left = bins->count; left > 1; left -= left / 2)
        at += bins->lows[at + left / 2] <= key ? left / 2 : 0;
    return at;
}

static void index_bins(struct bins *bins, uint64_t most)
{
    size_t count = log_slot(most - bins->lows[0], SLOT_BITS) + 1, bin = 0;
    bins->lows[bins->count] = UINT64_MAX;
    bins->first_bins = mem_alloc(count, sizeof *bins->first_bins);
    for (size_t slot = 0; slot < count; slot++) {
        while (bin + 1 < bins->count &&
               log_slot(bins->lows[bin + 1] - bins->lows[0], SLOT_BITS) < slot)
            bin++;
        bins->first_bins[slot] = (uint16_t)bin;
    }
}

void bins_make(struct bins *bins, struct bounds bounds, enum domain domain, enum scale scale,
               enum hint hint, size_t count)
{
    *bins = (struct bins){.domain = domain};
    if (bounds.least > bounds.most)
        return;
    double low = float_of(bins, bounds.least), high = float_of(bins, bounds.most);
    if (scale == SCALE_DEFAULT)
        scale = hint_is_length(hint) && low >= 0 && (high >= 5 * low || high == low) ? SCALE_LOG
                                                                                     : SCALE_LINEAR;
    if (scale != SCALE_LINEAR && high > 0 && count != 1)
        make_log(bins, bounds, scale, count);
    else if (domain == DOMAIN_FLOAT)
        make_even_floats(bins, bounds, count);
    else
        make_even_integers(bins, bounds, hint, count);
    /* Rounding at the ends of the range must leave no number outside. */
    if (!bins->count)
        add_low(bins, bounds.least);
    if (value_compare(bins->top, number_of_key(domain, bounds.most)) <= 0)
        bins->top = edge_at(domain, nextafter(high, INFINITY));
    index_bins(bins, bounds.most);
}

struct value bins_edge(const struct bins *bins, size_t index)
{
    return index < bins->count ? number_of_key(bins->domain, bins->lows[index]) : bins->top;
}

static ALWAYS_INLINE double count_keys(struct bins bins, struct series series, uint64_t *counts)
{
    uint64_t base = bins.lows[0];
    size_t last = bins.count - 1;
    double mean = 0, share = 1 / (double)series.total;
    for (size_t i = 0; i < series.count; i++) {
        uint64_t key = series.keys[i], weight = series.weights ? series.weights[i] : 1;
        size_t bin = bins.first_bins[log_slot(key - base, SLOT_BITS)];
        bin += (bin < last) & (bins.lows[bin + 1] <= key);
        if (UNLIKELY(bins.lows[bin + 1] <= key && bin < last))
            bin = bins_find(&(struct bins){.count = bins.count, .lows = bins.lows}, key);
        counts[bin] += weight;
        mean += float_of(&bins, key) * ((double)weight * share);
    }
    return mean;
}

double bins_count(const struct bins *bins, const struct series *series, uint64_t *counts)
{
    memset(counts, 0, bins->count * sizeof *counts);
    /* The same call twice, so that the usual case is compiled without the tests for the others. */
    if (bins->domain == DOMAIN_INT && !series->weights)
        return count_keys(
            (struct bins){DOMAIN_INT, bins->count, .lows = bins->lows,
                          .first_bins = bins->first_bins},
            (struct series){series->keys, .count = series->count, .total = series->total}, counts);
    return count_keys(*bins, *series, counts);
}

void bins_free(struct bins *bins)
{
    free(bins->lows);
    free(bins->first_bins);
}
