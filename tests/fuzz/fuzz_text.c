/* ftrace text. The fast paths, on threads or not, must give the records that the general parser
 * gives on one. */
#include "harness.h"

#include <stdlib.h>

static bool read_as_json(struct trial trial, const char *path, struct buffer *json)
{
    setenv("TK_TEXT_PATH", path, true);
    return trial_read_as_json(trial, "ftrace", json);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const paths[] = {"best", "baseline", "portable"};
    struct trial trial = trial_of(data, size), alone = trial_add_threads(&trial);
    struct buffer fast = {0}, general = {0};
    bool fast_ok = read_as_json(trial, paths[trial.flags % COUNT_OF(paths)], &fast);
    bool general_ok = read_as_json(alone, "general", &general);
    if (fast_ok != general_ok ||
        (fast_ok && strcmp(buffer_text(&fast), buffer_text(&general)) != 0))
        fault("the fast path and the general one differ");
    buffer_free(&fast);
    buffer_free(&general);
    return 0;
}
