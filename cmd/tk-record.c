#include <signal.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/mem.h"
#include "common/tool.h"
#include "record/record.h"

static struct record_options settings;
static const char *buffer_size = "2M";

static const struct option_spec options[] = {
    {"events", 'e', "PATTERNS", "record these events or systems; globs match",
     .list = &settings.events},
    {"for", 0, "T", "stop after this long", .period = &settings.duration},
    {"buffer", 0, "SIZE", "the kernel's buffer for each CPU (default: 2M)", .text = &buffer_size},
    {"tracefs", 0, "DIR", "where tracefs is mounted", .text = &settings.tracefs},
    {0},
};

static const struct command command = {
    .name = "tk-record",
    .operands = "[-- COMMAND...]",
    .summary = "record the running kernel's events as a stream",
    .examples = "tk-record --for 10s -o trace.tk\n"
                "tk-record | tk-latency | tk-hist latency\n"
                "tk-record -e sched,block -o build.tk -- make\n",
    .options = options,
    .writes_stream = &always,
};

static uint64_t parse_kib(const char *text)
{
    static const char *const units[] = {"K", "M", "G", "KB", "MB", "GB", "KiB", "MiB", "GiB"};
    char *unit;
    uint64_t number = strtoull(text, &unit, 10);
    for (size_t i = 0; number && number <= UINT32_MAX && i < COUNT_OF(units); i++)
        if (strcasecmp(unit, units[i]) == 0)
            return number << 10 * (i % 3);
    usage_error("--buffer takes a size with a unit, such as 512K or 8M");
}

/* These end a recording as Ctrl-C does. The alarm kills a recorder whose reader has stalled. */
static void on_hangup_or_term(int number)
{
    enum { PATIENCE_SECONDS = 10 };
    (void)number;
    if (!interrupt_seen())
        alarm(PATIENCE_SECONDS);
    interrupt_raise();
}

/* A signal that the caller ignores, as under nohup, stays ignored. */
static void end_on(int number)
{
    struct sigaction old, ending = {.sa_handler = on_hangup_or_term, .sa_flags = SA_RESTART};
    if (sigaction(number, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
        sigaction(number, &ending, NULL);
}

int main(int argc, char **argv)
{
    struct arguments arguments = tool_start(&command, argc, argv);
    settings.buffer_kib = parse_kib(buffer_size);
    if (arguments.times.bare)
        usage_error("--for needs a unit, as in 10s");
    if (arguments.count) {
        settings.command = mem_alloc(arguments.count + 1, sizeof *settings.command);
        memcpy(settings.command, arguments.operands, arguments.count * sizeof *settings.command);
    }
    struct writer *writer = tool_writer();
    settings.command_output = tool_output()->fd == STDOUT_FILENO ? STDERR_FILENO : STDOUT_FILENO;
    end_on(SIGHUP);
    end_on(SIGTERM);

    struct counters counters = {0};
    struct recorder *recorder = recorder_new(&settings, writer, tool_flusher(), &counters);
    int status = tool_end(recorder_run(recorder), STATUS_OK, &counters, NULL);
    alarm(0);
    if (!recorder_close(recorder)) {
        report_error("%s", error_text());
        status = 1;
    }
    counters_free(&counters);
    free(settings.command);
    return status;
}
