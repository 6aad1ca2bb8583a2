#include "sql/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/mem.h"

bool scratch_open(struct sql_scratch *scratch)
{
    if ((scratch->fd = file_scratch()) < 0)
        return false;
    scratch->name = mem_string(file_scratch_name());
    return true;
}

void scratch_close(struct sql_scratch *scratch)
{
    if (scratch->name)
        close(scratch->fd);
    free(scratch->name);
}

static void add_range(struct scratch_area *area, struct scratch_range range)
{
    struct scratch_range *last = area->count ? &area->ranges[area->count - 1] : NULL;
    if (last && last->offset + last->size == range.offset) {
        last->size += range.size;
        return;
    }
    GROW(area->ranges, area->capacity, area->count + 1);
    area->ranges[area->count++] = range;
}

bool scratch_append(struct sql_scratch *scratch, struct scratch_area *area, const void *bytes,
                    size_t size)
{
    uint64_t offset = atomic_fetch_add(&scratch->size, size);
    add_range(area, (struct scratch_range){offset, size});
    for (size_t done = 0; done < size;) {
        ssize_t written =
            pwrite(scratch->fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return error_errno("cannot write %s", scratch->name);
    }
    return true;
}

struct area_reader {
    const struct sql_scratch *scratch;
    const struct scratch_area *area;
    size_t range;
    uint64_t within;
};

static ssize_t pull(struct input *input, char *into, size_t room)
{
    struct area_reader *place = input->state;
    if (interrupt_seen()) {
        error_store("interrupted");
        return -1;
    }
    if (place->range == place->area->count)
        return 0;
    struct scratch_range range = place->area->ranges[place->range];
    size_t size = (size_t)MIN(room, range.size - place->within);
    if (!file_read_at(place->scratch->fd, input->name, into, size, range.offset + place->within))
        return -1;
    if ((place->within += size) == range.size) {
        place->range++;
        place->within = 0;
    }
    return (ssize_t)size;
}

static void close_place(struct input *input)
{
    free(input->state);
}

struct input *scratch_input(const struct sql_scratch *scratch, const struct scratch_area *area)
{
    static const struct input_layer layer = {pull, close_place};
    struct area_reader *place = NEW(struct area_reader);
    *place = (struct area_reader){.scratch = scratch, .area = area};
    return input_over(input_from_memory("", 0, scratch->name), &layer, place);
}

void scratch_discard(const struct sql_scratch *scratch, struct scratch_area *area)
{
    /* Where holes are not supported, the room comes back at exit. */
    for (size_t i = 0; i < area->count; i++)
        fallocate(scratch->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)area->ranges[i].offset, (off_t)area->ranges[i].size);
    free(area->ranges);
    *area = (struct scratch_area){0};
}
