#include "base/error.h"
#include "common/tool.h"
#include "draw/svg.h"
#include "plot/plot.h"

static struct plot_settings settings;
static bool linear, decades;
static int style = -1;

static const struct option_spec options[] = {
    {"group", 'g', "FIELDS", "draw a curve for each set of values of these fields",
     .list = &settings.groups},
    {"style", 0, "dots|lines|steps", "how to join the points", .choice = &style},
    {"linear", 0, NULL, "use a linear scale for the field", .flag = &linear},
    {"log", 0, NULL, "use a log scale for the field", .flag = &decades},
    {"heatmap", 0, NULL, "draw how many values fell where, as SVG", .flag = &settings.heatmap},
    {"svg", 0, NULL, "write an SVG picture", .flag = &settings.svg},
    {0},
};

static const struct command command = {
    .name = "tk-plot",
    .operands = "FIELD [FILE...]",
    .summary = "draw a field over time, in the terminal or as SVG",
    .examples = "tk-read trace.dat | tk-latency | tk-plot -g comm latency\n"
                "tk-read -e cpu_idle trace.dat | tk-plot -g cpu_id state -o idle.svg\n"
                "tk-read trace.dat | tk-latency | tk-plot --heatmap latency -o heat.svg\n",
    .options = options,
};

int main(int argc, char **argv)
{
    struct arguments arguments = tool_start(&command, argc, argv);
    if (!arguments.count)
        usage_error("name the field to draw, as in 'tk-plot latency'");
    if (linear && decades)
        usage_error("choose one of --linear and --log");
    settings.field = arguments.operands[0];
    settings.style = (enum plot_style)(STYLE_DOTS + style);
    settings.scale = linear ? SCALE_LINEAR : decades ? SCALE_LOG : SCALE_DEFAULT;
    if (!svg_choose_by_name(arguments.output_path, &settings.svg) || !plot_check(&settings))
        usage_error("%s", error_text());
    return tool_run(plot_new(&settings, tool_output()), arguments.operands + 1,
                    arguments.count - 1);
}
