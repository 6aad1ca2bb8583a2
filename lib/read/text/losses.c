#include "read/text/losses.h"

#include <inttypes.h>

#include "base/mem.h"

/* More notices than this with no event between them are written without their ends. */
enum { WAITING_LIMIT = 64 };

#define TOTALS "# entries-in-buffer/entries-written: "

static const struct counter_kind unkept = {
    "events_short_of_header",
    "events that the header counts but the file lacks, as if it were cut or filtered", true};

struct losses {
    uint64_t promise_line, last_line_due; /* both 0 without such a header */
    size_t count;
    struct loss waiting[WAITING_LIMIT];
};

struct losses *losses_new(void)
{
    return NEW(struct losses);
}

static struct value take_number(struct span *text)
{
    struct value number = text_to_integer(span_take_all(text, is_digit));
    return number.kind == VALUE_INT ? number : NO_VALUE;
}

/* CPU:2 [LOST 171 EVENTS] from the kernel, CPU:2 [171 EVENTS DROPPED] from trace-cmd, which may put
 * an instance first. Both leave out a number that they do not know. */
static bool parse_overrun(struct span text, struct loss *loss)
{
    if (!span_begins(text, "CPU:") && !span_ends(span_take_token(&text), ":"))
        return false;
    text = span_trim(text);
    if (!span_take(&text, "CPU:") || !(loss->cpu = take_number(&text)).kind ||
        !span_take(&text, " ["))
        return false;
    bool from_kernel = span_take(&text, "LOST ");
    loss->count = take_number(&text);
    return span_is(span_trim(text), from_kernel ? "EVENTS]" : "EVENTS DROPPED]");
}

/* ##### CPU 2 buffer started ####: all that this CPU recorded until now was overwritten. */
static bool parse_start(struct span text, struct loss *loss)
{
    return span_take(&text, "##### CPU ") && (loss->cpu = take_number(&text)).kind &&
           span_begins(text, " buffer started");
}

/* The header's count of what was overwritten, on all CPUs, before the first event. */
static bool parse_totals(struct span text, struct loss *loss)
{
    const char *mark = span_begins(text, "# latency: ") ? span_find(text, ", #") : NULL;
    if (mark)
        text.at = mark + strlen(", #");
    else if (!span_take(&text, TOTALS))
        return false;
    struct value kept = take_number(&text);
    struct value written = span_take(&text, "/") ? take_number(&text) : NO_VALUE;
    loss->count = value_int(written.i - kept.i);
    return kept.kind && written.i > kept.i;
}

bool losses_is_notice(struct span text)
{
    struct loss loss;
    return parse_overrun(text, &loss) || parse_start(text, &loss);
}

static void hold(struct reader *reader, struct loss loss)
{
    struct losses *losses = reader->losses;
    if (losses->count == WAITING_LIMIT)
        reader_settle(reader, NULL);
    if (loss.cpu.kind && loss.cpu.i < TEXT_CPU_LIMIT && reader->cpu_times[loss.cpu.i])
        loss.since = value_int(reader->cpu_times[loss.cpu.i] - 1);
    losses->waiting[losses->count++] = loss;
    reader->waiting = true;
}

void losses_check_promise(struct reader *reader)
{
    struct losses *losses = reader->losses;
    if (losses->last_line_due > reader->line_number)
        counters_add_at(reader->feed->counters, &unkept,
                        losses->last_line_due - reader->line_number, "%s:%" PRIu64, reader->name,
                        losses->promise_line);
    losses->promise_line = losses->last_line_due = 0;
}

/* Each entry takes at least a line that is no comment; but function_graph puts two on one. */
static void follow_promise(struct reader *reader, struct span comment)
{
    struct losses *losses = reader->losses;
    losses->last_line_due += losses->last_line_due != 0;
    if (!span_take(&comment, TOTALS))
        return;
    losses_check_promise(reader);
    struct value kept = take_number(&comment);
    if (kept.kind && !reader->is_embedded && strcmp(reader->tracer, "function_graph") != 0) {
        losses->promise_line = reader->line_number;
        losses->last_line_due = reader->line_number + kept.u;
    }
}

bool losses_read_zeros(struct reader *reader, struct span text)
{
    static const char zeros[32];
    const char *first = memchr(text.at, 0, span_size(text));
    if (!first || !memmem(first, (size_t)(text.end - first), zeros, sizeof zeros))
        return false;
    hold(reader, (struct loss){0});
    return true;
}

bool losses_read(struct reader *reader, struct span text)
{
    struct loss loss = {0};
    if (*text.at == '#')
        follow_promise(reader, text);
    bool found = *text.at == '#' ? parse_start(text, &loss) || parse_totals(text, &loss)
                                 : parse_overrun(text, &loss);
    if (found)
        hold(reader, loss);
    return found;
}

bool losses_read_perf(struct reader *reader, const struct line *line, struct span body)
{
    if (!span_take(&body, "PERF_RECORD_LOST lost "))
        return false;
    struct loss loss = {.count = take_number(&body)};
    if (line->head.traits & HEAD_HAS_CPU)
        loss.cpu = value_int(line->head.cpu);
    hold(reader, loss);
    reader_settle(reader, &line->head);
    return true;
}

void losses_settle(struct reader *reader, const struct head *next)
{
    struct losses *losses = reader->losses;
    bool timed = next && next->traits & HEAD_HAS_TS;
    for (struct loss *loss = losses->waiting; loss < losses->waiting + losses->count; loss++) {
        if (timed && (!loss->cpu.kind || loss->cpu.i == next->cpu))
            loss->until = value_int(next->ts);
        if (timed && !reader->feed->started)
            loss->ts = value_int(next->ts);
        feed_loss(reader->feed, *loss);
    }
    losses->count = 0;
}
