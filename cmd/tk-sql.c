#include <unistd.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "common/tool.h"
#include "read/path_list.h"
#include "sql/export.h"
#include "sql/shell.h"
#include "sql/syntax.h"
#include "sql/tokens.h"

static const char *sql, *query_file, *path_list, *export_path;
static bool interactive, stream, verbatim, perfetto, open_intervals;
static int64_t jobs;
static struct list paths, statements;

static const struct option_spec options[] = {
    {"command", 'c', "SQL", "run SQL on every trace and print CSV", .text = &sql},
    {"query-file", 0, "FILE", "take the SQL from FILE", .text = &query_file},
    {"file-list", 0, "FILE", "also read the traces named in FILE, one a line", .text = &path_list},
    {"interactive", 'i', NULL, "open the shell, after the query if there is one",
     .flag = &interactive},
    {"perfetto", 0, NULL, "offer Perfetto's tables and language in place of ours",
     .flag = &perfetto},
    {"open", 0, NULL, "also give the waits and intervals that are open at the end",
     .flag = &open_intervals},
    {"export", 0, "FILE", "write the tables to FILE as an SQLite database", .text = &export_path},
    {"stream", 0, NULL, "write records instead of CSV", .flag = &stream},
    {"verbatim", 0, NULL, "put no ' before cells that a spreadsheet would run", .flag = &verbatim},
    {"jobs", 'j', "N", "work on N cores (default: all)", .number = &jobs, .least = 1, .most = 1024},
    {0},
};

static const struct command command = {
    .name = "tk-sql",
    .operands = "[TRACE...]",
    .summary = "run SQL on each of many traces",
    .examples = "tk-sql -c 'select max(latency) from latency' runs/*.dat\n"
                "tk-sql --stream -c 'select max(latency) as worst from latency' runs/*.dat | "
                "tk-hist worst\n"
                "echo 'histogram select max(latency) from latency' | tk-sql runs/*.dat\n"
                "tk-sql --perfetto -c 'select name, max(dur) from slice group by 1' runs/*.dat\n",
    .options = options,
    .writes_stream = &stream,
};

static bool is_standard_input(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

static void refuse_query_as_trace(const char *path)
{
    const char *suffix = strrchr(path, '.');
    struct sql_token word = sql_first_token(path);
    if (suffix && strcmp(suffix, ".sql") == 0)
        usage_error("%s would be read as a trace; to run it, write --query-file %s", path, path);
    if (sql_is(&word, "select with include create") && strpbrk(path, " \n") &&
        access(path, F_OK) != 0)
        usage_error("the operands are traces; put -c before the SQL");
}

static void check_usage(const char *output_path)
{
    for (size_t i = 0; !sql && !query_file && i < paths.count; i++)
        refuse_query_as_trace(paths.items[i]);
    if (sql && query_file)
        usage_error("choose one of -c and --query-file");
    if (sql && !statements.count)
        usage_error("there is no SQL statement after -c");
    if (stream && interactive)
        usage_error("--stream needs -c or --query-file, and does not go with the shell");
    if (export_path && (stream || interactive || output_path || is_standard_input(export_path)))
        usage_error("--export takes a file, and goes with none of --stream, -i and -o");
    if (export_path && !export_may_replace(export_path))
        usage_error("%s", error_text());
    if (!paths.count && !path_list) {
        if (interactive || isatty(STDIN_FILENO) || is_standard_input(query_file))
            usage_error("name some traces");
        list_add(&paths, "-", 1);
    }
    int readers = interactive + is_standard_input(query_file) + is_standard_input(path_list);
    for (size_t i = 0; i < paths.count; i++)
        readers += is_standard_input(paths.items[i]);
    if (readers > 1)
        usage_error("standard input can give one thing: a trace, the list, the query or the "
                    "shell's commands");
}

static void spare_inputs(void)
{
    if (query_file)
        tool_spare(query_file);
    if (path_list)
        tool_spare(path_list);
    if (interactive)
        tool_spare("-");
    for (size_t i = 0; i < paths.count; i++)
        tool_spare(paths.items[i]);
}

static bool answer(struct session *session)
{
    bool ok = export_path   ? export_tables(session->batch, &statements, export_path)
              : interactive ? shell_run(session, &statements)
              : stream      ? answer_stream(session, &statements, tool_writer())
                            : answer_print(session, &statements, ANSWER_CSV);
    size_t failed_count = session->batch->broken_count + session->failed_count;
    return ok && (!failed_count ||
                  error_set("%zu of %zu traces could not be answered", failed_count, paths.count));
}

int main(int argc, char **argv)
{
    jobs = tool_default_jobs();
    struct arguments arguments = tool_start(&command, argc, argv);
    for (size_t i = 0; i < arguments.count; i++)
        list_add(&paths, arguments.operands[i], strlen(arguments.operands[i]));
    if (sql)
        sql_split(sql, &statements);
    interactive |= !sql && !query_file && !export_path;
    check_usage(arguments.output_path);
    bool ok = (!query_file || sql_split_file(query_file, &statements)) &&
              (!path_list || read_path_list(path_list, &paths));
    spare_inputs();

    struct sql_batch batch = {0};
    struct session session;
    session_init(&session, &batch, tool_output(), verbatim);
    if (stream)
        tool_writer(); /* so that the next stage hears of any failure */
    ok = ok &&
         batch_open(&batch, &paths,
                    (struct batch_options){(size_t)jobs, open_intervals, perfetto, tool_spare}) &&
         answer(&session);
    int status = interrupt_seen() ? tool_end(true, STATUS_INTERRUPTED, NULL, NULL)
                                  : tool_end(ok, batch.status, NULL, &batch.counters);
    session_free(&session);
    batch_close(&batch);
    return status;
}
