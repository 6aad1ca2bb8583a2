#include "read/text/losses.h"

#include <inttypes.h>

#include "read/text/graph.h"

static const struct counter_kind unkept = {
    "events_short_of_header",
    "events that the header counts but the file lacks, as if it were cut or filtered", true};

bool losses_check_header(struct text_reader *reader)
{
    uint64_t line = reader->header_line, due = reader->last_line_due;
    reader->header_line = reader->last_line_due = 0;
    if (due <= reader->line_number)
        return true;
    if (!feed_skip(reader->feed, &unkept, "%s:%" PRIu64, reader->name, line))
        return false;
    counters_add(reader->feed->counters, &unkept, due - reader->line_number - 1);
    return true;
}

static void lose_here(struct text_reader *reader, struct value count)
{
    gaps_add(&reader->gaps, (struct gap){.line = reader->line_number, .loss.count = count});
}

bool losses_read_comment(struct text_reader *reader, struct span text)
{
    int64_t kept, written;
    reader->last_line_due += reader->last_line_due != 0;
    if (!sighting_read_totals(text, &kept, &written))
        return true;
    if (!losses_check_header(reader))
        return false;
    if (written > kept)
        lose_here(reader, value_int(written - kept));
    /* Each entry takes at least a line that is no comment; but function_graph puts two on one. */
    if (!span_begins(text, "# latency: ") && !reader->is_embedded &&
        strcmp(reader->tracer, "function_graph") != 0) {
        reader->header_line = reader->line_number;
        reader->last_line_due = reader->line_number + (uint64_t)kept;
    }
    return true;
}

bool losses_read_zeros(struct text_reader *reader, struct span text)
{
    static const char zeros[32];
    const char *first = memchr(text.at, 0, span_size(text));
    if (!first || !memmem(first, (size_t)(text.end - first), zeros, sizeof zeros))
        return false;
    lose_here(reader, NO_VALUE);
    return true;
}

void losses_read_remnant(struct text_reader *reader, struct span text)
{
    static const char *const signs[] = {
        " sched_switch: ", " sched_waking: ", " sched_wakeup: ",
        " next_pid=",      " target_cpu=",    (" " MARKER_EVENT ": ")};
    size_t i = 0;
    while (i < COUNT_OF(signs) && !span_find(text, signs[i]))
        i++;
    if (i < COUNT_OF(signs))
        lose_here(reader, NO_VALUE);
}

void losses_settle(struct text_reader *reader, const struct head *next)
{
    struct gaps *gaps = &reader->gaps;
    for (; gaps->due < reader->line_number + !next; gaps_remove_first(gaps)) {
        struct loss *loss = &gaps_first(gaps)->loss;
        if (loss->cpu.kind && graph_is_in_call(reader->graph, loss->cpu.u, &loss->since)) {
            loss->ts = loss->since;
            return;
        }
        if (!loss->cpu.kind && next && next->traits & HEAD_HAS_TS)
            loss->until = value_int(next->ts);
        /* This marker is late, and its CPU has lacked its events all along. */
        if (loss->cpu.kind && !gaps->due && reader->feed->started)
            loss->since = value_int(reader->feed->first);
        feed_loss(reader->feed, *loss);
    }
}
