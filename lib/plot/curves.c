#include "plot/curves.h"

#include <stdlib.h>

#include "base/mem.h"

/* Even just after the parts have grown fivefold, there is about one for each pixel. */
enum { PART_LIMIT = 4096, SLICE_CAP = 1 << 16, EARLIER_MEMORY = 1 << 20 };

struct curve_slice {
    struct slice slice;
    uint64_t curve;
};

static uint32_t curve_at(const struct int_map *slices, size_t index)
{
    return (uint32_t)(slices->keys[index] / PART_LIMIT);
}

static ALWAYS_INLINE void merge(struct curves *curves, uint32_t curve, const struct slice *more)
{
    uint64_t part = (uint64_t)ruler_part(&curves->ruler, more->first.ts) % PART_LIMIT;
    struct slice *slice = int_map_put(&curves->slices, (int64_t)curve * PART_LIMIT + (int64_t)part);
    if (!slice->count) {
        *slice = *more;
        return;
    }
    slice->count += more->count;
    if (more->first.ts < slice->first.ts)
        slice->first = more->first;
    if (more->last.ts >= slice->last.ts)
        slice->last = more->last;
    if (more->least.y < slice->least.y)
        slice->least = more->least;
    if (more->most.y > slice->most.y)
        slice->most = more->most;
}

static void coarsen(struct curves *curves)
{
    struct int_map old = curves->slices;
    curves->slices = INT_MAP_OF(struct slice);
    for (size_t i = 0; i < old.count; i++)
        merge(curves, curve_at(&old, i), int_map_at(&old, i));
    int_map_free(&old);
}

static bool set_aside(struct curves *curves)
{
    bool ok = true;
    for (size_t i = 0; ok && i < curves->slices.count; i++) {
        struct curve_slice earlier = {*(struct slice *)int_map_at(&curves->slices, i),
                                      curve_at(&curves->slices, i)};
        ok = spill_add(&curves->earlier, &earlier, sizeof earlier, EARLIER_MEMORY);
    }
    int_map_free(&curves->slices);
    return ok;
}

static void pool(void *context, const void *item)
{
    struct curves *curves = context;
    const struct curve_slice *earlier = item;
    merge(curves, curves->peaks[earlier->curve].is_kept ? (uint32_t)earlier->curve : OTHER_CURVES,
          &earlier->slice);
}

bool curves_keep(struct curves *curves, size_t count)
{
    struct peak *highest[CURVE_LIMIT + 1];
    size_t found = 0;
    for (size_t i = 0; i < curves->count; i++) {
        struct peak *peak = &curves->peaks[i];
        size_t at = found;
        for (; at && value_compare(highest[at - 1]->value, peak->value) < 0; at--)
            highest[at] = highest[at - 1];
        highest[at] = peak;
        found += found < count;
    }
    for (size_t i = 0; i < found; i++)
        highest[i]->is_kept = true;
    struct int_map latest = curves->slices;
    curves->slices = INT_MAP_OF(struct slice);
    bool ok = spill_replay(&curves->earlier, sizeof(struct curve_slice), false, pool, curves);
    for (size_t i = 0; i < latest.count; i++)
        pool(curves,
             &(struct curve_slice){*(struct slice *)int_map_at(&latest, i), curve_at(&latest, i)});
    int_map_free(&latest);
    return ok;
}

bool curves_add(struct curves *curves, uint32_t curve, int64_t ts, struct value number, bool ends)
{
    if (UNLIKELY(curve >= curves->count)) {
        curves->slices.value_size = sizeof(struct slice);
        curves->count = (size_t)curve + 1;
        GROW(curves->peaks, curves->capacity, curves->count);
    }
    struct point point = {ts, value_to_float(number), ends};
    struct value *peak = &curves->peaks[curve].value;
    if (!peak->kind || (point.y >= value_to_float(*peak) && value_compare(number, *peak) > 0))
        *peak = number;
    if (ruler_take(&curves->ruler, ts, PART_LIMIT) > 1)
        coarsen(curves);
    merge(curves, curve, &(struct slice){point, point, point, point, 1});
    return curves->slices.count < SLICE_CAP || set_aside(curves);
}

static int compare_slices(const void *a, const void *b)
{
    return ((const struct slice *)a)->first.ts < ((const struct slice *)b)->first.ts ? -1 : 1;
}

struct slice *curves_slices(const struct curves *curves, uint32_t curve, size_t *count)
{
    struct slice *slices = mem_alloc(PART_LIMIT, sizeof *slices);
    *count = 0;
    for (size_t i = 0; i < curves->slices.count; i++)
        if (curve_at(&curves->slices, i) == curve)
            slices[(*count)++] = *(struct slice *)int_map_at(&curves->slices, i);
    qsort(slices, *count, sizeof *slices, compare_slices);
    return slices;
}

void curves_free(struct curves *curves)
{
    int_map_free(&curves->slices);
    spill_free(&curves->earlier);
    free(curves->peaks);
}
