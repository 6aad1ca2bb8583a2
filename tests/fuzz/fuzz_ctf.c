/* The direct decoder of CTF. An input is the metadata, in TSDL or JSON, and then the stream files,
 * each after "=file=". No worker lies beside the target, so what is left to the library fails. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "harness.h"

#define SEPARATOR "=file="

static const char *const names[] = {"metadata", "channel_0", "channel_1", "channel_2"};

/* With no bytes, it removes the files. */
static void lay_out(const char *folder, const char *at, const char *end)
{
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *path = mem_format("%s/%s", folder, names[i]);
        FILE *file = at ? fopen(path, "we") : NULL;
        if (file) {
            const char *next = memmem(at, (size_t)(end - at), SEPARATOR, strlen(SEPARATOR));
            fwrite(at, 1, (size_t)((next ? next : end) - at), file);
            fclose(file);
            at = next ? next + strlen(SEPARATOR) : NULL;
        } else {
            unlink(path);
        }
        free(path);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct trial trial = trial_of(data, size);
    char *folder = mem_format("%s/tk-fuzz-XXXXXX", file_scratch_folder());
    if (!mkdtemp(folder))
        fault("no scratch folder");
    lay_out(folder, trial.bytes, trial.bytes + trial.size);
    trial.path = folder;
    trial_compare_threads(trial, "ctf");
    lay_out(folder, NULL, NULL);
    rmdir(folder);
    free(folder);
    return 0;
}
