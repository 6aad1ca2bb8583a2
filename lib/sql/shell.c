#include "sql/shell.h"

#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "sql/describe.h"
#include "sql/prompt.h"
#include "sql/syntax.h"

#define SPACE " \t\r\n"

/* Those that take SQL come first, in the order of `forms`. */
enum verb { HISTOGRAM, VHISTOGRAM, COUNT, SELECT, TABLES, SCHEMA, HELP, QUIT, CLOSE, EXIT };

static const char *const verbs[] = {"histogram", "vhistogram", "count", "select",
                                    "tables",    "schema",     "help",  "quit",
                                    "close",     "exit",       NULL};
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
    "help            print this\n"
    "quit, close     leave, as Ctrl-D does\n"
    "\n"
    "A command is one line, unless that ends with \\. Ctrl-C stops a query. Times are in ns.\n"
    "\n"
    "  histogram select max(latency) from latency\n"
    "  select comm, percentile(latency, 99) from latency group by comm order by 2 desc limit 3\n";

/* Takes the verb off the command. What has none is SQL. A dot may come first, as in sqlite3. */
static enum verb take_verb(char **command)
{
    char *word = *command + strspn(*command, SPACE);
    word += *word == '.';
    size_t size = strcspn(word, SPACE ";");
    for (size_t i = 0; verbs[i]; i++) {
        if (i == SELECT || size != strlen(verbs[i]) ||
            sqlite3_strnicmp(word, verbs[i], (int)size) != 0)
            continue;
        *command = word + size + strspn(word + size, SPACE ";");
        return (enum verb)i;
    }
    return SELECT;
}

static bool begins_with_clause(const char *sql)
{
    static const char *const clauses[] = {"from", "where", "group", "having", "order", "limit",
                                          "join", "left",  "on",    "and",    "or",    "union"};
    sql += strspn(sql, SPACE);
    size_t size = strcspn(sql, SPACE);
    for (size_t i = 0; i < COUNT_OF(clauses); i++)
        if (size == strlen(clauses[i]) && sqlite3_strnicmp(sql, clauses[i], (int)size) == 0)
            return true;
    return false;
}

static bool run_sql(struct session *session, const char *sql, enum verb verb)
{
    if (verb == SELECT && begins_with_clause(sql))
        return error_set("a command is one line, so the line before ran without this one; end it "
                         "with \\ to go on, or use --query-file");
    struct list statements = {0};
    sql_split(sql, &statements);
    bool ok = statements.count ? answer_print(session, &statements, forms[verb])
                               : verb == SELECT || error_set("%s takes a query, as in '%s select "
                                                             "count(*) from sched_switch'",
                                                             verbs[verb], verbs[verb]);
    list_free(&statements);
    return ok;
}

static char *trimmed(char *text)
{
    for (size_t size = strlen(text); size && strchr(SPACE ";", text[size - 1]);)
        text[--size] = '\0';
    return text;
}

static bool obey(struct session *session, enum verb verb, char *rest)
{
    struct buffer *out = &session->output->buffer;
    if (verb <= SELECT)
        return run_sql(session, rest, verb);
    if (verb == SCHEMA)
        return describe_schema(session->batch, trimmed(rest), out);
    if (verb == TABLES)
        describe_tables(session->batch, out);
    else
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
    struct prompt *prompt = prompt_open(session->batch, verbs);
    if (!prompt)
        return false;
    bool is_typed = isatty(STDIN_FILENO);
    size_t failed_count = 0, count = session->batch->count;
    if (is_typed && !report_is_quiet())
        fprintf(stderr, "%zu trace%s loaded. Type help for the commands.\n", count,
                count == 1 ? "" : "s");
    bool ok = !first->count ||
              end_command(session, answer_print(session, first, ANSWER_TABLE), &failed_count);
    struct buffer command = {0};
    while (ok) {
        enum prompt_outcome outcome = prompt_read(prompt, &command);
        interrupt_clear();
        if (outcome == PROMPT_INTERRUPTED)
            continue;
        ok = outcome != PROMPT_FAILED;
        char *rest = buffer_text(&command);
        enum verb verb = outcome == PROMPT_LINE ? take_verb(&rest) : QUIT;
        if (verb >= QUIT)
            break;
        ok = end_command(session, obey(session, verb, rest), &failed_count);
    }
    buffer_free(&command);
    prompt_close(prompt);
    if (is_typed)
        session->failed_count = 0;
    return ok && (is_typed || !failed_count ||
                  error_set("%zu command%s failed", failed_count, failed_count == 1 ? "" : "s"));
}
