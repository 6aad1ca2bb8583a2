/* Samples with their call chains as Perfetto's own stack samples, of which the viewer makes flame
 * graphs. They are only for the viewer: both records are also drawn as instants, with all fields.
 */
#ifndef TK_WRITE_PERFETTO_PROFILES_H
#define TK_WRITE_PERFETTO_PROFILES_H

#include "base/int_map.h"
#include "stream/record.h"
#include "write/perfetto/owners.h"

/* A sample has `period` and a call chain `caller`; any other record has neither. */
struct profile_binding {
    const struct field *period, *caller;
};

struct profile_binding profiles_bind(const struct type *type);

struct profiles {
    struct owners *owners;
    struct map events;      /* each counter's name to its struct profile */
    struct profile *latest; /* that of the last sample, until its chain has come */
    int64_t latest_ts, latest_total;
    struct map functions; /* a sequence and a name, to its id */
    size_t interned_size;
    uint64_t stack_count;
    struct buffer packet, stack, key;
};

static inline void profiles_init(struct profiles *profiles, struct owners *owners)
{
    *profiles = (struct profiles){.owners = owners, .functions = MAP_OF(uint64_t)};
}

/* `cpu` is negative if it is not known. */
void profiles_put(struct profiles *profiles, struct profile_binding binding,
                  const struct record *record, struct sighting task, int32_t cpu);

/* It can be used again, for another machine. */
void profiles_free(struct profiles *profiles);

#endif
