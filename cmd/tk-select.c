#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "common/condition.h"
#include "common/tool.h"
#include "select/select.h"

static struct select_options settings = {.head = -1};
static struct list assignments;

static const struct option_spec options[] = {
    {"events", 'e', "EVENTS", "keep only these events; globs match", .list = &settings.events},
    {"fields", 'f', "FIELDS", "keep only these fields, in this order", .list = &settings.fields},
    {"set", 's', "NAME=EXPR", "compute a field; may be repeated", .repeated = &assignments},
    {"from", 0, "T", "keep what happened from this time on", .time = &settings.from},
    {"to", 0, "T", "keep what happened before this time", .time = &settings.to},
    {"before", 0, "T", "also keep the records from this long before each match",
     .time = &settings.before},
    {"after", 0, "T", "also keep the records until this long after each match",
     .time = &settings.after},
    {"head", 0, "N", "end the stream after N matches", .number = &settings.head},
    {"fail", 0, NULL, "exit with 3, in later stages too, if any matched", .flag = &settings.fail},
    {0},
};

static const struct command command = {
    .name = "tk-select",
    .operands = "[EXPR [FILE...]]",
    .summary = "keep matching records, and pick and compute fields",
    .examples = "tk-read trace.dat | tk-select 'next_prio < 100 && prev_comm ~ \"kworker*\"'\n"
                "tk-read trace.dat | tk-latency | tk-select -s 'ms=latency / 1ms' -f comm,ms\n"
                "tk-read trace.dat | tk-latency | tk-select --fail 'latency > 50ms' | tk-print\n"
                "tk-select -e 'sched_*' --head 10 true trace.tk\n",
    .options = options,
    .writes_stream = &always,
};

static void define(struct expr *expr, const char *assignment)
{
    const char *start = assignment + strspn(assignment, " ");
    size_t size = strcspn(start, " =<>!~&|()\"");
    const char *equals = start + size + strspn(start + size, " ");
    if (!size || equals[0] != '=' || equals[1] == '=' || equals[1] == '~')
        usage_error("-s takes NAME=EXPR, as in -s 'ms=dur / 1ms', and '%s' is not", assignment);
    char *name = mem_copy(start, size);
    bool ok = expr_define(expr, name, equals + 1) || error_wrap("-s %s", name);
    free(name);
    if (!ok)
        condition_refuse(expr);
}

int main(int argc, char **argv)
{
    struct arguments arguments = tool_start(&command, argc, argv);
    if (settings.from.given && settings.to.given && settings.to.ns <= settings.from.ns)
        usage_error("--to must be later than --from");
    if (settings.before.ns < 0 || settings.after.ns < 0)
        usage_error("--before and --after cannot be negative");
    if (settings.fail && settings.head == 0)
        usage_error("with --head 0, --fail would check nothing");
    /* Static, so that it is still reachable when wrong usage ends the program. */
    static struct expr *expr;
    expr = expr_new();
    for (size_t i = 0; i < assignments.count; i++)
        define(expr, assignments.items[i]);
    condition_take(expr, &arguments);
    return tool_run(select_new(tool_writer(), &settings, expr), arguments.operands,
                    arguments.count);
}
