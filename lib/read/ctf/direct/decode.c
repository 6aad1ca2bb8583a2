#include "read/ctf/direct/decode.h"

#include <inttypes.h>

/* What the functions below return in place of the position after their field. */
#define STOPPED UINT64_MAX

/* Elements of no size take time but no bytes, so the file's size does not bound them. */
enum { EMPTY_ELEMENT_LIMIT = 4096 };

static uint64_t stop(struct ctf_decoder *decoder, enum ctf_outcome outcome)
{
    decoder->outcome = outcome;
    return STOPPED;
}

static uint64_t stop_at_string_limit(struct ctf_decoder *decoder)
{
    error_store("a string or array is past the limit of %d MiB", STRING_LIMIT >> 20);
    return stop(decoder, CTF_INVALID);
}

static ALWAYS_INLINE uint64_t read_bits(const char *from, unsigned skipped,
                                        const struct ctf_encoding *encoding)
{
    uint64_t word = load_u64(from), ninth = (uint8_t)from[8];

    if (UNLIKELY(encoding->order == CTF_BIG_ENDIAN))
        return (__builtin_bswap64(word) << skipped | ninth >> (8 - skipped)) >>
               (64 - encoding->bits);
    if (UNLIKELY(skipped))
        word = word >> skipped | ninth << (64 - skipped);
    return word & encoding->mask;
}

static inline bool holds(const struct ctf_range *range, uint64_t x)
{
    return x - range->low <= range->span;
}

/* The label, unless none or several fit. */
static NEVER_INLINE struct value label_of(const struct ctf_range *range, struct value number)
{
    const char *label = NULL;
    for (; range; range = range->next) {
        if (!holds(range, number.u))
            continue;
        if (label && strcmp(label, range->label) != 0)
            return number;
        label = range->label;
    }
    return label ? value_text(label) : number;
}

static struct value interpret(struct ctf_decoder *decoder, const struct ctf_field *field,
                              struct value number)
{
    /* A short timestamp holds the clock's low bits, which have wrapped if they went down. */
    if (field->encoding.moves_clock)
        decoder->clock += (number.u - decoder->clock) & field->encoding.mask;
    if (field->kind != CTF_FLOAT)
        return field->has_labels            ? label_of(field->encoding.labels, number)
               : field->encoding.is_boolean ? value_int(number.u != 0)
                                            : number;
    union {
        uint32_t bits;
        float value;
    } single = {(uint32_t)number.u};
    return value_float(field->encoding.bits == 32 ? single.value : number.f);
}

static inline uint64_t length_of(const struct ctf_decoder *decoder, const struct ctf_field *field)
{
    return field->encoding.path ? decoder->notes[field->encoding.note] : field->encoding.length;
}

/* Copies the value's bytes to the room. */
static inline uint64_t keep(struct ctf_decoder *decoder, struct value *value, uint64_t at)
{
    if (UNLIKELY(value->size > STRING_LIMIT))
        return stop_at_string_limit(decoder);
    if (UNLIKELY(value->size > (size_t)(decoder->room_end - decoder->room)))
        return stop(decoder, CTF_NEEDS_ROOM);
    value->bytes = memcpy(decoder->room, value->bytes, value->size);
    decoder->room += value->size;
    return at;
}

bool ctf_decoder_keep(struct ctf_decoder *decoder, struct value *value)
{
    return keep(decoder, value, 0) != STOPPED;
}

static NEVER_INLINE uint64_t gather(struct ctf_decoder *decoder, const struct ctf_field *leaf,
                                    struct value value, uint64_t at)
{
    struct buffer *elements = &decoder->elements[leaf->first];
    size_t before = elements->size;
    ctf_add_element(elements, leaf, value);
    decoder->gathered += elements->size - before;
    if (elements->size > STRING_LIMIT)
        return stop_at_string_limit(decoder);
    /* They will have to fit, so this also bounds the buffers. */
    return decoder->gathered > (size_t)(decoder->room_end - decoder->room)
               ? stop(decoder, CTF_NEEDS_ROOM)
               : at;
}

static NEVER_INLINE uint64_t decode_text(struct ctf_decoder *decoder, const struct ctf_field *field,
                                         struct value *value, uint64_t at)
{
    if (UNLIKELY(at > decoder->end))
        return stop(decoder, CTF_NEEDS_BYTES);
    const char *text = ctf_byte_at(decoder, at);
    size_t left = (size_t)((decoder->end - at) / 8);
    uint64_t length = field->kind == CTF_TEXT ? length_of(decoder, field) : strnlen(text, left) + 1;
    if (UNLIKELY(length > left))
        return stop(decoder, CTF_NEEDS_BYTES);
    *value = value_string(text, field->kind == CTF_TEXT ? strnlen(text, (size_t)length)
                                                        : (size_t)length - 1);
    at += 8 * length;
    return field->is_in_array ? gather(decoder, field, *value, at) : keep(decoder, value, at);
}

static uint64_t decode_field(struct ctf_decoder *decoder, const struct ctf_field *field,
                             struct value *values, uint64_t at);
static uint64_t decode_members(struct ctf_decoder *decoder, const struct ctf_field *field,
                               struct value *values, uint64_t at);

static uint64_t decode_choice(struct ctf_decoder *decoder, const struct ctf_field *field,
                              struct value *values, uint64_t at)
{
    uint64_t selector = decoder->notes[field->encoding.note];
    for (size_t i = field->first; i < field->end; i++)
        values[i].kind = VALUE_ABSENT;
    for (const struct ctf_field *option = field->child; option; option = option->next)
        for (const struct ctf_range *each = option->encoding.selected_by; each; each = each->next)
            if (holds(each, selector))
                return decode_field(decoder, option, values, at);
    if (field->kind == CTF_OPTIONAL)
        return at;
    error_store("the variant %.80s has no option for %" PRIu64, field->name, selector);
    return stop(decoder, CTF_INVALID);
}

/* Makes values of what the leaves at and below the field have gathered. */
static uint64_t take_arrays(struct ctf_decoder *decoder, const struct ctf_field *field,
                            struct value *values, uint64_t at)
{
    for (const struct ctf_field *child = field->child; child && at != STOPPED; child = child->next)
        at = take_arrays(decoder, child, values, at);
    if (!ctf_is_leaf(field))
        return at;
    struct buffer *elements = &decoder->elements[field->first];
    values[field->first] = value_bytes(field->array_kind, buffer_text(elements), elements->size);
    return keep(decoder, &values[field->first], at);
}

static NEVER_INLINE uint64_t decode_array(struct ctf_decoder *decoder,
                                          const struct ctf_field *field, struct value *values,
                                          uint64_t at)
{
    if (!field->is_in_array) {
        decoder->gathered = decoder->empty_elements = 0;
        decoder->elements_used = MAX(decoder->elements_used, field->end);
        for (size_t i = field->first; i < field->end; i++)
            decoder->elements[i].size = 0;
    }
    for (uint64_t left = length_of(decoder, field); left && at != STOPPED; left--) {
        uint64_t before = at;
        at = decode_field(decoder, field->child, values, at);
        if (at == before && ++decoder->empty_elements > EMPTY_ELEMENT_LIMIT) {
            error_store("an array has more than the limit of %d empty elements",
                        EMPTY_ELEMENT_LIMIT);
            return stop(decoder, CTF_INVALID);
        }
    }
    return field->is_in_array || at == STOPPED ? at : take_arrays(decoder, field, values, at);
}

static ALWAYS_INLINE struct value note_integer(struct ctf_decoder *decoder,
                                               const struct ctf_encoding *encoding, uint64_t bits)
{
    struct value value = ctf_integer(encoding, bits);
    decoder->notes[encoding->note] = value.u;
    return value;
}

/* Returns the run's last field. */
static ALWAYS_INLINE const struct ctf_field *copy_run(struct ctf_decoder *decoder,
                                                      const struct ctf_field *field,
                                                      struct value *values, const char *bytes)
{
    for (unsigned left = field->encoding.run_count;; field = field->next) {
        const struct ctf_encoding *encoding = &field->encoding;
        const char *from = bytes + encoding->offset;
        if (field->kind != CTF_TEXT) {
            values[field->first] = note_integer(decoder, encoding, load_u64(from) & encoding->mask);
        } else {
            values[field->first] = ctf_short_text(from, encoding);
            values[field->first].bytes = memcpy(decoder->room, from, CTF_SHORT_TEXT);
            decoder->room += encoding->length;
        }
        if (!--left)
            return field;
    }
}

static uint64_t decode_number(struct ctf_decoder *decoder, const struct ctf_field *field,
                              struct value *value, uint64_t at)
{
    const struct ctf_encoding *encoding = &field->encoding;
    if (UNLIKELY(at + encoding->bits > decoder->end))
        return stop(decoder, CTF_NEEDS_BYTES);
    uint64_t bits = read_bits(ctf_byte_at(decoder, at), at % 8, encoding);
    *value = interpret(decoder, field, note_integer(decoder, encoding, bits));
    at += encoding->bits;
    return field->is_in_array ? gather(decoder, field, *value, at) : at;
}

static inline uint64_t align(uint64_t at, const struct ctf_field *field)
{
    uint64_t alignment = field->encoding.alignment;
    return (at + alignment - 1) & -alignment;
}

static uint64_t decode_field(struct ctf_decoder *decoder, const struct ctf_field *field,
                             struct value *values, uint64_t at)
{
    at = align(at, field);
    if (field->kind <= CTF_FLOAT)
        return decode_number(decoder, field, &values[field->first], at);
    if (field->kind == CTF_STRUCTURE)
        return decode_members(decoder, field->child, values, at);
    if (ctf_is_leaf(field))
        return decode_text(decoder, field, &values[field->first], at);
    return field->kind == CTF_ARRAY ? decode_array(decoder, field, values, at)
                                    : decode_choice(decoder, field, values, at);
}

static ALWAYS_INLINE uint64_t walk_members(struct ctf_decoder *decoder,
                                           const struct ctf_field *field, struct value *values,
                                           uint64_t at)
{
    for (; field && at != STOPPED; field = field->next) {
        uint64_t size = field->encoding.run_size, start = align(at, field);
        if (size && start % 8 == 0 && start + 8 * size <= decoder->end &&
            size <= (size_t)(decoder->room_end - decoder->room)) {
            field = copy_run(decoder, field, values, ctf_byte_at(decoder, start));
            at = start + 8 * size;
        } else {
            at = decode_field(decoder, field, values, at);
        }
    }
    return at;
}

static NEVER_INLINE uint64_t decode_members(struct ctf_decoder *decoder,
                                            const struct ctf_field *field, struct value *values,
                                            uint64_t at)
{
    return walk_members(decoder, field, values, at);
}

bool ctf_decode_scope(struct ctf_decoder *decoder, const struct ctf_field *scope,
                      struct value *values)
{
    uint64_t at = decoder->at =
        walk_members(decoder, scope->child, values, align(decoder->at, scope));
    /* Padding alone can lead past the end. */
    if (UNLIKELY(at > decoder->end) && at != STOPPED)
        decoder->outcome = CTF_NEEDS_BYTES;
    return at <= decoder->end;
}

void ctf_decoder_free(struct ctf_decoder *decoder)
{
    for (size_t i = 0; i < decoder->elements_used; i++)
        buffer_free(&decoder->elements[i]);
}
