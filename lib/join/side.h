/* One side of a join: which records it is made of, and their key. */
#ifndef TK_JOIN_SIDE_H
#define TK_JOIN_SIDE_H

#include "stream/names.h"
#include "stream/record.h"

enum { KEY_LIMIT = 16 };

/* Names given as NAME or LEFT=RIGHT: the two lists are equally long. */
struct name_pairs {
    struct list left, right;
};

bool name_pairs_parse(struct name_pairs *pairs, const struct list *items);

struct side {
    const struct list *keys;
    struct names names; /* as this side's own types declare them */
    bool seen;
};

/* The key's fields in one type. */
struct key {
    size_t count;
    bool is_declared; /* the type has them all, though perhaps as absent */
    struct column columns[KEY_LIMIT];
};

/* Borrows `keys`. */
static inline void side_init(struct side *side, const struct list *keys)
{
    *side = (struct side){.keys = keys};
}

/* Registers fields that this side must have. `input` is the stage's own set, and may be NULL. */
void side_want(struct side *side, struct names *input, const struct list *fields);
void side_bind(struct side *side, const struct type *type, struct key *key);

/* A window's lead-in holds only the records that are still in force. Whether one of them is also
 * the latest with its key, as a join takes it to be, depends on the key. */
enum lead_in_use {
    LEAD_IN_USELESS,
    LEAD_IN_PARTIAL,  /* it is the latest, but other keys' latest may be missing */
    LEAD_IN_COMPLETE, /* every key that has had a record has its latest */
};

enum lead_in_use side_judge_lead_in(const struct side *side, const char *event);

/* Fails if the side has had types, and none had a wanted field. `title` starts the message. */
bool side_check(const struct side *side, const char *title);
void side_free(struct side *side);

/* Replaces what `out` holds with bytes that are equal for equal keys, whatever their storage. False
 * if a part is absent. */
bool key_pack(const struct key *key, const struct record *record, struct buffer *out);

#endif
