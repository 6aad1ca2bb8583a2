#include "read/tracepoint/parse.h"

#include "base/error.h"
#include "base/mem.h"
#include "base/number.h"
#include "kernel/durations.h"
#include "read/tasks.h"
#include "read/tracepoint/print_format.h"

enum { DECLARATION_LIMIT = 512, EVENT_FORMAT_LIMIT = 1 << 20 };

/* One line of a format: `field:type name[length]; offset:8; size:4; signed:1;`. */
struct field_line {
    struct span type, name; /* the type has no brackets */
    bool is_array;
    uint64_t length; /* of an array, if that is a plain number; else 0 */
    uint64_t offset, size, is_signed;
};

static bool is_type_part(char c)
{
    return is_word_part(c) || c == ' ' || c == '*';
}

static bool is_length_part(char c)
{
    return is_type_part(c) || (c && strchr("()+-/<>", c));
}

/* Takes `type name`, `type name[length]` or `type[] name`, with any attributes. */
static bool take_declaration(struct span *text, struct field_line *line)
{
    span_take_all(text, is_blank);
    const char *start = text->at;
    for (size_t words = 0;;) {
        span_take_all(text, is_blank);
        struct span word = span_take_all(text, is_word_part);
        if (span_is(word, "__attribute__") && span_take(text, "((")) {
            span_take_all(text, is_word_part);
            if (!span_take(text, "))"))
                return false;
        } else if (!span_is_empty(word)) {
            words++;
            line->name = word;
            if (line->is_array)
                return true;
            line->type = (struct span){start, word.at};
        } else if (words && !line->is_array && span_take(text, "*")) {
            line->name = word;
        } else if (words >= 2 && span_take(text, "[")) {
            struct span length = span_take_all(text, is_length_part);
            if (!span_take(text, "]"))
                return false;
            /* An array of arrays is flat, with elements of its type's size. */
            if (line->is_array || !parse_uint(length.at, span_size(length), &line->length))
                line->length = 0;
            if (!line->is_array && !span_begins(*text, ";") && !span_begins(*text, "["))
                line->type.end = length.at - 1;
            line->is_array = true;
        } else {
            return words >= 2 && !span_is_empty(line->name);
        }
    }
}

static bool take_number(struct span *text, const char *label, uint64_t *number)
{
    span_take_all(text, is_blank);
    if (!span_take(text, label))
        return false;
    struct span digits = span_take_all(text, is_digit);
    return parse_uint(digits.at, span_size(digits), number) && *number <= UINT16_MAX &&
           span_take(text, ";");
}

static bool parse_line(struct span text, struct field_line *line)
{
    return span_take(&text, "field:") && take_declaration(&text, line) && span_take(&text, ";") &&
           take_number(&text, "offset:", &line->offset) &&
           take_number(&text, "size:", &line->size) &&
           (span_is_empty(text) || take_number(&text, "signed:", &line->is_signed)) &&
           span_is_empty(text);
}

static bool is_word_size(uint64_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

/* An array does not always say how long it is. Elements of a type that is not known are bytes. */
static unsigned element_size(struct span type, unsigned long_size)
{
    static const struct {
        const char *word;
        unsigned size; /* 0 for a long */
    } sizes[] = {{"*", 0},     {"long long", 8}, {"64", 8},      {"32", 4},   {"16", 2},
                 {"8", 1},     {"long", 0},      {"short", 2},   {"char", 1}, {"size_t", 0},
                 {"pid_t", 4}, {"int", 4},       {"unsigned", 4}};
    for (size_t i = 0; i < COUNT_OF(sizes) && !span_find(type, "struct"); i++)
        if (span_find(type, sizes[i].word))
            return sizes[i].size ? sizes[i].size : long_size;
    return span_find(type, "*") ? long_size : 1;
}

static struct event_field field_of(const struct field_line *line, unsigned long_size)
{
    struct span type = line->type;
    struct event_field field = {.offset = (uint16_t)line->offset,
                                .size = (uint16_t)line->size,
                                .is_signed = line->is_signed};
    bool is_pointer = span_find(type, "*");
    bool is_char =
        span_find(type, "char") && !span_find(type, "unsigned") && !span_find(type, "struct");
    field.place = span_begins(type, "__rel_loc")    ? PLACE_REL_LOC
                  : span_begins(type, "__data_loc") ? PLACE_DATA_LOC
                  : field.size                      ? PLACE_FIXED
                                                    : PLACE_REST;
    field.hint = is_pointer ? HINT_HEX : HINT_NONE;
    if (field.place == PLACE_FIXED && !line->is_array && is_word_size(field.size)) {
        field.element = (uint8_t)field.size;
        field.is_char_pointer = is_char && is_pointer;
        return field;
    }
    bool is_counted = line->length && field.place == PLACE_FIXED;
    uint64_t element = is_counted ? field.size / line->length : element_size(type, long_size);
    if (!is_word_size(element) || (field.place == PLACE_FIXED && field.size % element))
        element = 1;
    field.element = (uint8_t)element;
    field.style = span_find(type, "cpumask_t") ? STYLE_BITMASK
                  : is_char && !is_pointer     ? STYLE_TEXT
                                               : STYLE_ARRAY;
    return field;
}

static bool is_common(const struct event_field *field, unsigned offset, unsigned size)
{
    return field->offset == offset && field->size == size && field->style == STYLE_NUMBER;
}

static bool add_field(struct description *description, struct span name, struct event_field field)
{
    int size = (int)span_size(name);
    if (field.place >= PLACE_DATA_LOC && field.size != 4)
        return error_set("the place of %.*s does not take 4 bytes", size, name.at);
    if ((span_is(name, "common_type") && !is_common(&field, COMMON_TYPE, 2)) ||
        (span_is(name, "common_flags") && !is_common(&field, COMMON_FLAGS, 1)) ||
        (span_is(name, "common_preempt_count") && !is_common(&field, COMMON_PREEMPT, 1)) ||
        (span_is(name, "common_pid") && !is_common(&field, COMMON_PID, 4)))
        return error_set("%.*s is not where Linux puts it", size, name.at);
    if (span_is(name, "common_tgid") && field.style == STYLE_NUMBER)
        description->tgid = field;
    if (span_begins(name, "common_"))
        return true;
    struct buffer unique = {0};
    buffer_add(&unique, name.at, span_size(name));
    for (unsigned i = 2; !description_add(description, span_of(buffer_text(&unique)), &field);
         i = MAX(i + 1, (unsigned)description->count)) {
        unique.size = span_size(name);
        buffer_format(&unique, "_%u", i);
    }
    buffer_free(&unique);
    return true;
}

/* `*text` becomes the print format, and `*room` how many fields there is room for. */
static bool read_fields(struct description *description, struct span *text, unsigned long_size,
                        size_t *room)
{
    if (span_size(*text) > EVENT_FORMAT_LIMIT)
        return error_set("it is longer than the limit of %d MiB", EVENT_FORMAT_LIMIT >> 20);
    if (!span_take(text, "\nformat:\n"))
        return error_set("it has no list of fields");
    /* Each field may get a label beside it. */
    for (const char *at = text->at; at < text->end && *room < DESCRIPTION_FIELD_LIMIT; at++)
        *room += *at == '\n' || at == text->at ? 2 : 0;
    description->fields = mem_alloc(*room, sizeof *description->fields);
    for (size_t count = 0; !span_is_empty(*text) && !span_take(text, "print fmt:");) {
        struct span rest = span_trim(span_take_all(text, is_not_newline));
        struct field_line line = {0};
        span_take(text, "\n");
        if (span_is_empty(rest))
            continue;
        if (++count > DESCRIPTION_FIELD_LIMIT)
            return error_set("it has more than the limit of %d fields", DESCRIPTION_FIELD_LIMIT);
        if (span_size(rest) > DECLARATION_LIMIT)
            return error_set("a field's line is longer than the limit of %d bytes",
                             DECLARATION_LIMIT);
        if (!parse_line(rest, &line))
            return error_set("'%.*s' is no field", (int)MIN(span_size(rest), 100), rest.at);
        if (!add_field(description, line.name, field_of(&line, long_size)))
            return false;
    }
    return true;
}

/* Stacks are declared with 8 callers, and hold as many as there were. */
static void mark_stack(struct description *description, struct span event)
{
    struct event_field *callers = description_find(description, span_of("caller"));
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
        struct event_field *field = description_find(description, span_of(names[i]));
        if (field && style_is_number(field->style)) {
            field->style = STYLE_SYMBOL;
            field->hint = HINT_HEX;
        }
    }
}

static void mark_durations(struct description *description, struct span event)
{
    for (size_t i = 0; i < description->count; i++) {
        struct event_field *field = &description->fields[i];
        unsigned unit =
            kernel_duration_unit(event.at, span_size(event), field->name, strlen(field->name));
        if (unit && field->style == STYLE_NUMBER) {
            field->hint = HINT_DURATION;
            field->unit = unit > 1 ? unit : 0;
        }
    }
}

static void mark_task_names(struct description *description)
{
    for (const struct naming_fields *pair = tasks_naming_fields; pair->name; pair++) {
        struct event_field *name = description_find(description, span_of(pair->name));
        const struct event_field *pid = description_find(description, span_of(pair->pid));
        if (!pid && strcmp(pair->name, "newcomm") == 0)
            pid = &common_pid_field;
        if (name && name->style == STYLE_TEXT && pid && pid->style == STYLE_NUMBER &&
            pid->size == 4)
            name->pid = pid;
    }
}

bool description_parse(struct description *description, const struct catalogue_entry *entry,
                       unsigned long_size)
{
    struct span rest = entry->text;
    size_t room = 0;
    *description = (struct description){0};
    if (!read_fields(description, &rest, long_size, &room))
        return false;
    struct event_field *state = description_find(description, span_of("prev_state"));
    if (state && state->style == STYLE_NUMBER && span_is(entry->name, "sched_switch"))
        state->style = STYLE_TASK_STATE;
    print_format_apply(description, rest, room);
    if (entry->role == ROLE_FTRACE)
        mark_stack(description, entry->name);
    struct event_field *arguments = description_find(description, span_of("args"));
    if (entry->role == ROLE_FTRACE && arguments)
        arguments->hint = HINT_HEX;
    mark_functions(description, entry->role == ROLE_FTRACE);
    mark_durations(description, entry->name);
    if (tasks_event_names(entry->name))
        mark_task_names(description);
    description->least_size =
        MAX(COMMON_SIZE, (size_t)description->tgid.offset + description->tgid.size);
    for (size_t i = 0; i < description->count; i++) {
        const struct event_field *field = &description->fields[i];
        size_t end = field->place == PLACE_REST ? 0 : (size_t)field->offset + field->size;
        description->least_size = MAX(description->least_size, end);
    }
    return true;
}
