#include "read/dat/pager.h"

#include <inttypes.h>

#include "base/file.h"

enum {
    BATCH_TARGET = 120 * 1024,
    ALL_BATCHES_TARGET = 4 << 20,
};

struct pager pager_start(const struct dat_file *file, const struct cpu_buffer *buffer,
                         const struct traced_kernel *kernel, size_t batch_size)
{
    if (!batch_size)
        batch_size = MIN(BATCH_TARGET, ALL_BATCHES_TARGET / file->buffer_count);
    struct page_layout layout = file->layout;
    layout.size = buffer->page_size;
    return (struct pager){.file = file,
                          .buffer = buffer,
                          .batch_size = batch_size,
                          .offset = buffer->extent.offset,
                          .reader = page_reader_start(kernel, layout, buffer->cpu)};
}

static bool begin(struct pager *pager)
{
    const struct cpu_buffer *buffer = pager->buffer;
    if (pager->started)
        return true;
    pager->left = (buffer->extent.size - 1) / buffer->page_size + 1;
    pager->started =
        !buffer->extent.compressed || unpack_count(pager->file, &pager->offset, &pager->left);
    return pager->started;
}

/* Appends a block, or about a batch of plain pages. */
static bool read_pages(struct pager *pager, struct dat_unpacker *unpacker, struct buffer *out)
{
    const struct dat_file *file = pager->file;
    const struct cpu_buffer *buffer = pager->buffer;
    size_t limit = MIN(DAT_BLOCK_LIMIT, DAT_ALL_BLOCKS_LIMIT / file->buffer_count);
    if (buffer->extent.compressed) {
        pager->left--;
        return unpack_block(unpacker, file, &pager->offset, limit, out);
    }
    if (buffer->page_size > limit)
        return dat_refuse_block(file, pager->offset, buffer->page_size, limit);
    uint64_t count = MIN(pager->left, pager->batch_size / buffer->page_size + 1);
    uint64_t size = MIN(count * buffer->page_size,
                        buffer->extent.size - (pager->offset - buffer->extent.offset));
    /* What there is of a file that is cut short comes first; the next read fails. */
    if (pager->offset < file->size)
        size = MIN(size, file->size - pager->offset);
    if (!file_read_at(file->fd, file->name, buffer_room(out, (size_t)size), (size_t)size,
                      pager->offset))
        return false;
    out->size += (size_t)size;
    pager->offset += size;
    pager->left -= count;
    return true;
}

static bool fill(struct pager *pager, struct dat_unpacker *unpacker, struct page_batch *batch)
{
    const struct dat_file *file = pager->file;
    const struct cpu_buffer *buffer = pager->buffer;
    if (!begin(pager))
        return false;
    while (pager->left && batch->pages.size < pager->batch_size) {
        uint64_t offset = pager->offset;
        size_t start = batch->pages.size;
        if (!read_pages(pager, unpacker, &batch->pages))
            return false;
        for (size_t at = start; at < batch->pages.size; at += buffer->page_size) {
            const char *problem = page_read(&pager->reader, batch, at);
            if (problem)
                return dat_damage(file, offset + (buffer->extent.compressed ? 0 : at - start),
                                  "a page of CPU %" PRIu32 " %s", buffer->cpu, problem);
        }
        if (!batch->count)
            batch->pages.size = 0;
    }
    return true;
}

bool pager_fill(struct pager *pager, struct dat_unpacker *unpacker, struct dat_batch *batch)
{
    uint64_t start = pager->offset;
    page_batch_clear(&batch->events);
    free(batch->failure);
    batch->failure = fill(pager, unpacker, &batch->events) ? NULL : mem_string(error_text());
    batch->file_bytes = pager->offset - start;
    bool has_more = !batch->failure && pager->left;
    /* A buffer that may not overwrite drops events, without a mark, for as long as it is full. */
    if (!has_more && int_map_find(&pager->buffer->instance->dropping, pager->buffer->cpu))
        page_reader_lose(&pager->reader, NO_VALUE);
    if (!has_more)
        page_reader_end(&pager->reader, &batch->events);
    return has_more;
}
