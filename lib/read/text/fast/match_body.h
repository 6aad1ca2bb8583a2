/* A line's body against one template. The text must have its newline, and PADDING after that. */
#ifndef TK_READ_TEXT_FAST_MATCH_BODY_H
#define TK_READ_TEXT_FAST_MATCH_BODY_H

#include "kernel/task_state.h"
#include "read/text/fast/digits.h"
#include "read/text/fast/entry.h"
#include "read/text/known.h"

static inline const char *line_end(const char *at)
{
    return rawmemchr(at, '\n');
}

static ALWAYS_INLINE void set_string(union string_cell *cell, const char *text, size_t size)
{
    static const unsigned char keep[2 * sizeof *cell] = {255, 255, 255, 255, 255, 255, 255, 255,
                                                         255, 255, 255, 255, 255, 255, 255, 255};
    if (LIKELY(size <= SHORT_TEXT_LIMIT)) {
        const unsigned char *mask = keep + sizeof *cell - size;
        store_u64(cell, load_u64(text) & load_u64(mask));
        store_u64((char *)cell + 8,
                  (load_u64(text + 8) & load_u64(mask + 8)) | (uint64_t)size << 56);
    } else {
        cell->far.bytes = text;
        cell->far.size = (uint32_t)size;
        cell->text.size = STRING_IS_FAR;
    }
}

/* Each of these fills a cell and returns the end of the hole, or NULL if it does not fit. */

static inline const char *take_odd_decimal(const char *at, uint64_t *cell)
{
    struct span rest = {at + (*at == '-'), line_end(at)};
    struct span text = {at, span_take_all(&rest, is_digit).end};
    struct value number = text_to_integer(text);
    *cell = number.u;
    return number.kind == VALUE_INT && !text_is_plain(text) ? text.end : NULL;
}

static ALWAYS_INLINE const char *take_decimal(enum scanner scanner, const char *at, uint64_t *cell)
{
    /* Most are short, and for those one word gives the answer sooner than a vector. */
    uint64_t word = load_u64(at) ^ EACH_BYTE('0');
    uint64_t others = (word | (word + EACH_BYTE(0x7f - 9))) & EACH_BYTE(0x80);
    if (LIKELY(others && !(others & 0x80))) {
        size_t count = (size_t)__builtin_ctzll(others) / 8;
        *cell = eight_digits(at, count);
        return at + count;
    }
    size_t count = scan_first(~scan_digits(scanner, at));
    if (count - 1 >= DIGIT_LIMIT)
        return take_odd_decimal(at, cell);
    *cell = decimal_digits(at, count);
    return at + count;
}

static inline const char *take_hex(const char *at, uint64_t *cell)
{
    struct span rest = {at, at + SCAN_SIZE};
    if (!span_take(&rest, "0x"))
        return NULL;
    struct value number = text_to_hex(span_take_all(&rest, is_hex_digit));
    *cell = number.u;
    return number.kind ? rest.at : NULL;
}

static inline const char *take_state(const struct template *template,
                                     const struct template_step *step, const char *at, void *cell)
{
    char letters[TASK_STATE_ROOM] = "";
    uint64_t number;
    if (!(at = take_decimal(SCAN_BASELINE, at, &number)))
        return NULL;
    struct value state = task_state_decode((int64_t)number, template->kernel_version, letters);
    if (state.kind == VALUE_INT && step->hole == HOLE_STATE_NUMBER)
        *(uint64_t *)cell = number;
    else if (state.kind == VALUE_STRING && step->hole == HOLE_STATE_LETTERS &&
             state.size <= SHORT_TEXT_LIMIT)
        *(struct short_text *)cell =
            short_text_of((struct span){state.bytes, state.bytes + state.size});
    else
        return NULL;
    return at;
}

static ALWAYS_INLINE const char *take_text(enum scanner scanner, enum hole hole, size_t back,
                                           const char *at, union string_cell *cell)
{
    size_t size = 0, found;
    do {
        found = scan_first(scan_equal(scanner, at + size, '=') |
                           scan_at_most(scanner, at + size, hole == HOLE_WORD ? ' ' : ' ' - 1));
        size += found;
    } while (UNLIKELY(found == SCAN_SIZE));
    size -= back;
    if (UNLIKELY(size - 1 >= HOLE_SIZE_LIMIT))
        return NULL;
    char first = at[0], last = at[size - 1];
    if (UNLIKELY(first == ' ' || last == ' ' || last == ','))
        return NULL;
    if (hole == HOLE_NAME && UNLIKELY(last == ']') &&
        span_begins((struct span){at, at + size}, "ARRAY["))
        return NULL;
    if (hole != HOLE_NAME && UNLIKELY(!is_letter(first) || last == ']' || last == ')') &&
        !text_is_plain((struct span){at, at + size}))
        return NULL;
    set_string(cell, at, size);
    return at + size;
}

static ALWAYS_INLINE const char *take_name_before_pid(enum scanner scanner, const char *at,
                                                      union string_cell *cell)
{
    uint32_t stops = scan_equal(scanner, at, '[') | scan_equal(scanner, at, '=') |
                     scan_at_most(scanner, at, ' ' - 1);
    uint32_t colons = scan_equal(scanner, at, ':') & (stops ^ (stops - 1));
    if (!stops || !colons || *at == ' ')
        return NULL;
    size_t size = (size_t)(31 - __builtin_clz(colons));
    set_string(cell, at, size);
    return at + size;
}

static inline const char *take_plugin_state(size_t back, const char *at, union string_cell *cell)
{
    if ((at = take_text(SCAN_BASELINE, HOLE_WORD, back, at, cell)) && cell->text.size == 1)
        cell->text.bytes[0] = *mend_plugin_state(short_text_span(&cell->text)).at;
    return at;
}

static inline const char *take_rare(const struct template *template,
                                    const struct template_step *step, const char *at, void *cell)
{
    const char *end = at;
    if (step->hole == HOLE_HEX)
        return take_hex(at, cell);
    if (step->hole == HOLE_PLUGIN_STATE)
        return take_plugin_state(step->back, at, cell);
    if (step->hole == HOLE_CONSTANT)
        set_string(cell, step->constant.at, span_size(step->constant));
    else if (step->hole == HOLE_REST)
        set_string(cell, at, span_size((struct span){at, end = line_end(at)}));
    else
        return take_state(template, step, at, cell);
    /* Like the other holes, it leaves zeros for the general reader to judge. */
    return memchr(at, 0, (size_t)(end - at)) ? NULL : end;
}

static ALWAYS_INLINE const char *take_hole(enum scanner scanner, const struct template *template,
                                           const struct template_step *step, const char *at,
                                           void *cell)
{
    /* Tests of bits, which the compiler leaves as branches; a jump table is predicted worse. */
    unsigned hole = 1U << step->hole;
    if (hole & 1U << HOLE_DECIMAL)
        return take_decimal(scanner, at, cell);
    if (hole & 1U << HOLE_NAME)
        return take_text(scanner, HOLE_NAME, step->back, at, cell);
    if (hole & 1U << HOLE_WORD)
        return take_text(scanner, HOLE_WORD, step->back, at, cell);
    if (hole & 1U << HOLE_TEXT)
        return take_text(scanner, HOLE_TEXT, step->back, at, cell);
    if (hole & 1U << HOLE_NAME_AND_PID)
        return take_name_before_pid(scanner, at, cell);
    return hole & 1U << HOLE_NONE ? at : take_rare(template, step, at, cell);
}

/* A second try, which also checks the literal. A task's name may hold `=`, and if it has no blank
 * then no key begins within it. */
static NEVER_INLINE const char *take_comm_with_sign(const struct template_step *step,
                                                    const char *at, void *cell)
{
    size_t size = step->is_comm ? scan_first(scan_at_most(SCAN_BASELINE, at, ' ')) : 0;
    if (size - 1 >= SHORT_TEXT_LIMIT || *step->literal != ' ' || at[size - 1] == ',' ||
        at[size - 1] == ']' ||
        ~scan_same(SCAN_BASELINE, at + size, step->literal) & step->literal_bits)
        return NULL;
    set_string(cell, at, size);
    return at + size;
}

/* No hole takes a newline, and only the last literal has one. */
static ALWAYS_INLINE bool match_body(enum scanner scanner, const struct template *template,
                                     const char *at, struct body *body)
{
    if (~scan_same_twice(scanner, at, template->opening) & template->opening_bits)
        return false;
    at += template->opening_size;
    for (const struct template_step *step = template->steps, *end = template->steps_end; step < end;
         step++) {
        const char *start = at;
        at = take_hole(scanner, template, step, at, (char *)body + step->cell);
        if (UNLIKELY(!at || ~scan_same(scanner, at, step->literal) & step->literal_bits) &&
            !(at = take_comm_with_sign(step, start, (char *)body + step->cell)))
            return false;
        at += step->literal_size;
    }
    return true;
}

#endif
