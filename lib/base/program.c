#include "base/program.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/mem.h"

char *program_path(int up, const char *name)
{
    /* Unlike realpath, this works when the program's file has been replaced since it started. */
    char own[PATH_MAX];
    ssize_t size = readlink("/proc/self/exe", own, sizeof own);
    if (size < 0) {
        error_store_errno("cannot find %s: /proc/self/exe", name);
        return NULL;
    }
    for (int level = 0; level <= up; level++) {
        const char *slash = memrchr(own, '/', (size_t)size);
        size = slash ? slash - own : size;
    }
    return mem_format("%.*s/%s", (int)size, own, name);
}

bool program_start(pid_t *pid, const char *path, char *const *arguments, int output, int messages)
{
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) ||
        posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ||
        (messages == PROGRAM_NO_MESSAGES
             ? posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0)
             : posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO)))
        mem_exhausted();
    int failure = posix_spawn(pid, path, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (!failure)
        return true;
    *pid = 0;
    errno = failure;
    return false;
}

int program_wait(pid_t pid)
{
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}
