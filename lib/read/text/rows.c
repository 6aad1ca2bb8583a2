#include "read/text/rows.h"

#include "base/mem.h"

/* Entries come from another core's cache. */
enum { PREFETCH_DISTANCE = 1024 };

/* An integer fits if adding `bias` leaves it at most `most`. */
struct integer_slot {
    uint64_t bias, most;
    size_t offset;
};

/* Where a template's values go in the rows of one type. */
struct binding {
    unsigned epoch;
    const struct type *type;
    struct integer_slot envelope[ENVELOPE_COUNT];
    uint16_t string_offsets[TEMPLATE_FIELD_LIMIT];
    struct integer_slot integers[];
};

/* A head with a template always has a time, a CPU and a pid. These come and go. */
static size_t binding_index(unsigned traits)
{
    _Static_assert((HEAD_HAS_TGID | HEAD_HAS_FLAGS | HEAD_HAS_COMM) / 2 == BINDING_COUNT - 1, "");
    return traits / 2 % BINDING_COUNT;
}

static struct integer_slot slot_for(const struct field *field, bool is_unsigned)
{
    return is_unsigned ? (struct integer_slot){0, field->mask - field->sign, field->offset}
                       : (struct integer_slot){field->sign, field->mask, field->offset};
}

static void bind(struct binding *binding, const struct template *template, const struct type *type)
{
    binding->type = type;
    for (size_t i = 0; i < ENVELOPE_COUNT; i++) {
        const struct field *field = type_find(type, envelope_names[i]);
        if (field)
            binding->envelope[i] = slot_for(field, false);
    }
    const struct field *fields = type->fields + type->field_count - template->field_count;
    for (size_t i = 0, integers = 0, strings = 0; i < template->field_count; i++) {
        if (template->kinds[i] == CELL_STRING)
            binding->string_offsets[strings++] = fields[i].offset;
        else
            binding->integers[integers++] =
                slot_for(&fields[i], template->kinds[i] == CELL_UNSIGNED);
    }
}

/* The first row after a reset, or one that needs a wider type, which later rows then use. */
static void put_by_shape(struct writer *writer, struct string_cache *cache,
                         const struct entry *entry, struct head head, struct span comm)
{
    struct template *template = (struct template *)entry->template;
    struct value values[ENVELOPE_COUNT + TEMPLATE_FIELD_LIMIT];
    const uint64_t *integer = entry->integers;
    const union string_cell *string = entry_strings(entry);
    head_envelope(&head, comm, values);
    for (size_t i = 0; i < template->field_count; i++)
        values[ENVELOPE_COUNT + i] =
            template->kinds[i] == CELL_STRING   ? span_value(string_cell_span(string++))
            : template->kinds[i] == CELL_SIGNED ? value_int((int64_t)*integer++)
                                                : value_uint(*integer++);
    shape_put(template->shape, writer, values);
    if (writer->failure)
        return;
    struct binding **binding = &template->bindings[binding_index(head.traits)];
    if (!*binding)
        *binding =
            mem_alloc(1, sizeof **binding + template->integer_count * sizeof(struct integer_slot));
    bind(*binding, template, shape_latest_type(template->shape));
    (*binding)->epoch = writer_epoch(writer);
    if (cache->epoch != writer_epoch(writer))
        *cache = (struct string_cache){.epoch = writer_epoch(writer)};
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

/* The store is 8 bytes wide, so integers go in the row's order, and before its strings. */
static ALWAYS_INLINE bool put_integer(char *row, const struct integer_slot *slot, uint64_t x)
{
    store_u64(row + slot->offset, x);
    return x + slot->bias <= slot->most;
}

static ALWAYS_INLINE bool put_directly(struct writer *writer, struct string_cache *cache,
                                       const struct entry *entry, int64_t ts, unsigned traits,
                                       const struct short_text *comm)
{
    const struct template *template = entry->template;
    const struct binding *binding = template->bindings[binding_index(traits)];
    if (UNLIKELY(!binding || binding->epoch != writer_epoch(writer)))
        return false;
    const struct integer_slot *envelope = binding->envelope;
    const struct head *head = &entry->head;
    char *row = writer->row_at;
    store_u64(row + envelope[ENVELOPE_TS].offset, (uint64_t)ts);
    bool fits = put_integer(row, &envelope[ENVELOPE_CPU], head->cpu);
    fits &= put_integer(row, &envelope[ENVELOPE_PID], (uint64_t)head->pid);
    if (traits & HEAD_HAS_TGID)
        fits &= put_integer(row, &envelope[ENVELOPE_TGID], (uint64_t)head->tgid);
    if (traits & HEAD_HAS_FLAGS) {
        store_u16(row + envelope[ENVELOPE_CONTEXT].offset,
                  short_id(writer, cache, &head_context_names[head->context]));
        fits &= put_integer(row, &envelope[ENVELOPE_IRQS_OFF], head->irqs_off);
        fits &= put_integer(row, &envelope[ENVELOPE_PREEMPT_COUNT], head->preempt_count);
    }
    size_t integer_count = template->integer_count, string_count = template->string_count;
    for (size_t i = 0; i < integer_count; i++)
        fits &= put_integer(row, &binding->integers[i], entry->integers[i]);
    if (UNLIKELY(!fits))
        return false;
    if (traits & HEAD_HAS_COMM)
        store_u16(row + envelope[ENVELOPE_COMM].offset, short_id(writer, cache, comm));
    const union string_cell *strings = (const union string_cell *)(entry->integers + integer_count);
    for (size_t i = 0; i < string_count; i++)
        store_u16(row + binding->string_offsets[i], short_id(writer, cache, &strings[i].text));
    writer_row(writer, binding->type);
    return true;
}

static ALWAYS_INLINE void name_tasks(struct tasks *tasks, const struct entry *entry)
{
    const struct naming *naming = &entry->template->naming;
    const union string_cell *strings = entry_strings(entry);
    for (size_t i = 0; i < naming->count; i++)
        tasks_name(tasks, (uint32_t)entry->integers[naming->pairs[i].pid],
                   &strings[naming->pairs[i].comm].text);
}

static void put_marker(struct reader *reader, const struct entry *entry)
{
    struct value envelope[ENVELOPE_COUNT];
    struct span text = string_cell_span(entry_strings(entry));
    reader_envelope(reader,
                    &(struct line){.head = entry->head, .comm = short_text_span(&entry->comm)},
                    envelope);
    payloads_put_marker(reader->payloads, envelope, text.at, span_size(text));
}

static ALWAYS_INLINE void put_row(struct reader *reader, struct string_cache *cache,
                                  const struct entry *entry)
{
    struct writer *writer = reader->feed->writer;
    const struct short_text *comm = &entry->comm, *better;
    unsigned traits = entry->head.traits;
    int64_t ts = entry->head.ts;
    if (UNLIKELY(!feed_admit(reader->feed, &ts))) {
        shape_declare_once(entry->template->shape, writer);
        return;
    }
    if (head_wants_name(&entry->head) &&
        (better = tasks_find(&reader->tasks, &entry->head, short_text_span(comm)))) {
        comm = better;
        traits |= HEAD_HAS_COMM;
    }
    writer_prepare(writer);
    if (LIKELY(put_directly(writer, cache, entry, ts, traits, comm)))
        return;
    struct head head = entry->head;
    head.ts = ts;
    head.traits = (uint8_t)traits;
    put_by_shape(writer, cache, entry, head, short_text_span(comm));
}

const char *rows_put(struct reader *reader, struct string_cache *cache, const char *entries,
                     const char *end)
{
    const struct entry *latest = NULL;
    for (const struct entry *entry;
         entries < end && (entry = (const struct entry *)entries)->template;
         entries += entry->template->entry_size, latest = entry) {
        __builtin_prefetch(entries + PREFETCH_DISTANCE);
        __builtin_prefetch(entries + PREFETCH_DISTANCE + CACHE_LINE);
        reader->line_number++;
        reader_arrive(reader, &entry->head);
        name_tasks(&reader->tasks, entry);
        if (LIKELY(entry->template->action == ACTION_WRITE))
            put_row(reader, cache, entry);
        else if (entry->template->action == ACTION_MARKER)
            put_marker(reader, entry);
        else
            feed_observe(reader->feed, entry->head.ts);
    }
    if (latest) {
        reader->previous = latest->head;
        reader->previous_comm = latest->comm;
    }
    return entries;
}
