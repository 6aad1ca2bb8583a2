#include "base/error.h"
#include "common/tool.h"
#include "join/attach.h"
#include "join/pair.h"
#include "stream/loss.h"

static struct pair_options pairing;
static struct attach_options attaching;
static struct list pair_events, keys, taken;
static const char *lookup_path;
static int keep = -1, at = AT_UNSAID;

static const struct option_spec options[] = {
    {"pair", 0, "EVENTS", "BEGIN,END: make an interval from each BEGIN to its END",
     .list = &pair_events},
    {"asof", 0, "EVENT", "add fields of the latest EVENT to every other record",
     .text = &attaching.event},
    {"lookup", 0, "FILE", "add fields of the last record with that key in the stream FILE",
     .text = &lookup_path},
    {"on", 0, "KEYS", "match by these fields; A=B is A in BEGIN, EVENT or FILE", .list = &keys},
    {"take", 0, "FIELDS", "the fields to add; NEW=OLD renames", .list = &taken},
    {"at", 0, "start|end|split", "which value an interval gets if that changes during it",
     .choice = &at},
    {"keep", 0, "first|last|stack|all", "which of several open BEGINs counts (default: stack)",
     .choice = &keep},
    {"as", 0, "NAME", "call the intervals NAME (default: pair)", .text = &pairing.event},
    {"pass", 0, NULL, "write the input as well as the intervals", .flag = &pairing.pass},
    {"open", 0, NULL, "write intervals still open at the end, with open=1", .flag = &pairing.open},
    {"cut", 0, "T", "split intervals at each multiple of T", .period = &pairing.cut},
    {0},
};

static const struct command command = {
    .name = "tk-join",
    .operands = "[FILE...]",
    .summary = "pair beginnings with ends, or add fields from other records",
    .examples =
        "tk-read trace.dat | tk-join --pair softirq_entry,softirq_exit --on _cpu | tk-hist dur\n"
        "tk-read trace.dat | tk-join --asof cpu_idle --on cpu_id=target_cpu --take idle=state\n"
        "tk-read runs/run01.dat | tk-latency | tk-stats -g comm 'p99(latency)' -o baseline.tk\n"
        "tk-read trace.dat | tk-latency | tk-join --lookup baseline.tk --on comm --take "
        "p99_latency\n",
    .options = options,
    .writes_stream = &always,
};

static void parse_keys(struct name_pairs *pairs)
{
    if (!name_pairs_parse(pairs, &keys))
        usage_error("--on: %s", error_text());
    if (keys.count > KEY_LIMIT)
        usage_error("--on: more than the limit of %d keys", KEY_LIMIT);
}

static int run_pair(struct arguments arguments)
{
    if (pair_events.count != 2)
        usage_error("--pair takes two events, as in --pair softirq_entry,softirq_exit");
    if (taken.count)
        usage_error("--take does not go with --pair, which keeps BEGIN's fields as begin_NAME");
    if (pairing.event && (!*pairing.event || strcmp(pairing.event, LOST_EVENT) == 0))
        usage_error("--as: an event cannot be called '%s'", pairing.event);
    parse_keys(&pairing.keys);
    pairing.begin = pair_events.items[0];
    pairing.end = pair_events.items[1];
    pairing.event = pairing.event ? pairing.event : "pair";
    pairing.keep = keep < 0 ? KEEP_STACK : (enum keep)keep;
    return tool_run(pair_new(tool_writer(), &pairing), arguments.operands, arguments.count);
}

static void parse_taken(void)
{
    if (!name_pairs_parse(&attaching.taken, &taken))
        usage_error("--take: %s", error_text());
    if (taken.count > FIELD_LIMIT)
        usage_error("--take: more than the limit of %d fields", FIELD_LIMIT);
    for (struct list before = attaching.taken.left; before.count--;)
        if (list_has(&before, before.items[before.count]))
            usage_error("--take: two fields would be called %s", before.items[before.count]);
}

static bool reads_standard_input(struct arguments arguments)
{
    return !arguments.count ||
           list_has(&(struct list){arguments.operands, arguments.count, 0}, "-");
}

static int run_attach(struct arguments arguments)
{
    if (keep >= 0 || pairing.event || pairing.pass || pairing.open || pairing.cut)
        usage_error("--keep, --as, --pass, --open and --cut go only with --pair");
    if (attaching.event && !taken.count)
        usage_error("--asof needs --take, to say which fields to add");
    if (lookup_path && !keys.count)
        usage_error("--lookup needs --on, to say which fields to match");
    if (lookup_path && strcmp(lookup_path, "-") == 0 && reads_standard_input(arguments))
        usage_error("standard input cannot be both the input and the --lookup");
    parse_keys(&attaching.keys);
    parse_taken();
    attaching.at = (enum at)at;
    struct stage *stage = attach_new(tool_writer(), &attaching);
    if (!lookup_path || attach_load(stage, lookup_path))
        return tool_run(stage, arguments.operands, arguments.count);
    stage_close(stage);
    return tool_fail();
}

int main(int argc, char **argv)
{
    struct arguments arguments = tool_start(&command, argc, argv);
    if ((pair_events.count > 0) + !!attaching.event + !!lookup_path != 1)
        usage_error("choose one of --pair, --asof and --lookup");
    if (at != AT_UNSAID && !attaching.event)
        usage_error("--at goes only with --asof");
    return pair_events.count ? run_pair(arguments) : run_attach(arguments);
}
