#include "read/text/fast/slots.h"

#include "base/mem.h"
#include "read/text/fast/rows.h"

enum { ENVELOPE_ROOM = 16, FIELDS_ROOM = 32 };

/* In these two, `form` is that of a struct row_layout, or 0 if the bytes are not known. */

struct head_bytes {
    uint64_t form;
    char envelope[ENVELOPE_ROOM];
};

struct body_bytes {
    _Alignas(CACHE_LINE) uint64_t form;
    /* The buckets of the tasks that it names. While those do not change, the names are known. */
    uint32_t changes[2];
    uint16_t tasks[2];
    uint16_t type_id, fields_offset, row_size;
    bool has_narrow_pid;
    char fields[FIELDS_ROOM];
};

struct slots {
    struct body_bytes body_bytes[PASSING_BODY + 1];
    /* Two of each: an event that only the idle task gives has a one-byte pid, and others do not. */
    struct head_bytes head_bytes[PASSING_HEAD + 1][2];
    struct short_head heads[PASSING_HEAD + 1];
    uint64_t bodies[PASSING_BODY][BODY_SLOT_SIZE / sizeof(uint64_t)];
    struct string_cache strings;
};

struct slots *slots_new(void)
{
    return mem_alloc_aligned(sizeof(struct slots));
}

static void keep_bytes(struct slots *slots, struct line_entry entry,
                       const struct text_reader *reader, const struct body *body,
                       const struct row_layout *layout)
{
    const struct type *type = layout->type;
    const char *row = writer_room(reader->feed->writer).at - type->row_size;
    if (layout->fields_offset > ROW_ENVELOPE_OFFSET + ENVELOPE_ROOM ||
        type->row_size > layout->fields_offset + FIELDS_ROOM)
        return;
    struct head_bytes *head = &slots->head_bytes[entry.head][layout->has_narrow_pid];
    head->form = layout->envelope_form;
    memcpy(head->envelope, row + ROW_ENVELOPE_OFFSET, ENVELOPE_ROOM);

    const struct naming *naming = &body->template->naming;
    struct body_bytes *bytes = &slots->body_bytes[entry.body];
    bytes->form = layout->envelope_form;
    bytes->has_narrow_pid = layout->has_narrow_pid;
    bytes->type_id = type->id;
    bytes->fields_offset = (uint16_t)layout->fields_offset;
    bytes->row_size = type->row_size;
    memcpy(bytes->fields, row + layout->fields_offset, FIELDS_ROOM);
    for (size_t i = 0; i < COUNT_OF(bytes->tasks); i++) {
        bytes->tasks[i] =
            i < naming->count
                ? (uint16_t)tasks_bucket((uint32_t)body->integers[naming->pairs[i].pid])
                : TASKS_BUCKET_COUNT;
        bytes->changes[i] = reader->tasks.changes[bytes->tasks[i]];
    }
}

static ALWAYS_INLINE bool names_are_current(const struct task_table *tasks,
                                            const struct body_bytes *body)
{
    return !((tasks->changes[body->tasks[0]] ^ body->changes[0]) |
             (tasks->changes[body->tasks[1]] ^ body->changes[1]));
}

/* Does what rows_put would, for as long as each line repeats what is known and is in the window and
 * in order. A row must just have been written, and nothing be held back. Returns where it stopped.
 */
static const char *put_repeats(const struct slots *slots, struct text_reader *reader,
                               struct span entries)
{
    const struct line_entry *first = (const struct line_entry *)entries.at, *entry = first;
    struct feed *feed = reader->feed;
    const struct row_room room = writer_room(feed->writer);
    const struct plain_times times = feed_plain_times(feed);
    const unsigned epoch = writer_epoch(feed->writer);
    const struct line_entry *end =
        first + MIN(span_size(entries) / sizeof *entry, reader->gaps.due - reader->line_number);
    char *row = room.at;
    int64_t admitted = times.least;
    for (; entry < end && !entry->attached && row < room.limit; entry++) {
        const struct body_bytes *body = &slots->body_bytes[entry->body];
        const struct head_bytes head = slots->head_bytes[entry->head][body->has_narrow_pid];
        const int64_t ts = entry->ts;
        if (head.form != body->form || head.form >> 32 != epoch || ts < admitted ||
            ts > times.most || !names_are_current(&reader->tasks, body))
            break;
        char *fields = row + body->fields_offset, *next = row + body->row_size;
        store_u16(row, body->type_id);
        store_u64(row + ROW_TIME_OFFSET, (uint64_t)(ts - times.origin));
        memcpy(row + ROW_ENVELOPE_OFFSET, head.envelope, ENVELOPE_ROOM);
        memcpy(fields, body->fields, FIELDS_ROOM);
        admitted = ts;
        row = next;
    }
    if (entry != first) {
        writer_add_rows(feed->writer, row);
        feed_admit_run(feed, admitted);
        reader->line_number += (uint64_t)(entry - first);
        reader->previous = slots->heads[entry[-1].head].head;
        reader->previous.ts = admitted;
        reader->previous_comm = slots->heads[entry[-1].head].comm;
    }
    return (const char *)entry;
}

static const void *take(struct span *entries, size_t size)
{
    entries->at += size;
    return entries->at - size;
}

static const struct body *take_body(struct slots *slots, struct line_entry entry,
                                    struct span *entries)
{
    if (!(entry.attached & WITH_BODY))
        return (const struct body *)slots->bodies[entry.body];
    const struct body *body = (const struct body *)entries->at;
    entries->at += body->template->body_size;
    slots->body_bytes[entry.body].form = 0;
    if (entry.body != PASSING_BODY)
        memcpy(slots->bodies[entry.body], body, BODY_SLOT_SIZE);
    return body;
}

struct span slots_put(struct slots *slots, struct text_reader *reader, struct span *entries)
{
    while (!span_is_empty(*entries)) {
        const struct line_entry entry = *(const struct line_entry *)take(entries, sizeof entry);
        struct short_head *head = &slots->heads[entry.head];
        if (entry.attached & WITH_HEAD) {
            memcpy(head, take(entries, sizeof *head), sizeof *head);
            reader_complete_head(reader, &head->head);
            memset(slots->head_bytes[entry.head], 0, sizeof *slots->head_bytes);
        }
        if (entry.attached & WITH_LINES)
            return *(const struct span *)take(entries, sizeof(struct span));
        const struct body *body = take_body(slots, entry, entries);
        head->head.ts = entry.ts;
        const struct row_layout *layout = rows_put(reader, &slots->strings, head, body);
        if (layout && !reader->waiting) {
            keep_bytes(slots, entry, reader, body, layout);
            entries->at = put_repeats(slots, reader, *entries);
        }
    }
    return (struct span){0};
}
