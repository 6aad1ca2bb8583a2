#include "read/text/process_dump.h"

#include <inttypes.h>

static const struct counter_kind late_dumps = {
    "late_process_dumps", "lists of processes left out because they follow the events", true};

static int32_t take_pid(struct span *text)
{
    struct value pid = text_to_integer(span_take_token(text));
    return pid.kind == VALUE_INT && pid.i > 0 && pid.i <= INT32_MAX ? (int32_t)pid.i : 0;
}

/* USER PID PPID VSZ RSS WCHAN PC S NAME COMM. Old devices lack COMM, and have no title for S. */
static void read_process(struct task_table *tasks, int32_t pid, struct span rest)
{
    for (struct span token = rest;
         !span_is_empty(token) && (span_size(token) > 1 || !is_letter(*token.at));)
        token = span_take_token(&rest);
    struct span name = span_take_token(&rest);
    if (!span_is_empty(name))
        tasks_learn(tasks, tasks_key(0, pid, true), NAME_LISTED, name.at, span_size(name));
}

/* USER PID TID CMD */
static void read_thread(struct task_table *tasks, int32_t tgid, struct span rest)
{
    int32_t pid = take_pid(&rest);
    struct span name = span_trim(rest);
    size_t size = MIN(span_size(name), SHORT_TEXT_LIMIT);
    if (pid)
        tasks_learn(tasks, pid, NAME_LISTED, name.at, size)->tgid = tgid;
}

bool process_dump_read(struct text_reader *reader, struct span text)
{
    if (span_is(span_trim(text), PROCESS_DUMP_TITLE)) {
        reader->dump_table = DUMP_OF_PROCESSES;
        counters_add_at(reader->feed->counters, &late_dumps, reader->previous.traits != 0,
                        "%s:%" PRIu64, reader->name, reader->line_number);
        return true;
    }
    if (!reader->dump_table)
        return false;
    if (span_is(span_take_token(&text), "USER")) {
        reader->dump_table = span_find(text, " TID ") ? DUMP_OF_THREADS : DUMP_OF_PROCESSES;
        return true;
    }
    int32_t pid = take_pid(&text);
    if (pid && !reader->previous.traits) {
        (reader->dump_table == DUMP_OF_THREADS ? read_thread : read_process)(&reader->tasks, pid,
                                                                             text);
        reader->knows_tgids |= reader->dump_table == DUMP_OF_THREADS;
    }
    return pid;
}

void process_dump_add_fields(struct text_reader *reader)
{
    struct fields *fields = &reader->fields;
    const struct text_field *pid = fields_find(fields, "next_pid");
    const struct known_task *task = pid && pid->value.kind == VALUE_INT
                                        ? tasks_get(&reader->tasks, (uint32_t)pid->value.u)
                                        : NULL;
    if (!task || !task->tgid || fields->count + 2 > PAYLOAD_FIELD_LIMIT)
        return;
    fields_add(fields, span_of("next_tgid"), value_int(task->tgid));
    fields_add(fields, span_of("next_process"),
               tasks_name_of(tasks_get(&reader->tasks, tasks_key(0, task->tgid, true))));
}
