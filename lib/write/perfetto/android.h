/* Records that Android's viewer has forms of its own for: frames and the log. */
#ifndef TK_WRITE_PERFETTO_ANDROID_H
#define TK_WRITE_PERFETTO_ANDROID_H

#include "perfetto/frames.h"
#include "stream/interval.h"
#include "write/perfetto/owners.h"

struct android_binding {
    enum { ANDROID_NONE, ANDROID_FRAME, ANDROID_LOG } kind;
    const struct field *process, *fields[FRAME_FIELD_COUNT + 1];
};

void android_bind(struct android_binding *binding, const struct type *type);

struct android {
    struct owners *owners;
    int64_t frame_count;
    bool has_wall_clock;
};

static inline void android_init(struct android *android, struct owners *owners)
{
    *android = (struct android){.owners = owners};
}

/* False, with nothing written, if the record does not fit the form. The times are not negative. */
bool android_put(struct android *android, const struct android_binding *binding,
                 const struct record *record, struct sighting task, struct interval when);

#endif
