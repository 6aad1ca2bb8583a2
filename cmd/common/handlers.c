#include "common/handlers.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/number.h"
#include "base/output.h"

static volatile sig_atomic_t is_impatient;

void handlers_set_impatient(bool impatient)
{
    is_impatient = impatient;
}

void handlers_die_by(int number)
{
    sigset_t only;
    output_abandon_all();
    signal(number, SIG_DFL);
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    /* The first process of a container survives that. */
    _exit(128 + number);
}

/* timeout(1) signals its command and then its group, so two signals within ECHO_MS count as one. */
static void on_interrupt(int number)
{
    enum { ECHO_MS = 50 };
    static atomic_uint first_at;
    unsigned now = (unsigned)(clock_now() / NS_PER_MS);
    if (!interrupt_seen()) {
        if (is_impatient)
            handlers_die_by(number);
        first_at = now;
        interrupt_raise();
    } else if (now - first_at >= ECHO_MS) {
        handlers_die_by(number);
    }
}

void handlers_die_of_exhaustion(void)
{
    static char text[] = ": out of memory\n";
    const char *program = report_program();
    struct iovec line[] = {{(char *)program, strlen(program)}, {text, sizeof text - 1}};
    output_abandon_all();
    ssize_t ignored = writev(STDERR_FILENO, line, COUNT_OF(line));
    (void)ignored;
    _exit(1);
}

/* After a failed allocation, glibc's regcomp may crash by freeing memory twice. */
static void on_crash(int number)
{
    if (errno == ENOMEM)
        handlers_die_of_exhaustion();
    handlers_die_by(number);
}

/* Replaces only a default action, so that nohup's SIG_IGN and a sanitizer's handlers stay. */
static void handle(int number, void (*handler)(int))
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
        sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
}

bool handlers_catch_signals(void)
{
    if (!interrupt_setup())
        return false;
    handle(SIGINT, on_interrupt);
    static const int fatal[] = {SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        handle(fatal[i], handlers_die_by);
    handle(SIGSEGV, on_crash);
    handle(SIGABRT, on_crash);
    /* Ignored, these two become errors from write, which are handled like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return true;
}
