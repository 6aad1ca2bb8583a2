#include "read/ctf/library.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/program.h"
#include "read/refeed.h"

struct library {
    struct source source;
    struct ctf_records *records;
    pid_t pid;           /* 0 if there is none */
    struct input *input; /* its standard output */
    struct decoder decoder;
    struct refeed refeed;
};

static int reap(struct library *library)
{
    int status = program_wait(library->pid);
    library->pid = 0;
    return status;
}

static void explain_early_end(struct library *library)
{
    enum { LOADER_FAILED = 127 };
    int status = reap(library);
    if (WIFSIGNALED(status))
        error_store(CTF_WORKER_NAME ", which decodes it, died by signal %d (%s)", WTERMSIG(status),
                    strsignal(WTERMSIG(status)));
    else
        error_store(CTF_WORKER_NAME ", which decodes it, stopped early with status %d%s",
                    WEXITSTATUS(status),
                    WEXITSTATUS(status) == LOADER_FAILED ? "; is libbabeltrace2 installed?" : "");
}

static enum step step_library(struct source *source)
{
    struct library *library = (struct library *)source;
    struct decoder *decoder = &library->decoder;
    enum item item = decoder_read(decoder, library->input);
    if (item == ITEM_ROWS)
        for (struct record record; rows_next(&decoder->rows, &record);)
            refeed_put(&library->refeed, &record);
    /* The worker's feed has put its program's name and the folder's in front. */
    size_t skipped = strlen(CTF_WORKER_NAME ": : ") + strlen(library->records->feed->trace);
    if (item == ITEM_FACT && decoder->fact.kind == FACT_FAILURE) {
        error_store("%s", decoder->fact.text + strnlen(decoder->fact.text, skipped));
        ctf_records_fail(library->records);
    }
    if (item != ITEM_ERROR && item != ITEM_MORE)
        return item == ITEM_END ? STEP_DONE : STEP_MORE;
    if (library->input->interrupted)
        error_store("interrupted");
    else if (decoder->cause)
        error_store("%s", decoder->cause);
    else if (library->input->ended)
        explain_early_end(library);
    return STEP_FAILED;
}

static void close_library(struct source *source)
{
    struct library *library = (struct library *)source;
    if (library->pid) {
        kill(library->pid, SIGKILL);
        reap(library);
    }
    input_close(library->input);
    refeed_add_counters(&library->refeed, &library->decoder.counters);
    refeed_free(&library->refeed);
    decoder_free(&library->decoder);
    free(library);
}

/* The library's own complaints, several lines long, go nowhere: the worker sends one message. */
static bool start_worker(struct library *library, const char *path, const char *refusal)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_errno("cannot make a pipe");
    library->input = input_from_fd(ends[0], path);
    library->input->stops_on_interrupt = true;
    char parent[NUMBER_ROOM];
    *put_int(parent, getpid()) = '\0';
    char *program = program_path(1, "libexec/tk/" CTF_WORKER_NAME);
    char *arguments[] = {program, parent, (char *)path, (char *)refusal, NULL};
    bool ok = program &&
              (program_start(&library->pid, program, arguments, ends[1], PROGRAM_NO_MESSAGES) ||
               error_errno("cannot start %s, which decodes CTF", program));
    free(program);
    close(ends[1]);
    return ok;
}

struct source *ctf_library_open(const char *path, struct ctf_records *records, const char *refusal)
{
    struct library *library = NEW(struct library);
    library->source = (struct source){.step = step_library, .close = close_library};
    library->records = records;
    decoder_init(&library->decoder);
    refeed_init(&library->refeed, records->feed);
    if (start_worker(library, path, refusal))
        return &library->source;
    close_library(&library->source);
    return NULL;
}
