#include "read/text/fast/rows.h"

#include "base/mem.h"

/* Where a template's values go in the rows of one type. */
struct row_binding {
    unsigned epoch;
    struct row_layout layout;
    struct row_slot envelope[ENVELOPE_COUNT];
    uint16_t string_offsets[TEMPLATE_FIELD_LIMIT];
    struct row_slot integers[];
};

/* A head with a template always has a time, a CPU and a pid. These come and go. */
static size_t binding_index(unsigned traits)
{
    _Static_assert((HEAD_HAS_TGID | HEAD_HAS_FLAGS | HEAD_HAS_COMM | HEAD_HAS_DEPTH) / 2 ==
                       BINDING_COUNT - 1,
                   "");
    return traits / 2 % BINDING_COUNT;
}

static void bind(struct row_binding *binding, const struct template *template,
                 const struct type *type, unsigned epoch)
{
    uint64_t form = (uint64_t)epoch << 32;
    for (size_t i = 0; i < ENVELOPE_COUNT; i++) {
        const struct field *field = type_find(type, envelope_names[i]);
        if (!field)
            continue;
        binding->envelope[i] = row_slot_of(field, false);
        form |= (uint64_t)field->storage << 4 * i;
    }
    const struct field *fields = type->fields + type->field_count - template->field_count;
    binding->epoch = epoch;
    binding->layout =
        (struct row_layout){type, template->field_count ? fields->offset : type->row_size, form,
                            binding->envelope[ENVELOPE_PID].excess == ~(uint64_t)UINT8_MAX};
    for (size_t i = 0, integers = 0, strings = 0; i < template->field_count; i++) {
        if (template->kinds[i] == CELL_STRING)
            binding->string_offsets[strings++] = fields[i].offset;
        else
            binding->integers[integers++] =
                row_slot_of(&fields[i], template->kinds[i] == CELL_UNSIGNED);
    }
}

/* The first row after a reset, or one that needs a wider type, which later rows then use. */
static void put_by_shape(struct writer *writer, const struct body *body, struct head head,
                         struct span comm)
{
    struct template *template = (struct template *)body->template;
    struct value values[ENVELOPE_COUNT + TEMPLATE_FIELD_LIMIT];
    const uint64_t *integer = body->integers;
    const union string_cell *string = body_strings(body);
    head_envelope(&head, comm, values);
    for (size_t i = 0; i < template->field_count; i++)
        values[ENVELOPE_COUNT + i] =
            template->kinds[i] == CELL_STRING   ? span_value(string_cell_span(string++))
            : template->kinds[i] == CELL_SIGNED ? value_int((int64_t)*integer++)
                                                : value_uint(*integer++);
    shape_put(template->shape, writer, values);
    if (writer->failure)
        return;
    struct row_binding **binding = &template->bindings[binding_index(head.traits)];
    if (!*binding)
        *binding =
            mem_alloc(1, sizeof **binding + template->integer_count * sizeof(struct row_slot));
    bind(*binding, template, shape_latest_type(template->shape), writer_epoch(writer));
}

static ALWAYS_INLINE uint16_t short_id(struct writer *writer, struct string_cache *cache,
                                       const struct short_text *text)
{
    uint64_t first = load_u64(text), second = load_u64((const char *)text + 8);
    uint64_t hash = (first + (second << 29 | second >> 35)) * UINT64_C(0x9e3779b97f4a7c15);
    struct cached_string *slot = &cache->slots[hash >> (64 - STRING_CACHE_BITS)];
    if (LIKELY(!((load_u64(slot) ^ first) | (load_u64((const char *)slot + 8) ^ second))))
        return slot->id;
    if (text->size == STRING_IS_FAR) {
        struct span far = string_cell_span((const union string_cell *)text);
        return writer_string(writer, far.at, span_size(far));
    }
    slot->text = *text;
    return slot->id = writer_string(writer, text->bytes, text->size);
}

/* Integers are stored wide, so they go before the strings. */
static bool put_directly(struct writer *writer, struct string_cache *cache,
                         const struct row_binding *binding, const struct head *head,
                         const struct short_text *comm, const struct body *body)
{
    const struct template *template = body->template;
    const struct row_slot *envelope = binding->envelope;
    unsigned traits = head->traits;
    if (UNLIKELY(cache->epoch != binding->epoch))
        *cache = (struct string_cache){.epoch = binding->epoch};
    char *row = writer_room(writer).at;
    store_u64(row + ROW_TIME_OFFSET, (uint64_t)head->ts);
    bool fits = row_slot_put(&envelope[ENVELOPE_CPU], row, head->cpu);
    fits &= row_slot_put(&envelope[ENVELOPE_PID], row, (uint64_t)head->pid);
    if (traits & HEAD_HAS_TGID)
        fits &= row_slot_put(&envelope[ENVELOPE_TGID], row, (uint64_t)head->tgid);
    if (traits & HEAD_HAS_FLAGS) {
        store_u16(row + envelope[ENVELOPE_CONTEXT].offset,
                  short_id(writer, cache, &head_context_names[head->context]));
        fits &= row_slot_put(&envelope[ENVELOPE_IRQS_OFF], row, head->irqs_off);
    }
    if (traits & HEAD_HAS_DEPTH)
        fits &= row_slot_put(&envelope[ENVELOPE_PREEMPT_COUNT], row, head->preempt_count);
    size_t integer_count = template->integer_count, string_count = template->string_count;
    for (size_t i = 0; i < integer_count; i++)
        fits &= row_slot_put(&binding->integers[i], row, body->integers[i]);
    if (UNLIKELY(!fits))
        return false;
    if (traits & HEAD_HAS_COMM)
        store_u16(row + envelope[ENVELOPE_COMM].offset, short_id(writer, cache, comm));
    const union string_cell *strings = body_strings(body);
    for (size_t i = 0; i < string_count; i++)
        store_u16(row + binding->string_offsets[i], short_id(writer, cache, &strings[i].text));
    writer_row(writer, binding->layout.type);
    return true;
}

static ALWAYS_INLINE void name_tasks(struct task_table *tasks, const struct body *body)
{
    const struct naming *naming = &body->template->naming;
    const union string_cell *strings = body_strings(body);
    for (size_t i = 0; i < naming->count; i++)
        comm_learn(tasks, (uint32_t)body->integers[naming->pairs[i].pid],
                   &strings[naming->pairs[i].comm].text);
}

static void put_marker(struct text_reader *reader, const struct short_head *head,
                       const struct body *body)
{
    struct value envelope[ENVELOPE_COUNT];
    struct span text = string_cell_span(body_strings(body));
    reader_envelope(
        reader, &(struct line){.head = head->head, .comm = short_text_span(&head->comm)}, envelope);
    payloads_put_marker(reader->payloads, envelope, text.at, span_size(text));
}

static const struct row_layout *put_row(struct text_reader *reader, struct string_cache *cache,
                                        struct head head, const struct short_text *comm,
                                        const struct body *body)
{
    struct writer *writer = reader->feed->writer;
    struct short_text better;
    bool wants_name = head_wants_name(&head);
    if (UNLIKELY(!feed_admit(reader->feed, &head.ts))) {
        shape_declare_once(body->template->shape, writer);
        return NULL;
    }
    if (wants_name &&
        (better = short_text_of(comm_find(&reader->tasks, &head, short_text_span(comm)))).size) {
        comm = &better;
        head.traits |= HEAD_HAS_COMM;
    }
    writer_prepare(writer);
    const struct row_binding *binding = body->template->bindings[binding_index(head.traits)];
    if (LIKELY(binding && binding->epoch == writer_epoch(writer) &&
               put_directly(writer, cache, binding, &head, comm, body)))
        return wants_name ? NULL : &binding->layout;
    put_by_shape(writer, body, head, short_text_span(comm));
    return NULL;
}

const struct row_layout *rows_put(struct text_reader *reader, struct string_cache *cache,
                                  const struct short_head *head, const struct body *body)
{
    reader->line_number++;
    reader->previous = head->head;
    reader->previous_comm = head->comm;
    reader_arrive(reader, &head->head);
    name_tasks(&reader->tasks, body);
    if (LIKELY(body->template->action == ACTION_WRITE))
        return put_row(reader, cache, head->head, &head->comm, body);
    if (body->template->action == ACTION_MARKER)
        put_marker(reader, head, body);
    else
        feed_observe(reader->feed, head->head.ts);
    return NULL;
}
