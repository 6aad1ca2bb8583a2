#include "common/tool.h"
#include "info/info.h"

static bool events, fields;

static const struct option_spec options[] = {
    {"events", 0, NULL, "print only the names of the events, one a line", .flag = &events},
    {"fields", 0, NULL, "print only the names of the fields, one a line", .flag = &fields},
    {0},
};

static const struct command command = {
    .name = "tk-info",
    .operands = "[FILE...]",
    .summary = "show what a stream holds: traces, times, events, fields and losses",
    .examples = "tk-read trace.dat | tk-info\n"
                "tk-read -e sched_switch trace.dat | tk-info --fields\n",
    .options = options,
};

int main(int argc, char **argv)
{
    struct arguments arguments = tool_start(&command, argc, argv);
    if (events && fields)
        usage_error("choose one of --events and --fields");
    enum info_form form = events ? INFO_EVENTS : fields ? INFO_FIELDS : INFO_REPORT;
    return tool_run(info_new(tool_output(), form), arguments.operands, arguments.count);
}
