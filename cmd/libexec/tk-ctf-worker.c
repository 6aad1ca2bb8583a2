/* tk-ctf-worker PARENT FOLDER [REFUSAL]: started by the tools that read CTF, not by users. */
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/number.h"
#include "read/ctf/library.h"
#include "read/ctf/worker/worker.h"

int main(int argc, char **argv)
{
    uint64_t parent;
    report_setup(CTF_WORKER_NAME, false);
    if (argc < 3 || argc > 4 || !parse_uint(argv[1], strlen(argv[1]), &parent)) {
        report_error("this is a part of tk-read; run 'tk-read FOLDER'");
        return 2;
    }
    /* Ctrl-C is for the parent to act on. However that ends, this process ends with it. */
    signal(SIGINT, SIG_IGN);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || (uint64_t)getppid() != parent)
        return 1;
    struct output *output = output_from_fd(STDOUT_FILENO, "standard output");
    _exit(ctf_work(argv[2], argv[3], output) ? 0 : 1);
}
