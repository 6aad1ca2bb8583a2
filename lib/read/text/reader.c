#include "read/text/reader.h"

void reader_complete_head(struct text_reader *reader, struct head *head)
{
    /* The osnoise tracer prints a legend of seven flags over the usual five. */
    if (reader->flag_count == 5 && reader->context_column == 4)
        head->preempt_count = head->lazy_preempt_count;
    const struct known_task *task = reader->knows_tgids && !(head->traits & HEAD_HAS_TGID)
                                        ? tasks_get(&reader->tasks, head->pid)
                                        : NULL;
    if (task && task->tgid) {
        head->tgid = task->tgid;
        head->traits |= HEAD_HAS_TGID;
    }
}

void reader_envelope(struct text_reader *reader, const struct line *line, struct value *envelope)
{
    head_envelope(&line->head, line->comm, envelope);
    if (!head_wants_name(&line->head))
        return;
    struct span name = comm_find(&reader->tasks, &line->head, line->comm);
    if (!span_is_empty(name))
        envelope[ENVELOPE_COMM] = span_value(name);
}

void reader_put(struct text_reader *reader, const struct line *line, struct span event)
{
    struct value envelope[ENVELOPE_COUNT];
    reader_envelope(reader, line, envelope);
    payloads_put(reader->payloads, envelope, event, &reader->fields);
}
