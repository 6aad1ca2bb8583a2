#include <stdio.h>
#include <unistd.h>

#include "common/tool.h"
#include "read/path_list.h"
#include "read/read.h"
#include "read/source.h"
#include "window/window.h"

static struct read_options settings;
static const char *path_list;
static struct list paths;

static const struct option_spec options[] = {
    {"events", 'e', "EVENTS", "keep only these events; globs match", .list = &settings.events},
    {"from", 0, "T", "keep events from this time on", .time = &settings.from},
    {"to", 0, "T", "keep events before this time", .time = &settings.to},
    {"relative", 0, NULL, "count time, and the window, from the first event",
     .flag = &settings.relative},
    {"clock-rate", 0, "HZ", "convert a clock that counts ticks, HZ of them a second",
     .number = &settings.clock_rate, .least = 1, .most = CLOCK_RATE_LIMIT},
    {"merge", 0, NULL, "interleave the traces by time, as one", .flag = &settings.merge},
    {"file-list", 0, "FILE", "also read the traces named in FILE, one a line", .text = &path_list},
    {"format", 0, "FORMAT", "read this format instead of telling it by content",
     .text = &settings.format},
    {"tasks", 0, NULL, "also give Perfetto's lists of processes and sampled counters",
     .flag = &settings.tasks},
    {"strict", 0, NULL, "fail on anything that would be skipped", .flag = &settings.strict},
    {"jobs", 'j', "N", "work on N cores (default: all)", .number = &settings.jobs, .least = 1,
     .most = 1024},
    {0},
};

static void print_formats(void)
{
    printf("formats:");
    for (const struct format *const *format = formats; *format; format++)
        if ((*format)->name)
            printf(" %s", (*format)->name);
    printf("\n");
}

static const struct command command = {
    .name = "tk-read",
    .operands = "[TRACE...]",
    .summary = "turn traces of any format into a record stream",
    .examples = "tk-read trace.dat | tk-latency | tk-hist latency\n"
                "tk-read -e 'sched_*' --relative --from 1s --to 2s trace.dat | tk-print\n"
                "tk-read trace.dat -o trace.tk\n",
    .options = options,
    .writes_stream = &always,
    .print_features = print_formats,
};

static bool flush_window(void *window)
{
    return stage_pause(window) && tool_flusher().call(NULL);
}

int main(int argc, char **argv)
{
    settings.jobs = tool_default_jobs();
    struct arguments arguments = tool_start(&command, argc, argv);
    if (settings.format && !format_find(settings.format))
        usage_error("no format is called '%s'; --version lists those of this build",
                    settings.format);
    if (settings.from.given && settings.to.given && settings.to.ns <= settings.from.ns)
        usage_error("--to must be later than --from");
    for (size_t i = 0; i < arguments.count; i++)
        list_add(&paths, arguments.operands[i], strlen(arguments.operands[i]));
    if (!paths.count && !path_list) {
        if (isatty(STDIN_FILENO))
            usage_error("name a trace, or pipe one in");
        list_add(&paths, "-", 1);
    }
    bool ok = !path_list || read_path_list(path_list, &paths);
    for (size_t i = 0; i < paths.count; i++)
        tool_spare(paths.items[i]);
    if (path_list)
        tool_spare(path_list);

    struct reading reading = {
        .options = &settings, .writer = tool_writer(), .flush = tool_flusher()};
    struct stage *window = NULL;
    if (settings.from.given || settings.to.given) {
        window =
            window_new(reading.writer, (struct window_options){settings.from, settings.to,
                                                               .is_relative = settings.relative});
        window->times = arguments.times;
        reading.writer = stage_inlet(window);
        reading.flush = (struct idle_hook){flush_window, window};
    }
    ok = ok && read_traces(&reading, &paths);
    if (window)
        ok = stage_end_inlet(window, ok, &reading.status, &reading.counters);
    int status = tool_end(ok, reading.status, &reading.counters, NULL);
    status = window && window->misused ? 2 : status;
    stage_close(window);
    counters_free(&reading.counters);
    return status;
}
