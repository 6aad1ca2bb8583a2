/* The container, as trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5) specify it. Opening finds where
 * everything lies; the large parts are read only when asked for. Errors name the file. Once open
 * it never changes, so threads may share it. */
#ifndef TK_READ_DAT_FILE_H
#define TK_READ_DAT_FILE_H

#include "base/error.h"
#include "base/input.h"
#include "read/dat/clock.h"
#include "stream/value.h"

enum {
    DAT_BUFFER_LIMIT = 16384,      /* CPUs with data, summed over the instances */
    DAT_SECTION_LIMIT = 128 << 20, /* bytes in a section of metadata, once decompressed */
    DAT_PAGE_LIMIT = 16 << 20,
    DAT_BLOCK_LIMIT = 64 << 20,     /* bytes of pages that are read or decompressed as one */
    DAT_ALL_BLOCKS_LIMIT = 1 << 30, /* for one block of each buffer, in equal parts */
};

#define CPU_UNKNOWN UINT32_MAX

enum compression { COMPRESSION_NONE, COMPRESSION_ZLIB, COMPRESSION_ZSTD };

/* In the order of the file, and of their ids in version 7. */
enum section_name {
    SECTION_HEADERS,
    SECTION_FTRACE_FORMATS,
    SECTION_EVENT_FORMATS,
    SECTION_KALLSYMS,
    SECTION_PRINTK,
    SECTION_CMDLINES,
    SECTION_COUNT
};

struct region {
    uint64_t offset, size;
    bool compressed;
};

/* The pages of one CPU in one instance. They may reach past the end of a file that is cut short. */
struct cpu_buffer {
    struct region extent;
    uint32_t cpu, page_size; /* the CPU may be unknown in a file that is cut short */
};

static inline struct value cpu_value(uint32_t cpu)
{
    return cpu == CPU_UNKNOWN ? NO_VALUE : value_int(cpu);
}

struct dat_file {
    int fd;
    const char *name;
    uint64_t size;

    bool big_endian;
    unsigned long_size;  /* the kernel's */
    unsigned page_start; /* where a page's events begin */
    int kernel_version;  /* or 0 */
    enum compression compression;
    struct dat_clock clock;
    uint64_t dropped; /* events that the kernel had no room for, which leave no mark in the pages */

    struct region sections[SECTION_COUNT];
    struct cpu_buffer *buffers; /* the top instance's first */
    size_t buffer_count, buffer_capacity;
    struct region text; /* what a latency tracer records instead of pages */

    char *flaw; /* why the file must fail once the buffers that were found have been read */
};

/* The input must be seekable, and outlive the file. Close it even if this fails. */
bool dat_file_open(struct dat_file *file, const struct input *input);
void dat_file_close(struct dat_file *file);

/* Replaces `out` with a section's bytes, and a NUL after them. One that is not there is empty. */
bool dat_file_section(const struct dat_file *file, enum section_name name, struct buffer *out);
/* The same for the three that hold a size and then text. `*text` points into `out`. */
bool dat_file_text(const struct dat_file *file, enum section_name name, struct buffer *out,
                   char **text);

/* Sets the error "FILE: damaged at offset N: what", and is false. */
#define dat_damage(file, offset, ...)                                                              \
    (error_store(__VA_ARGS__), dat_blame(file, offset), error_false())
void dat_blame(const struct dat_file *file, uint64_t offset);
/* Sets the error for a block that is past one of the limits, and is false. */
bool dat_refuse_block(const struct dat_file *file, uint64_t offset, size_t size, size_t limit);

#endif
