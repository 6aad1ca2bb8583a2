/* The container, as trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5) specify it. Opening finds where
 * everything lies; the large parts are read only when asked for. Errors name the file. Once open
 * it never changes, so threads may share it. */
#ifndef TK_READ_DAT_FILE_H
#define TK_READ_DAT_FILE_H

#include "base/error.h"
#include "base/int_map.h"
#include "base/map.h"
#include "read/dat/clock.h"
#include "read/tracepoint/pages.h"

enum {
    DAT_BUFFER_LIMIT = 16384, /* CPUs with data, summed over the instances */
    DAT_INSTANCE_LIMIT = 4096,
    DAT_TRACE_LIMIT = 16,
    DAT_SECTION_LIMIT = 128 << 20, /* bytes in a section of metadata, once decompressed */
    DAT_PAGE_LIMIT = 16 << 20,
    DAT_BLOCK_LIMIT = 64 << 20,     /* bytes of pages that are read or decompressed as one */
    DAT_ALL_BLOCKS_LIMIT = 1 << 30, /* for one block of each buffer, in equal parts */
};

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

struct dat_region {
    uint64_t offset, size;
    bool compressed;
};

/* A set of ring buffers, one for each CPU. */
struct dat_instance {
    char *clock;             /* NULL if it is the file's */
    char *earlier_boot;      /* its last_boot_info, if its events are from before a reboot */
    struct int_map dropping; /* the CPUs that had no room for some events */
    /* Instances with one clock and one boot share a trace. The others' times cannot be merged. */
    size_t trace;
};

/* The pages of one CPU in one instance. They may reach past the end of a file that is cut short. */
struct cpu_buffer {
    struct dat_region extent;
    uint32_t cpu, page_size; /* the CPU may be unknown in a file that is cut short */
    struct dat_instance *instance;
};

struct dat_file {
    int fd;
    const char *name;
    uint64_t size;

    bool big_endian;
    struct page_layout layout; /* each buffer has a size of its own */
    int kernel_version;        /* or 0 */
    enum compression compression;
    struct dat_clock clock;
    char *clock_name;     /* or NULL */
    struct map instances; /* by name; the top one's is empty */
    size_t trace_count;
    uint64_t dropped; /* events that the kernel had no room for, which leave no mark in the pages */

    struct dat_region sections[SECTION_COUNT];
    struct cpu_buffer *buffers; /* the top instance's first */
    size_t buffer_count, buffer_capacity;
    struct dat_region text; /* what a latency tracer records instead of pages */

    char *flaw; /* why the file must fail once the buffers that were found have been read */
};

/* Whether the instance's times are in ticks of unknown length. */
bool dat_counts_ticks(const struct dat_file *file, const struct dat_instance *instance);
/* The clock's name. "global" and "perf" give "local", since their times can be merged with it. */
const char *dat_clock_name(const struct dat_file *file, const struct dat_instance *instance);

/* Fails unless the file has those bytes. */
bool dat_holds(const struct dat_file *file, uint64_t offset, uint64_t size);
/* Fails if a section of metadata is past its limit. */
bool dat_is_small_enough(const struct dat_file *file, uint64_t offset, uint64_t size);

/* Sets the error "FILE: damaged at offset N: what", and returns false. */
#define dat_damage(file, offset, ...)                                                              \
    (error_store(__VA_ARGS__), dat_blame(file, offset), error_false())
void dat_blame(const struct dat_file *file, uint64_t offset);
/* Sets the error for a block that is past one of the limits, and returns false. */
bool dat_refuse_block(const struct dat_file *file, uint64_t offset, size_t size, size_t limit);

#endif
