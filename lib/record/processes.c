#include "record/processes.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/mem.h"
#include "record/tracefs.h"

/* The fixed inode number of the initial pid namespace, whose pids trace events use. */
#define FIRST_PID_NAMESPACE 0xeffffffc

/* The name as trace events give it. /proc does not truncate a kernel thread's name, and appends a
 * kworker's current work. */
static struct span name_in_events(const char *text, size_t size)
{
    struct span name = {text, text + size};
    span_take_back(&name, "\n");
    if (span_begins(name, "kworker/") && !span_begins(name, "kworker/R"))
        name.end = text + strcspn(text, "-+\n");
    return (struct span){text, text + MIN(span_size(name), COMM_SIZE - 1)};
}

static void teach_threads(struct tracepoints *events, int32_t tgid, struct buffer *text)
{
    struct list threads = {0};
    char *folder = mem_format("%d/task", (int)tgid);
    tracefs_list(&proc_folder, folder, "", &threads);
    for (size_t i = 0; i < threads.count; i++) {
        char *file = mem_format("%s/%s/comm", folder, threads.items[i]);
        if (tracefs_read(&proc_folder, file, text))
            tracepoints_learn_task(events, (int32_t)strtol(threads.items[i], NULL, 10), tgid,
                                   NAME_LISTED, name_in_events(text->data, text->size));
        free(file);
    }
    free(folder);
    list_free(&threads);
}

void processes_teach(struct tracepoints *events)
{
    struct stat namespace;
    struct list names = {0};
    struct buffer text = {0};
    if (stat("/proc/self/ns/pid", &namespace) != 0 || namespace.st_ino == FIRST_PID_NAMESPACE)
        tracefs_list(&proc_folder, ".", "", &names);
    for (size_t i = 0; i < names.count; i++)
        if (is_digit(*names.items[i]))
            teach_threads(events, (int32_t)strtol(names.items[i], NULL, 10), &text);
    buffer_free(&text);
    list_free(&names);
}
