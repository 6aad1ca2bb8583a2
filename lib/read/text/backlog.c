#include "read/text/backlog.h"

#include <unistd.h>

#include "base/file.h"

enum { BACKLOG_MEMORY_LIMIT = 2 << 20 };

/* It comes before each piece. */
struct piece_label {
    uint64_t size;
    int64_t arrival;
};

void backlog_init(struct backlog *backlog, uint64_t file_limit)
{
    *backlog = (struct backlog){.fd = -1, .file_limit = file_limit};
}

static void close_file(struct backlog *backlog)
{
    if (backlog->fd >= 0)
        close(backlog->fd);
    backlog->fd = -1;
    backlog->file_at = backlog->file_size = 0;
}

void backlog_free(struct backlog *backlog)
{
    buffer_free(&backlog->memory);
    buffer_free(&backlog->taken);
    close_file(backlog);
}

static bool add_to_file(struct backlog *backlog, struct piece_label label, const char *bytes)
{
    if (backlog->file_size >= backlog->file_limit)
        return false;
    if ((backlog->fd < 0 && (backlog->fd = file_scratch()) < 0) ||
        !file_write(backlog->fd, file_scratch_name(), &label, sizeof label) ||
        !file_write(backlog->fd, file_scratch_name(), bytes, (size_t)label.size)) {
        backlog->file_limit = 0;
        return false;
    }
    backlog->file_size += sizeof label + label.size;
    return true;
}

/* What is in the file is always newer than what is in memory. */
bool backlog_add(struct backlog *backlog, struct span text, int64_t arrival)
{
    struct piece_label label = {span_size(text), arrival};
    struct buffer *memory = &backlog->memory;
    if (backlog->memory_at > memory->size / 2) {
        memory->size -= backlog->memory_at;
        memmove(memory->data, memory->data + backlog->memory_at, memory->size);
        backlog->memory_at = 0;
    }
    if (!backlog->file_size && memory->size + sizeof label + label.size <= BACKLOG_MEMORY_LIMIT) {
        buffer_add(memory, &label, sizeof label);
        buffer_add(memory, text.at, span_size(text));
    } else if (!add_to_file(backlog, label, text.at)) {
        return false;
    }
    backlog->count++;
    return true;
}

/* NULL with an error. */
static const char *take_bytes(struct backlog *backlog, size_t size)
{
    if (backlog->memory_at < backlog->memory.size) {
        backlog->memory_at += size;
        return backlog->memory.data + backlog->memory_at - size;
    }
    char *into = buffer_room(&backlog->taken, size);
    if (!file_read_at(backlog->fd, file_scratch_name(), into, size, backlog->file_at))
        return NULL;
    if ((backlog->file_at += size) == backlog->file_size)
        close_file(backlog);
    return into;
}

bool backlog_take(struct backlog *backlog, struct span *text, int64_t *arrival)
{
    struct piece_label label;
    const char *bytes = take_bytes(backlog, sizeof label);
    if (!bytes)
        return false;
    memcpy(&label, bytes, sizeof label);
    if (!(bytes = take_bytes(backlog, (size_t)label.size)))
        return false;
    *text = (struct span){bytes, bytes + label.size};
    *arrival = label.arrival;
    backlog->count--;
    return true;
}
