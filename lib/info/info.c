#include "info/info.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/number.h"
#include "info/survey.h"
#include "stream/loss.h"
#include "write/print.h"
#include "write/table.h"

static const char *const kind_names[KIND_COUNT] = {
    "int",   "hex",    "time",  "duration", "tick",     "ticks",
    "float", "string", "int[]", "float[]",  "string[]",
};

struct info {
    struct stage stage;
    struct output *output;
    enum info_form form;
    struct survey survey;
    struct table table;
    struct buffer cell;
};

static void end_cell(struct info *info, bool right_aligned)
{
    table_cell(&info->table, buffer_text(&info->cell), info->cell.size, right_aligned);
    info->cell.size = 0;
}

static void add_cell(struct info *info, struct value value, enum hint hint)
{
    print_readably(&info->cell, value, hint);
    end_cell(info, value.kind != VALUE_STRING);
}

/* A title that begins with a space stands to the right. */
static void add_titles(struct info *info, const char *const *titles)
{
    for (; *titles; titles++) {
        buffer_add_text(&info->cell, *titles + (**titles == ' '));
        end_cell(info, **titles == ' ');
    }
    table_end_row(&info->table);
}

#define ADD_TITLES(info, ...) add_titles(info, (const char *const[]){__VA_ARGS__, NULL})

static void end_table(struct info *info)
{
    table_write(&info->table, &info->output->buffer);
    table_free(&info->table);
}

/* An end that was not told, as behind --head, is that of the records. */
static void add_trace(struct info *info, const struct trace_survey *trace)
{
    struct extent extent = {MIN(trace->extent.first, trace->stamps.first),
                            MAX(trace->extent.last, trace->stamps.last)};
    bool timed = !extent_is_empty(extent);
    enum hint point = trace->counts_ticks ? HINT_TICK : HINT_TIME;
    add_cell(info, value_text(*trace->name ? trace->name : "(no name)"), HINT_NONE);
    add_cell(info, value_uint(trace->count), HINT_NONE);
    add_cell(info, trace->cpu_count ? value_uint(trace->cpu_count) : NO_VALUE, HINT_NONE);
    add_cell(info, timed ? value_int(extent.first) : NO_VALUE, point);
    add_cell(info, timed ? value_int(extent.last) : NO_VALUE, point);
    add_cell(info, timed ? value_int(time_subtract(extent.last, extent.first)) : NO_VALUE,
             hint_length(point));
    table_end_row(&info->table);
}

static void write_traces(struct info *info)
{
    const struct survey *survey = &info->survey;
    uint64_t total = 0;
    ADD_TITLES(info, "trace", " records", " cpus", " first", " last", " length");
    for (size_t i = 0; i < survey->trace_count; i++) {
        add_trace(info, &survey->traces[i]);
        total += survey->traces[i].count;
    }
    if (survey->trace_count != 1) {
        buffer_format(&info->cell, "%zu traces", survey->trace_count);
        end_cell(info, false);
        add_cell(info, value_uint(total), HINT_NONE);
        table_end_row(&info->table);
    }
    end_table(info);
}

/* Starts a row of the table of facts, and leaves its second cell open. */
static void add_fact(struct info *info, const char *title)
{
    add_cell(info, value_text(title), HINT_NONE);
}

static void end_fact(struct info *info)
{
    end_cell(info, false);
    table_end_row(&info->table);
}

/* The events that lack records for that reason, which is one bit of enum lack. */
static void add_lacking(struct info *info, const char *title, unsigned reason)
{
    const struct map *lacks = &info->survey.facts.lacks;
    size_t count = 0;
    for (const unsigned *lack = map_first(lacks); lack; lack = map_next(lack)) {
        if (!((lack_is_whole(*lack) ? *lack : lack_thinning(*lack)) & reason))
            continue;
        const char *event = map_key(lacks, lack, NULL);
        if (count++)
            buffer_add_byte(&info->cell, ' ');
        else
            add_fact(info, title);
        print_readably(&info->cell, value_text(*event ? event : "(all events)"), HINT_NONE);
    }
    if (count)
        end_fact(info);
}

/* Only those in which the stream differs from a whole trace on a clock of nanoseconds. */
static void write_facts(struct info *info)
{
    const struct survey *survey = &info->survey;
    uint64_t lead_in_count = 0;
    bool counts_ticks = false;
    for (size_t i = 0; i < survey->trace_count; i++) {
        lead_in_count += survey->traces[i].lead_in_count;
        counts_ticks |= survey->traces[i].counts_ticks;
    }
    if (!counts_ticks && !lead_in_count && !survey->facts.lacks.count && !survey->facts.reordered)
        return;
    if (counts_ticks) {
        add_fact(info, "clock:");
        buffer_add_text(&info->cell,
                        "ticks of unknown length, which tk-read --clock-rate HZ converts");
        end_fact(info);
    }
    if (lead_in_count) {
        add_fact(info, "lead-in:");
        buffer_format(&info->cell, "%" PRIu64 " from before a window, still in force at its start",
                      lead_in_count);
        end_fact(info);
    }
    add_lacking(info, "left out:", LACK_LEFT_OUT);
    add_lacking(info, "thinned by CPU:", LACK_BY_CPU);
    add_lacking(info, "thinned by task:", LACK_BY_TASK);
    add_lacking(info, "thinned:", LACK_BY_OTHER);
    if (survey->facts.reordered) {
        add_fact(info, "reordered:");
        buffer_add_text(&info->cell, "the records are not in the order in which they happened");
        end_fact(info);
    }
    buffer_add_byte(&info->output->buffer, '\n');
    end_table(info);
}

static void add_field(struct buffer *out, const char *name, unsigned kinds)
{
    text_escape(out, name, strlen(name));
    for (unsigned kind = 0, count = 0; kind < KIND_COUNT; kind++)
        if (kinds >> kind & 1)
            buffer_format(out, "%c%s", count++ ? '|' : ':', kind_names[kind]);
}

/* An empty result is described by what it declares. */
static const struct map *shown_events(const struct survey *survey)
{
    return survey->events.count ? &survey->events : &survey->declared;
}

struct named {
    const char *name;
    uint64_t count;
    const struct map *fields;
};

static int compare_named(const void *left, const void *right)
{
    const struct named *a = left, *b = right;
    return a->count != b->count ? (a->count < b->count ? 1 : -1) : strcmp(a->name, b->name);
}

static void write_events(struct info *info)
{
    const struct map *events = shown_events(&info->survey);
    struct named *rows = mem_alloc(events->count, sizeof *rows), *end = rows;
    for (const struct event_survey *event = map_first(events); event; event = map_next(event))
        *end++ = (struct named){map_key(events, event, NULL), event->count, &event->fields};
    qsort(rows, events->count, sizeof *rows, compare_named);
    ADD_TITLES(info, "event", " records", "fields");
    for (const struct named *row = rows; row < end; row++) {
        add_cell(info, value_text(row->name), HINT_NONE);
        add_cell(info, value_uint(row->count), HINT_NONE);
        for (const unsigned *kinds = map_first(row->fields); kinds; kinds = map_next(kinds)) {
            const char *name = map_key(row->fields, kinds, NULL);
            if (is_envelope_name(name))
                continue;
            buffer_repeat(&info->cell, " ", info->cell.size > 0);
            add_field(&info->cell, name, *kinds);
        }
        end_cell(info, false);
        table_end_row(&info->table);
    }
    end_table(info);
    free(rows);
}

static void write_envelope(struct info *info)
{
    const struct map *events = shown_events(&info->survey);
    struct buffer *out = &info->output->buffer;
    size_t count = 0;
    for (size_t i = 0; i < ENVELOPE_COUNT; i++) {
        unsigned kinds = 0;
        for (const struct event_survey *event = map_first(events); event; event = map_next(event)) {
            const unsigned *own =
                map_find(&event->fields, envelope_names[i], strlen(envelope_names[i]));
            kinds |= own ? *own : 0;
        }
        if (kinds) {
            buffer_add_text(out, count++ ? " " : "\nenvelope: ");
            add_field(out, envelope_names[i], kinds);
        }
    }
    buffer_repeat(out, "\n", count > 0);
}

static void add_counters(struct info *info, const struct counters *counters)
{
    for (const struct counter *each = map_first(&counters->map); each; each = map_next(each)) {
        add_cell(info, value_text(map_key(&counters->map, each, NULL)), HINT_NONE);
        add_cell(info, value_uint(each->value), HINT_NONE);
        print_readably(&info->cell, value_text(each->text), HINT_NONE);
        if (each->place) {
            buffer_add_text(&info->cell, " (first at ");
            print_readably(&info->cell, value_text(each->place), HINT_NONE);
            buffer_add_byte(&info->cell, ')');
        }
        end_cell(info, false);
        table_end_row(&info->table);
    }
}

/* The reader has counted the losses too; markers tell only where that count did not arrive, as
 * behind tk-select --head. */
static void write_counters(struct info *info)
{
    struct counters others = {0};
    const struct counters *upstream = &info->stage.upstream;
    counters_merge(&others, upstream);
    loss_uncount(&others);
    bool counted = others.map.count < upstream->map.count;
    counters_free(&others);
    if (!counted && !info->survey.losses.map.count)
        buffer_add_text(&info->output->buffer, "\nno events are known to be lost\n");
    if (!upstream->map.count && !info->survey.losses.map.count)
        return;
    buffer_add_byte(&info->output->buffer, '\n');
    ADD_TITLES(info, "counter", " value", "meaning");
    if (!counted)
        add_counters(info, &info->survey.losses);
    add_counters(info, upstream);
    end_table(info);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void add_keys(struct list *names, const struct map *map)
{
    for (const void *each = map_first(map); each; each = map_next(each)) {
        size_t size;
        const char *name = map_key(map, each, &size);
        list_add(names, name, size);
    }
}

static void write_names(struct info *info)
{
    const struct map *events = shown_events(&info->survey);
    struct list names = {0};
    if (info->form == INFO_FIELDS)
        list_split(&names, "_event,_trace");
    else if (info->survey.losses.map.count)
        list_split(&names, LOST_EVENT);
    if (info->form == INFO_EVENTS)
        add_keys(&names, events);
    else
        for (const struct event_survey *event = map_first(events); event; event = map_next(event))
            add_keys(&names, &event->fields);
    if (names.count)
        qsort(names.items, names.count, sizeof *names.items, compare_names);
    for (size_t i = 0; i < names.count; i++) {
        if (i && strcmp(names.items[i - 1], names.items[i]) == 0)
            continue;
        text_escape(&info->output->buffer, names.items[i], strlen(names.items[i]));
        buffer_add_byte(&info->output->buffer, '\n');
    }
    list_free(&names);
}

static bool finish(struct stage *stage)
{
    struct info *info = (struct info *)stage;
    if (info->form != INFO_REPORT) {
        write_names(info);
        return true;
    }
    write_traces(info);
    write_facts(info);
    if (shown_events(&info->survey)->count) {
        buffer_add_byte(&info->output->buffer, '\n');
        write_events(info);
        write_envelope(info);
    }
    write_counters(info);
    return true;
}

static bool begin_trace(struct stage *stage, struct segment segment)
{
    return survey_begin_trace(&((struct info *)stage)->survey, segment.name);
}

static bool declare(struct stage *stage, const struct type *type)
{
    return survey_declare(&((struct info *)stage)->survey, type);
}

static bool take(struct stage *stage, struct rows *rows)
{
    return survey_take(&((struct info *)stage)->survey, rows);
}

static bool end_trace(struct stage *stage)
{
    survey_end_trace(&((struct info *)stage)->survey, &stage->facts);
    return true;
}

static void close_info(struct stage *stage)
{
    struct info *info = (struct info *)stage;
    survey_free(&info->survey);
    buffer_free(&info->cell);
    free(info);
}

struct stage *info_new(struct output *output, enum info_form form)
{
    struct info *info = NEW(struct info);
    info->stage = (struct stage){.begin_trace = begin_trace,
                                 .declare = declare,
                                 .take = take,
                                 .end_trace = end_trace,
                                 .finish = finish,
                                 .close = close_info};
    info->output = output;
    info->form = form;
    survey_init(&info->survey);
    return &info->stage;
}
