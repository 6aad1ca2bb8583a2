/* The steps of opening a file that both versions have in common. */
#ifndef TK_READ_DAT_WALK_H
#define TK_READ_DAT_WALK_H

#include "read/dat/file.h"
#include "read/tracepoint/order.h"

enum option {
    OPTION_DONE = 0, /* also the id of a section of options */
    OPTION_DATE = 1,
    OPTION_CPUSTAT = 2,
    OPTION_BUFFER = 3,
    OPTION_TRACECLOCK = 4,
    OPTION_UNAME = 5,
    OPTION_OFFSET = 7,
    OPTION_CPUCOUNT = 8,
    OPTION_TIME_SHIFT = 12,
    OPTION_TSC2NSEC = 14,
    OPTION_STRINGS = 15,
    OPTION_FIRST_SECTION = 16,
    OPTION_BUFFER_TEXT = 22,
    OPTION_LAST_BOOT_INFO = 24,
};

enum {
    DAT_WORD_LIMIT = 256, /* room for a version or for the name of a system */
    OPTION_SECTION_LIMIT = 4096,
    CPU_ID_LIMIT = 65536,
};

/* Reads the file in order. The first failure sticks, and what follows it reads as zeros. */
struct dat_walk {
    struct dat_file *file;
    uint64_t offset, window_offset;
    struct buffer window;
    bool failed;

    int version;
    uint32_t page_size, cpu_count;
    uint64_t next_options;
    bool has_buffer_list, has_clock_option;
    struct dat_instance *counted; /* whose statistics the options are giving */
};

void walk_skip(struct dat_walk *walk, uint64_t size);
/* The bytes last until the next call. NULL on failure. */
const char *walk_take(struct dat_walk *walk, uint64_t size);
uint64_t walk_number(struct dat_walk *walk, size_t size);
void walk_word(struct dat_walk *walk, char word[DAT_WORD_LIMIT]);

/* Finds or adds it. NULL past the limit. */
struct dat_instance *walk_instance(struct dat_walk *walk, struct span name);
/* Sets `*name` to the clock that is in brackets in the text, if one is. */
void walk_set_clock(char **name, struct span text);

/* An empty one is left out. One that the file is too short for is added, and is the file's flaw. */
bool walk_add_buffer(struct dat_walk *walk, struct cpu_buffer buffer);
/* Reads an option that both versions have, and passes over any other. `place` is for messages. */
bool walk_common_option(struct dat_walk *walk, unsigned id, struct cursor option, uint64_t place);

#endif
