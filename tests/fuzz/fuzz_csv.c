/* CSV and TSV. They can give any field any value, so the records go on into a stage. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct trial trial = trial_of(data, size);
    struct buffer stream = {0};
    bool ok = trial_read(trial, memchr(trial.bytes, ',', trial.size) ? "csv" : "tsv", &stream);
    check_stream(&stream, NULL);
    if (ok)
        trial_run_tool(trial, &stream);
    buffer_free(&stream);
    return 0;
}
