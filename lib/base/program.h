/* Finding and running the other programs of tk. */
#ifndef TK_BASE_PROGRAM_H
#define TK_BASE_PROGRAM_H

#include <stdbool.h>
#include <sys/types.h>

/* The path of `name` in the folder `up` levels above the one that holds this program, for free().
 * So it holds in the build folder and in an installation, wherever that is moved. NULL, with an
 * error, if this program's own path is not known. */
char *program_path(int up, const char *name);

enum { PROGRAM_NO_MESSAGES = -1 };

/* `output` and `messages` become its standard output and error. On failure `*pid` is 0 and errno is
 * set, for the caller to word the error. */
bool program_start(pid_t *pid, const char *path, char *const *arguments, int output, int messages);

/* Returns its status, as from waitpid. */
int program_wait(pid_t pid);

#endif
