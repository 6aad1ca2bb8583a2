#include "read/ctf/ctf.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/heap.h"
#include "base/mem.h"
#include "read/ctf/folders.h"
#include "read/ctf/indexes.h"
#include "read/ctf/process.h"
#include "read/ctf/protocol.h"
#include "read/refeed.h"

enum { RECORDS_A_STEP = 4096, EARLY_LOSS_LIMIT = 65536 };

struct worker {
    struct ctf_process process;
    struct decoder decoder;
    struct refeed refeed;
    struct record record; /* the next one to merge */
    size_t rank;          /* of its stream */
    uint64_t sharing;
    bool has_share; /* otherwise it failed before that, and says why */
};

struct ctf {
    struct source source;
    struct feed *feed;
    struct worker *workers;
    size_t count;
    struct heap heap; /* an index is rank * CTF_WORKER_LIMIT + worker */
    bool primed, had_event;
    /* Losses from before the first event wait for its time, from which --relative counts. */
    struct loss *early;
    size_t early_count, early_capacity;
};

/* Only single files come here, and are told that their folder is the trace. */
static enum probe probe(const char *head, size_t size, bool whole)
{
    /* Plain metadata; then packets of metadata and of events, in both byte orders. */
    static const char *const magics[] = {"/* CTF 1.", "\x57\x1d\xd1\x75", "\x75\xd1\x1d\x57",
                                         "\xc1\x1f\xfc\xc1", "\xc1\xfc\x1f\xc1"};
    enum probe answer = PROBE_NO;
    (void)whole;
    for (size_t i = 0; i < COUNT_OF(magics) && answer == PROBE_NO; i++)
        answer = probe_magic(head, size, magics[i]);
    return answer;
}

static inline bool is_note(const struct record *record)
{
    return record->type->flags & CTF_NOTE_FLAG;
}

/* False for a failure, which waits for its turn in the merge. */
static bool take_note(struct worker *worker)
{
    const struct type *type = worker->record.type;
    struct value value = record_value(&worker->record, type->fields);
    if (strcmp(type->event, CTF_NOTE_RANK) == 0)
        worker->rank = (size_t)value.u;
    else if (strcmp(type->event, CTF_NOTE_SHARING) == 0)
        worker->sharing = value.u;
    else
        return false;
    return worker->has_share = true;
}

static bool fail_as_noted(const struct ctf *ctf, const struct record *note)
{
    return error_set("%s: %s", ctf->feed->trace, record_value(note, note->type->fields).bytes);
}

static enum step read_rows(struct ctf *ctf, struct worker *worker)
{
    const struct input *input = worker->process.input;
    enum item item = decoder_read(&worker->decoder, worker->process.input);
    if (item == ITEM_END)
        return STEP_DONE;
    if (item != ITEM_ERROR && item != ITEM_MORE)
        return STEP_MORE;
    if (input->interrupted)
        error_store("%s: interrupted", ctf->feed->trace);
    else if (input->ended)
        ctf_process_explain(&worker->process, ctf->feed->trace);
    return STEP_FAILED;
}

/* Moves to the worker's next event, loss or failure, and gives its place in the merge. */
static enum step advance(struct ctf *ctf, struct worker *worker, struct heap_entry *place)
{
    struct record *record = &worker->record;
    do {
        while (!rows_next(&worker->decoder.rows, record)) {
            enum step step = read_rows(ctf, worker);
            if (step != STEP_MORE)
                return step;
        }
    } while (is_note(record) && take_note(worker));
    if (UNLIKELY(is_note(record)))
        place->time = record_int_or(record, type_find_int(record->type, "_ts"), INT64_MIN);
    else if (!refeed_time(&worker->refeed, record, &place->time))
        place->time = INT64_MIN;
    place->index = worker->rank * CTF_WORKER_LIMIT + (size_t)(worker - ctf->workers);
    return STEP_MORE;
}

static bool prime(struct ctf *ctf)
{
    for (struct worker *worker = ctf->workers; worker < ctf->workers + ctf->count; worker++) {
        struct heap_entry place;
        enum step step = advance(ctf, worker, &place);
        if (step == STEP_FAILED)
            return false;
        if (step == STEP_MORE && !worker->has_share)
            return fail_as_noted(ctf, &worker->record);
        if (worker->sharing != ctf->workers[0].sharing)
            return error_set("%s: the trace changed while it was being opened; stop or rotate "
                             "the session that records it",
                             ctf->feed->trace);
        if (step == STEP_MORE)
            heap_push(&ctf->heap, place);
    }
    return ctf->primed = true;
}

/* `first` is the time of the first event, if there is one and it has a time. A gap with no
 * beginning is a buffer that starts late, which is a loss only if others had events by then. */
static void put_early_losses(struct ctf *ctf, struct value first)
{
    for (size_t i = 0; i < ctf->early_count; i++) {
        struct loss *loss = &ctf->early[i];
        if (loss->until.kind && !loss->since.kind && (!first.kind || loss->until.i <= first.i))
            continue;
        if (first.kind)
            loss->ts = first;
        feed_loss(ctf->feed, *loss);
    }
    ctf->early_count = 0;
    ctf->had_event = true;
}

/* False if the record is an event after all, and so the first. */
static bool hold_early_loss(struct ctf *ctf, const struct record *record)
{
    if (!type_is_loss(record->type) || ctf->early_count == EARLY_LOSS_LIMIT) {
        put_early_losses(ctf, record_value(record, type_find_int(record->type, "_ts")));
        return false;
    }
    GROW(ctf->early, ctf->early_capacity, ctf->early_count + 1);
    ctf->early[ctf->early_count++] = loss_read(record);
    return true;
}

static enum step step_ctf(struct source *source)
{
    struct ctf *ctf = (struct ctf *)source;
    if (!ctf->primed && !prime(ctf))
        return STEP_FAILED;
    for (int i = 0; i < RECORDS_A_STEP && ctf->heap.count; i++) {
        struct worker *worker = &ctf->workers[ctf->heap.entries[0].index % CTF_WORKER_LIMIT];
        if (UNLIKELY(is_note(&worker->record))) {
            fail_as_noted(ctf, &worker->record);
            return STEP_FAILED;
        }
        if (LIKELY(ctf->had_event) || !hold_early_loss(ctf, &worker->record))
            refeed_put(&worker->refeed, &worker->record);
        struct heap_entry place;
        enum step step = advance(ctf, worker, &place);
        if (step == STEP_FAILED)
            return step;
        if (step == STEP_DONE)
            heap_pop(&ctf->heap);
        else
            heap_replace_top(&ctf->heap, place);
    }
    if (feed_is_past_window(ctf->feed) && feed_is_well_past_window(ctf->feed))
        return STEP_DONE;
    if (ctf->heap.count)
        return STEP_MORE;
    if (ctf->early_count)
        put_early_losses(ctf, NO_VALUE);
    return STEP_DONE;
}

static void close_ctf(struct source *source)
{
    struct ctf *ctf = (struct ctf *)source;
    for (struct worker *worker = ctf->workers; worker < ctf->workers + ctf->count; worker++) {
        ctf_process_stop(&worker->process);
        counters_merge(ctf->feed->counters, &worker->decoder.counters);
        refeed_free(&worker->refeed);
        decoder_free(&worker->decoder);
    }
    heap_free(&ctf->heap);
    free(ctf->early);
    free(ctf->workers);
    free(ctf);
}

static struct source *open_ctf(const char *path, struct feed *feed)
{
    struct ctf_folders folders;
    bool ok = ctf_find_folders(path, &folders);
    for (size_t i = 0; ok && i < folders.paths.count; i++)
        ok = ctf_check_indexes(folders.paths.items[i], feed);
    ctf_folders_free(&folders);
    if (!ok)
        return NULL;
    size_t count = ctf_worker_count(feed->options->jobs, folders.total.file_count);
    struct ctf *ctf = NEW(struct ctf);
    ctf->source = (struct source){.step = step_ctf, .close = close_ctf};
    ctf->feed = feed;
    ctf->workers = mem_alloc(count, sizeof *ctf->workers);
    while (ctf->count < count) {
        struct worker *worker = &ctf->workers[ctf->count];
        decoder_init(&worker->decoder);
        refeed_init(&worker->refeed, feed);
        if (!ctf_process_start(&worker->process, path, ctf->count++, count)) {
            close_ctf(&ctf->source);
            return NULL;
        }
    }
    return &ctf->source;
}

const struct format ctf_format = {.name = "ctf", .probe = probe, .open_folder = open_ctf};
