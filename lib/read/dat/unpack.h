/* The compressed blocks of a version 7 file: two sizes, packed and unpacked, and then the bytes. */
#ifndef TK_READ_DAT_UNPACK_H
#define TK_READ_DAT_UNPACK_H

#include "read/dat/file.h"

/* One for each thread. A zeroed one is ready. */
struct unpacker {
    struct ZSTD_DCtx_s *zstd;
    struct buffer packed;
};

/* Appends the block at `*offset` to `out`, and moves the offset past it. It refuses one that holds
 * more than `limit` bytes. */
bool unpack_block(struct unpacker *unpacker, const struct dat_file *file, uint64_t *offset,
                  size_t limit, struct buffer *out);
/* Only moves the offset. */
bool unpack_skip(const struct dat_file *file, uint64_t *offset);
/* Reads the count that stands before a run of blocks. */
bool unpack_count(const struct dat_file *file, uint64_t *offset, uint64_t *count);

void unpacker_free(struct unpacker *unpacker);

#endif
