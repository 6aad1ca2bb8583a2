#include "hist/witness.h"

#include <stdlib.h>

#include "base/mem.h"

#define LOW_TIME ((UINT64_C(1) << TAG_TIME_BITS) - 1)

enum { ORIGIN_MEMORY = 4 << 20, WORTH_DROPPING = 16384 };

/* At most one origin for each bucket, and one for each number that is not yet folded. */
_Static_assert(FOLDED_LIMIT + EXACT_LIMIT + 1 < 1 << (64 - TAG_TIME_BITS),
               "an origin's number fits");

static uint64_t keep(struct witnesses *witnesses, const struct witness *origin)
{
    witnesses->failed =
        witnesses->failed || !spill_add(&witnesses->origins, origin, sizeof *origin, ORIGIN_MEMORY);
    return (uint64_t)witnesses->count++ << TAG_TIME_BITS;
}

uint64_t witnesses_add(struct witnesses *witnesses, const struct intake_binding *binding,
                       struct record record, struct recent_origin wanted)
{
    struct value name = record_value(&record, binding->comm);
    const struct field *ts = binding->timing.ts;
    struct witness origin = {.ts = (int64_t)(wanted.rest & ~LOW_TIME),
                             .pid = wanted.pid,
                             .trace = binding->trace,
                             .clock = (uint8_t)(ts ? hint_point(ts->hint) : HINT_NONE),
                             .has_pid = binding->pid,
                             .has_name = binding->comm,
                             .name_size = (uint8_t)MIN(name.size, WITNESS_NAME_SIZE)};
    if (name.size)
        memcpy(origin.name, name.bytes, origin.name_size);
    if (name.size > WITNESS_NAME_SIZE)
        memset(origin.name + WITNESS_NAME_SIZE - 3, '.', 3);
    if (!witnesses->recent)
        witnesses->recent = mem_alloc(RECENT_ORIGIN_COUNT, sizeof *witnesses->recent);
    wanted.tag = keep(witnesses, &origin);
    witnesses->recent[recent_origin_slot(wanted)] = wanted;
    return wanted.tag;
}

bool witnesses_read(const struct witnesses *witnesses, uint64_t tag, struct witness *witness)
{
    if (!spill_read(&witnesses->origins, (tag >> TAG_TIME_BITS) * sizeof *witness, witness,
                    sizeof *witness))
        return false;
    witness->ts = (int64_t)((uint64_t)witness->ts | (tag & LOW_TIME));
    return true;
}

struct collection {
    const struct witnesses *old;
    struct witnesses kept;
    uint32_t *moves; /* 1 + the new number of each origin, once it has one */
};

static uint64_t move_tag(void *context, uint64_t tag)
{
    struct collection *collection = context;
    uint32_t *move = &collection->moves[tag >> TAG_TIME_BITS];
    if (!*move) {
        struct witness origin = {0};
        collection->kept.failed |= !witnesses_read(collection->old, tag & ~LOW_TIME, &origin);
        keep(&collection->kept, &origin);
        *move = collection->kept.count;
    }
    return (uint64_t)(*move - 1) << TAG_TIME_BITS | (tag & LOW_TIME);
}

bool witnesses_collect(struct number_sample *sample, void *context)
{
    struct witnesses *witnesses = context;
    if (witnesses->failed || witnesses->count < WORTH_DROPPING)
        return !witnesses->failed;
    struct collection collection = {witnesses, {0}, mem_alloc(witnesses->count, sizeof(uint32_t))};
    sample_retag(sample, move_tag, &collection);
    free(collection.moves);
    witnesses_free(witnesses);
    *witnesses = collection.kept;
    return !witnesses->failed;
}

void witnesses_clear(struct witnesses *witnesses)
{
    if (witnesses->count >= WORTH_DROPPING)
        witnesses_free(witnesses);
}

void witnesses_free(struct witnesses *witnesses)
{
    spill_free(&witnesses->origins);
    free(witnesses->recent);
    *witnesses = (struct witnesses){0};
}
