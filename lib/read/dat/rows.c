#include "read/dat/rows.h"

#include <stdlib.h>

#include "base/mem.h"

enum { FLAG_HARDIRQ = 0x08, FLAG_SOFTIRQ = 0x10, FLAG_NMI = 0x40 };

/* The envelope of a plan's type, in the order that plan_put relies on. */
enum { ROW_TS, ROW_CPU, ROW_PID, ROW_COMM, ROW_CONTEXT, ROW_IRQS_OFF, ROW_PREEMPT, ROW_FIELDS };

/* What an integer field has held, so that it only ever widens. */
struct range {
    int64_t least, most;
    bool past_signed;
};

static const struct dat_field common_pid = {
    .offset = COMMON_PID, .size = 4, .element = 4, .is_signed = true};

const char *flags_context(unsigned flags, int kernel_version)
{
    /* Before Linux 4.6 only real-time kernels used that bit, for something else. */
    if (flags & FLAG_NMI && (!kernel_version || kernel_version >= 406))
        return "nmi";
    return flags & FLAG_HARDIRQ ? "hardirq" : flags & FLAG_SOFTIRQ ? "softirq" : "task";
}

void plan_learn_flags(struct row_writer *rows, unsigned flags)
{
    const char *context = flags_context(flags, rows->symbols->file->kernel_version);
    uint32_t id = writer_string(rows->writer, context, strlen(context));
    rows->flags[flags] =
        (struct flags_memo){writer_epoch(rows->writer), id | (uint32_t)flags_irqs_off(flags) << 16};
}

void plan_init(struct plan *plan, const char *event, const struct description *description)
{
    size_t count = description->count;
    *plan = (struct plan){.ints = mem_alloc(count + 1, sizeof *plan->ints),
                          .names = mem_alloc(count, sizeof *plan->names),
                          .texts = mem_alloc(count, sizeof *plan->texts),
                          .ranges = mem_alloc(count + 1, sizeof *plan->ranges),
                          .event = event,
                          .description = description};
}

void plan_free(struct plan *plan)
{
    free(plan->ints);
    free(plan->names);
    free(plan->texts);
    free(plan->ranges);
}

/* The result is never wider than the field, so the field's low bytes can be copied as they are. */
static enum storage widen(struct range *range, const struct dat_field *field, const char *data)
{
    int64_t number = (int64_t)field_number(field, data, false);
    range->past_signed |= number < 0 && !field->is_signed;
    range->least = MIN(range->least, number);
    range->most = MAX(range->most, number);
    return range->past_signed ? STORAGE_U64 : storage_for_range(range->least, range->most);
}

static enum storage text_storage(const struct dat_field *field)
{
    if (field->style == STYLE_KERNEL_STACK)
        return STORAGE_STRING_ARRAY;
    if (field->style != STYLE_ARRAY && field->style != STYLE_USER_STACK)
        return STORAGE_STRING;
    return field->is_signed || field->element < 8 ? STORAGE_INT_ARRAY : STORAGE_UINT_ARRAY;
}

static uint64_t mask_of(const struct dat_field *field)
{
    return UINT64_MAX >> (64 - 8 * field->element);
}

static void add_int_step(struct plan *plan, const struct dat_field *from, const struct field *to)
{
    uint64_t mask = mask_of(from), top = mask ^ mask >> 1;
    struct int_step step = {from->is_signed ? to->sign : 0, mask & ~to->mask, from->offset,
                            to->offset};
    /* Where only one of the two has a sign, the top bit must be clear. */
    if (from->is_signed != (to->sign != 0))
        step.excess |= top | to->sign;
    *plan->ints_end++ = step;
}

static void add_steps(struct plan *plan)
{
    const struct field *fields = plan->type->fields;
    plan->ints_end = plan->ints;
    plan->names_end = plan->names;
    plan->texts_end = plan->texts;
    plan->comm_to = fields[ROW_COMM].offset;
    add_int_step(plan, &common_pid, &fields[ROW_PID]);
    for (size_t i = 0; i < plan->description->count; i++) {
        struct dat_field *from = &plan->description->fields[i];
        const struct field *to = &fields[ROW_FIELDS + i];
        bool is_number = style_is_number(from->style);
        if (from->style == STYLE_NUMBER)
            add_int_step(plan, from, to);
        else if (from->pid && from->place == PLACE_FIXED && from->size == COMM_SIZE)
            *plan->names_end++ = (struct name_step){from->offset, from->pid->offset, to->offset};
        else
            *plan->texts_end++ = (struct text_step){from, is_number ? mask_of(from) : 0,
                                                    is_number ? from->offset : 0, to->offset,
                                                    storage_kind(to->storage)};
    }
}

/* Declares a type that holds this event's integers, and those of all before it. */
bool plan_declare(struct plan *plan, struct row_writer *rows, const char *data)
{
    const struct description *description = plan->description;
    struct field_spec *specs = mem_alloc(ROW_FIELDS + description->count, sizeof *specs);
    const struct field_spec envelope[ROW_FIELDS] = {
        {envelope_names[ENVELOPE_TS], STORAGE_I64, HINT_TIME},
        {envelope_names[ENVELOPE_CPU], storage_for_range(0, rows->last_cpu), HINT_NONE},
        {envelope_names[ENVELOPE_PID], widen(plan->ranges, &common_pid, data), HINT_NONE},
        {envelope_names[ENVELOPE_COMM], STORAGE_STRING, HINT_NONE},
        {envelope_names[ENVELOPE_CONTEXT], STORAGE_STRING, HINT_NONE},
        {envelope_names[ENVELOPE_IRQS_OFF], STORAGE_U8, HINT_NONE},
        {envelope_names[ENVELOPE_PREEMPT_COUNT], STORAGE_U8, HINT_NONE},
    };
    memcpy(specs, envelope, sizeof envelope);
    for (size_t i = 0; i < description->count; i++) {
        const struct dat_field *field = &description->fields[i];
        enum storage storage = field->style == STYLE_NUMBER
                                   ? widen(&plan->ranges[i + 1], field, data)
                                   : text_storage(field);
        specs[ROW_FIELDS + i] = (struct field_spec){field->name, storage, field->hint};
    }
    plan->type = writer_declare(rows->writer, plan->event, rows->trace, 0, specs,
                                ROW_FIELDS + description->count);
    free(specs);
    plan->epoch = plan->type ? writer_epoch(rows->writer) : 0;
    if (plan->type)
        add_steps(plan);
    return plan->type;
}

bool plan_intern(const struct text_step *step, struct row_writer *rows,
                 const struct occurrence *event, uint16_t *id)
{
    struct dat_field *field = step->field;
    struct value value;
    rows->scratch.size = 0;
    if (!field_value(field, event, rows->symbols, &rows->scratch, &value) ||
        value.kind != step->kind)
        return false;
    if (field->pid)
        tasks_learn(rows->tasks, (int32_t)load_u32(event->data + field->pid->offset), value.bytes,
                    value.size);
    *id = writer_string(rows->writer, value.bytes, value.size);
    return true;
}
