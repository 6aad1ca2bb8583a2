#include "record/instance.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/program.h"
#include "base/signals.h"

#define COPY_OPTION "options/copy_trace_marker"

/* An instance's name is the prefix and a pid. If it borrows the top-level buffer, a "loan" follows,
 * such as "+0+local": the top level's earlier tracing_on and clock. */
static const char *loan_in(const char *name)
{
    return strchr(name, '+');
}

static bool has_no_tracer(const struct tracefs *top)
{
    return tracefs_contains(top, "current_tracer", "nop\n") &&
           tracefs_contains(top, "events/enable", "0");
}

bool instance_may_read_top(const struct tracefs *top)
{
    return has_no_tracer(top) && tracefs_contains(top, "trace_clock", "[mono]");
}

/* Changing the clock empties the buffer, which must not cost anyone a trace. */
static bool holds_only_markers(const struct tracefs *top)
{
    int fd = tracefs_open(top, "trace");
    FILE *trace = fd < 0 ? NULL : fdopen(fd, "r");
    char *line = NULL;
    size_t room = 0;
    bool only = trace;
    while (only && getline(&line, &room, trace) > 0)
        only = *line == '#' || strstr(line, "tracing_mark_write") || !strstr(line, ": ");
    free(line);
    if (trace)
        fclose(trace);
    return only;
}

static bool is_unused(const struct tracefs *top)
{
    return has_no_tracer(top) && holds_only_markers(top);
}

/* Removes the instances that no process holds. `*loan` becomes that of one which stays, or NULL. */
static bool sweep(const struct tracefs *top, char **loan)
{
    struct list names = {0};
    const char *ended = NULL, *lasting = NULL;
    tracefs_list(top, "instances", INSTANCE_PREFIX, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *path = mem_format("%s/instances/%s", top->path, names.items[i]);
        char *spool = mem_format("%s/%s", run_folder.path, names.items[i]);
        bool is_gone = rmdir(path) == 0;
        if (is_gone)
            unlink(spool);
        if (loan_in(names.items[i]))
            *(is_gone ? &ended : &lasting) = loan_in(names.items[i]);
        free(spool);
        free(path);
    }
    bool ok = true;
    if (ended && !lasting && loan_in(ended + 1) && instance_may_read_top(top) && is_unused(top))
        ok = tracefs_write(top, "tracing_on", ended[1] == '0' ? "0" : "1") &&
             tracefs_write(top, "trace_clock", loan_in(ended + 1) + 1);
    *loan = lasting ? mem_string(lasting) : NULL;
    list_free(&names);
    return ok;
}

/* The kernel may take a moment to let go of the files of a process that has died. */
static bool clean_up(const struct instance *instance)
{
    enum { TRIES = 50, PAUSE_MS = 20 };
    for (int i = 0; i < TRIES; i++, poll(NULL, 0, PAUSE_MS)) {
        char *loan = NULL;
        int lock = tracefs_lock(instance->top, "instances");
        bool ok = lock >= 0 && sweep(instance->top, &loan);
        free(loan);
        if (lock >= 0)
            tracefs_unlock(lock);
        if (!ok || access(instance->folder.path, F_OK) != 0)
            return ok;
    }
    return error_set("cannot remove %s, which another program has open", instance->folder.path);
}

/* The child has a session of its own and takes no signal, so that it outlives the recorder. */
static bool start_cleaner(struct instance *instance, int lock)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_errno("cannot make a pipe");
    sigset_t previous = signals_block();
    instance->cleaner = fork();
    if (!instance->cleaner) {
        char nothing;
        setsid();
        close(lock);
        close(ends[1]);
        _exit(read(ends[0], &nothing, 1) < 0 || !clean_up(instance));
    }
    bool ok = instance->cleaner > 0 || error_errno("cannot start a process");
    signals_restore(&previous);
    close(ends[0]);
    instance->lifeline = ends[1];
    return ok;
}

/* NULL if the top-level buffer is not to be had. */
static char *new_loan(const struct tracefs *top)
{
    struct buffer clocks = {0};
    const char *clock = is_unused(top) && tracefs_read(top, "trace_clock", &clocks)
                            ? strchr(clocks.data, '[')
                            : NULL;
    char *loan = clock ? mem_format("+%d+%.*s", tracefs_contains(top, "tracing_on", "1"),
                                    (int)strcspn(clock + 1, "]"), clock + 1)
                       : NULL;
    buffer_free(&clocks);
    return loan;
}

/* An instance inherits the top level's options, whatever another tracer has made of them. */
static bool set_up(const struct tracefs *folder)
{
    static const char *const options[][2] = {{"options/overwrite", "1"},
                                             {"options/markers", "1"},
                                             {COPY_OPTION, "1"},
                                             {"options/stacktrace", "0"},
                                             {"options/userstacktrace", "0"}};
    bool ok =
        tracefs_write(folder, "tracing_on", "0") && tracefs_write(folder, "trace_clock", "mono");
    for (size_t i = 0; ok && i < COUNT_OF(options); i++)
        ok = !tracefs_has(folder, options[i][0]) ||
             tracefs_write(folder, options[i][0], options[i][1]);
    return ok;
}

static bool create_locked(struct instance *instance, int lock)
{
    const struct tracefs *top = instance->top;
    char *loan;
    bool ok = sweep(top, &loan), is_first = !loan, can_copy = tracefs_has(top, COPY_OPTION);
    if (is_first && !can_copy)
        loan = new_loan(top);
    /* Borrowers pass markers on to each other through /run. */
    instance->borrows_top = loan && (is_first || access(run_folder.path, W_OK) == 0);
    instance->name =
        mem_format(INSTANCE_PREFIX "%d%s", (int)getpid(), instance->borrows_top ? loan : "");
    instance->folder.path = mem_format("%s/instances/%s", top->path, instance->name);
    if (ok && !can_copy && !instance->borrows_top)
        report_warning(
            loan ? "markers are left out, since another recorder has them; make /run writable to "
                   "share them"
                 : "markers are left out, since they go to a buffer that another tracer has; "
                   "to free it, run 'echo nop > current_tracer; echo > set_event; echo > trace' in "
                   "tracefs");
    free(loan);
    if (!ok || !start_cleaner(instance, lock))
        return false;
    if (mkdir(instance->folder.path, 0750) != 0)
        return error_errno("cannot make %s", instance->folder.path);
    instance->hold = tracefs_open(&instance->folder, "tracing_on");
    return instance->hold >= 0 && set_up(&instance->folder) &&
           (!is_first || !instance->borrows_top ||
            (tracefs_write(top, "trace_clock", "mono") && tracefs_write(top, "tracing_on", "1")));
}

bool instance_create(struct instance *instance, const struct tracefs *top)
{
    *instance = (struct instance){.top = top, .hold = -1, .lifeline = -1};
    int lock = tracefs_lock(top, "instances");
    if (lock < 0)
        return false;
    bool ok = create_locked(instance, lock);
    tracefs_unlock(lock);
    return ok;
}

bool instance_remove(struct instance *instance)
{
    if (instance->hold >= 0)
        close(instance->hold);
    if (instance->lifeline >= 0)
        close(instance->lifeline);
    /* If the child has failed or was killed, its work is done here. */
    bool ok = instance->cleaner <= 0 || !program_wait(instance->cleaner) || clean_up(instance);
    tracefs_free(&instance->folder);
    free(instance->name);
    return ok;
}
