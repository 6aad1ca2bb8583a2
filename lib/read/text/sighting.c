#include "read/text/sighting.h"

#include "read/payload/fields.h"
#include "read/text/graph_line.h"

static struct value take_number(struct span *text)
{
    struct value number = text_to_integer(span_take_all(text, is_digit));
    return number.kind == VALUE_INT ? number : NO_VALUE;
}

static bool take_cpu(struct span *text, struct span instance, struct line_sighting *seen)
{
    struct head head = {0};
    if (!head_set_cpu(&head, span_take_all(text, is_digit)))
        return false;
    seen->cpu = head.cpu;
    seen->ring = head_ring(head.cpu, instance);
    return seen->has_cpu = true;
}

/* CPU:2 [LOST 171 EVENTS] from the kernel, CPU:2 [171 EVENTS DROPPED] from trace-cmd, which may put
 * an instance first. Both leave out a number that they do not know. */
static bool is_overrun(struct span text, struct line_sighting *seen)
{
    struct span instance = {0};
    if (!span_begins(text, "CPU:") && !span_ends(instance = span_take_token(&text), ":"))
        return false;
    text = span_trim(text);
    if (!span_take(&text, "CPU:") || !take_cpu(&text, instance, seen) || !span_take(&text, " ["))
        return false;
    bool from_kernel = span_take(&text, "LOST ");
    seen->count = take_number(&text);
    return span_is(span_trim(text), from_kernel ? "EVENTS]" : "EVENTS DROPPED]");
}

/* ##### CPU 2 buffer started ####: all that this CPU recorded until now was overwritten. */
static bool is_late_start(struct span text, struct line_sighting *seen)
{
    return span_take(&text, "##### CPU ") && take_cpu(&text, (struct span){0}, seen) &&
           span_begins(text, " buffer started");
}

bool sighting_read_totals(struct span text, int64_t *kept, int64_t *written)
{
    const char *mark = span_begins(text, "# latency: ") ? span_find(text, ", #") : NULL;
    if (mark)
        text.at = mark + strlen(", #");
    else if (!span_take(&text, "# entries-in-buffer/entries-written: "))
        return false;
    struct value first = take_number(&text);
    *kept = first.i;
    *written = span_take(&text, "/") ? take_number(&text).i : 0;
    return first.kind;
}

static bool is_header(struct span text, struct line_sighting *seen)
{
    int64_t kept, written;
    if (span_take(&text, "cpus="))
        return (seen->count = take_number(&text)).kind && span_is_empty(text);
    if (!sighting_read_totals(text, &kept, &written) || !(text.at = span_find(text, "#P:")))
        return false;
    text.at += strlen("#P:");
    seen->count = written > kept ? take_number(&text) : value_int(0);
    return true;
}

static struct line_sighting of_event(struct line line)
{
    struct line_sighting seen = {.sight = SIGHT_EVENT,
                                 .cpu = line.head.cpu,
                                 .ring = head_ring(line.head.cpu, line.instance),
                                 .has_cpu = line.head.traits & HEAD_HAS_CPU,
                                 .is_perf = line.head.traits & HEAD_IS_PERF,
                                 .ts = line.head.traits & HEAD_HAS_TS ? value_int(line.head.ts)
                                                                      : NO_VALUE};
    if (span_take(&line.body, PERF_LOSS)) {
        seen.sight = SIGHT_LOSS;
        seen.count = take_number(&line.body);
    }
    return seen;
}

struct line_sighting sighting_of(struct span text)
{
    struct line_sighting seen = {.sight = SIGHT_LOSS};
    struct line line;
    text.end = text.at + MIN(span_size(text), SIGHTING_SIZE);
    span_take_all_back(&text, is_line_end);
    if (head_parse(text, &line) || graph_line_parse_start(without_line_start(text), &line))
        return of_event(line);
    text = span_trim(without_line_start(text));
    if (is_overrun(text, &seen) || is_late_start(text, &seen))
        return seen;
    seen = (struct line_sighting){.sight = SIGHT_HEADER};
    return is_header(text, &seen) ? seen : (struct line_sighting){0};
}
