#include "common/tool.h"
#include "spans/spans.h"

static struct spans_options settings;
static struct list kinds;

static const struct option_spec options[] = {
    {"events", 'e', "KINDS", "write only these; activation and binder must be asked for",
     .list = &kinds},
    {"stacks", 0, NULL, "add the stack of each sleep and each slice", .flag = &settings.stacks},
    {"by-state", 0, NULL, "split each slice's self time by the state of its thread",
     .flag = &settings.by_state},
    {"pass", 0, NULL, "pass the input through as well", .flag = &settings.pass},
    {"open", 0, NULL, "also write what is open when a trace ends, with open=1",
     .flag = &settings.open},
    {"cut", 0, "T", "split intervals at each multiple of T", .period = &settings.cut},
    {0},
};

static const struct command command = {
    .name = "tk-spans",
    .operands = "[FILE...]",
    .summary = "turn events into intervals: CPU time, thread states, slices and interrupts",
    .examples = "tk-read trace.dat | tk-spans -e sched_slice | tk-stats -g comm 'sum(dur)'\n"
                "tk-read trace.dat | tk-spans --by-state | tk-select -e slice |\n"
                "  tk-stats -g name,state 'sum(self)'\n",
    .options = options,
    .writes_stream = &always,
};

int main(int argc, char **argv)
{
    struct arguments arguments = tool_start(&command, argc, argv);
    for (size_t i = 0; i < kinds.count; i++) {
        unsigned found = spans_find_kinds(kinds.items[i]);
        if (!found)
            usage_error(
                "-e: '%s' is none of sched_slice, thread_state, slice, irq_slice, activation "
                "and binder",
                kinds.items[i]);
        settings.kinds |= found;
    }
    return tool_run(spans_new(tool_writer(), &settings), arguments.operands, arguments.count);
}
