#include "base/error.h"
#include "common/tool.h"
#include "draw/svg.h"
#include "plot/plot.h"

static struct plot_settings settings;
static bool linear, decades, heatmap;
static struct list lanes, flame;
static int style = -1;

static const struct option_spec options[] = {
    {"group", 'g', "FIELDS", "draw a curve for each set of values of these fields",
     .list = &settings.groups},
    {"style", 0, "dots|lines|steps", "how to join the points", .choice = &style},
    {"linear", 0, NULL, "use a linear scale for the field", .flag = &linear},
    {"log", 0, NULL, "use a log scale for the field", .flag = &decades},
    {"heatmap", 0, NULL, "draw how many values fell where, as SVG", .flag = &heatmap},
    {"lanes", 0, "FIELDS", "draw intervals in a lane for each value, coloured by -g",
     .list = &lanes},
    {"flame", 0, "FIELDS", "draw a flame graph of these stacks, as SVG", .list = &flame},
    {"weight", 0, "FIELD", "count each stack as much as this field, such as dur",
     .text = &settings.weight},
    {"title", 0, "TEXT", "put this above the drawing", .text = &settings.title},
    {"svg", 0, NULL, "write an SVG picture", .flag = &settings.svg},
    {0},
};

static const struct command command = {
    .name = "tk-plot",
    .operands = "FIELDS [FILE...]",
    .summary = "draw fields or intervals over time, or a flame graph",
    .examples = "tk-read trace.dat | tk-latency | tk-plot -g comm latency\n"
                "tk-read -e cpu_idle trace.dat | tk-plot -g cpu_id state -o idle.svg\n"
                "tk-read trace.dat | tk-latency | tk-plot --heatmap latency -o heat.svg\n"
                "tk-read trace.dat | tk-spans | tk-select -e sched_slice |\n"
                "    tk-plot --lanes _cpu -g comm\n",
    .options = options,
};

int main(int argc, char **argv)
{
    struct arguments arguments = tool_start(&command, argc, argv);
    size_t has_operand = !lanes.count && !flame.count;
    if (heatmap + !!lanes.count + !!flame.count > 1)
        usage_error("choose one of --heatmap, --lanes and --flame");
    if (arguments.count < has_operand)
        usage_error("name the field to draw, as in 'tk-plot latency'");
    if (has_operand)
        tool_check_order(&arguments, "FIELDS");
    if (linear && decades)
        usage_error("choose one of --linear and --log");
    settings.kind = heatmap       ? PLOT_HEATMAP
                    : lanes.count ? PLOT_LANES
                    : flame.count ? PLOT_FLAME
                                  : PLOT_CURVES;
    settings.fields = lanes.count ? lanes : flame;
    bool implies_svg = (flame.count || heatmap) && !settings.svg;
    settings.svg |= flame.count > 0;
    settings.style = (enum plot_style)(STYLE_DOTS + style);
    settings.scale = linear ? SCALE_LINEAR : decades ? SCALE_LOG : SCALE_DEFAULT;
    if ((has_operand && !list_split(&settings.fields, arguments.operands[0])) ||
        !svg_choose_by_name(arguments.output_path, &settings.svg) || !plot_check(&settings))
        usage_error("%s", error_text());
    if (implies_svg && tool_output()->is_terminal)
        usage_error("--%s draws only SVG; name a file, as in -o picture.svg",
                    heatmap ? "heatmap" : "flame");
    return tool_run(plot_new(&settings, tool_output()), arguments.operands + has_operand,
                    arguments.count - has_operand);
}
