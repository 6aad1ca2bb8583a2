#include "read/dat/description.h"

#include <errno.h>
#include <event-parse.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/number.h"
#include "read/dat/print_format.h"
#include "stream/type.h"

enum { DECLARATION_LIMIT = 512, FORMAT_LIMIT = 1 << 20 };

static bool is_type_part(char c)
{
    return is_word_part(c) || c == ' ' || c == '*';
}

static bool is_length_part(char c)
{
    return is_type_part(c) || (c && strchr("()+-/<>", c));
}

static void add_span(struct buffer *out, struct span span)
{
    buffer_add(out, span.at, span_size(span));
}

/* Copies `type name`, `type name[length]` or `type[] name`. Attributes are left out, and so is a
 * length that is not a plain number, of which libtraceevent would take only the last word. */
static bool copy_declaration(struct span *line, struct buffer *out)
{
    size_t words = 0;
    for (bool bracketed = false;;) {
        span_take_all(line, is_blank);
        struct span word = span_take_all(line, is_word_part);
        if (span_is(word, "__attribute__") && span_take(line, "((")) {
            span_take_all(line, is_word_part);
            if (!span_take(line, "))"))
                return false;
        } else if (!span_is_empty(word)) {
            buffer_add_text(out, words++ ? " " : "");
            add_span(out, word);
            if (bracketed)
                return true;
        } else if (words && !bracketed && span_take(line, "*")) {
            buffer_add_text(out, " *");
        } else if (words >= 2 && span_take(line, "[")) {
            struct span length = span_take_all(line, is_length_part), rest = length;
            span_take_all(&rest, is_digit);
            /* An array of arrays is flat, with elements of its type's size. */
            if (!bracketed) {
                bool is_plain = span_is_empty(rest) && !span_begins(*line, "][");
                buffer_format(out, "[%.*s]", is_plain ? (int)span_size(length) : 0, length.at);
            }
            bracketed = true;
            if (!span_take(line, "]"))
                return false;
        } else {
            return words >= 2 && out->data[out->size - 1] != '*';
        }
    }
}

static bool copy_number(struct span *line, const char *label, struct buffer *out)
{
    uint64_t number;
    span_take_all(line, is_blank);
    if (!span_take(line, label))
        return false;
    struct span digits = span_take_all(line, is_digit);
    if (!parse_uint(digits.at, span_size(digits), &number) || number > UINT16_MAX)
        return false;
    buffer_format(out, "\t%s%u;", label, (unsigned)number);
    return span_take(line, ";");
}

static bool copy_field(struct span line, struct buffer *out)
{
    buffer_add_text(out, "\tfield:");
    if (!span_take(&line, "field:") || !copy_declaration(&line, out) || !span_take(&line, ";"))
        return false;
    buffer_add_byte(out, ';');
    bool ok = copy_number(&line, "offset:", out) && copy_number(&line, "size:", out) &&
              (span_is_empty(line) || copy_number(&line, "signed:", out));
    buffer_add_byte(out, '\n');
    return ok && span_is_empty(line);
}

/* libtraceevent takes its text on trust, so it gets only field lines that are known to be well
 * formed, all as one list, and no print format. `*text` becomes the print format. */
static bool sanitize(struct span *text, struct buffer *out, size_t *count)
{
    buffer_add_text(out, "name: event\nID: 1\nformat:\n\n");
    if (span_size(*text) > FORMAT_LIMIT)
        return error_set("it is longer than the limit of %d MiB", FORMAT_LIMIT >> 20);
    if (!span_take(text, "\nformat:\n"))
        return error_set("it has no list of fields");
    while (!span_is_empty(*text) && !span_take(text, "print fmt:")) {
        struct span line = span_trim(span_take_all(text, is_not_newline));
        span_take(text, "\n");
        if (span_is_empty(line))
            continue;
        if (++*count > DESCRIPTION_FIELD_LIMIT)
            return error_set("it has more than the limit of %d fields", DESCRIPTION_FIELD_LIMIT);
        if (span_size(line) > DECLARATION_LIMIT)
            return error_set("a field's line is longer than the limit of %d bytes",
                             DECLARATION_LIMIT);
        if (!copy_field(line, out))
            return error_set("'%.*s' is no field", (int)MIN(span_size(line), 100), line.at);
    }
    buffer_add_text(out, "\nprint fmt: \"\"\n");
    return true;
}

static bool is_word_size(unsigned size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

/* An array does not always say how long it is. Elements of a type that is not known are bytes. */
static unsigned element_size(const char *type, unsigned long_size)
{
    static const struct {
        const char *word;
        unsigned size; /* 0 for a long */
    } sizes[] = {{"*", 0},     {"long long", 8}, {"64", 8},      {"32", 4},   {"16", 2},
                 {"8", 1},     {"long", 0},      {"short", 2},   {"char", 1}, {"size_t", 0},
                 {"pid_t", 4}, {"int", 4},       {"unsigned", 4}};
    for (size_t i = 0; i < COUNT_OF(sizes) && !strstr(type, "struct"); i++)
        if (memmem(type, strcspn(type, "["), sizes[i].word, strlen(sizes[i].word)))
            return sizes[i].size ? sizes[i].size : long_size;
    return strchr(type, '*') ? long_size : 1;
}

static struct dat_field convert(const struct tep_format_field *from, unsigned long_size)
{
    struct dat_field field = {.offset = (uint16_t)from->offset,
                              .size = (uint16_t)from->size,
                              .is_signed = from->flags & TEP_FIELD_IS_SIGNED};
    bool is_pointer = from->flags & TEP_FIELD_IS_POINTER;
    bool is_char = strstr(from->type, "char") && !strstr(from->type, "unsigned") &&
                   !strstr(from->type, "struct");
    field.place = from->flags & TEP_FIELD_IS_RELATIVE  ? PLACE_REL_LOC
                  : from->flags & TEP_FIELD_IS_DYNAMIC ? PLACE_DATA_LOC
                  : field.size                         ? PLACE_FIXED
                                                       : PLACE_REST;
    field.hint = is_pointer ? HINT_HEX : HINT_NONE;
    if (field.place == PLACE_FIXED && !(from->flags & TEP_FIELD_IS_ARRAY) &&
        is_word_size(field.size)) {
        field.element = (uint8_t)field.size;
        field.is_char_pointer = is_char && is_pointer;
        return field;
    }
    bool is_counted = from->arraylen && field.size && field.place == PLACE_FIXED;
    unsigned element = is_counted ? from->elementsize : element_size(from->type, long_size);
    if (!is_word_size(element) || (field.place == PLACE_FIXED && field.size % element))
        element = 1;
    field.element = (uint8_t)element;
    field.style = strstr(from->type, "cpumask_t") ? STYLE_BITMASK
                  : is_char && !is_pointer        ? STYLE_TEXT
                                                  : STYLE_ARRAY;
    return field;
}

static bool is_common(const struct dat_field *field, unsigned offset, unsigned size)
{
    return field->offset == offset && field->size == size && field->style == STYLE_NUMBER;
}

static bool add_field(struct description *description, const char *name, struct dat_field field)
{
    if (field.place >= PLACE_DATA_LOC && field.size != 4)
        return error_set("the place of %s does not take 4 bytes", name);
    if ((strcmp(name, "common_type") == 0 && !is_common(&field, COMMON_TYPE, 2)) ||
        (strcmp(name, "common_flags") == 0 && !is_common(&field, COMMON_FLAGS, 1)) ||
        (strcmp(name, "common_preempt_count") == 0 && !is_common(&field, COMMON_PREEMPT, 1)) ||
        (strcmp(name, "common_pid") == 0 && !is_common(&field, COMMON_PID, 4)))
        return error_set("%s is not where Linux puts it", name);
    if (strcmp(name, "common_tgid") == 0 && field.style == STYLE_NUMBER)
        description->tgid = field;
    if (span_begins(span_of(name), "common_"))
        return true;
    struct buffer unique = {0};
    buffer_add_text(&unique, name);
    for (unsigned i = 2; !description_add(description, span_of(buffer_text(&unique)), &field);
         i = MAX(i + 1, (unsigned)description->count)) {
        unique.size = strlen(name);
        buffer_format(&unique, "_%u", i);
    }
    buffer_free(&unique);
    return true;
}

static bool read_fields(struct description *description, const struct buffer *text, size_t count,
                        unsigned long_size)
{
    /* The library's parser keeps its state in globals. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    tep_set_loglevel(TEP_LOG_NONE);
    errno = 0;
    struct tep_handle *tep = tep_alloc();
    struct tep_event *event = NULL;
    enum tep_errno result = tep ? tep_parse_format(tep, &event, text->data, text->size, "any")
                                : TEP_ERRNO__MEM_ALLOC_FAILED;
    bool ok = !result && (size_t)event->format.nr_fields == count;
    /* It reports most failed allocations as a format that it cannot parse. */
    if (!ok && (result == TEP_ERRNO__MEM_ALLOC_FAILED || errno == ENOMEM))
        mem_exhausted();
    if (!ok)
        error_store("libtraceevent cannot read its fields");
    for (const struct tep_format_field *field = ok ? event->format.fields : NULL; ok && field;
         field = field->next)
        ok = add_field(description, field->name, convert(field, long_size));
    tep_free(tep);
    pthread_mutex_unlock(&lock);
    return ok;
}

/* Stacks are declared with 8 callers, and hold as many as there were. */
static void mark_stack(struct description *description, struct span event)
{
    struct dat_field *callers = description_find(description, span_of("caller"));
    bool is_kernel = span_is(event, "kernel_stack");
    if (callers && callers->style == STYLE_ARRAY && (is_kernel || span_is(event, "user_stack"))) {
        callers->place = PLACE_REST;
        callers->style = is_kernel ? STYLE_KERNEL_STACK : STYLE_USER_STACK;
        callers->hint = is_kernel ? HINT_NONE : HINT_HEX;
    }
}

/* These are addresses of code whatever the print format says: the first three in any event, as
 * kprobes have them, and the rest in the tracers' own. */
static void mark_functions(struct description *description, bool is_ftrace)
{
    static const char *const names[] = {"__probe_ip", "__probe_func", "__probe_ret_ip",
                                        "ip",         "parent_ip",    "func"};
    for (size_t i = 0; i < (is_ftrace ? COUNT_OF(names) : 3); i++) {
        struct dat_field *field = description_find(description, span_of(names[i]));
        if (field && style_is_number(field->style)) {
            field->style = STYLE_SYMBOL;
            field->hint = HINT_HEX;
        }
    }
}

bool description_names_tasks(struct span event)
{
    static const char *const events[] = {
        "sched_switch",       "sched_waking",       "sched_wakeup",       "sched_wakeup_new",
        "sched_process_fork", "sched_process_exit", "sched_migrate_task", "sched_stat_runtime",
        "task_newtask",       "task_rename"};
    for (size_t i = 0; i < COUNT_OF(events); i++)
        if (span_is(event, events[i]))
            return true;
    return false;
}

static void mark_task_names(struct description *description)
{
    static const char *const pairs[][2] = {
        {"comm", "pid"},           {"newcomm", "pid"},          {"prev_comm", "prev_pid"},
        {"next_comm", "next_pid"}, {"child_comm", "child_pid"}, {"parent_comm", "parent_pid"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        struct dat_field *name = description_find(description, span_of(pairs[i][0]));
        const struct dat_field *pid = description_find(description, span_of(pairs[i][1]));
        if (name && name->style == STYLE_TEXT && pid && pid->style == STYLE_NUMBER &&
            pid->size == 4)
            name->pid = pid;
    }
}

bool description_parse(struct description *description, const struct catalogue_entry *entry,
                       unsigned long_size)
{
    struct buffer text = {0};
    struct span rest = entry->text;
    size_t count = 0;
    *description = (struct description){0};
    bool ok = sanitize(&rest, &text, &count);
    /* Each field may get a label beside it. */
    description->fields = mem_alloc(2 * count, sizeof *description->fields);
    ok = ok && read_fields(description, &text, count, long_size);
    buffer_free(&text);
    if (!ok)
        return false;
    struct dat_field *state = description_find(description, span_of("prev_state"));
    if (state && state->style == STYLE_NUMBER && span_is(entry->name, "sched_switch"))
        state->style = STYLE_TASK_STATE;
    print_format_apply(description, rest, MIN(2 * count, DESCRIPTION_FIELD_LIMIT));
    if (entry->is_ftrace)
        mark_stack(description, entry->name);
    mark_functions(description, entry->is_ftrace);
    if (description_names_tasks(entry->name))
        mark_task_names(description);
    description->least_size =
        MAX(COMMON_SIZE, (size_t)description->tgid.offset + description->tgid.size);
    for (size_t i = 0; i < description->count; i++) {
        const struct dat_field *field = &description->fields[i];
        size_t end = field->place == PLACE_REST ? 0 : (size_t)field->offset + field->size;
        description->least_size = MAX(description->least_size, end);
    }
    return true;
}

struct dat_field *description_find(const struct description *description, struct span name)
{
    for (size_t i = 0; i < description->count; i++)
        if (span_is(name, description->fields[i].name))
            return &description->fields[i];
    return NULL;
}

struct dat_field *description_add(struct description *description, struct span name,
                                  const struct dat_field *model)
{
    char *copy = mem_copy(name.at, span_size(name));
    if (is_envelope_name(copy) || description_find(description, name)) {
        free(copy);
        return NULL;
    }
    struct dat_field *field = &description->fields[description->count++];
    *field = *model;
    field->variable = field->name = copy;
    return field;
}

void description_free(struct description *description)
{
    for (size_t i = 0; i < description->count; i++) {
        free(description->fields[i].name);
        int_map_free(&description->fields[i].labels);
    }
    free(description->fields);
}
