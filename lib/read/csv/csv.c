#include "read/csv/csv.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/mem.h"
#include "read/csv/records.h"

enum { CSV_STEP_SIZE = 64 * 1024 };

static const struct counter_kind titles = {"csv_title_lines", "title lines above a table's header",
                                           false};
static const struct counter_kind wide_titles = {
    "csv_rows_above_header", "rows of several cells left out because they are above the header",
    true};
static const struct counter_kind unfinished = {
    "csv_unfinished_rows", "last rows without a newline, whose last cell may be cut short", true};

struct csv {
    struct source source;
    struct input *input;
    struct feed *feed;
    struct csv_dialect dialect;
    struct splitter splitter;
    struct csv_records *records; /* NULL above the header */
    bool ends_line;
};

static enum probe probe(const char *head, size_t size, bool whole)
{
    struct csv_dialect dialect;
    return dialect_find(&dialect, head, size, whole && size < PROBE_SIZE, DIALECT_IF_EVIDENT);
}

static void skip_title(const struct csv *csv, const struct csv_row *row)
{
    size_t filled = 0;
    for (size_t i = 0; i < row->count; i++)
        filled += csv_trim(row->cells[i]).size > 0;
    if (filled)
        counters_add_at(csv->feed->counters,
                        filled > 1 && *row->cells[0].text != '#' ? &wide_titles : &titles, 1,
                        "%s:%" PRIu64, csv->input->name, row->line);
}

static bool take_row(void *context, const struct csv_row *row)
{
    struct csv *csv = context;
    if (csv->records)
        return csv_records_put(csv->records, row);
    if (row->line < csv->dialect.header_line) {
        skip_title(csv, row);
        return true;
    }
    csv->records = csv_records_new(row, &csv->dialect, csv->feed, csv->input->name,
                                   (struct segment){csv->feed->trace, csv->input->live});
    return csv->records;
}

static enum step fail_at_row(const struct csv *csv)
{
    if (!csv->feed->writer->failure)
        error_store_context("%s:%" PRIu64, csv->input->name, csv->splitter.row.line);
    return STEP_FAILED;
}

static enum step step(struct source *source)
{
    struct csv *csv = (struct csv *)source;
    struct input *input = csv->input;
    if (!input_need(input, 1))
        return STEP_FAILED;
    size_t size = MIN(input_available(input), CSV_STEP_SIZE);
    input->at += size;
    if (size) {
        csv->ends_line = input->at[-1] == '\n' || input->at[-1] == '\r';
        return splitter_add(&csv->splitter, input->at - size, size) ? STEP_MORE : fail_at_row(csv);
    }
    /* Ctrl-C may have cut the last row. */
    if (!input->interrupted && !splitter_finish(&csv->splitter))
        return fail_at_row(csv);
    if (!csv->records) {
        error_store("%s: a table needs a header that names its columns", input->name);
        return STEP_FAILED;
    }
    /* Other writers may leave the last newline out, but tk-print never does. */
    if (!csv->ends_line && !input->interrupted && csv_records_are_ours(csv->records) &&
        !feed_skip(csv->feed, &unfinished, "%s", input->name))
        return STEP_FAILED;
    return csv_records_finish(csv->records) ? STEP_DONE : STEP_FAILED;
}

static void close_csv(struct source *source)
{
    struct csv *csv = (struct csv *)source;
    csv_records_free(csv->records);
    splitter_free(&csv->splitter);
    free(csv);
}

static struct source *open_table(struct input *input, struct feed *feed, enum dialect_demand demand)
{
    struct csv_dialect dialect;
    for (;;) {
        size_t size = MIN(input_available(input), PROBE_SIZE);
        bool ended = input->ended && size < PROBE_SIZE;
        enum probe answer = dialect_find(&dialect, input->at, size, ended, demand);
        if (answer == PROBE_YES)
            break;
        if (answer == PROBE_NO)
            demand = DIALECT_ANY;
        else if (!input_more(input))
            return NULL;
    }
    struct csv *csv = NEW(struct csv);
    *csv = (struct csv){{step, close_csv, true}, input, feed, .dialect = dialect};
    input->at += dialect.skip;
    splitter_init(&csv->splitter, dialect.separator, dialect.padded, take_row, csv);
    return &csv->source;
}

static struct source *open_csv(struct input *input, struct feed *feed)
{
    return open_table(input, feed, feed->options->format ? DIALECT_ANY : DIALECT_IF_EVIDENT);
}

static struct source *open_tsv(struct input *input, struct feed *feed)
{
    return open_table(input, feed, DIALECT_TABS);
}

const struct format csv_format = {.name = "csv", .probe = probe, .open = open_csv};
const struct format tsv_format = {.name = "tsv", .open = open_tsv};
