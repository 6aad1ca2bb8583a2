#include "read/ctf/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/number.h"
#include "base/program.h"
#include "read/ctf/protocol.h"

/* Room for a worker to run ahead while the merge waits for another. */
enum { PIPE_SIZE = 1 << 20 };

size_t ctf_worker_count(int64_t jobs, size_t file_count)
{
    uint64_t count = MIN((uint64_t)jobs, file_count);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_max > CTF_SPARE_FILES)
        count = MAX(count, 1 + file_count / (files.rlim_max - CTF_SPARE_FILES));
    return (size_t)MIN(MAX(count, 1), CTF_WORKER_LIMIT);
}

/* The library's own complaints, several lines long, go nowhere: the worker sends one message. */
static bool spawn(pid_t *pid, char *const *arguments, int output)
{
    return program_start(pid, arguments[0], arguments, output, PROGRAM_NO_MESSAGES) ||
           error_errno("cannot start %s, which decodes CTF", arguments[0]);
}

bool ctf_process_start(struct ctf_process *process, const char *path, size_t index, size_t count)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_errno("%s: cannot make a pipe", path);
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);
    process->input = input_from_fd(ends[0], path);
    process->input->stops_on_interrupt = true;

    char numbers[3][NUMBER_ROOM];
    *put_int(numbers[0], getpid()) = '\0';
    *put_uint(numbers[1], index) = '\0';
    *put_uint(numbers[2], count) = '\0';
    char *program = program_path(1, "libexec/tk/" CTF_WORKER_NAME);
    char *arguments[] = {program, numbers[0], numbers[1], numbers[2], (char *)path, NULL};
    bool ok = program && spawn(&process->pid, arguments, ends[1]);
    free(program);
    close(ends[1]);
    return ok || error_wrap("%s", path);
}

static int reap(struct ctf_process *process)
{
    int status = program_wait(process->pid);
    process->pid = 0;
    return status;
}

void ctf_process_explain(struct ctf_process *process, const char *path)
{
    enum { LOADER_FAILED = 127 };
    int status = reap(process);
    if (WIFSIGNALED(status))
        error_store("%s: " CTF_WORKER_NAME ", which decodes it, died by signal %d (%s)", path,
                    WTERMSIG(status), strsignal(WTERMSIG(status)));
    else
        error_store("%s: " CTF_WORKER_NAME ", which decodes it, stopped early with status %d%s",
                    path, WEXITSTATUS(status),
                    WEXITSTATUS(status) == LOADER_FAILED ? "; is libbabeltrace2 installed?" : "");
}

void ctf_process_stop(struct ctf_process *process)
{
    if (process->pid) {
        kill(process->pid, SIGKILL);
        reap(process);
    }
    input_close(process->input);
    process->input = NULL;
}
