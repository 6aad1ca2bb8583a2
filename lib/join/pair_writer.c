#include "join/pair_writer.h"

#include <stdlib.h>

#include "base/mem.h"
#include "stream/shape.h"

enum { FORM_CAP = 1024 };

/* The pool holds these, then the BEGIN's values, then the END's. */
enum { AT_TS, AT_START, AT_DUR, AT_OPEN, AT_TGID, AT_PROCESS, AT_EVENT, AT_NOTHING, AT_BEGIN };

struct pick {
    size_t at;
    bool is_element;
    size_t index;
};

/* The fields of the results of one BEGIN type and one END type. */
struct form {
    struct shape *shape;
    struct pick *picks;
    size_t count, capacity;
    size_t pid_at, tgid_at; /* of the task that a result is about */
};

/* A name that is taken gets `prefix` before it, as often as it needs. */
static void add(struct form *form, const char *prefix, const char *name, enum hint hint,
                struct pick pick)
{
    char *unique = mem_string(name);
    while (shape_find(form->shape, unique) >= 0) {
        char *longer = mem_format("%s%s", prefix, unique);
        free(unique);
        unique = longer;
    }
    shape_add(form->shape, unique, hint);
    free(unique);
    GROW(form->picks, form->capacity, form->count + 1);
    form->picks[form->count++] = pick;
}

static void add_own(struct form *form, const char *name, enum hint hint, size_t at)
{
    add(form, "_", name, hint, (struct pick){.at = at});
}

static bool is_in_row(const struct field *field)
{
    return field && field->storage != STORAGE_EVENT && field->storage != STORAGE_TRACE;
}

static struct pick pick_of(const struct type *type, size_t base, struct column column)
{
    if (!is_in_row(column.field))
        return (struct pick){.at = AT_NOTHING};
    return (struct pick){base + (size_t)(column.field - type->fields), column.is_element,
                         column.index};
}

/* Without an END, its keys are known all the same. */
static const char *begin_name_for(const struct pair_options *options, const char *name)
{
    for (size_t i = 0; i < options->keys.right.count; i++)
        if (strcmp(options->keys.right.items[i], name) == 0)
            return options->keys.left.items[i];
    return name;
}

static void add_envelope(const struct pair_writer *out, struct form *form, const struct type *type,
                         size_t base, bool is_end)
{
    form->pid_at = form->tgid_at = AT_NOTHING;
    for (size_t i = ENVELOPE_TS + 1; type && i < ENVELOPE_COUNT; i++) {
        const char *name = envelope_names[i];
        struct column column =
            type_column(type, is_end ? name : begin_name_for(out->options, name));
        struct pick pick = pick_of(type, base, column);
        if (i == ENVELOPE_PID && !pick.is_element)
            form->pid_at = pick.at;
        if (i == ENVELOPE_TGID && !pick.is_element)
            form->tgid_at = pick.at;
        if (i == ENVELOPE_TGID && !column.field)
            add_own(form, name, HINT_NONE, AT_TGID);
        else if (column.field)
            add(form, "end_", name, column.field->hint, pick);
    }
}

/* Which BEGIN it was, where, and in whose context; the flags of that context are left out. */
static bool is_told_of_begin(const struct field *field)
{
    return !is_envelope_name(field->name) || strcmp(field->name, "_cpu") == 0 ||
           strcmp(field->name, "_pid") == 0 || strcmp(field->name, "_comm") == 0;
}

static bool is_reserved(const struct pair_options *options, const struct type *begin,
                        const char *name)
{
    if (strncmp(name, "begin_", 6) == 0) {
        const struct field *field = begin ? type_find(begin, name + 6) : NULL;
        return field && (is_told_of_begin(field) || field->storage == STORAGE_EVENT);
    }
    return strcmp(name, "start") == 0 || strcmp(name, "dur") == 0 ||
           (options->open && strcmp(name, "open") == 0);
}

static void add_end_field(const struct pair_writer *out, struct form *form,
                          const struct type *begin, const char *name, enum hint hint,
                          struct pick pick)
{
    if (is_envelope_name(name))
        return;
    char *free_name =
        mem_format("%s%s", is_reserved(out->options, begin, name) ? "end_" : "", name);
    add(form, "end_", free_name, hint, pick);
    free(free_name);
}

static void add_keys(const struct pair_writer *out, struct form *form, const struct type *begin)
{
    const struct name_pairs *keys = &out->options->keys;
    for (size_t i = 0; i < keys->left.count; i++) {
        struct column column = type_column(begin, keys->left.items[i]);
        if (column.field && shape_find(form->shape, keys->right.items[i]) < 0)
            add_end_field(out, form, begin, keys->right.items[i], column.field->hint,
                          pick_of(begin, AT_BEGIN, column));
    }
}

static void add_begin_fields(const struct pair_writer *out, struct form *form,
                             const struct type *begin)
{
    if (strpbrk(out->options->begin, "*?["))
        add_own(form, "begin__event", HINT_NONE, AT_EVENT);
    for (size_t i = 0; i < begin->field_count; i++) {
        const struct field *field = &begin->fields[i];
        if (!is_told_of_begin(field))
            continue;
        char *name = mem_format("begin_%s", field->name);
        add_own(form, name, field->hint, AT_BEGIN + i);
        free(name);
    }
}

static struct form make_form(const struct pair_writer *out, const struct type *begin,
                             const struct type *end, bool with_process)
{
    const struct type *last = end ? end : begin;
    size_t base = AT_BEGIN + (begin && end ? begin->field_count : 0);
    struct form form = {.shape = shape_new(out->options->event, last ? last->trace : NULL, 0)};
    const struct field *ts = last ? type_find(last, "_ts") : NULL;
    unsigned clock = ts ? ts->hint : HINT_TIME;
    add_own(&form, "_ts", hint_point(clock), AT_TS);
    add_envelope(out, &form, last, base, end);
    for (size_t i = 0; end && i < end->field_count; i++)
        add_end_field(out, &form, begin, end->fields[i].name, end->fields[i].hint,
                      (struct pick){.at = base + i});
    if (begin && !end)
        add_keys(out, &form, begin);
    add_own(&form, "start", hint_point(clock), AT_START);
    add_own(&form, "dur", hint_length(clock), AT_DUR);
    if (out->options->open)
        add_own(&form, "open", HINT_NONE, AT_OPEN);
    if (with_process && shape_find(form.shape, "process") < 0)
        add_own(&form, "process", HINT_NONE, AT_PROCESS);
    if (begin)
        add_begin_fields(out, &form, begin);
    return form;
}

static void free_form(struct form *form)
{
    shape_free(form->shape);
    free(form->picks);
}

static void forget_forms(struct pair_writer *out)
{
    for (size_t i = 0; i < out->forms.count; i++)
        free_form(int_map_at(&out->forms, i));
    int_map_free(&out->forms);
}

void pair_writer_init(struct pair_writer *out, const struct copier *destination,
                      const struct pair_options *options, const struct processes *processes)
{
    *out = (struct pair_writer){destination, options, processes, .forms = INT_MAP_OF(struct form)};
}

void pair_writer_declare(struct pair_writer *out, const struct type *begin, const struct type *end)
{
    struct form form = make_form(out, begin, end, true);
    shape_declare(form.shape, out->destination->writer);
    free_form(&form);
}

static const struct form *find_form(struct pair_writer *out, const struct type *begin,
                                    const struct type *end)
{
    if (out->forms.count == FORM_CAP || out->forms_have_process != out->processes->told)
        forget_forms(out);
    out->forms_have_process = out->processes->told;
    struct form *form = int_map_put(
        &out->forms, (int64_t)((uint64_t)begin->serial << 32 | (end ? end->serial : 0)));
    if (LIKELY(form->shape))
        return form;
    *form = make_form(out, begin, end, out->forms_have_process);
    GROW(out->pool, out->pool_capacity,
         AT_BEGIN + begin->field_count + (end ? end->field_count : 0));
    GROW(out->values, out->value_capacity, form->count);
    return form;
}

static struct process find_process(const struct processes *processes, struct value pid,
                                   struct value tgid)
{
    if (tgid.kind == VALUE_INT)
        return processes_of(processes, tgid);
    return pid.kind == VALUE_INT ? processes_find(processes, pid.i) : (struct process){0};
}

void pair_writer_put(struct pair_writer *out, const struct open_pair *open,
                     const struct record *end, struct interval when, bool is_open)
{
    const struct type *begin = open->origin->type;
    const struct form *form = find_form(out, begin, end ? end->type : NULL);
    struct value *pool = out->pool;
    open_pair_values(open, pool + AT_BEGIN);
    if (end)
        record_values(end, pool + AT_BEGIN + begin->field_count);
    struct process process = find_process(out->processes, pool[form->pid_at], pool[form->tgid_at]);
    pool[AT_TS] = value_int(when.end);
    pool[AT_START] = value_int(when.start);
    pool[AT_DUR] = value_uint((uint64_t)when.end - (uint64_t)when.start);
    pool[AT_OPEN] = value_int(is_open);
    pool[AT_TGID] = process.tgid;
    pool[AT_PROCESS] = process_name(process);
    pool[AT_EVENT] = value_text(begin->event);
    for (size_t i = 0; i < form->count; i++) {
        const struct pick *pick = &form->picks[i];
        out->values[i] = UNLIKELY(pick->is_element) ? value_element(pool[pick->at], pick->index)
                                                    : pool[pick->at];
    }
    shape_put(form->shape, out->destination->writer, out->values);
}

void pair_writer_free(struct pair_writer *out)
{
    forget_forms(out);
    free(out->pool);
    free(out->values);
}
