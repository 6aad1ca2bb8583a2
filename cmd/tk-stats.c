#include "base/error.h"
#include "common/tool.h"
#include "stats/stats.h"

static struct stats_settings settings;

static const struct option_spec options[] = {
    {"group", 'g', "FIELDS", "give a row for each set of values of these fields",
     .list = &settings.groups},
    {"every", 0, "T", "give rows for each period of this length, as time passes",
     .period = &settings.every},
    {0},
};

static const struct command command = {
    .name = "tk-stats",
    .operands = "AGGREGATES [FILE...]",
    .summary = "count, sum, min, max, mean, stddev, distinct, first, last and percentiles by group",
    .examples = "tk-read trace.dat | tk-stats -g _event count\n"
                "tk-read trace.dat | tk-latency | tk-stats -g comm 'count,p99(latency)'\n"
                "tk-read trace.dat | tk-latency | tk-stats --every 100ms 'worst=max(latency)'\n",
    .options = options,
    .writes_stream = &always,
};

int main(int argc, char **argv)
{
    struct arguments arguments = tool_start(&command, argc, argv);
    if (!arguments.count)
        usage_error("say what to compute, as in 'count,p99(latency)'");
    tool_check_order(&arguments, "AGGREGATES");
    if (!aggregates_parse(&settings.aggregates, arguments.operands[0]) || !stats_check(&settings))
        usage_error("%s", error_text());
    return tool_run(stats_new(&settings, tool_writer()), arguments.operands + 1,
                    arguments.count - 1);
}
