/* invent SHAPE: makes up a trace of an awkward shape. It goes to standard output as the kernel's
 * text, and to the files cpu0, cpu1, ... as ring buffer pages. inputs.py describes the same events,
 * in the same order, to make a trace.dat of them. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"

enum { SWITCH = 1, WAKING, WAKEUP, WAKEUP_NEW, FORK, EXIT, ENTRY, LEAVE, PRINT, FIRST_OTHER };
enum { CPU_LIMIT = 256, PAGE = 4096, PAGE_HEADER = 16, NAME_SIZE = 16, MARK_WRITE = 0xc200 };
enum { EVENTS = 2000000, TASKS = 1000000, OTHER_TYPES = 500, FIRST_PID = 1000 };
enum { SLEEPING = 1, DEAD = 16 };

struct task {
    unsigned pid;
    char name[NAME_SIZE];
};

static struct cpu {
    unsigned number;
    struct task running;
    FILE *file;
    uint64_t time;
    size_t used;
    char page[PAGE];
} cpus[CPU_LIMIT], *cpu;

static uint64_t now = 100000000000;
static unsigned event_count;
static struct buffer event;

static unsigned below(unsigned limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)((state >> 32) * limit >> 32);
}

static struct task task_numbered(unsigned number)
{
    struct task task = {.pid = FIRST_PID + number};
    snprintf(task.name, sizeof task.name, "job/%u", number);
    return task;
}

static void turn_page(void)
{
    store_u64(cpu->page + 8, cpu->used);
    fwrite(cpu->page, PAGE, 1, cpu->file);
    memset(cpu->page, 0, PAGE);
    cpu->used = 0;
}

static void begin(unsigned id, const char *name)
{
    now += (uint64_t)(1 + below(9)) * 1000;
    event_count++;
    printf("%16s-%-7u [%03u] d..2. %5u.%06u: %s: ", cpu->running.pid ? cpu->running.name : "<idle>",
           cpu->running.pid, cpu->number, (unsigned)(now / 1000000000),
           (unsigned)(now / 1000 % 1000000), name);
    event.size = 0;
    buffer_add_u32(&event, id | 1U << 16 | 2U << 24);
    buffer_add_u32(&event, cpu->running.pid);
}

static void end(void)
{
    while (event.size % 4)
        buffer_add_byte(&event, 0);
    if (cpu->used &&
        (PAGE_HEADER + cpu->used + 4 + event.size > PAGE || now - cpu->time >= 1 << 27))
        turn_page();
    if (!cpu->used)
        store_u64(cpu->page, cpu->time = now);
    char *at = cpu->page + PAGE_HEADER + cpu->used;
    store_u32(at, (uint32_t)((now - cpu->time) << 5 | event.size / 4));
    memcpy(at + 4, event.data, event.size);
    cpu->used += 4 + event.size;
    cpu->time = now;
}

static void add_task(const char *prefix, const struct task *task, const char *after)
{
    printf("%scomm=%s %spid=%u%s", prefix, task->name, prefix, task->pid, after);
    buffer_add(&event, task->name, NAME_SIZE);
    buffer_add_u32(&event, task->pid);
}

static void wake(unsigned id, const char *name, const struct task *task)
{
    begin(id, name);
    add_task("", task, " prio=120 target_cpu=");
    printf("%03u\n", cpu->number);
    buffer_add_u32(&event, 120);
    buffer_add_u32(&event, cpu->number);
    end();
}

static void switch_to(struct task next, unsigned state)
{
    state = cpu->running.pid ? state : 0;
    begin(SWITCH, "sched_switch");
    add_task("prev_", &cpu->running, " prev_prio=120 prev_state=");
    printf("%c ==> ", state == DEAD ? 'X' : "RS"[state]);
    buffer_add_u32(&event, 120);
    buffer_add_u64(&event, state);
    add_task("next_", &next, " next_prio=120\n");
    buffer_add_u32(&event, 120);
    end();
    cpu->running = next;
}

static void softirq(void)
{
    for (unsigned id = ENTRY; id <= LEAVE; id++) {
        begin(id, id == ENTRY ? "softirq_entry" : "softirq_exit");
        puts("vec=1 [action=TIMER]");
        buffer_add_u32(&event, 1);
        end();
    }
}

/* Each CPU has 16 tasks, which take turns. */
static void schedule(void)
{
    struct task next = task_numbered(cpu->number * 16 + below(16));
    if (next.pid == cpu->running.pid) {
        softirq();
        return;
    }
    wake(WAKING, "sched_waking", &next);
    wake(WAKEUP, "sched_wakeup", &next);
    switch_to(next, SLEEPING);
}

/* Each CPU has 1000 tasks, which are woken as soon as they have slept. */
static void queue_up(void)
{
    struct task previous = cpu->running, next = task_numbered(cpu->number * 1000 + below(1000));
    if (next.pid == previous.pid) {
        softirq();
        return;
    }
    switch_to(next, SLEEPING);
    if (previous.pid) {
        wake(WAKING, "sched_waking", &previous);
        wake(WAKEUP, "sched_wakeup", &previous);
    }
}

static void mark(const char *before, unsigned number, const char *after)
{
    begin(PRINT, "tracing_mark_write");
    buffer_add_u64(&event, MARK_WRITE);
    size_t start = event.size;
    if (before[1] == '|')
        buffer_format(&event, "%c|%u", *before++, cpu->running.pid);
    buffer_format(&event, "%s%u%s\n", before, number, after);
    fputs(buffer_text(&event) + start, stdout);
    buffer_add_byte(&event, 0);
    end();
}

/* Every task has a pid and a name of its own, starts the next, and dies. Some write markers. */
static void live_briefly(void)
{
    static unsigned born;
    struct task child = task_numbered(born++);
    begin(FORK, "sched_process_fork");
    add_task("", &cpu->running, " ");
    add_task("child_", &child, "\n");
    end();
    wake(WAKEUP_NEW, "sched_wakeup_new", &child);
    if (cpu->running.pid) {
        begin(EXIT, "sched_process_exit");
        add_task("", &cpu->running, " prio=120\n");
        buffer_add_u32(&event, 120);
        end();
    }
    switch_to(child, DEAD);
    if (born % 16 == 0) {
        mark("B|step ", 1, "");
        softirq();
        mark("E|step ", 1, "");
    }
}

static void write_markers(void)
{
    schedule();
    for (int i = 0; i < 4; i++) {
        unsigned number = event_count;
        mark("B|Choreographer#doFrame ", number, "");
        mark("S|upload of texture ", number, "|7");
        mark("request ", number, " was served from the cache");
        mark("frame: number=", number, " late=0");
        mark("F|upload of texture ", number, "|7");
        mark("E|Choreographer#doFrame ", number, "");
    }
}

static void write_other_types(void)
{
    schedule();
    for (int i = 0; i < 12; i++) {
        unsigned type = below(OTHER_TYPES), level = below(1U << below(31));
        char name[32];
        snprintf(name, sizeof name, "driver_event_%u", type);
        begin(FIRST_OTHER + type, name);
        printf("unit=%u level_%u=%u mode=%s\n", cpu->number, type % 50, level,
               i % 2 ? "on" : "off");
        buffer_add_u32(&event, cpu->number);
        buffer_add_u32(&event, level);
        buffer_add(&event, i % 2 ? "on\0" : "off", 4);
        end();
    }
}

static const struct shape {
    const char *name;
    unsigned cpus, events;
    void (*step)(void);
} shapes[] = {
    {"cpus", CPU_LIMIT, EVENTS, schedule}, {"tasks", 4, TASKS * 4 + TASKS / 4, live_briefly},
    {"markers", 4, EVENTS, write_markers}, {"types", 4, EVENTS, write_other_types},
    {"queues", 4, EVENTS, queue_up},       {0},
};

int main(int argc, char **argv)
{
    const struct shape *shape = shapes;
    while (argc == 2 && shape->name && strcmp(shape->name, argv[1]) != 0)
        shape++;
    if (argc != 2 || !shape->name)
        errx(2, "usage: invent cpus|tasks|markers|types|queues");
    for (unsigned i = 0; i < shape->cpus; i++) {
        char path[16];
        snprintf(path, sizeof path, "cpu%u", i);
        snprintf(cpus[i].running.name, NAME_SIZE, "swapper/%u", i % CPU_LIMIT);
        cpus[i].number = i;
        cpus[i].file = fopen(path, "wb");
        if (!cpus[i].file)
            err(1, "%s", path);
    }
    puts("# tracer: nop");
    while (event_count < shape->events) {
        cpu = &cpus[below(shape->cpus)];
        shape->step();
    }
    for (cpu = cpus; cpu < cpus + shape->cpus; cpu++) {
        turn_page();
        if (ferror(cpu->file) || fclose(cpu->file))
            err(1, "cpu%u", cpu->number);
    }
    return ferror(stdout) || fflush(stdout);
}
