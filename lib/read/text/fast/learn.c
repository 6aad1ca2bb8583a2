#include "read/text/fast/learn.h"

#include <stdlib.h>

#include "base/mem.h"
#include "read/payload/payload.h"
#include "read/text/fast/match_body.h"

/* Past any of these, lines go to the general reader. */
enum { TEMPLATE_CAP = 4096, BUCKET_CAP = 16, BODY_LIMIT = 1024 };

enum { STEP_LIMIT = 2 * TEMPLATE_FIELD_LIMIT + BODY_LIMIT / SCAN_SIZE + 4 };

/* A template that is being built. Its steps cover the line up to `at`. */
struct template_draft {
    struct template *template;
    struct template_step steps[STEP_LIMIT];
    size_t count;
    const char *at, *end; /* the end is past the newline */
};

static void template_free(struct template *template)
{
    shape_free(template->shape);
    for (size_t i = 0; i < BINDING_COUNT; i++)
        free(template->bindings[i]);
    buffer_free(&template->constants);
    free(template->steps);
    free(template);
}

void templates_free(struct templates *templates)
{
    for (size_t i = 0; templates->count && i < TEMPLATE_BUCKETS; i++) {
        for (struct template *each = templates->buckets[i], *next; each; each = next) {
            next = each->next;
            template_free(each);
        }
    }
}

static struct template_step *add_step(struct template_draft *draft, enum hole hole)
{
    draft->steps[draft->count] = (struct template_step){.hole = (uint8_t)hole};
    return &draft->steps[draft->count++];
}

/* A hole of text is scanned up to a stop byte. This finds how far into the next literal that is. */
static bool find_hole_end(struct template_step *step, struct span literal)
{
    if (step->hole < HOLE_NAME || step->hole > HOLE_PLUGIN_STATE)
        return true;
    unsigned char limit = step->hole >= HOLE_WORD ? ' ' : ' ' - 1;
    for (size_t i = 0; i < MIN(span_size(literal), UINT8_MAX); i++) {
        if (literal.at[i] == '=' || (unsigned char)literal.at[i] <= limit) {
            step->back = (uint8_t)i;
            return true;
        }
    }
    struct span pid = {literal.end, literal.end + SCAN_SIZE};
    span_take_all(&pid, is_digit);
    bool fits = step->hole == HOLE_NAME && span_is(literal, ":") && span_begins(pid, " [");
    step->hole = HOLE_NAME_AND_PID;
    return fits;
}

/* Gives the latest step the text up to `end` as its literal. */
static bool add_literal(struct template_draft *draft, const char *end)
{
    struct template_step *step = &draft->steps[draft->count - 1];
    if (!find_hole_end(step, (struct span){draft->at, end}))
        return false;
    for (;; step = add_step(draft, HOLE_NONE)) {
        step->literal_size = (uint8_t)MIN(end - draft->at, SCAN_SIZE);
        step->literal_bits = (uint32_t)((UINT64_C(1) << step->literal_size) - 1);
        memcpy(step->literal, draft->at, step->literal_size);
        draft->at += step->literal_size;
        if (draft->at == end)
            return true;
    }
}

static bool is_within(const char *at, struct span text)
{
    return (uintptr_t)at - (uintptr_t)text.at <= span_size(text);
}

static enum hole hole_for(const struct template_sample *sample, const struct text_field *field)
{
    bool is_string = field->value.kind == VALUE_STRING;
    switch (field->form) {
    case FORM_INTEGER:
        if (field == sample->state)
            return is_string ? HOLE_STATE_LETTERS : HOLE_STATE_NUMBER;
        return field->hint == HINT_HEX ? HOLE_HEX : HOLE_DECIMAL;
    case FORM_TEXT:
        return HOLE_TEXT;
    case FORM_WORD:
        return field == sample->state && is_plugin_state(field) ? HOLE_PLUGIN_STATE : HOLE_WORD;
    case FORM_NAME:
        return HOLE_NAME;
    default:
        return is_string && is_within(field->value.bytes, sample->line->body) ? HOLE_CONSTANT
                                                                              : HOLE_NONE;
    }
}

/* Whether a name follows `comm` depends on that value's length if the name comes twice. */
static bool is_repeated(const struct fields *fields, const struct text_field *field)
{
    for (const struct text_field *other = fields->items; other < field; other++)
        if (span_equal(other->name, field->name))
            return true;
    return false;
}

/* Integers come first in a body. `places` gets each field's index among those of its sort. */
static void place_fields(struct template *template, const struct fields *fields, uint8_t *places)
{
    template->field_count = (uint8_t)fields->count;
    for (size_t i = 0; i < fields->count; i++) {
        const struct text_field *field = &fields->items[i];
        bool is_string = field->value.kind == VALUE_STRING;
        template->kinds[i] = is_string                 ? CELL_STRING
                             : field->hint == HINT_HEX ? CELL_UNSIGNED
                                                       : CELL_SIGNED;
        places[i] = is_string ? template->string_count++ : template->integer_count++;
    }
}

static bool add_field(struct template_draft *draft, const struct template_sample *sample,
                      const struct text_field *field, size_t cell)
{
    enum hole hole = hole_for(sample, field);
    struct span text = field->text;
    if (hole == HOLE_CONSTANT)
        text = (struct span){field->value.bytes, field->value.bytes};
    if (hole == HOLE_NONE || is_repeated(sample->fields, field) || !add_literal(draft, text.at))
        return false;
    struct template_step *step = add_step(draft, hole);
    step->cell = (uint16_t)cell;
    step->is_comm =
        hole == HOLE_NAME && span_ends((struct span){sample->line->body.at, text.at}, "comm=");
    draft->at = text.end;
    if (hole == HOLE_CONSTANT) {
        struct buffer *constants = &draft->template->constants;
        /* Room for all constants is taken at once, so that pointers to them stay valid. */
        char *copy = buffer_room(constants, constants->data ? 0 : BODY_LIMIT);
        buffer_add(constants, field->value.bytes, field->value.size);
        step->constant = (struct span){copy, copy + field->value.size};
    }
    return true;
}

static bool add_fields(struct template_draft *draft, const struct template_sample *sample)
{
    struct template *template = draft->template;
    const struct fields *fields = sample->fields;
    uint8_t places[TEMPLATE_FIELD_LIMIT] = {0};
    if (fields->count > TEMPLATE_FIELD_LIMIT)
        return false;
    place_fields(template, fields, places);
    for (size_t i = 0; i < fields->count; i++) {
        size_t cell = template->kinds[i] == CELL_STRING
                          ? body_offset(template->integer_count, places[i])
                          : body_offset(places[i], 0);
        if (!add_field(draft, sample, &fields->items[i], cell))
            return false;
    }
    template->naming = sample->naming;
    for (size_t i = 0; i < sample->naming.count; i++) {
        template->naming.pairs[i].comm = places[sample->naming.pairs[i].comm];
        template->naming.pairs[i].pid = places[sample->naming.pairs[i].pid];
    }
    return true;
}

static bool add_rest(struct template_draft *draft, const struct template_sample *sample)
{
    add_literal(draft, sample->rest);
    add_step(draft, HOLE_REST)->cell = (uint16_t)body_offset(0, 0);
    draft->template->string_count = 1;
    draft->at = draft->end - 1;
    return true;
}

static bool template_fits(const struct template *template, const char *body)
{
    uint64_t room[BODY_SIZE_LIMIT / sizeof(uint64_t) + 1];
    return match_body(SCAN_BASELINE, template, body, (struct body *)room);
}

/* The first steps have no holes, and become the opening. */
static void take_steps(struct template *template, const struct template_draft *draft)
{
    const struct template_step *step = draft->steps, *end = step + draft->count;
    for (; step < MIN(end, draft->steps + 2) && step->hole == HOLE_NONE; step++) {
        memcpy(template->opening + template->opening_size, step->literal, step->literal_size);
        template->opening_bits |= (uint64_t)step->literal_bits << template->opening_size;
        template->opening_size += step->literal_size;
    }
    size_t count = (size_t)(end - step);
    template->steps = memcpy(mem_alloc(count, sizeof *step), step, count * sizeof *step);
    template->steps_end = template->steps + count;
}

static bool fill(struct template *template, const struct template_sample *sample)
{
    struct span body = sample->line->body;
    struct template_draft draft = {.template = template, .at = body.at, .end = body.end};
    while (*draft.end++ != '\n')
        continue;
    add_step(&draft, HOLE_NONE);
    if (draft.end - draft.at >= BODY_LIMIT ||
        !(sample->fields ? add_fields : add_rest)(&draft, sample) ||
        !add_literal(&draft, draft.end))
        return false;
    take_steps(template, &draft);
    template->body_size = (uint16_t)body_offset(template->integer_count, template->string_count);
    /* The line's own values may be ones that no hole takes. */
    return template_fits(template, body.at);
}

bool templates_learn(struct templates *templates, const struct template_sample *sample)
{
    _Atomic(struct template *) *link =
        &templates->buckets[template_bucket(SCAN_BASELINE, sample->line->body.at)];
    size_t length = 0;
    /* A template may fit the body already, if it was the head that needed the general reader. */
    for (; *link && !template_fits(*link, sample->line->body.at); link = &(*link)->next)
        length++;
    if (*link || length == BUCKET_CAP || templates->count == TEMPLATE_CAP)
        return false;
    struct template *template = NEW(struct template);
    template->action = sample->action;
    template->layout = (uint8_t)(sample->line->head.traits & HEAD_IS_PERF);
    template->kernel_version = sample->kernel_version;
    if (!fill(template, sample)) {
        template_free(template);
        return false;
    }
    if (sample->action == ACTION_WRITE) {
        char *event = mem_copy(sample->event.at, span_size(sample->event));
        template->shape = payload_shape(event, sample->trace, sample->fields);
        free(event);
    }
    *link = template;
    templates->count++;
    return true;
}
