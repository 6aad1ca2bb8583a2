/* tk-ctf-worker PARENT INDEX COUNT FOLDER: started by the tools that read CTF, not by users. */
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/number.h"
#include "read/ctf/protocol.h"
#include "read/ctf/worker/worker.h"

static bool parse(const char *text, uint64_t *number)
{
    return parse_uint(text, strlen(text), number);
}

int main(int argc, char **argv)
{
    uint64_t parent, index, count;
    report_setup(CTF_WORKER_NAME, false);
    if (argc != 5 || !parse(argv[1], &parent) || !parse(argv[2], &index) ||
        !parse(argv[3], &count) || index >= count || count > CTF_WORKER_LIMIT) {
        report_error("this is a part of tk-read; run 'tk-read FOLDER'");
        return 2;
    }
    /* Ctrl-C is for the parent to act on. However that ends, this process ends with it. */
    signal(SIGINT, SIG_IGN);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || (uint64_t)getppid() != parent)
        return 1;
    struct output *output = output_from_fd(STDOUT_FILENO, "standard output");
    _exit(ctf_work(argv[4], (size_t)index, (size_t)count, output) ? 0 : 1);
}
