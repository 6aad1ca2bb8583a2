/* Starts and stops worker processes. */
#ifndef TK_READ_CTF_PROCESS_H
#define TK_READ_CTF_PROCESS_H

#include "base/input.h"

struct ctf_process {
    pid_t pid;           /* 0 if there is none */
    struct input *input; /* its standard output */
};

/* As many workers as `jobs`, or more if the limit on open files asks for it. */
size_t ctf_worker_count(int64_t jobs, size_t file_count);

/* Starts worker `index` of `count`. The kernel kills it when the calling thread ends. */
bool ctf_process_start(struct ctf_process *process, const char *path, size_t index, size_t count);

/* For a worker whose output ended too soon: waits for it, and sets an error that says why. */
void ctf_process_explain(struct ctf_process *process, const char *path);

/* Kills it and waits for it. Accepts a zeroed one. */
void ctf_process_stop(struct ctf_process *process);

#endif
