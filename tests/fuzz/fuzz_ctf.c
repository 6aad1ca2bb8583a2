/* The direct decoder of CTF. An input is the metadata, in TSDL or JSON, and then the stream files,
 * each after "=file=". */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "harness.h"
#include "read/ctf/direct/load.h"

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

/* Most mutations end here, before the cost of files. Packets of metadata are left for later. */
static bool is_refused(struct trial trial)
{
    const char *end = memmem(trial.bytes, trial.size, SEPARATOR, strlen(SEPARATOR));
    size_t size = end ? (size_t)(end - trial.bytes) : trial.size;
    char *text = mem_copy(trial.bytes, size);
    struct ctf_metadata *metadata = ctf_metadata_parse(text, size);
    bool refused = metadata->refusal && strncmp(text, "\x57\x1d\xd1\x75", 4) != 0;
    ctf_metadata_free(metadata);
    free(text);
    return refused;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct trial trial = trial_of(data, size);
    if (is_refused(trial))
        return 0;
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
