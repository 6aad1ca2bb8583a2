#include "read/ctf/direct/plain.h"

#include "read/ctf/cpus.h"

enum { PID_OFFSET = 8 };

/* How the events of a class go into rows of the type that the general way last chose for one. */
struct ctf_row_plan {
    unsigned epoch; /* 0 while there is none */
    const struct type *type;
    bool has_pid, has_comm;     /* from the task on the CPU */
    uint16_t comm_to, state_to; /* 0 if there is none */
    size_t number_count, text_count;
    struct number_copy {
        uint64_t mask, sign;
        uint64_t least, span; /* of what the row can hold */
        uint32_t from, to;
    } numbers[CTF_PLAIN_LIMIT];
    struct text_copy {
        uint16_t from, to, length;
    } texts[CTF_PLAIN_LIMIT];
};

static size_t align_to(size_t offset, const struct ctf_field *field, uint32_t *largest)
{
    size_t step = MAX(field->encoding.alignment / 8, 1);
    *largest = MAX(*largest, field->encoding.alignment);
    return (offset + step - 1) / step * step;
}

void ctf_plain_compile(struct ctf_class *class)
{
    struct ctf_place places[CTF_PLAIN_LIMIT] = {0};
    struct ctf_plain plain = {.alignment = 8};
    size_t size = 0;
    if (class->value_count > CTF_PLAIN_LIMIT || class->envelope[ENVELOPE_CONTEXT] ||
        class->envelope[ENVELOPE_PREEMPT_COUNT])
        return;
    for (int i = CTF_COMMON; i >= CTF_PAYLOAD; i--) {
        const struct ctf_field *scope = class->scopes[i];
        size = scope ? align_to(size, scope, &plain.alignment) : size;
        for (const struct ctf_field *each = scope ? scope->child : NULL; each; each = each->next) {
            if (!ctf_size_in_run(each) || plain.alignment > 8 * CTF_SHORT_TEXT)
                return;
            size = align_to(size, each, &plain.alignment);
            places[class->starts[i] + each->first] =
                (struct ctf_place){each, CTF_PLAIN_START + size};
            size += ctf_size_in_run(each);
        }
    }
    const struct ctf_field *context = class->scopes[CTF_PACKET];
    for (const struct ctf_field *each = context ? context->child : NULL; each; each = each->next) {
        if (each->is_hidden)
            continue;
        if (!each->encoding.is_plain)
            return;
        places[class->starts[CTF_PACKET] + each->first] =
            (struct ctf_place){each, CTF_PLAIN_START + size + 8 * (size_t)each->first};
    }
    if (plain.alignment > 8 * CTF_SHORT_TEXT)
        return;
    for (size_t i = ENVELOPE_CPU; i < ENVELOPE_COUNT; i++)
        places[i] = places[class->envelope[i]];
    plain.size = (uint32_t)size;
    char whole[sizeof plain + sizeof places];
    memcpy(whole, &plain, sizeof plain);
    memcpy(whole + sizeof plain, places, sizeof places);
    class->plain =
        ctf_keep(class->trace, whole, sizeof plain + class->value_count * sizeof *places);
}

static inline struct value value_at(struct ctf_place place, const char *event)
{
    const struct ctf_encoding *encoding = &place.field->encoding;
    const char *from = event + place.offset;
    if (place.field->kind == CTF_TEXT)
        return ctf_short_text(from, encoding);
    return ctf_integer(encoding, load_u64(from) & encoding->mask);
}

static inline int64_t number_at(struct ctf_place place, const char *event)
{
    return (int64_t)(load_u64(event + place.offset) & place.field->encoding.mask);
}

static struct number_copy plan_number(struct ctf_place place, bool is_id, const struct field *to)
{
    uint64_t mask = place.field ? place.field->encoding.mask : UINT64_MAX;
    uint64_t sign = place.field ? place.field->encoding.sign : UINT64_C(1) << 63;
    /* With a sign on only one side, the two have just the numbers from 0 in common. */
    uint64_t least = sign && !is_id ? -to->sign : 0;
    uint64_t most = to->sign ? to->sign - 1 : sign ? MIN(to->mask, INT64_MAX) : to->mask;
    return (struct number_copy){mask,      sign, least, most - least, (uint32_t)place.offset,
                                to->offset};
}

/* Call it just after the general path has written these values: it copies that row's layout. */
static void make_plan(const struct ctf_class *class, const struct value *values, unsigned epoch)
{
    struct ctf_plain *plain = class->plain;
    struct ctf_row_plan made = {.epoch = epoch, .type = shape_latest_type(class->shape)};
    const struct field *field = made.type->fields + 1;
    for (size_t i = ENVELOPE_CPU; i < class->value_count; i++) {
        struct ctf_place place = plain->places[i];
        if (!values[i].kind) {
            if (place.field)
                return;
            continue;
        }
        if (!place.field && i == ENVELOPE_COMM) {
            made.has_comm = true;
            made.comm_to = field->offset;
        } else if (!place.field) {
            made.has_pid = true;
            made.numbers[made.number_count++] =
                plan_number((struct ctf_place){NULL, PID_OFFSET}, false, field);
        } else if (place.field->kind == CTF_TEXT) {
            made.texts[made.text_count++] = (struct text_copy){
                (uint16_t)place.offset, field->offset, (uint16_t)place.field->encoding.length};
        } else if (i != class->meanings[CTF_PREV_STATE]) {
            made.numbers[made.number_count++] = plan_number(place, i < ENVELOPE_COUNT, field);
        } else if (values[i].kind == VALUE_STRING) {
            made.state_to = field->offset;
        } else {
            return;
        }
        field++;
    }
    if (!plain->plan)
        plain->plan = ctf_keep(class->trace, &made, sizeof made);
    *plain->plan = made;
}

static inline struct ctf_name *find_name(struct ctf_names *names, struct ctf_name key, bool *is_new)
{
    uint64_t hash = (key.words[0] ^ key.words[1] * 31) * HASH_MULTIPLIER;
    struct ctf_name *slot = &names->slots[hash >> (64 - CTF_NAME_BITS)];
    *is_new = (slot->words[0] ^ key.words[0]) | (slot->words[1] ^ key.words[1]) |
              (slot->epoch ^ key.epoch) | (unsigned)(slot->length ^ key.length);
    if (UNLIKELY(*is_new))
        *slot = key;
    return slot;
}

/* 0 if it has no letters. */
static uint16_t state_id(struct ctf_names *names, const struct ctf_class *class,
                         struct writer *writer, const char *event)
{
    struct value state = value_at(class->plain->places[class->meanings[CTF_PREV_STATE]], event);
    struct ctf_name key = {{state.u, (uintptr_t) class}, writer_epoch(writer), 0, 0};
    bool is_new;
    struct ctf_name *name = find_name(names, key, &is_new);
    if (UNLIKELY(is_new) && state.kind == VALUE_INT) {
        char room[TASK_STATE_ROOM];
        state = ctf_prev_state(&class->trace->kernel, state.i, room);
        name->id = state.kind == VALUE_STRING ? writer_string(writer, state.bytes, state.size) : 0;
    }
    return name->id;
}

/* Fills the writer's next row but for its id and time. False if the event does not fit the plan. */
static inline bool fill_row(struct ctf_names *names, const struct ctf_class *class,
                            struct writer *writer, const char *event, struct value comm)
{
    const struct ctf_row_plan *plan = class->plain->plan;
    char *row = writer_room(writer).at;
    bool is_outside = false;
    for (const struct number_copy *copy = plan->numbers, *end = copy + plan->number_count;
         copy < end; copy++) {
        uint64_t x = ((load_u64(event + copy->from) & copy->mask) ^ copy->sign) - copy->sign;
        is_outside |= x - copy->least > copy->span;
        store_u64(row + copy->to, x);
    }
    for (const struct text_copy *copy = plan->texts, *end = copy + plan->text_count; copy < end;
         copy++) {
        const char *from = event + copy->from;
        struct ctf_name key = {{load_u64(from), load_u64(from + 8)}, plan->epoch, 0, copy->length};
        bool is_new;
        struct ctf_name *name = find_name(names, key, &is_new);
        if (UNLIKELY(is_new))
            name->id = writer_string(writer, from, strnlen(from, copy->length));
        store_u16(row + copy->to, name->id);
    }
    if (plan->comm_to)
        store_u16(row + plan->comm_to, writer_string(writer, comm.bytes, comm.size));
    if (plan->state_to) {
        uint16_t id = state_id(names, class, writer, event);
        is_outside |= !id;
        store_u16(row + plan->state_to, id);
    }
    return !is_outside;
}

static void unpack(const struct ctf_class *class, const char *event, struct value *values,
                   char room[TASK_STATE_ROOM])
{
    for (size_t i = ENVELOPE_COUNT; i < class->value_count; i++)
        values[i] = value_at(class->plain->places[i], event);
    ctf_class_complete(class, values, room);
    values[ENVELOPE_TS] = value_int((int64_t)load_u64(event));
}

/* `pid` and `comm` are those of the task on the CPU. */
static NEVER_INLINE void put_generally(struct ctf_records *records, struct ctf_class *class,
                                       const char *event, struct value pid, struct value comm)
{
    struct value values[CTF_PLAIN_LIMIT];
    char room[TASK_STATE_ROOM];
    struct writer *writer = records->feed->writer;
    unpack(class, event, values, room);
    struct value own = values[ENVELOPE_PID];
    ctf_fill_task(class, values, pid, comm);
    bool is_usual = !class->envelope[ENVELOPE_PID] || (own.kind && own.i == values[ENVELOPE_PID].i);
    if (ctf_records_write(records, class, values) && !writer->failure && is_usual)
        make_plan(class, values, writer_epoch(writer));
}

/* Gives only the values that ctf_cpus_follow looks at. */
static inline void follow(struct ctf_records *records, const struct ctf_class *class,
                          const char *event, struct value *values)
{
    const struct ctf_place *places = class->plain->places;
    if (!places[ENVELOPE_CPU].field)
        return;
    values[ENVELOPE_CPU] = value_at(places[ENVELOPE_CPU], event);
#pragma GCC unroll 8
    for (size_t i = CTF_PREV_TID; i < CTF_MEANING_COUNT; i++)
        if (class->meanings[i])
            values[class->meanings[i]] = value_at(places[class->meanings[i]], event);
    if (values[ENVELOPE_CPU].i >= 0 && !ctf_cpus_follow(class, values))
        ctf_records_fail(records);
}

bool ctf_plain_put(struct ctf_records *records, struct ctf_names *names, struct ctf_class *class,
                   char *event)
{
    struct value values[CTF_PLAIN_LIMIT];
    if (UNLIKELY(!class->shape)) {
        char room[TASK_STATE_ROOM];
        unpack(class, event, values, room);
        return ctf_records_put(records, class, values);
    }
    struct feed *feed = records->feed;
    struct writer *writer = feed->writer;
    int64_t ts = (int64_t)load_u64(event);
    values[ENVELOPE_TS] = value_int(ts);
    values[ENVELOPE_PID] = values[ENVELOPE_COMM] = NO_VALUE;
    const struct ctf_place *places = class->plain->places;
    int64_t vtid = class->has_virtual_tid ? number_at(places[ENVELOPE_PID], event) : 0;
    bool is_sure =
        !class->has_virtual_tid ||
        (places[ENVELOPE_CPU].field &&
         ctf_cpus_is_running(class->trace, number_at(places[ENVELOPE_CPU], event), vtid));
    if (class->concerns_cpus || !is_sure)
        follow(records, class, event, values);
    if (!class->is_wanted) {
        feed_observe(feed, ts);
        return true;
    }
    struct value pid = values[ENVELOPE_PID], comm = values[ENVELOPE_COMM];
    const struct ctf_row_plan *plan = class->plain->plan;
    store_u64(event + PID_OFFSET, pid.u);
    writer_prepare(writer);
    if (LIKELY(plan && plan->epoch == writer_epoch(writer) && ts <= feed->last &&
               pid.kind != VALUE_UINT && (is_sure || (vtid && !pid.kind)) &&
               plan->has_pid == (!class->envelope[ENVELOPE_PID] & (pid.kind != VALUE_ABSENT)) &&
               plan->has_comm == (!class->envelope[ENVELOPE_COMM] & (comm.kind != VALUE_ABSENT)) &&
               fill_row(names, class, writer, event, comm))) {
        feed_admit(feed, &ts);
        store_u64(writer_row(writer, plan->type) + plan->type->fields->offset, (uint64_t)ts);
    } else {
        put_generally(records, class, event, pid, comm);
    }
    return true;
}
