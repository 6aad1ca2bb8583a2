/* A CTF field class, as a tree. Both ways of reading build one, and flatten fields by it.
 *
 * Each leaf has one value. Under an array, at any depth, that value is an array of all that the
 * leaf held: an array of structures becomes one array for each member. */
#ifndef TK_READ_CTF_FIELD_H
#define TK_READ_CTF_FIELD_H

#include "stream/format.h"
#include "stream/type.h"

enum {
    CTF_DEPTH_LIMIT = 32,
    CTF_FIELD_LIMIT = FIELD_LIMIT - ENVELOPE_COUNT,
    CTF_EVENT_LIMIT = TABLE_LIMIT / 2, /* bytes */
};

enum ctf_kind {
    CTF_UNSIGNED, /* also booleans and bit arrays */
    CTF_SIGNED,
    CTF_FLOAT,
    CTF_STRING, /* ends at a NUL */
    CTF_TEXT,   /* has a length, and may hold a NUL that ends it sooner */
    /* The rest have children. */
    CTF_STRUCTURE,
    CTF_VARIANT,
    CTF_OPTIONAL,
    CTF_ARRAY,
};

struct ctf_field {
    struct ctf_field *child, *next;
    const char *name; /* of a member or an option; otherwise "" */
    enum ctf_kind kind;
    bool is_hex, has_labels;
    bool is_hidden; /* a packet's size, time or counter, which is no field of a record */

    /* Set by ctf_scope_number. */
    uint8_t array_kind; /* of a leaf under an array, the kind of its value */
    bool is_in_array;
    uint16_t first, end; /* the places of the values at or below it, within its scope */

    /* How it lies in a packet, which only the direct decoder needs. */
    struct ctf_encoding {
        uint8_t bits, order;
        bool moves_clock, is_boolean, is_character, had_underscore;
        bool is_plain; /* an integer whose value is just its number */
        uint16_t note; /* the slot where an integer is saved, or a length or selector is read */
        uint32_t alignment;  /* in bits */
        uint64_t mask, sign; /* a number's bits, and its sign bit if it has one */
        uint64_t length;     /* unless there is a path to it */
        const struct ctf_path *path;
        const struct ctf_range *labels, *selected_by;
        /* Members of whole bytes at fixed distances form a run, which is checked once and then
         * copied. Each has its offset in bytes, and the first has the size and count of all. */
        uint16_t offset, run_size, run_count;
    } encoding;
};

static inline bool ctf_is_leaf(const struct ctf_field *field)
{
    return field->kind < CTF_STRUCTURE;
}

static inline bool ctf_is_integer(const struct ctf_field *field)
{
    return field->kind <= CTF_SIGNED;
}

/* Gives the leaves of a scope's structure their places, from 0. In a packet's context it hides the
 * bookkeeping, whose places come last. Fails past a limit. */
bool ctf_scope_number(struct ctf_field *scope, bool is_packet);

/* How many of its places a record shows. Accepts NULL. */
size_t ctf_scope_size(const struct ctf_field *scope);

/* NULL if there is no such member, or no structure. */
struct ctf_field *ctf_member(const struct ctf_field *structure, const char *name);

/* Adds to the elements of a leaf under an array. */
void ctf_add_element(struct buffer *elements, const struct ctf_field *leaf, struct value value);

#endif
