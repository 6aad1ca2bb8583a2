#include "plot/stacks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "agg/intake.h"
#include "agg/tallies.h"
#include "base/error.h"
#include "base/mem.h"
#include "draw/flame.h"
#include "write/print.h"

struct flame {
    struct intake intake;
    const struct plot_settings *settings;
    struct output *output;
    struct tallies by_values; /* the fields as the records have them */
    struct tallies by_frames; /* the names of the frames, root first */
    uint64_t records, total;
    bool has_parents, has_children;
    struct buffer key, text;
};

/* The `dur` of a slice includes that of the slices in it, whose stacks include its name. */
static bool check_nesting(struct flame *flame, const struct record *record, uint64_t dur)
{
    const struct field *self = type_find_int(record->type, "self");
    if (!self)
        return true;
    flame->has_parents |= (uint64_t)record_int(record, self) < dur;
    flame->has_children |= record_int_or(record, type_find_int(record->type, "depth"), 0) > 0;
    return !flame->has_parents || !flame->has_children ||
           error_set(
               "these intervals nest, so dur would count their time twice; use --weight self");
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct flame *flame = (struct flame *)stage;
    struct intake *intake = &flame->intake;
    struct tallies *tallies = &flame->by_values;
    bool weighs_dur = flame->settings->weight && strcmp(flame->settings->weight, "dur") == 0;
    struct intake_row row = {0};
    while (intake_next(intake, rows, &row)) {
        const struct field *last = row.binding->columns[intake->key_count - 1].field;
        uint64_t weight = 0;
        if (last && !intake_weight(intake, &row, &weight))
            return false;
        if (!weight)
            continue;
        flame->records++;
        flame->total += weight;
        if ((weighs_dur && storage_is_array(last->storage) &&
             !check_nesting(flame, &row.record, weight)) ||
            !tallies_count(tallies, groups_find(&tallies->groups, &row.binding->plan, &row.record),
                           weight))
            return false;
    }
    return row.period != PERIOD_FAILED;
}

/* Cuts schedule+0x27 and schedule+0x27/0xd0 down to their function. */
static void drop_offset(struct buffer *text)
{
    char *plus = strrchr(buffer_text(text), '+');
    if (plus && plus > text->data && strncmp(plus, "+0x", 3) == 0) {
        char *rest = plus + 1 + strspn(plus + 1, "0123456789abcdefx/");
        if (!*rest || *rest == ' ') {
            memmove(plus, rest, strlen(rest));
            text->size -= (size_t)(rest - plus);
        }
    }
}

static void add_frame(struct flame *flame, const struct intake_field *field, struct value value,
                      bool is_element)
{
    struct buffer *text = &flame->text;
    text->size = 0;
    if (value_is_number(value) && !is_element) {
        print_readably(text, value_text(field->name), HINT_NONE);
        buffer_add_byte(text, '=');
    }
    print_readably(text, value, field->hint);
    buffer_repeat(text, "\"\"", !text->size);
    if (is_element)
        drop_offset(text);
    for (char *at = buffer_text(text); !flame->settings->svg && (at = strchr(at, ';'));)
        *at = ':';
    value_pack(&flame->key, value_string(text->data, text->size));
}

static void add_array(struct flame *flame, const struct intake_field *field, struct value array)
{
    size_t count = value_length(array);
    struct value *elements = mem_alloc(count, sizeof *elements);
    for (size_t i = 0; i < count; i++)
        value_shift(&array, &elements[i]);
    while (count--)
        add_frame(flame, field, elements[count], true);
    free(elements);
}

static bool name_frames(struct flame *flame)
{
    struct tally_reader reader = tallies_read(&flame->by_values);
    bool ok = true;
    while (ok && tally_next(&reader)) {
        struct value values[GROUP_FIELD_LIMIT];
        flame->key.size = 0;
        for (size_t i = 0, count = keys_unpack(reader.key, reader.key_size, values); i < count; i++)
            if (value_is_array(values[i]))
                add_array(flame, &flame->intake.keys[i], values[i]);
            else if (values[i].kind)
                add_frame(flame, &flame->intake.keys[i], values[i], false);
        if (!flame->key.size)
            value_pack(&flame->key, value_text("[no stack]"));
        ok = tallies_add(&flame->by_frames, &flame->key, reader.count);
    }
    return tally_reader_close(&reader) && ok;
}

static void end_picture(struct flame *flame, struct flame_graph *graph)
{
    struct buffer text = {0};
    struct list texts = {0};
    const char *title = plot_title(flame->settings, &flame->settings->fields, &texts);
    if (flame->settings->weight) {
        label_amount(&text, flame->total, graph->unit);
        buffer_add_text(&text, " of ");
        print_readably(&text, value_text(flame->settings->weight), HINT_NONE);
        buffer_add_text(&text, " in ");
    }
    label_count(&text, flame->records);
    buffer_add_text(&text, flame->records == 1 ? " stack" : " stacks");
    flame_graph_end(graph, &flame->output->buffer, title, buffer_text(&text));
    buffer_free(&text);
    list_free(&texts);
}

static bool emit(struct intake *intake, int period)
{
    (void)period;
    struct flame *flame = (struct flame *)intake;
    if (!tallies_close(&flame->by_values) || !name_frames(flame) ||
        !tallies_close(&flame->by_frames))
        return false;
    struct flame_graph graph = flame_graph_new(flame->total, intake_weight_unit(intake));
    struct tally_reader reader = tallies_read(&flame->by_frames);
    struct buffer *out = &flame->output->buffer;
    bool ok = true;
    while (ok && tally_next(&reader)) {
        struct list frames = {0};
        for (const char *at = reader.key; at < reader.key + reader.key_size;) {
            struct value frame = value_unpack(&at);
            list_add(&frames, frame.bytes, frame.size);
        }
        if (flame->settings->svg) {
            flame_graph_add(&graph, &frames, reader.count);
        } else {
            for (size_t i = 0; i < frames.count; i++)
                buffer_format(out, "%s%s", i ? ";" : "", frames.items[i]);
            buffer_format(out, " %" PRIu64 "\n", reader.count);
        }
        list_free(&frames);
        ok = output_drain(flame->output);
    }
    if (flame->settings->svg)
        end_picture(flame, &graph);
    return tally_reader_close(&reader) && ok;
}

static void close_flame(struct stage *stage)
{
    struct flame *flame = (struct flame *)stage;
    tallies_free(&flame->by_values);
    tallies_free(&flame->by_frames);
    buffer_free(&flame->key);
    buffer_free(&flame->text);
    intake_free(&flame->intake);
    free(flame);
}

struct stage *flame_new(const struct plot_settings *settings, struct output *output)
{
    struct flame *flame = NEW(struct flame);
    intake_init(&flame->intake, &(struct intake_calls){take, emit, close_flame}, &settings->groups,
                0);
    for (size_t i = 0; i < settings->fields.count; i++)
        intake_add_key(&flame->intake, settings->fields.items[i]);
    intake_weigh_by(&flame->intake, settings->weight);
    flame->settings = settings;
    flame->output = output;
    return &flame->intake.stage;
}
