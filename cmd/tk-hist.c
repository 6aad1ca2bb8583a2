#include "base/error.h"
#include "common/tool.h"
#include "draw/svg.h"
#include "hist/hist.h"

static struct hist_settings settings;
static bool linear, decades, octaves, records;

static const struct option_spec options[] = {
    {"group", 'g', "FIELDS", "draw a histogram for each set of values of these fields",
     .list = &settings.groups},
    {"bins", 0, "N", "use N bins", .number = &settings.bins, .least = 1, .most = BIN_LIMIT},
    {"linear", 0, NULL, "use bins of one width", .flag = &linear},
    {"log", 0, NULL, "use bins that grow, as for durations", .flag = &decades},
    {"log2", 0, NULL, "use powers of two as edges", .flag = &octaves},
    {"count", 0, NULL, "tally the distinct values, which may be text", .flag = &settings.count},
    {"weight", 0, "FIELD", "count each record as much as this field, such as dur",
     .text = &settings.weight},
    {"every", 0, "T", "draw each period of this length, as time passes", .period = &settings.every},
    {"vertical", 0, NULL, "draw upright bars", .flag = &settings.vertical},
    {"svg", 0, NULL, "write an SVG picture", .flag = &settings.svg},
    {"records", 0, NULL, "write a stream of low, high and count", .flag = &records},
    {0},
};

static const struct command command = {
    .name = "tk-hist",
    .operands = "FIELD [FILE...]",
    .summary = "draw the distribution of a field, with the record at each percentile",
    .examples = "tk-read trace.dat | tk-latency | tk-hist latency\n"
                "tk-read trace.dat | tk-latency | tk-hist -g prio latency -o latency.svg\n"
                "tk-read trace.dat | tk-hist --count _event\n",
    .options = options,
    .writes_stream = &records,
};

int main(int argc, char **argv)
{
    struct arguments arguments = tool_start(&command, argc, argv);
    if (!arguments.count)
        usage_error("name the field to draw, as in 'tk-hist latency'");
    tool_check_order(&arguments, "FIELD");
    if (linear + decades + octaves > 1)
        usage_error("choose one of --linear, --log and --log2");
    settings.field = arguments.operands[0];
    settings.scale = linear    ? SCALE_LINEAR
                     : decades ? SCALE_LOG
                     : octaves ? SCALE_LOG2
                               : SCALE_DEFAULT;
    if (!svg_choose_by_name(arguments.output_path, &settings.svg) ||
        !hist_check(&settings, records))
        usage_error("%s", error_text());
    return tool_run(records ? hist_records_new(&settings, tool_writer())
                            : hist_new(&settings, tool_output()),
                    arguments.operands + 1, arguments.count - 1);
}
