#include "base/error.h"
#include "common/tool.h"
#include "plot/stacks.h"
#include "write/delimited.h"
#include "write/json.h"
#include "write/readable.h"
#include "write/sheets.h"

static struct print_options settings;
static struct plot_settings folded = {.kind = PLOT_FLAME};
static bool csv, tsv, json;

static const struct option_spec options[] = {
    {"csv", 0, NULL, "write CSV", .flag = &csv},
    {"tsv", 0, NULL, "write tab-separated values", .flag = &tsv},
    {"json", 0, NULL, "write JSON Lines", .flag = &json},
    {"fields", 'f', "FIELDS", "write only these fields, in this order", .list = &settings.fields},
    {"split", 0, "DIR", "write one file an event, such as DIR/sched_switch.csv",
     .text = &settings.split},
    {"seconds", 0, NULL, "give times as seconds with nine places", .flag = &settings.seconds},
    {"fill", 0, "V", "put V in absent cells", .text = &settings.fill},
    {"verbatim", 0, NULL, "put no ' before cells that a spreadsheet would run",
     .flag = &settings.verbatim},
    {"folded", 0, "FIELDS", "write folded stacks, as FlameGraph and speedscope read them",
     .list = &folded.fields},
    {"weight", 0, "FIELD", "count each stack as much as this field, such as dur",
     .text = &folded.weight},
    {0},
};

static struct command command = {
    .name = "tk-print",
    .operands = "[FILE...]",
    .summary = "print a stream for people, or as CSV, TSV, JSON Lines or folded stacks",
    .examples = "tk-read trace.dat | tk-print\n"
                "tk-read trace.dat | tk-latency | tk-print --csv -f _ts,comm,latency\n"
                "tk-read trace.dat | tk-print --csv --split tables\n",
    .options = options,
};

static struct stage *choose_printer(void)
{
    struct output *output = tool_output();
    if (settings.split)
        return sheets_new(output, &settings);
    if (settings.form == PRINT_READABLE)
        return readable_new(output, &settings);
    if (settings.form == PRINT_JSON)
        return json_new(output, &settings);
    return settings.fields.count ? delimited_new(output, &settings, &settings.fields)
                                 : sheets_new(output, &settings);
}

static int print_folded(struct arguments arguments)
{
    if (csv || tsv || json || settings.fields.count || settings.split || settings.seconds ||
        settings.fill || settings.verbatim)
        usage_error("--folded takes no other option of form than --weight");
    if (!plot_check(&folded))
        usage_error("%s", error_text());
    return tool_run(flame_new(&folded, tool_output()), arguments.operands, arguments.count);
}

int main(int argc, char **argv)
{
    struct arguments arguments = tool_start(&command, argc, argv);
    if (folded.fields.count)
        return print_folded(arguments);
    if (folded.weight)
        usage_error("--weight goes only with --folded");
    if (csv + tsv + json > 1)
        usage_error("choose one of --csv, --tsv and --json");
    if (!csv && !tsv && !json) {
        const char *path = arguments.output_path;
        csv = path_ends_with(path, ".csv");
        tsv = path_ends_with(path, ".tsv");
        json = path_ends_with(path, ".json") || path_ends_with(path, ".jsonl");
    }
    command.suffixes = csv ? ".csv" : tsv ? ".tsv" : NULL;
    if (settings.split && arguments.output_path)
        usage_error("--split names its own files, so it takes no -o");
    if (json && settings.fill)
        usage_error("--fill does not go with --json, where an absent value is null");
    settings.form = json                    ? PRINT_JSON
                    : tsv                   ? PRINT_TSV
                    : csv || settings.split ? PRINT_CSV
                                            : PRINT_READABLE;

    struct stage *printer = choose_printer();
    for (size_t i = 0; i < settings.fields.count; i++)
        names_want_field(&printer->names, settings.fields.items[i]);
    return tool_run(printer, arguments.operands, arguments.count);
}
