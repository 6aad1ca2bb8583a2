/* The quick way from an event to a record: each description is compiled to a plan that copies its
 * bytes straight into a row. It gives the same records as the general way in events.c, which takes
 * over whenever this declines. */
#ifndef TK_READ_DAT_ROWS_H
#define TK_READ_DAT_ROWS_H

#include "read/dat/tasks.h"
#include "read/dat/values.h"

enum { FLAG_COMBINATIONS = 256, PREEMPT_MASK = 0xf, MEMO_BITS = 12 };

/* An integer fits its place in the row if adding `bias` leaves no bit of `excess` set. */
struct int_step {
    uint64_t bias, excess;
    uint32_t from, to;
};

struct name_step {
    uint32_t from, pid_from, to;
};

/* Any other field, which becomes the id of a string or an array. */
struct text_step {
    struct dat_field *field;
    uint64_t mask; /* of the number that stands for the text, if one does */
    uint32_t from, to;
    enum value_kind kind;
};

struct plan {
    unsigned epoch; /* in which `type` holds */
    uint32_t comm_to;
    const struct type *type;
    /* The first is `_pid`, and the rest are in the order of the fields. */
    struct int_step *ints, *ints_end;
    struct name_step *names, *names_end;
    struct text_step *texts, *texts_end;

    const char *event;
    const struct description *description;
    struct range *ranges;
};

/* What all plans share. */
struct row_writer {
    struct writer *writer;
    const char *trace;
    struct tasks *tasks;
    struct symbols *symbols;
    uint32_t last_cpu;

    struct buffer scratch;
    /* `_context` and `_irqs_off` as they lie in a row, by common_flags. */
    struct flags_memo {
        unsigned epoch;
        uint32_t bytes;
    } flags[FLAG_COMBINATIONS];
    struct text_memo {
        const struct dat_field *field;
        uint64_t number;
        unsigned epoch;
        uint16_t id;
    } texts[1 << MEMO_BITS];
};

/* What common_flags say. */
const char *flags_context(unsigned flags, int kernel_version);

static inline bool flags_irqs_off(unsigned flags)
{
    return flags & 1;
}

/* For little-endian events only. The name and the description outlive the plan. */
void plan_init(struct plan *plan, const char *event, const struct description *description);
/* Accepts a zeroed plan. */
void plan_free(struct plan *plan);

/* The rare paths of plan_put; each is false to decline. */
bool plan_declare(struct plan *plan, struct row_writer *rows, const char *data);
bool plan_intern(const struct text_step *step, struct row_writer *rows,
                 const struct occurrence *event, uint16_t *id);
void plan_learn_flags(struct row_writer *rows, unsigned flags);

/* Each store is 8 bytes wide, and later ones overwrite the excess. */
static ALWAYS_INLINE bool plan_copy_ints(const struct plan *plan, const struct occurrence *event,
                                         int64_t ts, char *row)
{
    const char *data = event->data;
    const struct int_step *step = plan->ints, *end = plan->ints_end;
    uint64_t excess = 0;
    store_u64(row + 2, (uint64_t)ts);
    store_u32(row + 10, event->cpu);
    do {
        uint64_t number = load_u64(data + step->from);
        excess |= (number + step->bias) & step->excess;
        store_u64(row + step->to, number);
    } while (++step < end);
    return !excess;
}

static ALWAYS_INLINE void plan_copy_names(const struct plan *plan, struct row_writer *rows,
                                          const struct occurrence *event, unsigned epoch, char *row)
{
    for (const struct name_step *step = plan->names, *end = plan->names_end; step < end; step++) {
        const char *name = event->data + step->from;
        int32_t pid = (int32_t)load_u32(event->data + step->pid_from);
        struct task_slot *slot = tasks_see(rows->tasks, pid, event->cpu, name);
        if (UNLIKELY(slot->words_epoch != epoch)) {
            slot->words_id = writer_string(rows->writer, name, strnlen(name, COMM_SIZE));
            slot->words_epoch = epoch;
        }
        store_u16(row + step->to, slot->words_id);
    }
}

static ALWAYS_INLINE bool plan_copy_texts(const struct plan *plan, struct row_writer *rows,
                                          const struct occurrence *event, unsigned epoch, char *row)
{
    for (const struct text_step *step = plan->texts, *end = plan->texts_end; step < end; step++) {
        uint64_t number = load_u64(event->data + step->from) & step->mask;
        uint64_t hash = (number + (uintptr_t)step->field) * UINT64_C(0x9e3779b97f4a7c15);
        struct text_memo *memo = &rows->texts[hash >> (64 - MEMO_BITS)];
        if (UNLIKELY(memo->field != step->field || memo->number != number ||
                     memo->epoch != epoch)) {
            uint16_t id;
            if (!plan_intern(step, rows, event, &id))
                return false;
            *memo = (struct text_memo){step->field, number, step->mask ? epoch : 0, id};
        }
        store_u16(row + step->to, memo->id);
    }
    return true;
}

/* Writes the event's record and learns its task names, or declines. `ts` is from feed_admit. */
static ALWAYS_INLINE bool plan_put(struct plan *plan, struct row_writer *rows,
                                   const struct occurrence *event, int64_t ts)
{
    struct writer *writer = rows->writer;
    writer_prepare(writer);
    unsigned epoch = writer_epoch(writer);
    char *row = writer->row_at;
    while (UNLIKELY(plan->epoch != epoch || !plan_copy_ints(plan, event, ts, row)))
        if (!plan_declare(plan, rows, event->data))
            return false;
    plan_copy_names(plan, rows, event, epoch, row);
    if (!plan_copy_texts(plan, rows, event, epoch, row))
        return false;

    int32_t pid = (int32_t)load_u32(event->data + COMMON_PID);
    struct task_slot *slot = tasks_slot(rows->tasks, pid, event->cpu);
    if (UNLIKELY(slot->pid != pid || slot->comm_epoch != epoch) &&
        !tasks_intern(rows->tasks, slot, pid, writer))
        return false;
    unsigned flags = (uint8_t)event->data[COMMON_FLAGS];
    uint32_t preempt = (uint32_t)event->data[COMMON_PREEMPT] & PREEMPT_MASK;
    if (UNLIKELY(rows->flags[flags].epoch != epoch))
        plan_learn_flags(rows, flags);
    char *rest = row + plan->comm_to;
    store_u16(rest, slot->comm_id);
    store_u32(rest + 2, rows->flags[flags].bytes | preempt << 24);
    writer_row(writer, plan->type);
    return true;
}

#endif
