#include "read/text/lines.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "kernel/task_state.h"
#include "read/text/body.h"
#include "read/text/graph.h"
#include "read/text/losses.h"
#include "read/text/perf.h"
#include "read/text/process_dump.h"
#include "read/text/stack.h"

static const struct counter_kind skipped = {"skipped_lines", "lines that are not events", true};
static const struct counter_kind unprinted = {
    "unprinted_events",
    "events that the kernel printed as UNKNOWN TYPE, as it does markers under the option fields",
    true};
static const struct counter_kind zeroed = {
    "zeroed_lines", "lines with a run of zero bytes, which a crash leaves in place of data", true};

static void settle(struct text_reader *reader, const struct head *next)
{
    stack_settle(reader);
    do
        losses_settle(reader, next);
    while (graph_put_next_exit(reader, next));
    reader->waiting = graph_has_exits(reader->graph);
}

struct text_reader *lines_open(struct feed *feed, const struct input *input,
                               struct templates *templates)
{
    struct text_reader *reader = NEW(struct text_reader);
    reader->settle = settle;
    reader->feed = feed;
    reader->name = input->name;
    reader->line_number = input->lines_before;
    reader->is_embedded = input->lines_before;
    reader->payloads = payloads_new(feed);
    reader->templates = templates;
    gaps_init(&reader->gaps, input->lines_before);
    reader->stack = stack_new();
    reader->graph = graph_new();
    return reader;
}

void lines_close(struct text_reader *reader)
{
    payloads_free(reader->payloads);
    fields_free(&reader->fields);
    map_free(&reader->kinds);
    buffer_free(&reader->long_comm);
    tasks_free(&reader->tasks);
    gaps_free(&reader->gaps);
    stack_free(reader->stack);
    graph_free(reader->graph);
    free(reader);
}

/* What trace-cmd report prints before the events. */
static bool is_report_header(struct span text)
{
    bool is_cpu = span_take(&text, "CPU ");
    return (is_cpu || span_take(&text, "cpus=") || span_take(&text, "version = ")) &&
           !span_is_empty(span_take_all(&text, is_digit)) &&
           span_is(text, is_cpu ? " is empty" : "");
}

/* `#   || / _---=> hardirq/softirq` */
static void read_legend(struct text_reader *reader, struct span text)
{
    reader->flag_count = span_find(text, "=> irqs-off") ? 1 : reader->flag_count + 1;
    if (span_find(text, "=> hardirq"))
        reader->context_column = reader->flag_count;
}

static void read_comment(struct text_reader *reader, struct span text)
{
    const char *release = span_find(text, " latency trace v") ? span_find(text, " on ") : NULL;
    if (span_take(&text, "# tracer: ")) {
        memset(reader->tracer, 0, sizeof reader->tracer);
        struct span name = span_take_all(&text, is_word_part);
        memcpy(reader->tracer, name.at, MIN(span_size(name), sizeof reader->tracer - 1));
    } else if (!reader->previous.traits && span_find(text, "-=> ")) {
        read_legend(reader, text);
    } else if (!reader->previous.traits && (release || span_take(&text, "# os release : "))) {
        char copy[16] = "";
        text.at = release ? release + strlen(" on ") : text.at;
        memcpy(copy, text.at, MIN(span_size(text), sizeof copy - 1));
        reader->kernel_version = kernel_version_parse(copy);
    }
}

/* Whether a line that is no event could be the start of one: the task's padding, or its pid. */
static bool looks_begun(struct span text)
{
    const char *dash = memrchr(text.at, '-', span_size(text));
    return is_blank(*text.at) || (dash && dash + 1 < text.end && is_digit(dash[1]));
}

static enum line_outcome read_headless(struct text_reader *reader, struct span text)
{
    struct span trimmed = span_trim(text);
    if (span_begins(trimmed, "#") && !losses_read_comment(reader, trimmed))
        return LINE_FAILED;
    if (span_is_empty(trimmed) || stack_read_frame(reader, text))
        return LINE_READ;
    if (*text.at == '#' && !span_find(text, " us ")) {
        read_comment(reader, text);
        return LINE_READ;
    }
    if (is_report_header(trimmed) || process_dump_read(reader, text))
        return LINE_READ;
    struct line line;
    enum graph_outcome in_graph = graph_read_line(reader, text, &line);
    enum line_outcome outcome =
        in_graph == GRAPH_HOLDS_EVENT ? body_read(reader, &line) : LINE_READ;
    if (in_graph != GRAPH_NOT_ITS_LINE)
        return outcome;
    if (*text.at == '#' || sighting_of(text).sight == SIGHT_LOSS)
        return LINE_READ;
    if (!(reader->previous.traits & HEAD_HAS_TS) &&
        perf_parse_untimed(text, reader->previous.traits & HEAD_IS_PERF, &line))
        return body_read(reader, &line);
    return reader->is_cut && looks_begun(text) ? LINE_CUT : LINE_UNKNOWN;
}

static void begin_events(struct text_reader *reader, const struct line *first)
{
    reader->dump_table = DUMP_NONE;
    reader->counts_ticks = line_counts_ticks(first) && !reader->feed->started;
    if (reader->counts_ticks)
        feed_count_ticks(reader->feed);
}

bool lines_read(struct text_reader *reader, struct span text)
{
    struct line line;
    if (losses_read_zeros(reader, text))
        return feed_skip(reader->feed, &zeroed, "%s:%" PRIu64, reader->name, reader->line_number);
    bool has_head = head_parse(text, &line), is_log = line_take_start(&text);
    if (has_head && !reader->previous.traits)
        begin_events(reader, &line);
    if (has_head)
        reader_complete_head(reader, &line.head);
    enum line_outcome outcome = has_head ? body_read(reader, &line) : read_headless(reader, text);
    if (outcome == LINE_CUT)
        return error_set("%s:%" PRIu64 ": the trace is cut short in the middle of this line; copy "
                         "it again, or delete the line",
                         reader->name, reader->line_number);
    if (outcome != LINE_UNKNOWN)
        return outcome == LINE_READ;
    losses_read_remnant(reader, text);
    reader->first_stray_line += reader->first_stray_line ? 0 : reader->line_number;
    bool is_unprinted = has_head && span_begins(line.body, " UNKNOWN TYPE ");
    return is_log || feed_skip(reader->feed, is_unprinted ? &unprinted : &skipped, "%s:%" PRIu64,
                               reader->name, reader->line_number);
}

bool lines_finish(struct text_reader *reader)
{
    if (reader->first_stray_line && !reader->has_events)
        return error_set("%s:%" PRIu64 ": neither this line nor any other is an event in a layout "
                         "that tk knows; perf script needs -F comm,tid,event among its fields, and "
                         "'man tk-ftrace' lists the rest",
                         reader->name, reader->first_stray_line);
    return losses_check_header(reader);
}

bool line_is_of_trace(struct span text)
{
    struct line line;
    if (head_parse(text, &line) || sighting_of(text).sight == SIGHT_LOSS || line_take_start(&text))
        return true;
    return span_begins(text, "# tracer: ") || span_begins(text, "# entries-in-buffer/") ||
           (span_begins(text, "#") && span_find(text, " TASK-PID ")) ||
           (span_begins(text, "cpus=") && is_report_header(text)) ||
           span_is(text, PROCESS_DUMP_TITLE) || perf_parse_untimed(text, false, &line) ||
           perf_is_frame(text) || graph_is_line(text);
}
