/* Keeps the latest record under each id, for a lead-in. Most are soon replaced, so only the raw row
 * is copied. Its type and strings are copied only when the input is about to reset them. */
#ifndef TK_WINDOW_KEEPER_H
#define TK_WINDOW_KEEPER_H

#include "stream/writer.h"

struct kept_record {
    uint64_t order; /* of arrival */
    int64_t ts;
    const struct type *type; /* of a row; NULL once `bytes` hold a declaration and values */
    struct buffer bytes;
    uint32_t next_free;
    bool is_listed; /* among the keeper's `rows` */
};

/* A record to be written in a lead-in. */
struct kept_choice {
    uint64_t order;
    uint32_t id;
    bool has_prev, has_next; /* of a switch: which halves are in force */
    bool is_slice;
    int64_t self, resumed, children; /* of a slice */
};

/* A zeroed keeper is empty. Ids start at 1, so 0 is no record. */
struct keeper {
    struct kept_record *records;
    size_t count, capacity;
    uint32_t first_free;
    uint64_t order; /* raise it for each record of the input */
    const struct string_table *strings;
    struct buffer rows; /* the ids of the records that are still raw rows */
    struct buffer choices;
};

/* Keeps the record under `*id`, in place of what was there, or under a new id. */
void keeper_set(struct keeper *keeper, uint32_t *id, const struct record *record, int64_t ts);
/* Drops the record and sets `*id` to 0. Does nothing if it is 0 already. */
void keeper_drop(struct keeper *keeper, uint32_t *id);

/* Whether there is such a record, and it has that time or a later one. */
static inline bool keeper_is_since(const struct keeper *keeper, uint32_t id, int64_t time)
{
    return id && keeper->records[id - 1].ts >= time;
}

/* Call it before the input's tables are reset. */
void keeper_copy_rows(struct keeper *keeper);

/* Its `order` is filled in. An id of 0 is ignored. */
void keeper_choose(struct keeper *keeper, struct kept_choice choice);
/* Writes what has been chosen as a lead-in, in order of arrival and each record once. */
void keeper_write(struct keeper *keeper, struct writer *writer);

/* Leaves it empty. */
void keeper_free(struct keeper *keeper);

#endif
