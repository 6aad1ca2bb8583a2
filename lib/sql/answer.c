#include "sql/answer.h"

#include <stdlib.h>

#include "agg/hist.h"
#include "base/error.h"
#include "base/mem.h"
#include "sql/query.h"
#include "write/delimited.h"
#include "write/readable.h"

enum { KEPT_SIZE = 1 << 20, ALL_KEPT_SIZE = 16 << 20 };

/* The stream that a query gave. One that is printed as it comes is kept only up to KEPT_SIZE. */
struct answer {
    struct buffer stream;
    struct sink printer; /* may be zeroed */
    char *field;         /* the first one's name; NULL if there are no columns */
    uint64_t rows;
    bool has_text, is_repeatable;
};

static bool run(struct session *session, const struct list *statements, struct result *result,
                bool *is_repeatable)
{
    struct query query = {.batch = session->batch,
                          .statements = statements,
                          .definitions = &session->definitions,
                          .result = result};
    bool ok = query_run(&query);
    session->failed_count = MAX(session->failed_count, query.failed_count);
    if (is_repeatable)
        *is_repeatable = query.is_repeatable;
    return ok;
}

bool answer_stream(struct session *session, const struct list *statements, struct writer *writer)
{
    struct result result = {.form = RESULT_STREAM, .writer = writer};
    bool ok = run(session, statements, &result, NULL);
    result_free(&result);
    return ok;
}

/* Runs the query into a sink, and ends the stream. */
static bool run_into(struct session *session, const struct list *statements, struct result *result,
                     struct sink sink, bool *is_repeatable)
{
    result->writer = writer_new(sink);
    bool ok = run(session, statements, result, is_repeatable) &&
              writer_end(result->writer, STATUS_OK, NULL, NULL);
    writer_free(result->writer);
    return ok;
}

static bool print_csv(struct session *session, const struct list *statements)
{
    struct print_options options = {.form = PRINT_CSV, .verbatim = session->verbatim};
    struct result result = {.form = RESULT_TEXT};
    struct stage *printer = delimited_new(session->output, &options, &result.header);
    struct stage_link link;
    bool ok = stage_finish(
        printer, run_into(session, statements, &result, stage_link_open(&link, printer), NULL));
    stage_link_close(&link);
    stage_close(printer);
    result_free(&result);
    return ok;
}

static bool take(void *context, const char *bytes, size_t size)
{
    struct answer *answer = context;
    if (!answer->printer.take || answer->stream.size <= KEPT_SIZE)
        buffer_add(&answer->stream, bytes, size);
    return !answer->printer.take || answer->printer.take(answer->printer.context, bytes, size);
}

static void free_answer(struct answer *answer)
{
    buffer_free(&answer->stream);
    free(answer->field);
}

static void forget_answers(struct session *session)
{
    for (struct answer *each = map_first(&session->answers); each; each = map_next(each))
        free_answer(each);
    map_free(&session->answers);
    session->answers_size = 0;
}

static void keep_answer(struct session *session, const struct buffer *key,
                        const struct answer *answer)
{
    if (session->answers_size > ALL_KEPT_SIZE)
        forget_answers(session);
    session->answers.value_size = sizeof *answer;
    struct answer *kept = map_put(&session->answers, key->data, key->size, NULL);
    *kept = (struct answer){.field = answer->field ? mem_string(answer->field) : NULL,
                            .rows = answer->rows,
                            .has_text = answer->has_text};
    buffer_add(&kept->stream, answer->stream.data, answer->stream.size);
    session->answers_size += key->size + kept->stream.capacity;
}

/* Traces never change, so one query can be drawn in several ways for the price of one. */
static bool recall_or_run(struct session *session, const struct list *statements,
                          enum result_form form, struct answer *answer)
{
    struct buffer key = {0};
    buffer_format(&key, "%d %zu", (int)form, session->definitions.count);
    for (size_t i = 0; i < statements->count; i++)
        buffer_add_sized(&key, statements->items[i], strlen(statements->items[i]));
    const struct answer *known = map_find(&session->answers, key.data, key.size);
    struct result result = {.form = form};
    bool ok = known ? take(answer, known->stream.data, known->stream.size)
                    : run_into(session, statements, &result, (struct sink){take, answer},
                               &answer->is_repeatable);
    const char *field = known ? known->field : result.header.count ? result.header.items[0] : NULL;
    answer->field = field ? mem_string(field) : NULL;
    answer->rows = known ? known->rows : result.rows;
    answer->has_text = known ? known->has_text : result.has_text;
    if (ok && answer->is_repeatable && answer->stream.size <= KEPT_SIZE)
        keep_answer(session, &key, answer);
    result_free(&result);
    buffer_free(&key);
    return ok;
}

static bool print_table(struct session *session, const struct list *statements)
{
    struct stage *printer = readable_new(session->output, NULL);
    struct stage_link link;
    struct answer answer = {.printer = stage_link_open(&link, printer)};
    bool ok = stage_finish(printer, recall_or_run(session, statements, RESULT_TEXT, &answer));
    if (ok && answer.field && !answer.rows)
        buffer_add_text(&session->output->buffer, "no rows\n");
    stage_link_close(&link);
    stage_close(printer);
    free_answer(&answer);
    return ok;
}

static bool draw(const struct answer *answer, enum answer_form form, struct output *output)
{
    if (answer->has_text && form != ANSWER_COUNT)
        return error_set("a histogram takes numbers, and the query gives text; 'count' takes both");
    struct hist_settings settings = {.field = answer->field,
                                     .count = form == ANSWER_COUNT,
                                     .vertical = form == ANSWER_VHISTOGRAM};
    struct stage *hist = hist_new(&settings, output);
    struct input *input = input_from_memory(answer->stream.data, answer->stream.size, "the values");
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
    struct answer answer = {0};
    bool ok = recall_or_run(session, statements, RESULT_VALUE, &answer) &&
              (answer.rows || error_set("no trace gives a value")) &&
              draw(&answer, form, session->output);
    free_answer(&answer);
    return ok;
}

bool answer_print(struct session *session, const struct list *statements, enum answer_form form)
{
    return form == ANSWER_CSV     ? print_csv(session, statements)
           : form == ANSWER_TABLE ? print_table(session, statements)
                                  : print_values(session, statements, form);
}

void session_free(struct session *session)
{
    forget_answers(session);
    list_free(&session->definitions);
}
