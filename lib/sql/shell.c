#include "sql/shell.h"

#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/number.h"
#include "sql/command.h"
#include "sql/describe.h"
#include "sql/syntax.h"
#include "sql/tokens.h"

#define SPACE " \t\r\n"

enum { TERMINAL_ROWS = 200 };

/* By enum shell_verb. */
static const enum answer_form forms[] = {ANSWER_HISTOGRAM, ANSWER_VHISTOGRAM, ANSWER_COUNT,
                                         ANSWER_TABLE};

static const char help[] =
    "SQL             run it on every trace, and print the rows as one table\n"
    "histogram SQL   draw the one value that SQL gives for each trace, and name the\n"
    "                trace at each percentile\n"
    "vhistogram SQL  the same, with upright bars\n"
    "count SQL       count the traces that give each value\n"
    "tables          list the tables\n"
    "schema [TABLE]  list the columns\n"
    "rows N          show at most N rows of a result; 0 for all\n"
    "help            print this\n"
    "quit, close     leave, as Ctrl-D does\n"
    "\n"
    "Pasted SQL may take several lines, up to a semicolon; to type more, end a line with \\.\n"
    "Ctrl-C stops a query. Times are in ns.\n"
    "\n"
    "  histogram select max(latency) from latency\n"
    "  select comm, percentile(latency, 99) from latency group by comm order by 2 desc limit 3\n";

static bool run_sql(struct session *session, const char *sql, enum shell_verb verb)
{
    struct sql_token first = sql_first_token(sql);
    if (verb == VERB_SELECT &&
        sql_is(&first, "from where group having order limit join left on and or union"))
        return error_set(
            "the line before ran without this one; end it with \\ to go on, or send both at once");
    struct list statements = {0};
    sql_split(sql, &statements);
    bool ok = statements.count
                  ? answer_print(session, &statements, forms[verb])
                  : verb == VERB_SELECT || error_set("%s takes a query, as in '%s select "
                                                     "count(*) from sched_switch'",
                                                     shell_verbs[verb], shell_verbs[verb]);
    list_free(&statements);
    return ok;
}

static char *trimmed(char *text)
{
    for (size_t size = strlen(text); size && strchr(SPACE ";", text[size - 1]);)
        text[--size] = '\0';
    return text;
}

static bool obey(struct session *session, enum shell_verb verb, char *rest)
{
    struct buffer *out = &session->output->buffer;
    if (verb <= VERB_SELECT)
        return run_sql(session, rest, verb);
    if (verb == VERB_SCHEMA)
        return describe_schema(session->batch, &session->definitions, trimmed(rest), out);
    if (verb == VERB_TABLES)
        return describe_tables(session->batch, &session->definitions, out);
    if (verb == VERB_ROWS)
        return parse_uint(rest, strlen(trimmed(rest)), &session->row_limit) ||
               error_set("rows takes a number, or 0 for all");
    buffer_add_text(out, help);
    return true;
}

/* False if the shell cannot go on. */
static bool end_command(struct session *session, bool ok, size_t *failed_count)
{
    bool interrupted = interrupt_seen();
    interrupt_clear();
    if (interrupted && !ok)
        session->output->buffer.size = 0; /* rows that the user no longer wants */
    if (!output_flush(session->output))
        return false;
    if (interrupted && isatty(STDERR_FILENO))
        fputs("\n", stderr); /* after the terminal's ^C */
    if (!ok)
        report_error("%s", error_text());
    *failed_count += !ok;
    return true;
}

bool shell_run(struct session *session, const struct list *first)
{
    struct prompt *prompt = prompt_open(session->batch, shell_verbs);
    if (!prompt)
        return false;
    struct command_reader reader;
    command_reader_init(&reader, prompt);
    session->row_limit = session->output->is_terminal ? TERMINAL_ROWS : 0;
    bool is_typed = isatty(STDIN_FILENO);
    size_t failed_count = 0, count = session->batch->count;
    if (is_typed && !report_is_quiet())
        fprintf(stderr, "%zu trace%s loaded. Type help for the commands.\n", count,
                count == 1 ? "" : "s");
    bool ok = !first->count ||
              end_command(session, answer_print(session, first, ANSWER_TABLE), &failed_count);
    struct buffer command = {0};
    while (ok) {
        enum prompt_outcome outcome = command_read(&reader, &command);
        interrupt_clear();
        if (outcome == PROMPT_INTERRUPTED)
            continue;
        ok = outcome != PROMPT_FAILED;
        char *rest = buffer_text(&command);
        enum shell_verb verb = outcome == PROMPT_LINE ? command_take_verb(&rest) : VERB_QUIT;
        if (verb >= VERB_QUIT)
            break;
        ok = end_command(session, obey(session, verb, rest), &failed_count);
    }
    buffer_free(&command);
    command_reader_free(&reader);
    if (is_typed)
        session->failed_count = 0;
    return ok && (is_typed || !failed_count ||
                  error_set("%zu command%s failed", failed_count, failed_count == 1 ? "" : "s"));
}
