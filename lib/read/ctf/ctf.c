#include "read/ctf/ctf.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/mem.h"
#include "read/ctf/direct/direct.h"
#include "read/ctf/indexes.h"
#include "read/ctf/library.h"

struct ctf {
    struct source source;
    struct ctf_folders folders;
    struct ctf_records records;
    struct source *decoder; /* ours, or the library's */
    char *refusal;          /* why it is not ours */
};

/* Recognises a single file of a trace, so that the error can say to name its folder instead. */
static enum probe probe(const char *head, size_t size, bool whole)
{
    /* Plain metadata of both versions; then packets of metadata and of events, in both byte orders.
     */
    static const char *const magics[] = {"/* CTF 1.",        "\x1e{",
                                         "\x57\x1d\xd1\x75", "\x75\xd1\x1d\x57",
                                         "\xc1\x1f\xfc\xc1", "\xc1\xfc\x1f\xc1"};
    enum probe answer = PROBE_NO;
    (void)whole;
    for (size_t i = 0; i < COUNT_OF(magics) && answer == PROBE_NO; i++)
        answer = probe_magic(head, size, magics[i]);
    return answer;
}

/* Traces may also lie anywhere below it. */
static enum probe probe_folder(const char *path)
{
    char *metadata = mem_format("%s/metadata", path);
    bool is_trace = access(metadata, F_OK) == 0;
    free(metadata);
    return is_trace ? PROBE_YES : PROBE_UNSURE;
}

/* What could be read comes first, and then the first failure. */
static enum step step_ctf(struct source *source)
{
    struct ctf *ctf = (struct ctf *)source;
    enum step step = ctf->decoder->step(ctf->decoder);
    if (step == STEP_MORE || (step == STEP_DONE && !ctf->records.failure))
        return step;
    if (ctf->records.failure)
        error_store("%s", ctf->records.failure);
    error_store_context("%s", ctf->records.feed->trace);
    return STEP_FAILED;
}

static void close_ctf(struct source *source)
{
    struct ctf *ctf = (struct ctf *)source;
    if (ctf->decoder)
        ctf->decoder->close(ctf->decoder);
    ctf_records_free(&ctf->records);
    ctf_folders_free(&ctf->folders);
    free(ctf->refusal);
    free(ctf);
}

static bool choose_decoder(struct ctf *ctf, const char *path, bool by_library)
{
    if (ctf->folders.orphan) {
        error_store("%s has stream files, but its 'metadata' is missing; copy the whole trace",
                    ctf->folders.orphan);
        ctf_records_fail(&ctf->records);
    }
    for (size_t i = 0; i < ctf->folders.count; i++)
        if (!ctf_check_indexes(ctf->folders.items[i].path))
            ctf_records_fail(&ctf->records);
    if (ctf_direct_open(&ctf->folders, &ctf->records, by_library, &ctf->decoder, &ctf->refusal) &&
        !ctf->decoder)
        ctf->decoder = ctf_library_open(path, &ctf->records, ctf->refusal);
    return ctf->decoder || error_wrap("%s", path);
}

static struct source *open_with(const char *path, struct feed *feed, bool by_library)
{
    struct ctf *ctf = NEW(struct ctf);
    ctf->source = (struct source){.step = step_ctf, .close = close_ctf};
    ctf->records = ctf_records_new(feed);
    if (ctf_find_folders(path, &ctf->folders) && choose_decoder(ctf, path, by_library))
        return &ctf->source;
    close_ctf(&ctf->source);
    return NULL;
}

static struct source *open_ctf(const char *path, struct feed *feed)
{
    return open_with(path, feed, false);
}

static struct source *open_babeltrace(const char *path, struct feed *feed)
{
    return open_with(path, feed, true);
}

const struct format ctf_format = {
    .name = "ctf", .probe = probe, .probe_folder = probe_folder, .open_folder = open_ctf};
const struct format babeltrace_format = {.name = "babeltrace", .open_folder = open_babeltrace};
