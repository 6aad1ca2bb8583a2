#include "hist/counts.h"

#include <inttypes.h>

#include "write/print.h"

enum { PICTURE_BAR_CAP = 50, BARS_AT_A_TIME = 1024 };

/* Reads ahead of the drawing, to learn how large each group's bars and labels are. */
struct scout {
    struct tally_reader reader;
    bool has_next;
    struct buffer group; /* its packed keys */
    struct bar_sizes sizes;
    uint64_t value_count;
    bool are_numbers;
};

static void label_value(const struct view *view, struct buffer *text, struct value value)
{
    enum hint hint = view->intake->values[0].hint;
    if (value_is_number(value))
        label_number(text, value, hint);
    else
        print_readably(text, value, hint);
    buffer_repeat(text, "\"\"", !text->size);
}

static const char *value_in(const struct view *view, const struct tally_reader *reader)
{
    const char *at = reader->key;
    for (size_t i = 0; i < view->settings->groups.count; i++)
        value_unpack(&at);
    return at;
}

/* Moves on to the next group. False if there is none. */
static bool scout_group(const struct view *view, struct scout *scout)
{
    struct tally_reader *reader = &scout->reader;
    if (!scout->has_next && !tally_next(reader))
        return false;
    struct buffer *group = &scout->group, text = {0};
    group->size = 0;
    scout->value_count = 0;
    buffer_add(group, reader->key, (size_t)(value_in(view, reader) - reader->key));
    scout->sizes = (struct bar_sizes){0};
    scout->has_next = true;
    do {
        const char *at = value_in(view, reader);
        if (keys_compare(reader->key, (size_t)(at - reader->key), buffer_text(group), group->size))
            break;
        struct value value = value_unpack(&at);
        text.size = 0;
        label_value(view, &text, value);
        bar_sizes_add(&scout->sizes, &view->screen, buffer_text(&text), reader->count,
                      view_unit(view));
        scout->value_count++;
        scout->are_numbers = value_is_number(value); /* numbers sort before all else */
    } while ((scout->has_next = tally_next(reader)));
    buffer_free(&text);
    return true;
}

/* Takes the group's tallies, under keys that sort as the bars should. */
static bool rank_values(const struct view *view, struct tally_reader *reader, uint64_t count,
                        bool by_count, struct tallies *ranked)
{
    struct buffer key = {0};
    bool ok = true;
    while (ok && count-- && (ok = tally_next(reader))) {
        const char *at = value_in(view, reader);
        key.size = 0;
        value_pack(&key, value_int(by_count ? -(int64_t)reader->count : 0));
        value_pack(&key, value_unpack(&at));
        ok = !ranked || tallies_add(ranked, &key, reader->count);
    }
    buffer_free(&key);
    return ok && (!ranked || tallies_close(ranked));
}

static bool draw_group(struct view *view, struct scout *scout, const struct tallies *ranked,
                       struct bars bars)
{
    struct value keys[GROUP_FIELD_LIMIT];
    keys_unpack(buffer_text(&scout->group), scout->group.size, keys);
    struct tally_reader reader = tallies_read(ranked);
    struct buffer text = {0};
    struct list labels = {0};
    uint64_t counts[BARS_AT_A_TIME], left = scout->value_count, rest = scout->sizes.total;
    bool ok = true;
    while (ok && left && tally_next(&reader)) {
        if (view->settings->svg && labels.count == PICTURE_BAR_CAP - 1 && left > 1) {
            buffer_format(&text, "(%" PRIu64 " others)", left);
            reader.count = rest;
            left = 1;
        } else {
            const char *at = reader.key;
            value_unpack(&at);
            label_value(view, &text, value_unpack(&at));
        }
        counts[labels.count] = reader.count;
        rest -= reader.count;
        label_keep(&labels, &text);
        if (--left && labels.count < BARS_AT_A_TIME)
            continue;
        bars.labels = labels.items;
        bars.counts = counts;
        bars.count = labels.count;
        view_summarize(view, &text, scout->sizes.total);
        buffer_add_text(&text, ", ");
        label_count(&text, scout->value_count);
        buffer_add_text(&text, " distinct");
        ok = view_draw(view, &bars, keys, &text);
        bars.is_continued = true;
        list_free(&labels);
    }
    list_free(&labels);
    return tally_reader_close(&reader) && ok;
}

static bool scout_close(struct scout *scout)
{
    buffer_free(&scout->group);
    return tally_reader_close(&scout->reader);
}

bool counts_draw(struct view *view, const struct tallies *tallies)
{
    struct scout scout = {.reader = tallies_read(tallies)};
    while (view->settings->svg && scout_group(view, &scout))
        view_offer(view, scout.sizes.total);
    bool ok = scout_close(&scout);
    scout = (struct scout){.reader = tallies_read(tallies)};
    struct tally_reader reader = tallies_read(tallies);
    struct tallies ranked = {0};
    while (ok && scout_group(view, &scout)) {
        bool is_cut = view->settings->svg && scout.value_count > PICTURE_BAR_CAP;
        bool is_drawn = view_admits(view, scout.sizes.total);
        struct bars bars = {.are_numbers = scout.are_numbers && !is_cut, .whole = &scout.sizes};
        ok = rank_values(view, &reader, scout.value_count, !bars.are_numbers,
                         is_drawn ? &ranked : NULL) &&
             (!is_drawn || draw_group(view, &scout, &ranked, bars));
        tallies_clear(&ranked);
    }
    tallies_free(&ranked);
    ok &= tally_reader_close(&reader);
    return scout_close(&scout) && ok;
}
