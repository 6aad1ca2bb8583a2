#include "why/report.h"

#include "base/escape.h"
#include "why/story.h"

/* Past so many totals, new ones go without their names. */
enum { TOTAL_CAP = 1 << 16, SHOWN_TOTALS = 8, BAR_COLUMNS = 20 };

struct cause_total {
    int64_t time;
};

static struct cause_total *total_of(struct cause_report *report, const struct label *name,
                                    enum cause_kind kind)
{
    static const char *const words[CAUSE_KIND_COUNT] = {
        "not known", "running", "behind", "leaving idle", "hardirq", "softirq", "asleep"};
    struct buffer text = {0};
    buffer_add_text(&text, words[kind]);
    if (name->known && report->totals.count < TOTAL_CAP) {
        buffer_add_text(&text, kind == CAUSE_SLEEP ? " until " : " ");
        story_add_name(&text, name, "");
    }
    report->totals.value_size = sizeof(struct cause_total);
    struct cause_total *total = map_put(&report->totals, text.data, text.size, NULL);
    buffer_free(&text);
    return total;
}

void cause_report_add(struct cause_report *report, const struct explanation *explanation,
                      unsigned generation)
{
    if (report->generation != generation)
        int_map_free(&report->recent);
    report->generation = generation;
    report->recent.value_size = sizeof(struct cause_total *);
    report->count++;
    report->time = time_add(report->time, explanation_length(explanation));
    for (size_t i = 0; i < explanation->cause_count; i++) {
        const struct cause *cause = &explanation->causes[i];
        uint32_t name = cause->kind == CAUSE_SELF ? cause->comm : cause->by;
        struct cause_total **total =
            int_map_put(&report->recent, (int64_t)name * CAUSE_KIND_COUNT + cause->kind);
        if (!*total)
            *total = total_of(report, &explanation->names[name], cause->kind);
        (*total)->time = time_add((*total)->time, time_subtract(cause->end, cause->start));
    }
}

static void print_total(const struct screen *screen, const struct cause_report *report,
                        int64_t time, const char *name, enum hint clock)
{
    size_t filled = (size_t)((double)time / (double)report->time * BAR_COLUMNS + 0.5);
    story_begin_line(screen, time, report->time, clock);
    for (size_t i = 0; i < BAR_COLUMNS; i++)
        screen_glyph(screen, i < filled ? "█" : " ", i < filled ? "#" : " ");
    screen_pad(screen, 1);
    screen_text(screen, name);
    screen_newline(screen);
}

static void print_totals(const struct screen *screen, const struct cause_report *report,
                         enum hint clock)
{
    struct buffer text = {0};
    label_count(&text, report->count);
    buffer_format(&text, " %s%s, ", report->is_of_waits ? "wait" : "interval",
                  report->count == 1 ? "" : "s");
    label_amount(&text, (uint64_t)report->time, hint_length(clock));
    buffer_add_text(&text, " in all");
    screen_paragraph(screen, buffer_text(&text), BOLD);
    buffer_free(&text);

    const struct cause_total *shown[SHOWN_TOTALS + 1] = {0};
    for (const struct cause_total *total = map_first(&report->totals); total;
         total = map_next(total)) {
        size_t place = SHOWN_TOTALS;
        for (; place && (!shown[place - 1] || shown[place - 1]->time < total->time); place--)
            shown[place] = shown[place - 1];
        shown[place] = total;
    }
    int64_t rest = report->time;
    for (size_t i = 0; i < SHOWN_TOTALS && shown[i]; i++) {
        print_total(screen, report, shown[i]->time, map_key(&report->totals, shown[i], NULL),
                    clock);
        rest = time_subtract(rest, shown[i]->time);
    }
    if (rest > 0)
        print_total(screen, report, rest, "other causes", clock);
}

static void print_advice(const struct screen *screen, unsigned recorded)
{
    if (recorded & EVENT_BIT(EVENT_VECTOR_ENTRY))
        return;
    screen_newline(screen);
    screen_paragraph(screen,
                     recorded & INTERRUPT_EVENTS
                         ? "Timer interrupts and IPIs may be missing, and then count as what they "
                           "interrupted. Record irq_vectors on x86, or ipi on Arm."
                         : "Interrupts were not recorded, so they count as what they interrupted. "
                           "Record irq, and irq_vectors on x86 or ipi on Arm.",
                     FAINT);
}

/* Quotes a file name for the shell. One that cannot be pasted, such as `-` or a name with control
 * characters, becomes the placeholder TRACE. */
static void add_shell_word(struct buffer *out, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+-";
    struct buffer shown = {0};
    text_escape(&shown, word, strlen(word));
    bool is_quoted = word[strspn(word, plain)];
    if (!word[strspn(word, "-")] || strcmp(buffer_text(&shown), word) != 0) {
        buffer_add_text(out, "TRACE");
    } else {
        buffer_format(out, "%s%s", *word == '-' ? "./" : "", is_quoted ? "'" : "");
        for (; *word; word++)
            buffer_format(out, *word == '\'' ? "'\\%c'" : "%c", *word);
        buffer_add_text(out, is_quoted ? "'" : "");
    }
    buffer_free(&shown);
}

static void print_command(const struct screen *screen, const struct explanation *worst,
                          const char *source, bool is_merged)
{
    enum { LEAST_MARGIN = 100000 };
    int64_t margin = LEAST_MARGIN;
    while (margin < explanation_length(worst) / 10)
        margin *= 10;
    struct buffer text = {0};
    buffer_format(&text, "  tk-read %s--from ",
                  worst->starts_at_zero && !source ? "--relative " : "");
    label_number(&text, value_int(time_subtract(time_floor(worst->subject.start, margin), margin)),
                 HINT_TIME);
    buffer_add_text(&text, " --to ");
    label_number(
        &text,
        value_int(time_add(time_floor(worst->subject.end, margin), time_add(margin, margin))),
        HINT_TIME);
    buffer_add_byte(&text, ' ');
    if (is_merged && !source)
        buffer_add_text(&text, "--merge TRACE...");
    else
        add_shell_word(&text, source ? source : worst->trace);
    buffer_add_text(&text, " |\n    tk-latency --pass | tk-writepf -o moment.pftrace\n");
    screen_paragraph(screen, "To see the worst in ui.perfetto.dev:", NULL);
    buffer_add(screen->out, text.data, text.size);
    buffer_free(&text);
}

void cause_report_print(const struct cause_report *report, struct output *output,
                        const struct explanation *worst, size_t count, const char *source)
{
    struct screen screen = screen_of(output);
    print_totals(&screen, report, count ? worst->clock : HINT_TIME);
    for (size_t i = 0; i < count && output_drain(output); i++) {
        screen_newline(&screen);
        if (report->trace_count > 1) {
            text_escape(screen.out, worst[i].trace, strlen(worst[i].trace));
            buffer_add_text(screen.out, ":\n");
        }
        story_print(&screen, &worst[i]);
    }
    if (!count)
        return;
    print_advice(&screen, report->recorded);
    screen_newline(&screen);
    if (worst->clock != HINT_TIME)
        screen_paragraph(&screen, "To cut a moment out for the viewer, give tk-read --clock-rate.",
                         NULL);
    else if (report->is_live && !source)
        screen_paragraph(&screen, "To keep such a moment for the viewer, use tk-select --before.",
                         NULL);
    else
        print_command(&screen, worst, source, report->is_merged);
}

void cause_report_free(struct cause_report *report)
{
    map_free(&report->totals);
    int_map_free(&report->recent);
}
