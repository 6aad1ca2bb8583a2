#include "why/records.h"

/* clang-format off */
const struct result_kind cause_kinds[] = {
    {"cause", 0,
     {{"_ts", HINT_TIME, 0}, {.name = "_cpu"}, TASK_COLUMNS, {.name = "prio"},
      {"start", HINT_TIME, 0}, {"dur", HINT_DURATION, 0}, {.name = "depth"}, {.name = "state"},
      {.name = "cause"}, {.name = "by"}, {.name = "by_pid"}, {.name = "by_prio"},
      {.name = "letter"}, {.name = "io_wait"}, {.name = "blocked_function"}, {.name = "idle_state"},
      {.name = "of"}, {.name = "of_name"}, {.name = "of_pid"}, {.name = "of_comm"},
      {"of_start", HINT_TIME, 0}, {"of_dur", HINT_DURATION, 0}}},
    {0},
};

const struct cause_words cause_words = {
    {LABEL("unknown"), LABEL("running"), LABEL("runnable"), LABEL("sleeping")},
    {LABEL("unknown"), LABEL("self"), LABEL("task"), LABEL("idle"), LABEL("hardirq"),
     LABEL("softirq"), LABEL("sleep")},
};
/* clang-format on */

void causes_write(struct results *results, struct cause_words *words,
                  const struct explanation *explanation, const struct processes *processes)
{
    const struct subject *subject = &explanation->subject;
    struct label *names = explanation->names;
    for (size_t i = 0; i < explanation->cause_count; i++) {
        const struct cause *cause = &explanation->causes[i];
        const struct chain_link *link = &explanation->links[cause->link];
        struct result_row row;
        result_begin(&row, results, 0);
        result_time(&row, cause->end);
        result_cpu(&row, cause->cpu);
        result_task(&row, link->pid, &names[cause->comm],
                    processes && processes->told ? processes_find(processes, link->pid).tgid
                                                 : NO_VALUE);
        result_number(&row, cause->prio != NO_PRIO, cause->prio);
        result_time(&row, cause->start);
        result_number(&row, true, time_subtract(cause->end, cause->start));
        result_number(&row, true, link->depth);
        result_label(&row, &words->states[cause->state]);
        result_label(&row, &words->kinds[cause->kind]);
        result_label(&row, &names[cause->by]);
        result_number(&row, cause->by_pid != NO_PID, cause->by_pid);
        result_number(&row, cause->by_prio != NO_PRIO, cause->by_prio);
        result_label(&row, &names[cause->letter]);
        result_number(&row, cause->io_wait >= 0, cause->io_wait);
        result_label(&row, &names[cause->function]);
        result_number(&row, cause->idle_state != NO_IDLE_STATE, cause->idle_state);
        result_number(&row, true, (int64_t)subject->number);
        result_label(&row, &names[subject->name]);
        result_number(&row, true, subject->pid);
        result_label(&row, &names[subject->comm]);
        result_time(&row, subject->start);
        result_number(&row, true, explanation_length(explanation));
        result_end(&row);
    }
}
