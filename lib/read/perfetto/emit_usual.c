/* The quickest way for ftrace events: a loop that makes no call. It writes what emit_ftrace.c
 * would, for as long as the events teach nothing new and all that they need is cached. */
#include "base/mem.h"
#include "kernel/trace_flags.h"
#include "read/perfetto/ftrace_state.h"
#include "read/perfetto/short_key.h"

/* The same tasks are woken, and the same interrupts taken, over and over. So the cells of short
 * bodies are remembered. */
enum { BODY_CELLS = 6, BODY_BITS = 11 };

/* The kernel's names of tasks are no longer. */
enum { COMM_ROOM = 16 };

struct known_body {
    struct short_key key;
    uint32_t numbers, strings;
    int32_t pid; /* of the task that it names, or 0 */
    uint16_t name;
    int64_t cells[BODY_CELLS];
};

/* NULL if such an event is not remembered. */
static ALWAYS_INLINE struct known_body *
find_body(const struct emitter *emitter, const struct plain_event *event, struct short_key *key)
{
    if (UNLIKELY(cursor_left(&event->body) > SHORT_KEY_LIMIT ||
                 event->number >= FTRACE_NUMBER_LIMIT))
        return NULL;
    *key =
        short_key_of(event->body, (uint64_t)emitter->epoch * FTRACE_NUMBER_LIMIT + event->number);
    return &emitter->bodies[short_key_slot(key, BODY_BITS)];
}

void emit_remember_body(struct emitter *emitter, const struct ftrace_kind *kind,
                        const struct plain_event *event, struct cells cells)
{
    if (kind->naming_count > 1 || kind->count > ENVELOPE_COUNT + BODY_CELLS)
        return;
    if (!emitter->bodies)
        emitter->bodies = mem_alloc(1 << BODY_BITS, sizeof *emitter->bodies);
    struct short_key key;
    struct known_body *body = find_body(emitter, event, &key);
    if (!body)
        return;
    *body = (struct known_body){key, cells.numbers, .strings = cells.strings};
    memcpy(body->cells, cells.at + ENVELOPE_COUNT, sizeof body->cells);
    if (kind->naming_count && names_a_task(kind, 0, cells)) {
        body->pid = (int32_t)cells.at[kind->namings->pid];
        body->name = (uint16_t)cells.at[kind->namings->name];
    }
}

/* One row being made. Each function that takes it returns false, or NULL, to give it up. */
struct usual_row {
    struct emitter *emitter;
    char *at;
    size_t cpu;
    uint64_t version; /* the key of a task with pid 0 */
    const struct cell_plan *plan;
};

/* NULL unless its ids are cached. */
static ALWAYS_INLINE const struct task_ids *cached_task(const struct usual_row *row, int32_t pid)
{
    const struct task_ids *task = &row->emitter->tasks[tasks_bucket(pid)];
    return LIKELY(task->key == (row->version | (uint32_t)pid)) ? task : NULL;
}

/* The same, and NULL if the name is news. */
static ALWAYS_INLINE const struct task_ids *named_task(const struct usual_row *row, int32_t pid,
                                                       uint16_t name)
{
    const struct task_ids *task = cached_task(row, pid);
    return LIKELY(task && (task->learned == name + 1U || !pid)) ? task : NULL;
}

static ALWAYS_INLINE bool put_number(const struct usual_row *row, size_t index, int64_t x)
{
    return LIKELY(row_slot_put(&row->plan->slots[index], row->at, (uint64_t)x));
}

static ALWAYS_INLINE bool put_id(const struct usual_row *row, size_t index, uint16_t id)
{
    store_u16(row->at + row->plan->slots[index].offset, id);
    return true;
}

static ALWAYS_INLINE bool put_text(const struct usual_row *row, size_t index,
                                   const struct cached_text *text)
{
    return LIKELY(text->epoch == row->emitter->epoch) && put_id(row, index, text->id);
}

/* Chooses the plan, and puts the envelope up to `_comm`, but for the time. */
static ALWAYS_INLINE bool begin(struct usual_row *row, uint32_t number, unsigned form, int32_t pid)
{
    const struct ftrace_kind *kind = row->emitter->kinds[number];
    const struct task_ids *own = cached_task(row, task_or_idle(pid, row->cpu));
    if (UNLIKELY(!kind || !own))
        return false;
    row->plan = kind->plans[form | own->form];
    return LIKELY(row->plan && row->plan->epoch == row->emitter->epoch) &&
           put_number(row, ENVELOPE_CPU, (int64_t)row->cpu) && put_number(row, ENVELOPE_PID, pid) &&
           (!own->tgid || put_number(row, ENVELOPE_TGID, own->tgid)) &&
           put_id(row, ENVELOPE_COMM, own->comm);
}

static ALWAYS_INLINE struct running_task *running_on(const struct usual_row *row)
{
    const struct emitter *emitter = row->emitter;
    return LIKELY(row->cpu < emitter->cpu_capacity && emitter->cpus[row->cpu].is_known)
               ? &emitter->cpus[row->cpu]
               : NULL;
}

static ALWAYS_INLINE bool put_switch(struct usual_row *row, const struct compact_event *event)
{
    int32_t pid = (int32_t)event->numbers[COMPACT_PID],
            prio = (int32_t)event->numbers[COMPACT_PRIO];
    const struct cached_text *name = event->name;
    const struct decoded_state *state =
        state_slot(row->emitter, (int64_t)event->numbers[COMPACT_STATE_OR_CPU]);
    const struct task_ids *next = named_task(row, pid, name->id);
    struct running_task *running = running_on(row);
    if (UNLIKELY(!next || !running || running->epoch != row->emitter->epoch ||
                 (uint64_t)state->number != event->numbers[COMPACT_STATE_OR_CPU] ||
                 name->text.size > COMM_ROOM))
        return false;
    if (!(begin(row, FTRACE_SWITCH, IS_COMPACT | next->form_as_next, running->pid) &&
          put_id(row, AT(SWITCH_PREV_COMM), running->id) &&
          put_number(row, AT(SWITCH_PREV_PID), running->pid) &&
          put_number(row, AT(SWITCH_PREV_PRIO), running->prio) &&
          put_text(row, AT(SWITCH_PREV_STATE), &state->letters) &&
          put_text(row, AT(SWITCH_NEXT_COMM), name) && put_number(row, AT(SWITCH_NEXT_PID), pid) &&
          put_number(row, AT(SWITCH_NEXT_PRIO), prio) &&
          (!next->tgid || (put_number(row, AT(SWITCH_NEXT_TGID), next->tgid) &&
                           put_id(row, AT(SWITCH_NEXT_PROCESS), next->process)))))
        return false;
    running->pid = pid;
    running->prio = prio;
    running->id = name->id;
    running->name_size = (uint8_t)name->text.size;
    memcpy(running->name, name->text.bytes, COMM_ROOM);
    return true;
}

static ALWAYS_INLINE bool put_waking(struct usual_row *row, const struct compact_event *event)
{
    int32_t pid = (int32_t)event->numbers[COMPACT_PID];
    uint64_t has_flags = event->numbers[COMPACT_FLAGS];
    uint8_t flags = (uint8_t)(has_flags - 1);
    const struct running_task *waker = running_on(row);
    return waker && named_task(row, pid, event->name->id) &&
           begin(row, FTRACE_WAKING, IS_COMPACT | (has_flags ? WITH_FLAGS : 0), waker->pid) &&
           (!has_flags || (put_text(row, ENVELOPE_CONTEXT, &row->emitter->contexts[flags]) &&
                           put_number(row, ENVELOPE_IRQS_OFF, trace_flags_irqs_off(flags)))) &&
           put_text(row, AT(WAKE_COMM), event->name) && put_number(row, AT(WAKE_PID), pid) &&
           put_number(row, AT(WAKE_PRIO), (int32_t)event->numbers[COMPACT_PRIO]) &&
           put_number(row, AT(WAKE_TARGET_CPU), (int32_t)event->numbers[COMPACT_STATE_OR_CPU]);
}

static ALWAYS_INLINE bool put_plain(struct usual_row *row, const struct plain_event *event)
{
    struct short_key key;
    const struct known_body *body =
        LIKELY(row->emitter->bodies && event->pid) ? find_body(row->emitter, event, &key) : NULL;
    if (UNLIKELY(!body || !short_key_equals(&body->key, &key)))
        return false;
    if ((body->pid && !named_task(row, body->pid, body->name)) ||
        !begin(row, event->number, 0, (int32_t)(event->pid - 1)) ||
        ((row->plan->numbers ^ body->numbers) | (row->plan->strings ^ body->strings)) >>
            ENVELOPE_COUNT)
        return false;
    size_t count = row->plan->count - ENVELOPE_COUNT;
#pragma GCC unroll 6
    for (size_t i = 0; i < BODY_CELLS; i++)
        if (i >= count || !put_number(row, ENVELOPE_COUNT + i, body->cells[i]))
            return i >= count;
    return true;
}

const struct merged_item *emit_usual(struct emitter *emitter, const struct merged_item *first,
                                     const char *end)
{
    struct writer *writer = emitter->feed->writer;
    const struct row_room room = writer_room(writer);
    const struct plain_times times = feed_plain_times(emitter->feed);
    const struct merged_item *item = first;
    struct usual_row row = {emitter, room.at, .version = emit_task_key(emitter, 0)};
    if (emitter->epoch != writer_epoch(writer))
        return first;
    for (int64_t least = times.least; (const char *)item < end && item->is_decoded;
         least = item++->ts) {
        row.cpu = item->cpu;
        if (UNLIKELY(item->ts < least || item->ts > times.most || row.at >= room.limit) ||
            !(item->kind == SORTED_FTRACE   ? put_plain(&row, &item->plain)
              : item->kind == SORTED_SWITCH ? put_switch(&row, &item->compact)
                                            : put_waking(&row, &item->compact)))
            break;
        store_u16(row.at, row.plan->id); /* and the time is the first field */
        store_u64(row.at + sizeof row.plan->id, (uint64_t)(item->ts - times.origin));
        row.at += row.plan->row_size;
    }
    writer_add_rows(writer, row.at);
    if (item != first)
        feed_admit_run(emitter->feed, item[-1].ts);
    return item;
}
