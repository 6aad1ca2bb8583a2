/* Remembers the time, task and trace of each record, so that a percentile can name its witness: the
 * record that stands there. A tag of 64 bits holds the low bits of the time and the number of an
 * origin. The origin holds the rest, and is shared by many records. Origins past the first 4 MiB go
 * to a scratch file. A zeroed set of witnesses is empty. */
#ifndef TK_HIST_WITNESS_H
#define TK_HIST_WITNESS_H

#include "agg/intake.h"
#include "agg/sample.h"
#include "agg/spill.h"

enum { TAG_TIME_BITS = 40, RECENT_ORIGIN_COUNT = 4096, WITNESS_NAME_SIZE = 40 };

struct witness {
    int64_t ts, pid;
    uint32_t trace;
    bool has_pid, has_name;
    uint8_t clock;     /* the hint of `ts`; none if the record has no time */
    uint8_t name_size; /* a longer name is cut */
    char name[WITNESS_NAME_SIZE];
};

struct witnesses {
    struct recent_origin {
        int64_t pid;
        uint64_t rest; /* the high bits of the time, the name's id and which fields there are */
        uint64_t stamp;
        uint64_t tag;
    } * recent;
    struct spill origins;
    uint32_t count;
    bool failed;
};

uint64_t witnesses_add(struct witnesses *witnesses, const struct intake_binding *binding,
                       struct record record, struct recent_origin wanted);

static inline size_t recent_origin_slot(struct recent_origin origin)
{
    return (size_t)(((uint64_t)origin.pid + (origin.rest & 0xffff) * 67) % RECENT_ORIGIN_COUNT);
}

/* How to tag the records of one type, while its strings last. A field that it lacks is all zero. */
struct witness_plan {
    struct field ts, pid, comm;
    uint64_t lacks, stamp;
    const struct recent_origin *recent;
};

static ALWAYS_INLINE struct witness_plan witness_plan_of(const struct witnesses *witnesses,
                                                         const struct intake_binding *binding,
                                                         const struct record *record)
{
    static const struct field none;
    return (struct witness_plan){*(binding->timing.ts ? binding->timing.ts : &none),
                                 *(binding->pid ? binding->pid : &none),
                                 *(binding->comm ? binding->comm : &none),
                                 (binding->comm ? 0 : 1U << 16) | (binding->pid ? 0 : 1U << 17) |
                                     (binding->timing.ts ? 0 : 1U << 18),
                                 (uint64_t)record->strings->epoch << 32 | binding->trace,
                                 witnesses->recent};
}

/* Makes the tag from the cache of recent origins. On a miss it returns false: the tag then holds
 * only the time, and `missing`, unless NULL, is the origin to pass to witnesses_add. */
static ALWAYS_INLINE bool witness_plan_tag(const struct witness_plan *plan,
                                           const struct record *record, uint64_t *tag,
                                           struct recent_origin *missing)
{
    uint64_t ts = (uint64_t)record_int(record, &plan->ts);
    uint64_t low = ts & ((UINT64_C(1) << TAG_TIME_BITS) - 1);
    uint64_t name = record_string_id(record, &plan->comm) & plan->comm.mask;
    struct recent_origin wanted = {record_int(record, &plan->pid), (ts - low) | name | plan->lacks,
                                   plan->stamp, 0};
    if (LIKELY(plan->recent)) {
        const struct recent_origin *recent = &plan->recent[recent_origin_slot(wanted)];
        if (LIKELY(recent->pid == wanted.pid && recent->rest == wanted.rest &&
                   recent->stamp == wanted.stamp)) {
            *tag = recent->tag | low;
            return true;
        }
    }
    *tag = low;
    if (missing)
        *missing = wanted;
    return false;
}

/* A failure sets an error and `failed`. */
static ALWAYS_INLINE uint64_t witnesses_tag(struct witnesses *witnesses,
                                            const struct intake_binding *binding,
                                            const struct record *record)
{
    struct witness_plan plan = witness_plan_of(witnesses, binding, record);
    struct recent_origin missing;
    uint64_t tag;
    return witness_plan_tag(&plan, record, &tag, &missing)
               ? tag
               : tag | witnesses_add(witnesses, binding, *record, missing);
}

bool witnesses_read(const struct witnesses *witnesses, uint64_t tag, struct witness *witness);

/* For a sample's on_fold, with its witnesses as the context: drops origins that no tag needs. */
bool witnesses_collect(struct number_sample *sample, void *context);

/* Says that no tag is needed any more. */
void witnesses_clear(struct witnesses *witnesses);
void witnesses_free(struct witnesses *witnesses);

#endif
