#include "common/tool.h"
#include "sched/latency.h"

static struct latency_options settings;
static int wake_event;

static const struct option_spec options[] = {
    {"wake-event", 0, "waking|wakeup", "start at sched_waking (default), or only at sched_wakeup",
     .choice = &wake_event},
    {"preempt", 0, NULL, "also report how long preempted tasks wait", .flag = &settings.preempt},
    {"blame", 0, NULL, "add what held the CPU longest, and interrupt time",
     .flag = &settings.blame},
    {"open", 0, NULL, "write every wait that is open when a trace ends, with open=1",
     .flag = &settings.open},
    {"pass", 0, NULL, "pass the input through as well", .flag = &settings.pass},
    {0},
};

static const struct command command = {
    .name = "tk-latency",
    .operands = "[FILE...]",
    .summary = "measure how long each woken task waits for a CPU",
    .examples =
        "tk-read trace.dat | tk-latency | tk-hist latency\n"
        "tk-read trace.dat | tk-latency --blame | tk-sort -r --head 10 latency | tk-print\n",
    .options = options,
    .writes_stream = &always,
};

int main(int argc, char **argv)
{
    struct arguments arguments = tool_start(&command, argc, argv);
    settings.ignores_waking = wake_event == 1;
    return tool_run(latency_new(tool_writer(), &settings), arguments.operands, arguments.count);
}
