/* A count for each of any number of keys, in a few megabytes, read back in the order of the keys. A
 * key is some values, each packed with value_pack. Whenever memory is full, its keys go to a
 * scratch file as a sorted run. Zeroed tallies are empty. */
#ifndef TK_AGG_TALLIES_H
#define TK_AGG_TALLIES_H

#include "agg/groups.h"
#include "agg/spill.h"

enum { TALLY_RUN_CAP = 256 };

struct tallies {
    struct groups groups;
    uint64_t *counts; /* by group */
    size_t capacity;
    struct spill runs;
    uint64_t run_ends[TALLY_RUN_CAP];
    size_t run_count;
};

/* Adds to the count of one of `groups`, as groups_find gives it; that may empty them. */
bool tallies_count(struct tallies *tallies, uint32_t group, uint64_t count);
bool tallies_add(struct tallies *tallies, const struct buffer *key, uint64_t count);

/* Ends the adding. */
bool tallies_close(struct tallies *tallies);

/* Empties them for use again. */
void tallies_clear(struct tallies *tallies);
void tallies_free(struct tallies *tallies);

struct tally_reader {
    /* Of the latest tally_next, and valid until the next. */
    const char *key;
    size_t key_size;
    uint64_t count;

    bool failed;
    const struct spill *runs;
    uint64_t at, end;
    struct buffer block; /* its unread part starts with the bytes at `at` */
    size_t used;
};

/* Of closed tallies, which may have several readers. */
struct tally_reader tallies_read(const struct tallies *tallies);
/* False at the end, and on failure. */
bool tally_next(struct tally_reader *reader);
/* Frees it. False, with an error, if it has failed. */
bool tally_reader_close(struct tally_reader *reader);

#endif
