/* The tracefs instance that a recorder works in, and its loan of the top-level buffer.
 *
 * Markers that programs write go to the top-level buffer alone, unless the kernel can copy them
 * (Linux 6.16). So while no other tracer uses that buffer, recorders borrow it: they switch it on
 * and give it their clock. An instance's name holds what those two settings were. Whoever removes
 * the last such instance puts them back, even if that is a later run.
 *
 * A child process removes the instance as soon as the recorder has gone, however it went. */
#ifndef TK_RECORD_INSTANCE_H
#define TK_RECORD_INSTANCE_H

#include <sys/types.h>

#include "record/tracefs.h"

/* The names of instances, and of their spools of markers in /run, begin with this. */
#define INSTANCE_PREFIX "tk-record-"

struct instance {
    const struct tracefs *top;
    struct tracefs folder;
    char *name;
    bool borrows_top;

    int hold;     /* a file kept open, so that the kernel refuses to remove the instance */
    int lifeline; /* a pipe to the child, which cleans up when it closes */
    pid_t cleaner;
};

/* Removes what earlier runs left, and makes an instance that is switched off. Its clock is
 * CLOCK_MONOTONIC. It warns if markers cannot be had. Remove it even if this fails. */
bool instance_create(struct instance *instance, const struct tracefs *top);

/* Close its other files first. */
bool instance_remove(struct instance *instance);

/* False once another tracer has taken the top-level buffer, which must then be left alone. */
bool instance_may_read_top(const struct tracefs *top);

#endif
