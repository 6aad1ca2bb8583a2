#include "read/tracepoint/plans.h"

#include <stdlib.h>

#include "base/mem.h"
#include "kernel/trace_flags.h"

/* The envelope of a plan's type, in the order that plans_put relies on. Some lack `_tgid`. */
enum {
    ROW_TS,
    ROW_CPU,
    ROW_PID,
    ROW_TGID,
    ROW_COMM,
    ROW_CONTEXT,
    ROW_IRQS_OFF,
    ROW_PREEMPT,
    ROW_FIELDS
};

/* An integer fits its place in the row if it has none of the bits in `excess`. */
struct int_step {
    uint64_t excess;
    uint32_t from, to;
};

struct name_step {
    uint32_t from, pid_from, to;
};

/* Any other field, which becomes the id of a string or an array. */
struct text_step {
    struct event_field *field;
    uint64_t mask; /* of the number that stands for the text, if one does */
    uint32_t from, to;
    enum value_kind kind;
};

/* How many steps of each kind the loop takes. Most events fit one of a few forms, for which it is
 * unrolled. A plan with fewer steps than its form repeats the last. */
struct plan_form {
    size_t ints, names, texts;
};

enum { FORM_SWITCH, FORM_WAKE, FORM_NUMBERS, FORM_WORD, FORM_ANY, MOST_FORM_STEPS = 5 };
static const struct plan_form forms[FORM_ANY] = {
    [FORM_SWITCH] = {5, 2, 1},
    [FORM_WAKE] = {4, 1, 0},
    [FORM_NUMBERS] = {3, 0, 0},
    [FORM_WORD] = {3, 0, 1},
};

struct row_plan {
    unsigned form;
    unsigned epoch; /* in which the steps hold; 0 if there are none */
    uint32_t least_size, comm_to;
    uint16_t type_id, row_size;
    /* The first is `_pid`, and the rest are in the order of the fields. */
    struct int_step *ints;
    struct name_step *names;
    struct text_step *texts;
    struct plan_form steps;

    const char *event;
    const struct description *description;
    uint64_t *most; /* of the bits of `_pid` and of each field, so that they only ever widen */
    bool has_tgid;
    struct row_plan *with_tgid; /* the same event's plan for a task whose process is known */
};

void plans_init(struct planner *planner, const struct feed *feed, struct task_cache *tasks,
                struct symbols *symbols)
{
    planner->writer = feed->writer;
    planner->trace = feed->trace;
    planner->tasks = tasks;
    planner->symbols = symbols;
}

static struct row_plan *new_plan(const char *event, const struct description *description,
                                 bool has_tgid)
{
    size_t count = MAX(description->count, MOST_FORM_STEPS);
    struct row_plan *plan = NEW(struct row_plan);
    *plan = (struct row_plan){.least_size = (uint32_t)description->least_size,
                              .ints = mem_alloc(count + 1, sizeof *plan->ints),
                              .names = mem_alloc(count, sizeof *plan->names),
                              .texts = mem_alloc(count, sizeof *plan->texts),
                              .most = mem_alloc(count + 1, sizeof *plan->most),
                              .event = event,
                              .description = description,
                              .has_tgid = has_tgid};
    return plan;
}

void plans_add(struct planner *planner, unsigned id, const char *event,
               const struct description *description)
{
    GROW(planner->plans, planner->plan_count, id + 1);
    planner->plans[id] = new_plan(event, description, false);
    if (planner->symbols->kernel->has_tgids)
        planner->plans[id]->with_tgid = new_plan(event, description, true);
}

static void free_plan(struct row_plan *plan)
{
    if (!plan)
        return;
    free_plan(plan->with_tgid);
    free(plan->ints);
    free(plan->names);
    free(plan->texts);
    free(plan->most);
    free(plan);
}

void plans_free(struct planner *planner)
{
    for (size_t i = 0; i < planner->plan_count; i++)
        free_plan(planner->plans[i]);
    free(planner->plans);
    buffer_free(&planner->scratch);
}

static uint64_t mask_of(const struct event_field *field)
{
    return UINT64_MAX >> (64 - 8 * field->element);
}

/* A field that has had its top bit set is stored as it is. Until then its low bytes will do. */
static enum storage widen(uint64_t *most, const struct event_field *field, const char *data)
{
    *most = MAX(*most, order_load(data + field->offset, field->element, false));
    if (*most <= mask_of(field) >> 1)
        return storage_for_range(0, (int64_t)*most);
    return (enum storage)((field->is_signed ? STORAGE_I8 : STORAGE_U8) +
                          __builtin_ctz(field->element));
}

static enum storage text_storage(const struct event_field *field)
{
    if (field->style == STYLE_KERNEL_STACK)
        return STORAGE_STRING_ARRAY;
    if (field->style != STYLE_ARRAY && field->style != STYLE_USER_STACK)
        return STORAGE_STRING;
    return field->is_signed || field->element < 8 ? STORAGE_INT_ARRAY : STORAGE_UINT_ARRAY;
}

static void add_int_step(struct row_plan *plan, const struct event_field *from,
                         const struct field *to)
{
    uint64_t mask = mask_of(from), excess = mask & ~to->mask;
    if (from->is_signed != (to->sign != 0))
        excess |= mask ^ mask >> 1;
    plan->ints[plan->steps.ints++] = (struct int_step){excess, from->offset, to->offset};
}

static void choose_form(struct row_plan *plan)
{
    struct plan_form steps = plan->steps;
    const struct plan_form *form = forms;
    while (form < forms + FORM_ANY &&
           (steps.ints > form->ints || steps.names != form->names || steps.texts != form->texts))
        form++;
    plan->form = (unsigned)(form - forms);
    for (size_t i = steps.ints; i < MOST_FORM_STEPS; i++)
        plan->ints[i] = plan->ints[i - 1];
}

static void add_steps(struct row_plan *plan, const struct type *type)
{
    size_t lacking = !plan->has_tgid;
    plan->type_id = type->id;
    plan->row_size = type->row_size;
    plan->comm_to = type->fields[ROW_COMM - lacking].offset;
    plan->steps = (struct plan_form){0};
    add_int_step(plan, &common_pid_field, &type->fields[ROW_PID]);
    for (size_t i = 0; i < plan->description->count; i++) {
        struct event_field *from = &plan->description->fields[i];
        const struct field *to = &type->fields[ROW_FIELDS - lacking + i];
        bool is_number = style_is_number(from->style);
        if (from->style == STYLE_NUMBER)
            add_int_step(plan, from, to);
        else if (from->pid && from->place == PLACE_FIXED && from->size == COMM_SIZE)
            plan->names[plan->steps.names++] =
                (struct name_step){from->offset, from->pid->offset, to->offset};
        else
            plan->texts[plan->steps.texts++] = (struct text_step){
                from, is_number ? mask_of(from) : 0, is_number ? from->offset : 0, to->offset,
                storage_kind(to->storage)};
    }
    choose_form(plan);
}

/* The rest of this file is the hot loop, and before it what the loop needs only now and then. */

/* Declares a type that holds this event's integers, and those of all before it. */
static NEVER_INLINE bool declare(struct row_plan *plan, struct planner *planner, const char *data)
{
    const struct description *description = plan->description;
    struct field_spec *specs = mem_alloc(ROW_FIELDS + description->count, sizeof *specs);
    const struct field_spec envelope[ROW_FIELDS] = {
        {envelope_names[ENVELOPE_TS], STORAGE_I64, HINT_TIME},
        {envelope_names[ENVELOPE_CPU], storage_for_range(0, planner->symbols->kernel->last_cpu),
         HINT_NONE},
        {envelope_names[ENVELOPE_PID], widen(plan->most, &common_pid_field, data), HINT_NONE},
        {envelope_names[ENVELOPE_TGID], STORAGE_I32, HINT_NONE},
        {envelope_names[ENVELOPE_COMM], STORAGE_STRING, HINT_NONE},
        {envelope_names[ENVELOPE_CONTEXT], STORAGE_STRING, HINT_NONE},
        {envelope_names[ENVELOPE_IRQS_OFF], STORAGE_U8, HINT_NONE},
        {envelope_names[ENVELOPE_PREEMPT_COUNT], STORAGE_U8, HINT_NONE},
    };
    memcpy(specs, envelope, sizeof envelope);
    for (size_t i = 0; i < description->count; i++) {
        const struct event_field *field = &description->fields[i];
        enum storage storage = field->style == STYLE_NUMBER ? widen(&plan->most[i + 1], field, data)
                                                            : text_storage(field);
        specs[ROW_FIELDS + i] = (struct field_spec){field->name, storage, field->hint};
    }
    size_t count = ROW_FIELDS + description->count;
    if (!plan->has_tgid)
        memmove(specs + ROW_TGID, specs + ROW_COMM, (count-- - ROW_COMM) * sizeof *specs);
    const struct type *type =
        writer_declare(planner->writer, plan->event, planner->trace, 0, specs, count);
    free(specs);
    plan->epoch = type ? writer_epoch(planner->writer) : 0;
    if (type)
        add_steps(plan, type);
    return type;
}

/* False if the value is not of the kind that the plan expects. Only numbers are remembered. */
static NEVER_INLINE bool intern_text(const struct text_step *step, struct planner *planner,
                                     const struct occurrence *event, struct text_memo *memo)
{
    struct event_field *field = step->field;
    struct value value;
    planner->scratch.size = 0;
    if (!field_value(field, event, planner->symbols, &planner->scratch, &value) ||
        value.kind != step->kind)
        return false;
    if (field->pid)
        task_cache_learn(planner->tasks, (int32_t)load_u32(event->data + field->pid->offset), 0,
                         NAME_CURRENT, value.bytes, value.size);
    *memo = (struct text_memo){field, load_u64(event->data + step->from) & step->mask,
                               step->mask ? writer_epoch(planner->writer) : 0,
                               writer_string(planner->writer, value.bytes, value.size)};
    return true;
}

static NEVER_INLINE void intern_flags(struct planner *planner, unsigned flags)
{
    const char *context = trace_flags_context(flags, planner->symbols->kernel->version);
    uint32_t id = writer_string(planner->writer, context, strlen(context));
    planner->flags[flags] = (struct flags_memo){writer_epoch(planner->writer),
                                                id | (uint32_t)trace_flags_irqs_off(flags) << 16};
}

/* Stores into a row may change anything, for all that the compiler knows, so the loop keeps what it
 * needs in local variables, such as this struct. */
struct row_job {
    struct planner *planner;
    struct task_cache *tasks;
    const struct occurrence *event;
    const char *data;
    char *row;
    uint32_t cpu;
    unsigned epoch;
    /* A constant. Without it, the first thing that is not cached ends the job, with no effect. */
    bool may_learn;
};

/* Each store is 8 bytes wide, and later ones overwrite the excess. False if one did not fit. */
static ALWAYS_INLINE bool copy_ints(struct row_job job, const struct row_plan *plan, size_t count,
                                    int64_t ts)
{
    const struct int_step *steps = plan->ints;
    store_u64(job.row + 2, (uint64_t)ts);
    store_u32(job.row + 10, job.cpu);
#pragma GCC unroll 5
    for (size_t i = 0; i < count; i++) {
        uint64_t number = load_u64(job.data + steps[i].from);
        if (UNLIKELY(number & steps[i].excess))
            return false;
        store_u64(job.row + steps[i].to, number);
    }
    return true;
}

static ALWAYS_INLINE bool copy_names(struct row_job job, const struct name_step *steps,
                                     size_t count)
{
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        const char *name = job.data + steps[i].from;
        uint32_t pid = load_u32(job.data + steps[i].pid_from);
        const struct task_slot *slot = task_slot(job.tasks, pid, job.cpu);
        if (UNLIKELY(!task_slot_has_ids(slot, job.epoch, pid) || !task_slot_holds(slot, name))) {
            if (!job.may_learn)
                return false;
            task_cache_intern(job.tasks, (int32_t)pid, job.cpu, name, job.planner->writer);
        }
        store_u16(job.row + steps[i].to, slot->words_id);
    }
    return true;
}

static ALWAYS_INLINE bool copy_texts(struct row_job job, const struct text_step *steps,
                                     size_t count)
{
    for (const struct text_step *step = steps; step < steps + count; step++) {
        uint64_t number = load_u64(job.data + step->from) & step->mask;
        uint32_t hash = (uint32_t)(number + (uintptr_t)step->field) * UINT32_C(0x9e3779b1);
        struct text_memo *memo = &job.planner->texts[hash >> (32 - MEMO_BITS)];
        if (UNLIKELY(memo->field != step->field || memo->number != number ||
                     memo->epoch != job.epoch) &&
            !(job.may_learn && intern_text(step, job.planner, job.event, memo)))
            return false;
        store_u16(job.row + step->to, memo->id);
    }
    return true;
}

/* The task that the event happened in, or NULL. */
static ALWAYS_INLINE const struct task_slot *own_task(struct row_job job)
{
    uint32_t pid = load_u32(job.data + COMMON_PID);
    const struct task_slot *slot = task_slot(job.tasks, pid, job.cpu);
    if (LIKELY(task_slot_has_ids(slot, job.epoch, pid)))
        return slot;
    if (job.may_learn)
        task_cache_intern(job.tasks, (int32_t)pid, job.cpu, NULL, job.planner->writer);
    return job.may_learn ? slot : NULL;
}

/* False if the task has no name. */
static ALWAYS_INLINE bool copy_envelope(struct row_job job, const struct row_plan *plan,
                                        int32_t tgid)
{
    unsigned flags = (uint8_t)job.data[COMMON_FLAGS];
    uint32_t preempt = (uint32_t)trace_preempt_count((uint8_t)job.data[COMMON_PREEMPT]);
    const struct flags_memo *memo = &job.planner->flags[flags];
    const struct task_slot *task = own_task(job);
    if (UNLIKELY(!task || (memo->epoch != job.epoch && !job.may_learn)))
        return false;
    uint16_t comm_id = task->comm_id;
    if (UNLIKELY(memo->epoch != job.epoch))
        intern_flags(job.planner, flags);
    char *rest = job.row + plan->comm_to;
    if (tgid)
        store_u32(rest - 4, (uint32_t)tgid);
    store_u32(rest + 2, memo->bytes | preempt << 24);
    store_u16(rest, comm_id);
    store_u16(job.row, plan->type_id);
    return comm_id;
}

static ALWAYS_INLINE bool copy_fields(struct row_job job, const struct row_plan *plan,
                                      struct plan_form form, int64_t ts)
{
    return copy_ints(job, plan, form.ints, ts) && copy_names(job, plan->names, form.names) &&
           copy_texts(job, plan->texts, form.texts);
}

/* NULL if the general way must take the event. */
static ALWAYS_INLINE struct row_plan *plan_for(struct row_job job, bool has_tgids, int32_t *tgid)
{
    size_t id = load_u16(job.data + COMMON_TYPE);
    struct row_plan *plan = LIKELY(id < job.planner->plan_count) ? job.planner->plans[id] : NULL;
    if (UNLIKELY(!plan || job.event->size < plan->least_size))
        return NULL;
    const struct task_slot *task = has_tgids ? own_task(job) : NULL;
    *tgid = task ? task->tgid : 0;
    return *tgid ? plan->with_tgid : plan;
}

static ALWAYS_INLINE struct row_job start_job(struct planner *planner, bool may_learn)
{
    return (struct row_job){planner, planner->tasks, .row = writer_room(planner->writer).at,
                            .epoch = writer_epoch(planner->writer), .may_learn = may_learn};
}

static NEVER_INLINE bool put_and_learn(struct planner *planner, const struct occurrence *event,
                                       int64_t ts)
{
    int32_t tgid;
    writer_prepare(planner->writer);
    struct row_job job = start_job(planner, true);
    job.event = event, job.data = event->data, job.cpu = event->cpu;
    struct row_plan *plan = plan_for(job, planner->symbols->kernel->has_tgids, &tgid);
    if (!plan ||
        ((plan->epoch != job.epoch || !copy_ints(job, plan, plan->steps.ints, ts)) &&
         !(declare(plan, planner, job.data) && copy_ints(job, plan, plan->steps.ints, ts))))
        return false;
    if (!copy_names(job, plan->names, plan->steps.names) ||
        !copy_texts(job, plan->texts, plan->steps.texts) || !copy_envelope(job, plan, tgid))
        return false;
    writer_add_rows(planner->writer, job.row + plan->row_size);
    return true;
}

/* It makes no call. Returns the first event that needs one. */
static ALWAYS_INLINE const struct occurrence *put_known(struct planner *planner,
                                                        const struct occurrence *event,
                                                        const struct occurrence *end,
                                                        int64_t origin, bool has_tgids)
{
    struct row_job job = start_job(planner, false);
    const char *limit = writer_room(planner->writer).limit;
    for (; event < end && job.row < limit; event++) {
        int32_t tgid;
        job.event = event, job.data = event->data, job.cpu = event->cpu;
        const struct row_plan *plan = plan_for(job, has_tgids, &tgid);
        if (UNLIKELY(!plan || plan->epoch != job.epoch))
            break;
        int64_t ts = event->time - origin;
        bool ok = plan->form == FORM_WAKE      ? copy_fields(job, plan, forms[FORM_WAKE], ts)
                  : plan->form == FORM_SWITCH  ? copy_fields(job, plan, forms[FORM_SWITCH], ts)
                  : plan->form == FORM_WORD    ? copy_fields(job, plan, forms[FORM_WORD], ts)
                  : plan->form == FORM_NUMBERS ? copy_fields(job, plan, forms[FORM_NUMBERS], ts)
                                               : copy_fields(job, plan, plan->steps, ts);
        if (UNLIKELY(!ok || !copy_envelope(job, plan, tgid)))
            break;
        job.row += plan->row_size;
    }
    writer_add_rows(planner->writer, job.row);
    return event;
}

const struct occurrence *plans_put(struct planner *planner, const struct occurrence *event,
                                   const struct occurrence *end, int64_t origin)
{
    for (;; event++) {
        event = planner->symbols->kernel->has_tgids ? put_known(planner, event, end, origin, true)
                                                    : put_known(planner, event, end, origin, false);
        if (event == end || !put_and_learn(planner, event, event->time - origin))
            return event;
    }
}
