#include <stdlib.h>

#include "base/mem.h"
#include "draw/bars.h"

#define BAR_STYLE "36"

enum { INDENT = 2, GAP = 2, LONGEST_BAR = 100, SHORTEST_BAR = 10, HEIGHT = 10, SHARE_WIDTH = 6 };

void bar_sizes_add(struct bar_sizes *sizes, const struct screen *screen, const char *label,
                   uint64_t count, enum hint unit)
{
    if (count > sizes->tallest || hint_is_length(unit)) {
        struct buffer text = {0};
        label_amount(&text, count, unit);
        sizes->count_width = MAX(sizes->count_width, text.size);
        buffer_free(&text);
    }
    sizes->total += count;
    sizes->tallest = MAX(sizes->tallest, count);
    sizes->label_width = MAX(sizes->label_width, screen_width(screen, label));
}

static struct bar_sizes measure(const struct bars *bars, const struct screen *screen)
{
    struct bar_sizes sizes = bars->whole ? *bars->whole : (struct bar_sizes){0};
    sizes.end = bars->count;
    while (sizes.end && !bars->counts[sizes.end - 1])
        sizes.end--;
    while (sizes.first < sizes.end && !bars->counts[sizes.first])
        sizes.first++;
    for (size_t i = sizes.first; !bars->whole && i < sizes.end + bars->are_ranges; i++)
        bar_sizes_add(&sizes, screen, bars->labels[i], i < sizes.end ? bars->counts[i] : 0,
                      bars->unit);
    return sizes;
}

static void draw_count(const struct bars *bars, const struct screen *screen, uint64_t count,
                       size_t width)
{
    struct buffer text = {0};
    label_amount(&text, count, count ? bars->unit : HINT_NONE);
    screen_right(screen, buffer_text(&text), width);
    buffer_free(&text);
}

/* In eighths of a cell. A bar that is not empty always shows. */
static size_t bar_length(uint64_t count, uint64_t tallest, size_t cells)
{
    return MAX((size_t)((double)count / (double)tallest * (double)cells * 8 + 0.5), count > 0);
}

static void draw_share(const struct screen *screen, uint64_t count, uint64_t total)
{
    struct buffer text = {0};
    if (count)
        label_share(&text, count, total);
    screen_style(screen, FAINT);
    screen_right(screen, buffer_text(&text), SHARE_WIDTH + 1);
    screen_style(screen, NULL);
    buffer_free(&text);
}

static void draw_label(const struct bars *bars, const struct screen *screen, size_t i, size_t width)
{
    if (bars->are_numbers)
        screen_right(screen, bars->labels[i], width);
    else
        screen_pad(screen, width - screen_cut(screen, bars->labels[i], width, false));
    if (bars->are_ranges) {
        screen_glyph(screen, " – ", " - ");
        screen_right(screen, bars->labels[i + 1], width);
    }
}

static void draw_horizontal(const struct bars *bars, const struct screen *screen,
                            struct bar_sizes sizes)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    size_t width = sizes.label_width, used = INDENT + GAP + sizes.count_width + 2;
    if (!bars->are_numbers)
        width = MIN(width, screen->must_fit ? screen->columns / 2 : LONGEST_BAR);
    used += bars->are_ranges ? 2 * width + 3 : width;
    bool has_shares = used + SHARE_WIDTH + 1 + 2 * SHORTEST_BAR <= screen->columns;
    used += has_shares ? SHARE_WIDTH + 1 : 0;
    size_t room = screen->columns > used ? screen->columns - used : 0;
    room = MIN(MAX(room, screen->must_fit ? 1 : SHORTEST_BAR), LONGEST_BAR);
    for (size_t i = sizes.first; i < sizes.end; i++) {
        size_t length = bar_length(bars->counts[i], sizes.tallest, room);
        screen_pad(screen, INDENT);
        draw_label(bars, screen, i, width);
        draw_count(bars, screen, bars->counts[i], GAP + sizes.count_width);
        if (has_shares)
            draw_share(screen, bars->counts[i], sizes.total);
        screen_style(screen, FAINT);
        screen_glyph(screen, " │", " |");
        screen_style(screen, "0;" BAR_STYLE);
        if (screen->unicode) {
            buffer_repeat(screen->out, "█", length / 8);
            buffer_add_text(screen->out, eighths[length % 8]);
        } else {
            buffer_repeat(screen->out, "#", (length + 4) / 8);
            buffer_repeat(screen->out, ".", length && length < 4);
        }
        screen_style(screen, NULL);
        screen_newline(screen);
    }
}

/* Some upright bars, each `pitch` columns from the last, with a scale to their left. */
static void draw_columns(const struct bars *bars, const struct screen *screen,
                         struct bar_sizes sizes, size_t pitch)
{
    static const char *const eighths[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const plain[] = {" ", ".", ".", ".", "#", "#", "#", "#", "#"};
    for (size_t row = HEIGHT; row--;) {
        if (row == HEIGHT - 1)
            draw_count(bars, screen, sizes.tallest, INDENT + sizes.count_width);
        else
            screen_pad(screen, INDENT + sizes.count_width);
        screen_glyph(screen, row == HEIGHT - 1 ? " ┤" : " │", row == HEIGHT - 1 ? " +" : " |");
        screen_style(screen, BAR_STYLE);
        for (size_t i = sizes.first; i < sizes.end; i++) {
            size_t length = bar_length(bars->counts[i], sizes.tallest, HEIGHT);
            size_t part = MIN(length - MIN(length, row * 8), 8);
            buffer_repeat(screen->out, (screen->unicode ? eighths : plain)[part],
                          pitch - (pitch > 1));
            screen_pad(screen, pitch > 1);
        }
        screen_style(screen, NULL);
        screen_newline(screen);
    }
}

/* A range's label starts under the gap before its bar, and a value's under the bar. */
static void draw_foot(const struct bars *bars, const struct screen *screen, struct bar_sizes sizes,
                      size_t pitch)
{
    size_t margin = INDENT + sizes.count_width + 1, count = sizes.end - sizes.first;
    size_t stride = bars->are_numbers ? sizes.label_width / pitch + 1 : 1;
    draw_count(bars, screen, 0, margin - 1);
    screen_glyph(screen, bars->are_ranges ? " ┼" : " └", " +");
    for (size_t i = 1; i <= count * pitch; i++) {
        bool is_tick = bars->are_ranges && i % (stride * pitch) == 0;
        screen_glyph(screen, is_tick ? "┬" : "─", is_tick ? "+" : "-");
    }
    screen_newline(screen);
    for (size_t i = 0, used = 0; i < count + bars->are_ranges; i += stride) {
        const char *label = bars->labels[sizes.first + i];
        size_t at = margin + !bars->are_ranges + i * pitch;
        if (bars->are_numbers && i && at + screen_width(screen, label) > screen->columns)
            break;
        screen_pad(screen, at - used);
        used = at + screen_cut(screen, label, stride * pitch - 1, false);
    }
    screen_newline(screen);
}

/* Bars that do not fit go on below, at the same scale. */
static void draw_vertical(const struct bars *bars, const struct screen *screen,
                          struct bar_sizes sizes)
{
    size_t margin = INDENT + sizes.count_width + 2;
    size_t room = screen->columns - MIN(margin, screen->columns / 2), end = sizes.end;
    size_t pitch = MIN(room / (end - sizes.first), MAX(sizes.label_width + 1, 6));
    size_t least = bars->are_ranges ? 1 : MIN(sizes.label_width + 1, 12);
    pitch = MIN(MAX(pitch, MAX(least, 1)), room);
    for (; sizes.first < end; sizes.first = sizes.end) {
        sizes.end = MIN(sizes.first + room / pitch, end);
        draw_columns(bars, screen, sizes, pitch);
        draw_foot(bars, screen, sizes, pitch);
    }
}

/* A name that does not fit is cut, or if too little of it would be left goes on the next line. */
static void draw_mark(const struct screen *screen, const char *const *cells, const size_t *widths,
                      bool is_heading)
{
    size_t used = 0;
    for (int i = 0; i < MARK_CELL_COUNT; i++) {
        size_t width = widths[i], least = i == MARK_TRACE ? 16 : i == MARK_TASK ? 12 : width;
        if (!width)
            continue;
        if (screen->must_fit && i > MARK_VALUE &&
            used + GAP + MIN(width, least) > screen->columns) {
            if (is_heading)
                break;
            screen_newline(screen);
            screen_pad(screen, used = INDENT);
        }
        screen_pad(screen, GAP);
        used += GAP;
        if (screen->must_fit && i >= MARK_TASK)
            width = MIN(width, screen->columns - used);
        if (!is_heading && i == MARK_VALUE)
            screen_style(screen, BOLD);
        if (i == MARK_VALUE || i == MARK_TIME)
            screen_right(screen, cells[i], width);
        else
            screen_pad(screen, width - screen_cut(screen, cells[i], width, i >= MARK_TASK));
        if (!is_heading && i == MARK_VALUE)
            screen_style(screen, NULL);
        used += width;
    }
}

static void draw_marks(const struct bars *bars, const struct screen *screen)
{
    const char *heading[MARK_CELL_COUNT] = {"", bars->field, "time", "task", "trace"};
    size_t widths[MARK_CELL_COUNT] = {0};
    for (int i = 0; i < MARK_CELL_COUNT; i++) {
        for (size_t j = 0; j < bars->mark_count; j++)
            widths[i] = MAX(widths[i], screen_width(screen, bars->marks[j].cells[i]));
        if (widths[i])
            widths[i] = MAX(widths[i], screen_width(screen, heading[i]));
    }
    screen_newline(screen);
    screen_style(screen, FAINT);
    draw_mark(screen, heading, widths, true);
    screen_style(screen, NULL);
    screen_newline(screen);
    for (size_t i = 0; i < bars->mark_count; i++) {
        draw_mark(screen, bars->marks[i].cells, widths, false);
        screen_newline(screen);
    }
}

void bars_draw_text(const struct bars *bars, const struct screen *screen, bool vertical)
{
    struct bar_sizes sizes = measure(bars, screen);
    char *title = mem_format("%s%s%s: %s", bars->field, *bars->group ? " for " : "", bars->group,
                             bars->summary);
    if (!bars->is_continued)
        screen_paragraph(screen, title, BOLD);
    free(title);
    if (sizes.total) {
        buffer_repeat(screen->out, "\n", !bars->is_continued);
        (vertical ? draw_vertical : draw_horizontal)(bars, screen, sizes);
    }
    if (bars->mark_count)
        draw_marks(bars, screen);
    if (bars->note) {
        screen_newline(screen);
        screen_paragraph(screen, bars->note, NULL);
    }
}
