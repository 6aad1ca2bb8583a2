#include "record/choice.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "read/payload/payload.h"

/* What tk-why needs, with frequency and idle states. No kernel has all of them. */
static const char *const default_patterns[] = {"sched_switch",       "sched_waking",
                                               "sched_wakeup",       "sched_wakeup_new",
                                               "sched_migrate_task", "sched_process_fork",
                                               "sched_process_exec", "sched_process_exit",
                                               "sched_process_free", "sched_blocked_reason",
                                               "task_newtask",       "task_rename",
                                               "irq_handler_*",      "softirq_entry",
                                               "softirq_exit",       "irq_vectors:*_entry",
                                               "irq_vectors:*_exit", "ipi_entry",
                                               "ipi_exit",           "nmi_handler",
                                               "cpu_frequency",      "cpu_idle"};

/* One line of available_events. */
struct available_event {
    const char *system, *name;
};

static bool is_match(const char *pattern, struct available_event event)
{
    size_t size = strcspn(pattern, ":/");
    if (!pattern[size])
        return !fnmatch(pattern, event.name, 0) || !fnmatch(pattern, event.system, 0);
    char *system = mem_copy(pattern, size);
    bool matches = !fnmatch(system, event.system, 0) && !fnmatch(pattern + size + 1, event.name, 0);
    free(system);
    return matches;
}

/* Cuts the text's lines of "system:name" into strings. */
static struct available_event *split_lines(char *text, size_t *count)
{
    struct available_event *events = NULL;
    size_t capacity = 0;
    for (char *line; (line = strsep(&text, "\n"));) {
        const char *system = strsep(&line, ":");
        if (!line)
            continue;
        GROW(events, capacity, *count + 1);
        events[(*count)++] = (struct available_event){system, line};
    }
    return events;
}

static bool check_pattern(const char *pattern, const struct available_event *events, size_t count)
{
    const char *colon = strpbrk(pattern, ":/");
    struct nearest nearest = {.name = colon ? colon + 1 : pattern};
    bool found = is_match(pattern, (struct available_event){"ftrace", MARKER_EVENT});
    for (size_t i = 0; !found && i < count; i++)
        found = is_match(pattern, events[i]);
    if (found)
        return true;
    for (size_t i = 0; i < count; i++) {
        nearest_offer(&nearest, events[i].name);
        if (!i || strcmp(events[i].system, events[i - 1].system) != 0)
            nearest_offer(&nearest, events[i].system);
    }
    struct buffer names = {0};
    if (nearest_describe(&nearest, &names))
        error_store("this kernel has no event '%s'; did you mean %s?", pattern,
                    buffer_text(&names));
    else
        error_store("this kernel has no event '%s'; available_events in tracefs lists them",
                    pattern);
    buffer_free(&names);
    return false;
}

bool choice_make(struct choice *choice, const struct tracefs *top, const struct list *patterns)
{
    struct buffer text = {0};
    size_t count = 0,
           pattern_count = patterns->count ? patterns->count : COUNT_OF(default_patterns);
    bool ok = tracefs_read(top, "available_events", &text);
    struct available_event *events = split_lines(text.data, &count);
    for (size_t i = 0; ok && i < patterns->count; i++)
        ok = check_pattern(patterns->items[i], events, count);
    for (size_t i = 0; ok && i < count; i++) {
        bool is_wanted = false;
        for (size_t j = 0; !is_wanted && j < pattern_count; j++)
            is_wanted =
                is_match(patterns->count ? patterns->items[j] : default_patterns[j], events[i]);
        if (!is_wanted && strcmp(events[i].name, "task_newtask") != 0 &&
            strcmp(events[i].name, "task_rename") != 0)
            continue;
        char *path = mem_format("%s/%s", events[i].system, events[i].name);
        list_add(is_wanted ? &choice->wanted : &choice->helpers, path, strlen(path));
        free(path);
    }
    free(events);
    buffer_free(&text);
    return ok;
}

/* The tracers' own events, such as markers, have no `enable` file, and old kernels lack some. */
static bool add_event(struct choice *choice, const struct tracefs *instance, const char *event,
                      enum catalogue_role role)
{
    struct buffer text = {0};
    char *format = mem_format("events/%s/format", event),
         *enable = mem_format("events/%s/enable", event);
    bool ok = tracefs_read(instance, format, &text);
    if (ok) {
        list_add(&choice->formats, text.data, text.size);
        catalogue_add(&choice->catalogue, span_of(choice->formats.items[choice->formats.count - 1]),
                      role);
    }
    ok = role == ROLE_FTRACE || (ok && tracefs_write(instance, enable, "1"));
    free(enable);
    free(format);
    buffer_free(&text);
    return ok;
}

bool choice_enable(struct choice *choice, const struct tracefs *instance)
{
    static const char *const printed[] = {"ftrace/print", "ftrace/bprint", "ftrace/bputs",
                                          "ftrace/raw_data"};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(printed); i++)
        ok = add_event(choice, instance, printed[i], ROLE_FTRACE);
    for (size_t i = 0; ok && i < choice->wanted.count; i++)
        ok = add_event(choice, instance, choice->wanted.items[i], ROLE_TRACEPOINT);
    for (size_t i = 0; ok && i < choice->helpers.count; i++)
        ok = add_event(choice, instance, choice->helpers.items[i], ROLE_HELPER);
    return ok;
}

void choice_free(struct choice *choice)
{
    list_free(&choice->wanted);
    list_free(&choice->helpers);
    list_free(&choice->formats);
    catalogue_free(&choice->catalogue);
}
