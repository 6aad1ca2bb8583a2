/* What lies around a trace: systrace, atrace and compression, all told by content. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_reader(data, size, NULL);
}
