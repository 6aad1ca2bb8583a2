/* Reads the parts of a file that version 7 may compress. A compressed block has two sizes, packed
 * and unpacked, and then the bytes. */
#ifndef TK_READ_DAT_UNPACK_H
#define TK_READ_DAT_UNPACK_H

#include "read/dat/file.h"

/* One for each thread. A zeroed one is ready. */
struct dat_unpacker {
    struct ZSTD_DCtx_s *zstd;
    struct buffer packed;
};

/* Appends the block at `*offset` to `out`, and moves the offset past it. It refuses one that holds
 * more than `limit` bytes. */
bool unpack_block(struct dat_unpacker *unpacker, const struct dat_file *file, uint64_t *offset,
                  size_t limit, struct buffer *out);
/* Reads the count that stands before a run of blocks. */
bool unpack_count(const struct dat_file *file, uint64_t *offset, uint64_t *count);

void unpacker_free(struct dat_unpacker *unpacker);

/* Replaces `out` with the bytes, and a NUL after them. A section that is not there is empty. */
bool dat_load_extent(const struct dat_file *file, struct dat_region extent, struct buffer *out);
/* Replaces `out` with the text of one of the three sections that hold a size and then text. */
bool dat_load_text(const struct dat_file *file, enum section_name name, struct buffer *out);

#endif
