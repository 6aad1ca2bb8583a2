#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "common/tool.h"
#include "diff/diff.h"

static struct diff_settings settings;
static const char *threshold = "0";

static const struct option_spec options[] = {
    {"group", 'g', "FIELDS", "give a row for each set of values of these fields",
     .list = &settings.groups},
    {"threshold", 0, "PERCENT", "call a change of at most this much the same", .text = &threshold},
    {"fail", 0, NULL, "exit with 3 if any verdict is higher", .flag = &settings.fail},
    {0},
};

static const struct command command = {
    .name = "tk-diff",
    .operands = "AGGREGATE BASE NEW",
    .summary = "tell whether new runs differ from base runs by more than their noise",
    .examples = "tk-read runs/run0*.dat | tk-latency -o base.tk\n"
                "tk-read runs/run1*.dat | tk-latency | tk-diff -g comm 'p99(latency)' base.tk -\n",
    .options = options,
    .writes_stream = &always,
};

static bool read_base(struct stage *stage, const char *path)
{
    struct input *input = input_open(path);
    if (!input)
        return false;
    input->stops_on_interrupt = !input->live;
    stage->spare_trace = tool_spare;
    bool ok = stage_read(stage, input, (struct idle_hook){0});
    input_close(input);
    diff_end_base(stage);
    return ok;
}

int main(int argc, char **argv)
{
    struct arguments arguments = tool_start(&command, argc, argv);
    if (arguments.count != 3)
        usage_error(
            "give an aggregate and two streams, as in tk-diff 'p99(latency)' base.tk new.tk");
    char *end;
    settings.threshold = strtod(threshold, &end);
    if (end == threshold || end[*end == '%'] || !isfinite(settings.threshold) ||
        settings.threshold < 0)
        usage_error("--threshold takes a percentage, such as 5 or 2.5");
    if (!diff_prepare(&settings, arguments.operands[0]))
        usage_error("%s", error_text());
    struct stage *stage = diff_new(&settings, tool_writer());
    if (read_base(stage, arguments.operands[1]))
        return tool_run(stage, arguments.operands + 2, 1);
    stage_close(stage);
    return tool_fail();
}
