/* Expressions, run by tk-select on values of every kind: each line defines `v`, and the last one is
 * the condition. The same text is also offered as aggregates and as a time. */
#include "harness.h"

#include <stdlib.h>

#include "agg/aggregate.h"
#include "base/mem.h"
#include "base/number.h"
#include "select/select.h"

static const struct buffer *records(void)
{
    static const char text[] =
        "a-1 [000] d.h2. 1.000001: e: x=6 s=ab load={10 20 30} ratio=0.5 comm=kworker/0:1\n"
        "a-1 [001] ..... 1.000002: e: x=-9223372036854775808 s=\xff\xc3\xa9 load={} ratio=-1e308\n"
        "b-2 [002] ..... 1.000003: e: x=18446744073709551615 s=aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\n"
        "CPU:0 [LOST 4 EVENTS]\n"
        "b-2 [003] ..... 2.000000: f: x=word s=-1 load=0\n";
    static struct buffer stream;
    if (!stream.size &&
        !trial_read((struct trial){.bytes = text, .size = sizeof text - 1}, "ftrace", &stream))
        fault("cannot make the records");
    return &stream;
}

static bool parse_lines(struct expr *expr, char *line)
{
    for (char *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        if (!expr_define(expr, "v", line))
            return false;
    }
    return expr_set_condition(expr, line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct select_options options = {.head = -1};
    const struct buffer *stream = records();
    struct trial trial = trial_of(data, size);
    char *text = mem_copy(trial.bytes, trial.size);
    struct expr *expr = expr_new();
    struct aggregates aggregates = {0};
    int64_t ns;
    if (trial.tool & 1) {
        if (!aggregates_parse(&aggregates, text))
            expect_message();
        parse_time(text, strlen(text), &ns);
        expr_free(expr);
    } else if (parse_lines(expr, text)) {
        check_filter(select_new(filter_writer(), &options, expr), stream);
    } else {
        expect_message();
        const char *caret = expr_caret(expr);
        expect_no_controls(&(struct buffer){(char *)caret, strlen(caret), 0});
        expr_free(expr);
    }
    aggregates_free(&aggregates);
    free(text);
    return 0;
}
