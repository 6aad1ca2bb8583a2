/* The CPUs of an LTTng kernel trace: which task runs on each, for events that have no context to
 * say so, and whether each has its stream files. Other traces are left alone. */
#ifndef TK_READ_CTF_CPUS_H
#define TK_READ_CTF_CPUS_H

#include "read/ctf/classes.h"
#include "stream/loss.h"

/* Call it for every stream before the first event. `path` is one of its files. */
void ctf_cpus_add_stream(struct ctf_trace *trace, const char *path, uint64_t channel,
                         struct value number);

/* Takes each event whose class `concerns_cpus` or `has_virtual_tid`, in time order, and gives it
 * the running task by ctf_fill_task. The name lasts until the next call. Fails, though only once
 * for each CPU, if the event shows that a stream file is missing. */
bool ctf_cpus_follow(const struct ctf_class *class, struct value *values);

/* Whether the last switch gave the CPU to that task. If that is the event's `vtid`, then
 * `has_virtual_tid` alone is no reason to call ctf_cpus_follow. */
bool ctf_cpus_is_running(const struct ctf_trace *trace, int64_t number, int64_t tid);

void ctf_cpus_lose(struct ctf_trace *trace, const struct loss *loss);

/* Fails if one channel lacks a CPU that another has. */
bool ctf_cpus_check(const struct ctf_trace *trace);

void ctf_cpus_free(struct ctf_trace *trace);

#endif
