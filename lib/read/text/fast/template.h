/* This folder is the accelerator. It knows no grammar: the general reader (../reader.h) gives it
 * templates, threads match lines against those (match.h), and the caller turns the matches into
 * rows (slots.h, rows.h).
 *
 * A template is an event's layout, learnt from one line so that later ones need not be parsed:
 * literal runs with holes between them. A hole takes only values that the general reader would take
 * in the same way, and a line with any other goes to that reader.
 *
 * One thread learns while others match. What they match against never changes once it is listed. */
#ifndef TK_READ_TEXT_FAST_TEMPLATE_H
#define TK_READ_TEXT_FAST_TEMPLATE_H

#include <stdatomic.h>

#include "read/payload/fields.h"
#include "read/text/fast/scan.h"
#include "read/text/head.h"

enum { TEMPLATE_FIELD_LIMIT = 48, TEMPLATE_BUCKETS = 4096 };

/* The known layouts take no longer name. */
enum { HOLE_SIZE_LIMIT = 255 };

enum hole {
    HOLE_NONE, /* a long literal takes several steps */
    HOLE_DECIMAL,
    HOLE_NAME,         /* up to the next `=` or control character, less the step's `back` */
    HOLE_TEXT,         /* the same, unless it reads as a number or an array */
    HOLE_WORD,         /* the same, and a space stops it too */
    HOLE_PLUGIN_STATE, /* a word that mend_plugin_state applies to */
    HOLE_NAME_AND_PID, /* trace-cmd's `name:pid [`, up to the colon */
    HOLE_HEX,
    HOLE_STATE_LETTERS, /* a prev_state number that stands for letters */
    HOLE_STATE_NUMBER,  /* one that does not */
    HOLE_CONSTANT,      /* takes no text, and gives the step's `constant` */
    HOLE_REST,          /* all up to the newline */
};

/* A hole, and the literal after it. */
struct template_step {
    char literal[SCAN_SIZE];
    uint32_t literal_bits; /* one for each of its bytes */
    uint8_t literal_size, hole, back;
    bool is_comm;  /* a HOLE_NAME after `comm=` */
    uint16_t cell; /* where in a struct body the value goes */
    struct span constant;
};

enum action {
    ACTION_WRITE,
    ACTION_SKIP,   /* -e leaves it out */
    ACTION_MARKER, /* its one string is a marker's text */
};

/* Which of an event's fields, or in a template which of its strings and integers, name a task. */
struct naming {
    uint8_t count;
    struct {
        uint8_t comm, pid;
    } pairs[2];
};

enum cell_kind { CELL_SIGNED, CELL_UNSIGNED, CELL_STRING };

enum { BINDING_COUNT = 16 };

struct template
{
    _Atomic(struct template *) next; /* in its bucket */
    char opening[2 * SCAN_SIZE];     /* the literal before the first step */
    uint64_t opening_bits;
    size_t opening_size;
    struct template_step *steps, *steps_end;
    uint16_t body_size;
    uint8_t integer_count, string_count, field_count;
    uint8_t layout; /* HEAD_IS_PERF or 0, which changes how a name is read */
    enum action action;
    struct naming naming;
    int kernel_version;
    uint8_t kinds[TEMPLATE_FIELD_LIMIT]; /* of enum cell_kind, for each field */
    struct buffer constants;

    /* These belong to the thread that writes. */
    struct shape *shape;
    struct row_binding *bindings[BINDING_COUNT]; /* for free() */
};

/* A zeroed one is empty. */
struct templates {
    _Atomic(struct template *) buckets[TEMPLATE_BUCKETS];
    atomic_uint count;
};

/* The bucket for a line's body, by the event's name. */
static ALWAYS_INLINE size_t template_bucket(enum scanner scanner, const char *body)
{
    size_t size = scan_first(scan_equal(scanner, body, ':') & scan_at_most(scanner, body + 1, ' '));
    uint64_t first = load_u64(body);
    uint64_t key = size >= 8 ? first * 31 + load_u64(body + size - 8) + size
                             : first & ((UINT64_C(1) << 8 * size) - 1);
    return (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 52) % TEMPLATE_BUCKETS;
}

#endif
