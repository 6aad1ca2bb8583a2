#include "sql/answer.h"

#include <inttypes.h>

#include "base/error.h"
#include "hist/hist.h"
#include "sql/query.h"
#include "write/delimited.h"
#include "write/readable.h"

void session_init(struct session *session, struct sql_batch *batch, struct output *output,
                  bool verbatim)
{
    *session = (struct session){.batch = batch, .output = output, .verbatim = verbatim};
}

static bool run(struct session *session, const struct list *statements, struct sql_result *result)
{
    struct query query = {.batch = session->batch,
                          .statements = statements,
                          .definitions = &session->definitions,
                          .result = result};
    bool ok = query_run(&query);
    session->failed_count = MAX(session->failed_count, query.failed_count);
    return ok;
}

bool answer_stream(struct session *session, const struct list *statements, struct writer *writer)
{
    struct sql_result result;
    result_init(&result, RESULT_STREAM);
    result.writer = writer;
    bool ok = run(session, statements, &result);
    result_free(&result);
    return ok;
}

/* Runs the query into a sink, and ends the stream. */
static bool run_into(struct session *session, const struct list *statements,
                     struct sql_result *result, struct sink sink)
{
    result->writer = writer_new(sink);
    bool ok = run(session, statements, result) && writer_end(result->writer, STATUS_OK, NULL, NULL);
    writer_free(result->writer);
    return ok;
}

static bool print_rows(struct session *session, const struct list *statements,
                       enum answer_form form)
{
    struct print_options options = {.form = PRINT_CSV, .verbatim = session->verbatim};
    struct sql_result result;
    result_init(&result, RESULT_TEXT);
    result.row_limit = session->row_limit;
    struct stage *printer = form == ANSWER_CSV
                                ? delimited_new(session->output, &options, &result.header)
                                : readable_new(session->output, NULL);
    struct stage_link link;
    bool ok = stage_finish(printer,
                           run_into(session, statements, &result, stage_link_open(&link, printer)));
    if (ok && form == ANSWER_TABLE && result.header.count && !result.rows)
        buffer_add_text(&session->output->buffer, "no rows\n");
    if (ok && result.is_cut)
        buffer_format(&session->output->buffer,
                      "(only the first %" PRIu64 " rows; 'rows 0' shows all from now on)\n",
                      result.rows);
    stage_link_close(&link);
    stage_close(printer);
    result_free(&result);
    return ok;
}

static bool draw(const struct sql_result *result, const struct buffer *stream,
                 enum answer_form form, struct output *output)
{
    if (result->has_text && form != ANSWER_COUNT)
        return error_set("a histogram takes numbers, and the query gives text; 'count' takes both");
    struct hist_settings settings = {.field = result->header.items[0],
                                     .count = form == ANSWER_COUNT,
                                     .vertical = form == ANSWER_VHISTOGRAM};
    struct stage *hist = hist_new(&settings, output);
    struct input *input = input_from_memory(stream->data, stream->size, "the values");
    bool ok = stage_finish(hist, stage_read(hist, input, (struct idle_hook){0}));
    if (ok)
        counters_warn(&hist->counters);
    input_close(input);
    stage_close(hist);
    return ok;
}

/* The values wait in memory, one a trace, since their field has no name until the query has run. */
static bool print_values(struct session *session, const struct list *statements,
                         enum answer_form form)
{
    struct buffer stream = {0};
    struct sql_result result;
    result_init(&result, RESULT_VALUE);
    bool ok = run_into(session, statements, &result, sink_to_buffer(&stream)) &&
              (result.rows || error_set("no trace gives a value")) &&
              draw(&result, &stream, form, session->output);
    result_free(&result);
    buffer_free(&stream);
    return ok;
}

bool answer_print(struct session *session, const struct list *statements, enum answer_form form)
{
    return form == ANSWER_CSV || form == ANSWER_TABLE ? print_rows(session, statements, form)
                                                      : print_values(session, statements, form);
}

void session_free(struct session *session)
{
    list_free(&session->definitions);
}
