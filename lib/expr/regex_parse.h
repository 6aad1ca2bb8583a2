/* Turns an extended regular expression into steps, with its repeats written out. */
#ifndef TK_EXPR_REGEX_PARSE_H
#define TK_EXPR_REGEX_PARSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum regex_op {
    REGEX_BYTE,   /* takes one of `bytes` */
    REGEX_FORK,   /* goes on, or as a second choice skips `argument` steps */
    REGEX_LOOP,   /* skips `argument` steps, which is back, or as a second choice goes on */
    REGEX_JUMP,   /* skips `argument` steps */
    REGEX_MARK,   /* notes the place: `argument` is twice the group, and 1 more at its end */
    REGEX_ANCHOR, /* `argument` is one of ^ $ b B < > */
    REGEX_MATCH,
};

struct regex_step {
    enum regex_op op;
    int argument; /* skips are relative, so that steps can be copied */
    uint32_t bytes[8];
};

struct regex_program {
    struct regex_step *steps;
    size_t count, capacity, group_count;
};

static inline bool regex_step_takes(const struct regex_step *step, uint8_t byte)
{
    return step->bytes[byte / 32] >> byte % 32 & 1;
}

/* Fills a zeroed program. Free its `steps`, after a failure too. */
bool regex_parse(struct regex_program *program, const char *text);

#endif
