#include "plot/curves.h"

#include <stdlib.h>

#include "base/mem.h"

/* Even just after the parts have grown fivefold, there is about one for each pixel. */
enum { PART_LIMIT = 4096, SLICE_CAP = 1 << 16, KEPT_WHEN_FULL = 12 };

_Static_assert((KEPT_WHEN_FULL + 2) * PART_LIMIT < SLICE_CAP, "pooling makes room");

static uint32_t group_at(const struct int_map *slices, size_t index)
{
    return (uint32_t)(slices->keys[index] / PART_LIMIT);
}

static inline void merge(struct curves *curves, uint32_t group, const struct slice *more)
{
    uint64_t part = (uint64_t)ruler_part(&curves->ruler, more->first.ts) % PART_LIMIT;
    struct slice *slice = int_map_put(&curves->slices, (int64_t)group * PART_LIMIT + (int64_t)part);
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

static void rebuild(struct curves *curves, bool pools)
{
    struct int_map old = curves->slices;
    curves->slices = INT_MAP_OF(struct slice);
    for (size_t i = 0; i < old.count; i++) {
        uint32_t group = group_at(&old, i);
        if (pools && group != OTHER_GROUPS && !curves->peaks[group].is_kept)
            group = OTHER_GROUPS;
        merge(curves, group, int_map_at(&old, i));
    }
    int_map_free(&old);
}

void curves_keep(struct curves *curves, size_t count)
{
    struct peak *highest[KEPT_WHEN_FULL + 1];
    size_t found = 0;
    count = MIN(count, KEPT_WHEN_FULL);
    for (size_t i = 0; i < curves->group_count; i++) {
        struct peak *peak = &curves->peaks[i];
        size_t at = found;
        for (; at && value_compare(highest[at - 1]->value, peak->value) < 0; at--)
            highest[at] = highest[at - 1];
        highest[at] = peak;
        found += found < count;
        peak->is_kept = false;
    }
    for (size_t i = 0; i < found; i++)
        highest[i]->is_kept = true;
    rebuild(curves, true);
}

void curves_add(struct curves *curves, uint32_t group, int64_t ts, struct value number)
{
    if (UNLIKELY(group >= curves->group_count)) {
        curves->slices.value_size = sizeof(struct slice);
        curves->group_count = (size_t)group + 1;
        GROW(curves->peaks, curves->capacity, curves->group_count);
    }
    struct point point = {ts, value_to_float(number)};
    struct value *peak = &curves->peaks[group].value;
    if (!peak->kind || (point.y >= value_to_float(*peak) && value_compare(number, *peak) > 0))
        *peak = number;
    if (ruler_take(&curves->ruler, ts, PART_LIMIT) > 1)
        rebuild(curves, false);
    if (curves->slices.count == SLICE_CAP)
        curves_keep(curves, KEPT_WHEN_FULL);
    merge(curves, group, &(struct slice){point, point, point, point, 1});
}

static int compare_slices(const void *a, const void *b)
{
    return ((const struct slice *)a)->first.ts < ((const struct slice *)b)->first.ts ? -1 : 1;
}

struct slice *curves_slices(const struct curves *curves, uint32_t group, size_t *count)
{
    struct slice *slices = mem_alloc(PART_LIMIT, sizeof *slices);
    *count = 0;
    for (size_t i = 0; i < curves->slices.count; i++)
        if (group_at(&curves->slices, i) == group)
            slices[(*count)++] = *(struct slice *)int_map_at(&curves->slices, i);
    qsort(slices, *count, sizeof *slices, compare_slices);
    return slices;
}

void curves_free(struct curves *curves)
{
    int_map_free(&curves->slices);
    free(curves->peaks);
}
