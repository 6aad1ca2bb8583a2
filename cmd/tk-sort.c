#include <malloc.h>

#include "base/error.h"
#include "common/tool.h"
#include "sort/sort.h"

static struct list fields;
static struct sort_options settings = {.order.fields = &fields};
static int64_t head = INT64_MAX, memory = 16;

static const struct option_spec options[] = {
    {"reverse", 'r', NULL, "put the greatest first", .flag = &settings.order.reverse},
    {"head", 0, "N", "keep only the first N records", .number = &head},
    {"memory", 0, "MIB", "hold this many MiB before using temporary files (default: 16)",
     .number = &memory, .least = 1, .most = 2048},
    {0},
};

static const struct command command = {
    .name = "tk-sort",
    .operands = "FIELDS [FILE...]",
    .summary = "sort records by some of their fields",
    .examples = "tk-read trace.dat | tk-latency | tk-sort -r --head 10 latency\n"
                "tk-read trace.txt | tk-sort _ts | tk-latency | tk-hist latency\n",
    .options = options,
    .writes_stream = &always,
};

int main(int argc, char **argv)
{
    struct arguments arguments = tool_start(&command, argc, argv);
    if (!arguments.count)
        usage_error("name the fields to sort by, such as _ts");
    tool_check_order(&arguments, "FIELDS");
    if (!list_split(&fields, arguments.operands[0]))
        usage_error("%s", error_text());
    if (fields.count > SORT_KEY_LIMIT)
        usage_error("more than the limit of %d fields to sort by", SORT_KEY_LIMIT);
#ifdef M_MMAP_THRESHOLD
    /* Left to itself, glibc keeps the freed batch while the merge takes as much again. */
    mallopt(M_MMAP_THRESHOLD, 128 * 1024);
#endif
    settings.head = (uint64_t)head;
    settings.budget = (size_t)memory << 20;
    return tool_run(sort_new(tool_writer(), &settings), arguments.operands + 1,
                    arguments.count - 1);
}
