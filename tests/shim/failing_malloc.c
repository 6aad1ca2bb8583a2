/* Preloaded by the tests, to make one of glibc's allocations fail.
 *
 *   TK_FAIL_PROGRAM  the program to act in; the others that it starts are left alone
 *   TK_FAIL_SITE     N fails the first allocation at the Nth site, and N+ all later ones too
 *   TK_FAIL_LOG      a file that gets a line for each site, as far as the one that fails
 *
 * A site is the last few calls that lead to the allocation, so libraries have theirs, and the
 * callers of a shared wrapper each have their own. */
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *memory, size_t size) __asm__("__libc_realloc");
void *real_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");

enum { DEPTH = 7, SLOT_COUNT = 1 << 16 };

static _Atomic uintptr_t sites[SLOT_COUNT];
static atomic_long site_count;
static long failing_site;
static bool keeps_failing;
static int log_fd = -1;

__attribute__((constructor)) static void start(void)
{
    const char *program = getenv("TK_FAIL_PROGRAM"), *site = getenv("TK_FAIL_SITE");
    const char *log = getenv("TK_FAIL_LOG");
    if (!program || !site || !log || strcmp(program, program_invocation_short_name) != 0)
        return;
    /* Its first call loads the unwinder, which allocates. */
    void *frame;
    backtrace(&frame, 1);
    char *rest;
    failing_site = strtol(site, &rest, 10);
    keeps_failing = *rest == '+';
    log_fd = open(log, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
}

static bool is_new_site(void)
{
    void *frames[DEPTH];
    uintptr_t site = 0;
    for (int i = backtrace(frames, DEPTH); i--;)
        site = site * 1000003 + (uintptr_t)frames[i];
    for (uintptr_t slot = site % (SLOT_COUNT - 1);; slot = (slot + 1) % SLOT_COUNT) {
        uintptr_t found = 0;
        if (atomic_compare_exchange_strong(&sites[slot], &found, site) || found == site)
            return !found;
    }
}

static bool fails(void)
{
    if (log_fd < 0)
        return false;
    bool failed = failing_site && site_count >= failing_site;
    bool failing = failed ? keeps_failing
                          : is_new_site() && write(log_fd, "\n", 1) && ++site_count == failing_site;
    if (failing)
        errno = ENOMEM;
    return failing;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved names. */
void *malloc(size_t size)
{
    return fails() ? NULL : real_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return fails() ? NULL : real_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
    return fails() ? NULL : real_realloc(memory, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    *memory = fails() ? NULL : real_memalign(alignment, size);
    return *memory ? 0 : ENOMEM;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
