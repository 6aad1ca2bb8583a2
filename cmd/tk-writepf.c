#include "base/error.h"
#include "common/tool.h"
#include "write/perfetto/perfetto.h"

static struct perfetto_options settings;

static const struct option_spec options[] = {
    {"counter", 0, "EVENT.FIELD", "draw this field as a counter track", .list = &settings.counters},
    {"counter-by", 0, "FIELDS", "give each value of these fields its own counter tracks",
     .list = &settings.counter_by},
    {"meta", 0, "KEY=VALUE", "set a field of Chrome's benchmark metadata, such as story_name",
     .repeated = &settings.meta},
    {"compress", 0, NULL, "deflate the packets", .flag = &settings.compress},
    {0},
};

static const struct command command = {
    .name = "tk-writepf",
    .operands = "[FILE...]",
    .summary = "write a stream as a trace for Perfetto's viewer",
    .examples =
        "tk-read trace.dat | tk-writepf -o trace.pftrace\n"
        "tk-read --relative --to 1s trace.dat | tk-latency --pass | tk-writepf -o start.pftrace\n"
        "tk-read trace.dat | tk-latency | tk-writepf --counter latency.latency -o waits.pftrace\n",
    .options = options,
    .suffixes = ".pftrace .perfetto-trace",
};

int main(int argc, char **argv)
{
    struct arguments arguments = tool_start(&command, argc, argv);
    if (!perfetto_check(&settings))
        usage_error("%s", error_text());
    struct output *output = tool_output();
    if (output->is_terminal)
        usage_error("a Perfetto trace is binary and the output is a terminal; give -o FILE");
    return tool_run(perfetto_new(output, &settings), arguments.operands, arguments.count);
}
