#include "sql/shelf.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/mem.h"

bool shelf_open(struct shelf *shelf)
{
    if ((shelf->fd = file_scratch()) < 0)
        return false;
    shelf->name = mem_string(file_scratch_name());
    return true;
}

void shelf_close(struct shelf *shelf)
{
    if (shelf->name)
        close(shelf->fd);
    free(shelf->name);
}

static void add_extent(struct parcel *parcel, struct region extent)
{
    struct region *last = parcel->count ? &parcel->extents[parcel->count - 1] : NULL;
    if (last && last->offset + last->size == extent.offset) {
        last->size += extent.size;
        return;
    }
    GROW(parcel->extents, parcel->capacity, parcel->count + 1);
    parcel->extents[parcel->count++] = extent;
}

bool shelf_append(struct shelf *shelf, struct parcel *parcel, const void *bytes, size_t size)
{
    uint64_t offset = atomic_fetch_add(&shelf->size, size);
    add_extent(parcel, (struct region){offset, size});
    for (size_t done = 0; done < size;) {
        ssize_t written =
            pwrite(shelf->fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return error_errno("cannot write %s", shelf->name);
    }
    return true;
}

struct place {
    const struct shelf *shelf;
    const struct parcel *parcel;
    size_t extent;
    uint64_t within;
};

static ssize_t pull(struct input *input, char *into, size_t room)
{
    struct place *place = input->state;
    if (interrupt_seen()) {
        error_store("interrupted");
        return -1;
    }
    if (place->extent == place->parcel->count)
        return 0;
    struct region extent = place->parcel->extents[place->extent];
    size_t size = (size_t)MIN(room, extent.size - place->within);
    if (!file_read_at(place->shelf->fd, input->name, into, size, extent.offset + place->within))
        return -1;
    if ((place->within += size) == extent.size) {
        place->extent++;
        place->within = 0;
    }
    return (ssize_t)size;
}

static void close_place(struct input *input)
{
    free(input->state);
}

struct input *shelf_input(const struct shelf *shelf, const struct parcel *parcel)
{
    static const struct input_layer layer = {pull, close_place};
    struct place *place = NEW(struct place);
    *place = (struct place){.shelf = shelf, .parcel = parcel};
    return input_over(input_from_memory("", 0, shelf->name), &layer, place);
}

void shelf_discard(const struct shelf *shelf, struct parcel *parcel)
{
    /* Where holes are not supported, the room comes back at exit. */
    for (size_t i = 0; i < parcel->count; i++)
        fallocate(shelf->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)parcel->extents[i].offset, (off_t)parcel->extents[i].size);
    free(parcel->extents);
    *parcel = (struct parcel){0};
}
