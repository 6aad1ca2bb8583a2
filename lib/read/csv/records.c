#include "read/csv/records.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/mem.h"
#include "read/csv/columns.h"
#include "read/csv/meaning.h"
#include "read/csv/typing.h"

/* FIELD_TOTAL_LIMIT counts the columns in use, summed over all events. */
enum { EVENT_LIMIT = 10000, FIELD_TOTAL_LIMIT = 1 << 18, TRACE_LIMIT = 100000 };

#define DEFAULT_EVENT "row"

static const struct counter_kind short_rows = {
    "csv_short_rows", "rows with fewer cells than the header, whose last fields are absent", true};
static const struct counter_kind repeated_headers = {"csv_repeated_headers",
                                                     "rows that repeat the header", false};
static const struct counter_kind interleaved = {
    "csv_interleaved_traces", "tables whose traces take turns, and are read as one from there on",
    true};

struct csv_member {
    size_t index; /* of its column */
    struct column_typing typing;
};

struct csv_event {
    const char *name;
    bool wanted, is_declared;
    struct shape *shape;
    struct csv_member *members; /* in the order of the columns */
    size_t count;
};

struct csv_records {
    struct feed *feed;
    struct segment segment;
    struct csv_columns columns;
    struct typing typing;
    struct column_typing stamp;
    struct map events, traces;
    const void *trace; /* the latest, in `traces` */
    bool in_segment, is_interleaved, counts_ticks;
    size_t introduced; /* every column before this one is in some event */
    size_t field_total;
    struct value values[FIELD_LIMIT];
};

struct csv_records *csv_records_new(const struct csv_row *header, const struct csv_dialect *dialect,
                                    struct feed *feed, const char *file, struct segment segment)
{
    struct csv_records *records = NEW(struct csv_records);
    const struct csv_columns *columns = &records->columns;
    records->feed = feed;
    records->segment = segment;
    records->stamp = typing_column("_ts", true);
    records->events = MAP_OF(struct csv_event);
    records->traces = MAP_OF(char);
    if (!csv_columns_read(&records->columns, header)) {
        csv_records_free(records);
        return NULL;
    }
    bool semicolons = dialect->separator == ';';
    records->typing =
        (struct typing){feed->counters, file, .allows_comma = semicolons, .mark = dialect->mark,
                        .is_export = columns->holds_events && !semicolons &&
                                     columns->trace != NO_COLUMN && !dialect->padded};
    return records;
}

static struct csv_cell cell_at(const struct csv_row *row, size_t index)
{
    return index < row->count ? row->cells[index] : (struct csv_cell){"", 0};
}

static struct csv_event *find_event(struct csv_records *records, const struct csv_row *row)
{
    struct csv_cell name = typing_unguard(cell_at(row, records->columns.event));
    bool added;
    if (records->columns.event == NO_COLUMN)
        name = (struct csv_cell){DEFAULT_EVENT, strlen(DEFAULT_EVENT)};
    struct csv_event *event = map_put(&records->events, name.text, name.size, &added);
    if (added && (name.size > NAME_LIMIT || strlen(name.text) < name.size)) {
        error_store("the name of the event holds a NUL or is past the limit of %d bytes",
                    NAME_LIMIT);
        return NULL;
    }
    if (added) {
        event->name = map_key(&records->events, event, NULL);
        /* A `_lost` that was printed had become an ordinary record. */
        event->wanted =
            feed_wants(records->feed, event->name) || !records->feed->options->events.count;
    }
    if (records->events.count <= EVENT_LIMIT)
        return event;
    error_store("more than the limit of %d different events", EVENT_LIMIT);
    return NULL;
}

static struct shape *empty_shape(const struct csv_records *records, const struct csv_event *event)
{
    return shape_new(event->name, records->feed->trace,
                     records->columns.holds_events ? 0 : TYPE_TABLE);
}

/* For a row outside the window, so that later stages still know the names. */
static void declare_row(const struct csv_records *records, struct csv_event *event,
                        const struct csv_row *row)
{
    const struct list *names = &records->columns.names;
    struct shape *shape = empty_shape(records, event);
    for (size_t i = 0; i < names->count && shape_count(shape) < FIELD_LIMIT; i++)
        if (cell_at(row, i).size || !records->columns.holds_events)
            shape_add(shape, names->items[i], i == records->columns.ts ? HINT_TIME : HINT_NONE);
    shape_declare(shape, records->feed->writer);
    shape_free(shape);
    event->is_declared = true;
}

static void make_shape(const struct csv_records *records, struct csv_event *event)
{
    shape_free(event->shape);
    event->shape = empty_shape(records, event);
    event->is_declared = true;
    for (size_t i = 0; i < event->count; i++)
        shape_add(event->shape, event->members[i].typing.name, event->members[i].typing.hint);
}

/* Takes in the columns that the row fills. It takes those before them that no event has yet as
 * well, so that columns first appear in the order of the header, and print in it again. */
static bool widen(struct csv_records *records, struct csv_event *event, const struct csv_row *row)
{
    const struct csv_columns *columns = &records->columns;
    size_t reach = columns->names.count, count = 0, kept = 0;
    while (columns->holds_events && reach && !cell_at(row, reach - 1).size)
        reach--;
    struct csv_member *members = mem_alloc(columns->names.count, sizeof *members);
    for (size_t i = 0; i < columns->names.count; i++) {
        if (kept < event->count && event->members[kept].index == i)
            members[count++] = event->members[kept++];
        else if (cell_at(row, i).size || (i >= records->introduced && i < reach) ||
                 !columns->holds_events || i == columns->trace)
            members[count++] = (struct csv_member){
                i, typing_column(columns->names.items[i], event_is_result(event->name))};
    }
    records->introduced = MAX(records->introduced, reach);
    records->field_total += count - event->count;
    free(event->members);
    event->members = mem_resize(members, MAX(count, 1), sizeof *members);
    event->count = count;
    if (count > FIELD_LIMIT)
        return error_set("more than the limit of %d fields in one record", FIELD_LIMIT);
    if (records->field_total > FIELD_TOTAL_LIMIT)
        return error_set("more than the limit of %d fields in all events", FIELD_TOTAL_LIMIT);
    make_shape(records, event);
    return true;
}

static bool has_room(const struct csv_event *event, const struct csv_row *row, size_t filled)
{
    for (size_t i = 0; i < event->count; i++)
        filled -= cell_at(row, event->members[i].index).size > 0;
    return event->shape && !filled;
}

/* A table that does not say what its clock is has ticks if the user gives their rate. */
static bool counts_ticks(const struct csv_records *records, const struct csv_row *row)
{
    if (records->columns.clock == NO_COLUMN)
        return records->feed->options->clock_rate && !csv_records_are_ours(records);
    return strcmp(cell_at(row, records->columns.clock).text, "ticks") == 0;
}

/* Each new `_trace` begins a segment, until one comes back: then they were merged or sorted. */
static bool enter_trace(struct csv_records *records, const struct csv_row *row)
{
    struct segment segment = records->segment;
    bool added = false;
    if (records->columns.holds_events && records->columns.trace != NO_COLUMN &&
        !records->is_interleaved) {
        struct csv_cell name = typing_unguard(cell_at(row, records->columns.trace));
        const void *trace = map_put(&records->traces, name.text, name.size, &added);
        records->is_interleaved = !added && trace != records->trace;
        records->trace = trace;
        segment.name = name.text;
        if (records->traces.count > TRACE_LIMIT || name.size > NAME_LIMIT)
            return error_set("past the limit of %d traces, or of %d bytes in the name of one",
                             TRACE_LIMIT, NAME_LIMIT);
        if (records->is_interleaved && records->feed->options->relative)
            return error_set("the traces in this table take turns, so --relative has no one start");
        if (records->is_interleaved) {
            counters_add_at(records->feed->counters, &interleaved, 1, "%s:%" PRIu64,
                            records->typing.file, row->line);
            writer_tell(records->feed->writer, (struct fact){.kind = FACT_REORDERED});
        }
    }
    if (added || !records->in_segment) {
        feed_next_trace(records->feed, segment);
        if ((records->counts_ticks = counts_ticks(records, row)))
            feed_count_ticks(records->feed);
    }
    return records->in_segment = true;
}

/* Whoever wrote them, a `start` and a `dur` that add up to `_ts` are times. */
static void notice_interval(struct csv_records *records, struct csv_event *event, int64_t ts)
{
    struct column_typing *parts[2];
    size_t count = 0;
    for (size_t i = 0; i < event->count && count < 2; i++) {
        size_t index = event->members[i].index;
        if ((index == records->columns.start || index == records->columns.dur) &&
            records->values[i].kind == VALUE_INT) {
            parts[count++] = &event->members[i].typing;
            ts = time_subtract(ts, records->values[i].i);
        }
    }
    for (size_t i = 0; count == 2 && !ts && i < count; i++)
        parts[i]->hint = parts[i]->time_hint;
}

static bool read_values(struct csv_records *records, struct csv_event *event,
                        const struct csv_row *row, struct value ts)
{
    for (size_t i = 0; i < event->count; i++) {
        struct csv_member *member = &event->members[i];
        struct csv_cell cell = cell_at(row, member->index);
        struct value *value = &records->values[i];
        *value = member->index == records->columns.trace ? value_text("") : NO_VALUE;
        if (member->index == records->columns.ts) {
            *value = ts;
            member->typing.hint = HINT_TIME;
        } else if (cell.size && !typing_value(&records->typing, &member->typing, cell, value)) {
            return false;
        }
    }
    if (ts.kind && records->columns.dur != NO_COLUMN)
        notice_interval(records, event, ts.i);
    return true;
}

static void put_values(struct csv_records *records, struct csv_event *event)
{
    const struct feed *feed = records->feed;
    for (size_t i = 0; i < event->count; i++) {
        enum hint hint = event->members[i].typing.hint;
        struct value *value = &records->values[i];
        bool in_ticks = hint == HINT_DURATION && records->counts_ticks;
        if (hint)
            shape_set_hint(event->shape, i, in_ticks && !feed->rate ? HINT_TICKS : hint);
        if (value->kind == VALUE_INT && hint == HINT_TIME && feed->started)
            value->i = feed_time(feed, value->i);
        if (value->kind == VALUE_INT && in_ticks && feed->rate)
            value->i = feed_convert(feed, value->i);
    }
    shape_put(event->shape, records->feed->writer, records->values);
}

static bool put_row(struct csv_records *records, const struct csv_row *row, size_t filled)
{
    struct feed *feed = records->feed;
    struct csv_cell stamp = cell_at(row, records->columns.ts);
    struct value ts = stamp.size ? value_int(0) : NO_VALUE;
    struct csv_event *event = find_event(records, row);
    if (!event || !enter_trace(records, row) ||
        (ts.kind && !typing_stamp(&records->typing, &records->stamp, stamp, &ts.i)))
        return false;
    if (ts.kind)
        feed_observe(feed, ts.i);
    int64_t shifted = ts.i;
    if (!event->wanted)
        return true;
    if (!(ts.kind ? feed_admit(feed, &shifted) : feed_admit_untimed(feed))) {
        if (!event->is_declared)
            declare_row(records, event, row);
        return true;
    }
    if ((!has_room(event, row, filled) && !widen(records, event, row)) ||
        !read_values(records, event, row, ts))
        return false;
    put_values(records, event);
    return writer_ok(feed->writer);
}

static bool is_blank(const struct csv_row *row, size_t from)
{
    while (from < row->count && !csv_trim(row->cells[from]).size)
        from++;
    return from >= row->count;
}

static bool is_markdown_fence(const struct csv_row *row)
{
    return row->count == 1 && strcmp(row->cells[0].text, "```") == 0;
}

bool csv_records_put(struct csv_records *records, const struct csv_row *row)
{
    size_t width = records->columns.names.count, filled = 0;
    const char *file = records->typing.file;
    records->typing.line = row->line;
    /* In a single column, an empty line is how an absent value is written. */
    if (width > 1 && (is_blank(row, 0) || is_markdown_fence(row)))
        return true;
    if (!is_blank(row, width + (records->columns.clock != NO_COLUMN)))
        return error_set("this row has %zu cells and the header only %zu; put quotes around cells "
                         "that hold the separator, and remove any title above the header",
                         row->count, width);
    if (csv_columns_repeat(&records->columns, row)) {
        counters_add_at(records->feed->counters, &repeated_headers, 1, "%s:%" PRIu64, file,
                        row->line);
        return true;
    }
    if (width > 1 && row->count < width) {
        if (records->feed->options->strict)
            return error_set("--strict allows no %s", short_rows.text);
        counters_add_at(records->feed->counters, &short_rows, 1, "%s:%" PRIu64, file, row->line);
    }
    for (size_t i = 0; i < MIN(row->count, width); i++)
        filled += row->cells[i].size > 0;
    return put_row(records, row, filled);
}

bool csv_records_are_ours(const struct csv_records *records)
{
    return records->columns.trace != NO_COLUMN;
}

bool csv_records_finish(struct csv_records *records)
{
    const struct list *names = &records->columns.names;
    if (!records->in_segment)
        feed_next_trace(records->feed, records->segment);
    /* With -e, they may well be those of the events that were left out. */
    for (size_t i = records->introduced;
         i < names->count && !records->feed->options->events.count;) {
        struct shape *shape = shape_new(SPARE_COLUMNS_EVENT, records->feed->trace, TYPE_TABLE);
        while (i < names->count && shape_count(shape) < FIELD_LIMIT)
            shape_add(shape, names->items[i++], HINT_NONE);
        shape_declare(shape, records->feed->writer);
        shape_free(shape);
    }
    return typing_finish(&records->typing);
}

void csv_records_free(struct csv_records *records)
{
    if (!records)
        return;
    for (struct csv_event *event = map_first(&records->events); event; event = map_next(event)) {
        shape_free(event->shape);
        free(event->members);
    }
    map_free(&records->events);
    map_free(&records->traces);
    list_free(&records->columns.names);
    free(records);
}
