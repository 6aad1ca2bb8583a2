/* The stage of tk-join --asof and --lookup: adds to each record fields of another with its key. */
#ifndef TK_JOIN_ATTACH_H
#define TK_JOIN_ATTACH_H

#include "join/side.h"
#include "stream/stage.h"

/* Which value an interval gets if that changed during it. */
enum at { AT_UNSAID = -1, AT_ITS_START, AT_ITS_END, AT_EACH_CHANGE };

struct attach_options {
    const char *event;       /* an event or a glob, or NULL for a lookup */
    struct name_pairs keys;  /* the names in the record that gives its fields are on the left */
    struct name_pairs taken; /* the new names are on the left; only a lookup may have none */
    enum at at;
};

/* The options must outlive the stage. */
struct stage *attach_new(struct writer *writer,
                         const struct attach_options *options) RETURNS_NONNULL;

/* For a lookup, before the stage's own input: reads the stream to look things up in. */
bool attach_load(struct stage *stage, const char *path);

#endif
