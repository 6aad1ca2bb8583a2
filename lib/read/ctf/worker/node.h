/* A CTF field class, as a tree that tells how to turn its fields into flat values.
 *
 * Each leaf has one value. Under an array, at any depth, that value is an array of all that the
 * leaf held: an array of structures becomes one array for each member. */
#ifndef TK_READ_CTF_WORKER_NODE_H
#define TK_READ_CTF_WORKER_NODE_H

#include <babeltrace2/babeltrace.h>

#include "stream/format.h"
#include "stream/value.h"

enum node_kind {
    NODE_SIGNED,
    NODE_UNSIGNED,
    NODE_STRING,
    NODE_SIGNED_ENUM,
    NODE_UNSIGNED_ENUM,
    NODE_FLOAT,
    NODE_DOUBLE,
    NODE_BOOL,
    NODE_BITS,
    /* The rest have children. */
    NODE_STRUCTURE,
    NODE_VARIANT,
    NODE_OPTION,
    NODE_ARRAY,
};

/* A zeroed node is never read, but can be freed. */
struct node {
    enum node_kind kind;
    uint64_t member;   /* its index in the structure above it */
    size_t first, end; /* the values of the leaves at or below it */
    struct node *children;
    size_t child_count;

    /* Of a leaf under an array. */
    enum value_kind array_kind;
    struct buffer elements;
};

/* Gives the leaves their places among the values, in rising order without gaps. */
struct node_namer {
    /* `name` has the members above the leaf joined with `_`. False, with an error, stops. */
    bool (*add)(struct node_namer *namer, const char *name, enum hint hint, struct node *leaf);
    /* Whether a member of the outermost structure is left out; may be NULL. */
    bool (*skips)(const char *name);
    size_t next; /* the place of the next leaf; `add` does not change it */
};

/* On failure the node must still be freed. */
bool node_build(struct node *node, const bt_field_class *class, struct node_namer *namer);
void node_free(struct node *node);

/* Sets the values from `first` to `end`. They borrow from the field and from the node. */
void node_read(struct node *node, const bt_field *field, struct value *values);

#endif
