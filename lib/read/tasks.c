#include "read/tasks.h"

#include "base/number.h"

enum { KERNEL_NAME_LIMIT = 15 };

static const char *const naming_events[] = {"sched_switch",
                                            "sched_waking",
                                            "sched_wakeup",
                                            "sched_wakeup_new",
                                            "sched_process_fork",
                                            "sched_process_exit",
                                            "sched_migrate_task",
                                            "sched_stat_runtime",
                                            "task_newtask",
                                            "task_rename",
                                            NULL};

const struct naming_fields tasks_naming_fields[] = {
    {"prev_comm", "prev_pid"},     {"next_comm", "next_pid"},   {"comm", "pid"}, {"newcomm", "pid"},
    {"parent_comm", "parent_pid"}, {"child_comm", "child_pid"}, {NULL, NULL}};

bool tasks_event_names(struct span event)
{
    const char *const *name = naming_events;
    while (*name && !span_is(event, *name))
        name++;
    return *name;
}

static void start_generation(struct task_table *table)
{
    for (size_t i = table->map.count; i-- > 0;) {
        const struct known_task *task = int_map_at(&table->map, i);
        if (task->generation != table->generation && task->rank != NAME_SAVED) {
            int_map_remove(&table->map, table->map.keys[i]);
            table->forgotten++;
        }
    }
    table->generation++;
    table->mentioned = 0;
    /* Caches then miss once, so that the tasks which are still in use are mentioned again. */
    for (size_t i = 0; i < TASKS_BUCKET_COUNT; i++)
        table->changes[i]++;
}

struct known_task *tasks_learn(struct task_table *table, int64_t key, enum name_rank rank,
                               const char *name, size_t size)
{
    struct known_task *task = tasks_get(table, key);
    if (!task) {
        if (table->mentioned >= TASKS_GENERATION_SIZE)
            start_generation(table);
        table->map.value_size = sizeof *task;
        task = int_map_add(&table->map, key);
        task->generation = table->generation;
        table->mentioned += rank != NAME_SAVED;
    }
    size = MIN(size, TASKS_NAME_LIMIT);
    if (!size || rank < task->rank)
        return task;
    task->rank = (uint8_t)rank;
    if (size != task->name_size || memcmp(task->name, name, size) != 0) {
        memmove(task->name, name, size);
        memset(task->name + size, 0, TASKS_NAME_LIMIT - size);
        task->name_size = (uint8_t)size;
        table->changes[tasks_bucket(key)]++;
    }
    return task;
}

/* A name may hold a newline, and then goes on in a line with no pid. */
void tasks_learn_cmdlines(struct task_table *table, enum name_rank rank, struct span text)
{
    struct span name = {0};
    uint64_t pid = 0, number;
    while (!span_is_empty(text)) {
        struct span line = span_take_all(&text, is_not_newline);
        struct span digits = span_take_all(&line, is_digit);
        span_take(&text, "\n");
        if (parse_uint(digits.at, span_size(digits), &number) && number <= INT32_MAX &&
            span_take(&line, " ")) {
            pid = span_is(line, "<...>") ? 0 : number;
            name = line;
        } else if (pid && line.end - name.at <= KERNEL_NAME_LIMIT) {
            name.end = line.end;
        }
        if (pid)
            tasks_learn(table, (int64_t)pid, rank, name.at, span_size(name));
    }
}

void tasks_remove(struct task_table *table, int64_t key)
{
    int_map_remove(&table->map, key);
    table->changes[tasks_bucket(key)]++;
}

void tasks_free(struct task_table *table)
{
    int_map_free(&table->map);
}
