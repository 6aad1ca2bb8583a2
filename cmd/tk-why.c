#include "common/condition.h"
#include "common/tool.h"
#include "why/why.h"

static struct why_options settings;
static bool report, writes_stream = true;

static const struct option_spec options[] = {
    {"events", 'e', "EVENTS", "explain these intervals of the input, instead of the waits",
     .list = &settings.events},
    {"worst", 0, "N", "explain only the N longest", .number = &settings.worst, .least = 1,
     .most = 1000000},
    {"pid", 0, "N", "take the waits of this task, or with -e the intervals as its own",
     .number = &settings.pid, .least = 1},
    {"preempt", 0, NULL, "also explain how long preempted tasks wait", .flag = &settings.preempt},
    {"report", 0, NULL, "print for people, as on a terminal", .flag = &report},
    {"pass", 0, NULL, "pass the input through as well", .flag = &settings.pass},
    {0},
};

static const struct command command = {
    .name = "tk-why",
    .operands = "[EXPR [FILE...]]",
    .summary = "say why waits, or any other intervals, took so long",
    .examples = "tk-read trace.dat | tk-why 'prio < 100'\n"
                "tk-read trace.dat | tk-spans --pass | tk-why -e slice --worst 1\n"
                "tk-read trace.dat | tk-why | tk-stats -g cause,by 'sum(dur)' | tk-print\n",
    .options = options,
    .writes_stream = &writes_stream,
};

int main(int argc, char **argv)
{
    struct arguments arguments = tool_start(&command, argc, argv);
    writes_stream = !report;
    if (settings.pass && (report || settings.worst))
        usage_error("--pass goes with neither --report nor --worst");
    if (settings.preempt && settings.events.count)
        usage_error("--preempt is for the waits, and does not go with -e");
    /* Static, so that it is still reachable when wrong usage ends the program. */
    static struct expr *expr;
    expr = expr_new();
    condition_take(expr, &arguments);
    if (arguments.count == 1 && strcmp(arguments.operands[0], "-") != 0)
        settings.source = arguments.operands[0];
    writes_stream = !report && (settings.pass || !tool_output()->is_terminal);
    return tool_run(writes_stream ? why_new(tool_writer(), &settings, expr)
                                  : why_report_new(tool_output(), &settings, expr),
                    arguments.operands, arguments.count);
}
