#include "write/readable.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "stream/type_cache.h"
#include "write/table.h"

/* How much of a table gathers before its widths are fixed. */
enum { BATCH_SIZE = 256 * 1024, TASK_WIDTH = 23, COMM_WIDTH = 16 };

struct readable_binding {
    char *heading; /* the names of the columns, if it prints as a table */
    const struct field *ts, *cpu, *pid, *comm;
    size_t count;
    struct column columns[];
};

struct readable {
    struct stage stage;
    struct output *output;
    const struct print_options *options;
    struct type_cache bindings;
    struct table table;
    struct buffer text;
    char *heading, *trace; /* of what was printed last */
    bool live;
};

static void release(void *entry)
{
    free(((struct readable_binding *)entry)->heading);
}

static struct readable_binding *bind(struct readable *readable, const struct type *type)
{
    const struct list *chosen = &readable->options->fields;
    const struct field *fields[PRINTED_LIMIT];
    size_t count = chosen->count ? chosen->count : print_order(type, fields);
    struct readable_binding *binding =
        type_cache_add(&readable->bindings, type, sizeof *binding + count * sizeof(struct column));
    bool table = chosen->count || type->flags & TYPE_TABLE;
    struct buffer heading = {0};
    for (size_t i = 0; i < count; i++) {
        const char *name = chosen->count ? chosen->items[i] : fields[i]->name;
        if (table || !is_envelope_name(name))
            binding->columns[binding->count++] = type_column(type, name);
        text_escape(&heading, name, strlen(name));
        buffer_add_byte(&heading, '\n');
    }
    binding->heading = table ? mem_string(buffer_text(&heading)) : NULL;
    buffer_free(&heading);
    binding->ts = type_find_int(type, "_ts");
    binding->cpu = type_find_int(type, "_cpu");
    binding->pid = type_find_int(type, "_pid");
    binding->comm = type_find(type, "_comm");
    return binding;
}

static void add_value(const struct readable *readable, struct buffer *out, struct value value,
                      struct column column)
{
    const struct print_options *options = readable->options;
    if (!value.kind && options->fill)
        value = value_text(options->fill);
    unsigned hint = column.field ? column.field->hint : HINT_NONE;
    if (options->seconds && hint_is_temporal(hint) && value_is_number(value))
        print_in_seconds(out, value, hint);
    else
        print_readably(out, value, hint);
}

static void end_table(struct readable *readable)
{
    table_write(&readable->table, &readable->output->buffer);
    table_free(&readable->table);
    free(readable->heading);
    readable->heading = NULL;
}

static void print_row(struct readable *readable, const struct readable_binding *binding,
                      const struct record *record)
{
    if (!readable->heading || strcmp(readable->heading, binding->heading) != 0) {
        end_table(readable);
        readable->heading = mem_string(binding->heading);
        const char *name = binding->heading;
        for (size_t i = 0; i < binding->count; i++, name = strchr(name, '\n') + 1)
            table_cell(&readable->table, name, strcspn(name, "\n"),
                       value_is_number(record_column(record, binding->columns[i])));
        table_end_row(&readable->table);
    }
    for (size_t i = 0; i < binding->count; i++) {
        struct value value = record_column(record, binding->columns[i]);
        readable->text.size = 0;
        add_value(readable, &readable->text, value, binding->columns[i]);
        table_cell(&readable->table, readable->text.data, readable->text.size,
                   value_is_number(value));
    }
    table_end_row(&readable->table);
    if (readable->table.cells.size > BATCH_SIZE)
        table_write(&readable->table, &readable->output->buffer);
}

/* The task as ftrace shows it, with the dashes of all lines below one another. */
static void print_task(struct readable *readable, const struct readable_binding *binding,
                       const struct record *record)
{
    struct buffer *out = &readable->output->buffer, *text = &readable->text;
    text->size = 0;
    print_readably(text, record_value(record, binding->comm), HINT_NONE);
    size_t width = text_width(text->data, text->size);
    buffer_repeat(out, " ", COMM_WIDTH - MIN(width, COMM_WIDTH));
    buffer_add(out, text->data, text->size);
    if (binding->pid)
        buffer_format(out, "-%-7" PRId64 " ", record_int(record, binding->pid));
    else
        buffer_repeat(out, " ", TASK_WIDTH - COMM_WIDTH + 2);
}

static void print_event(struct readable *readable, const struct readable_binding *binding,
                        const struct record *record)
{
    struct buffer *out = &readable->output->buffer;
    const struct type *type = record->type;
    if (readable->heading)
        end_table(readable);
    if (!readable->trace || strcmp(readable->trace, type->trace) != 0) {
        /* The first trace gets no heading, since it may be the only one. */
        if (readable->trace) {
            buffer_add_text(out, "# ");
            print_readably(out, value_text(type->trace), HINT_NONE);
            buffer_add_byte(out, '\n');
        }
        free(readable->trace);
        readable->trace = mem_string(type->trace);
    }
    if (binding->ts) {
        print_readably(out, record_value(record, binding->ts), hint_point(binding->ts->hint));
        buffer_add_byte(out, ' ');
    }
    if (binding->cpu)
        buffer_format(out, "[%03" PRId64 "] ", record_int(record, binding->cpu));
    if (binding->pid || binding->comm)
        print_task(readable, binding, record);
    print_readably(out, value_text(type->event), HINT_NONE);
    buffer_add_byte(out, ':');
    for (const struct column *column = binding->columns; column < binding->columns + binding->count;
         column++) {
        struct value value = record_column(record, *column);
        if (!value.kind && !readable->options->fill)
            continue;
        buffer_add_byte(out, ' ');
        print_readably(out, value_text(column->field->name), HINT_NONE);
        buffer_add_byte(out, '=');
        add_value(readable, out, value, *column);
    }
    buffer_add_byte(out, '\n');
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct readable *readable = (struct readable *)stage;
    for (struct record record; rows_next(rows, &record);) {
        if (record.type->flags & TYPE_MARKER)
            continue;
        const struct readable_binding *binding = type_cache_get(&readable->bindings, record.type);
        if (!binding)
            binding = bind(readable, record.type);
        (binding->heading ? print_row : print_event)(readable, binding, &record);
        if (!output_drain(readable->output))
            return false;
    }
    return true;
}

static bool declare(struct stage *stage, const struct type *type)
{
    return print_check_clock(((struct readable *)stage)->options, type);
}

static bool begin_trace(struct stage *stage, struct segment segment)
{
    ((struct readable *)stage)->live = segment.live;
    return true;
}

static bool finish(struct stage *stage)
{
    struct readable *readable = (struct readable *)stage;
    table_write(&readable->table, &readable->output->buffer);
    return true;
}

/* Only for live input: otherwise the widths would depend on timing. */
static bool pause_table(struct stage *stage)
{
    return !((struct readable *)stage)->live || finish(stage);
}

static void close_readable(struct stage *stage)
{
    struct readable *readable = (struct readable *)stage;
    type_cache_free(&readable->bindings);
    table_free(&readable->table);
    buffer_free(&readable->text);
    free(readable->heading);
    free(readable->trace);
    free(readable);
}

struct stage *readable_new(struct output *output, const struct print_options *options)
{
    static const struct print_options defaults = {0};
    struct readable *readable = NEW(struct readable);
    readable->stage = (struct stage){.begin_trace = begin_trace,
                                     .declare = declare,
                                     .take = take,
                                     .pause = pause_table,
                                     .finish = finish,
                                     .salvage = finish,
                                     .close = close_readable};
    readable->output = output;
    readable->options = options ? options : &defaults;
    readable->bindings.release = release;
    return &readable->stage;
}
