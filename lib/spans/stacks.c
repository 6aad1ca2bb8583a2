#include "spans/stacks.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/number.h"

enum { OPEN_LIMIT = 1 << 18, NAME_SIZE_LIMIT = 64 << 20 };

/* Frames are used again, with their buffers, so that no record allocates. */
struct frame {
    struct stack *stack; /* NULL while it is spare */
    struct frame *below;
    size_t index, next_spare;
    bool timed, is_softirq;
    int64_t start, depth;
    int64_t resumed, self; /* when it last came to the top, and its time there before that */
    int64_t children;      /* their time by the kernel's own measure */
    struct value cpu, pid, tgid, mark, deadline;
    struct buffer texts; /* comm, name and category, packed */
};

struct stack {
    enum nest nest;
    struct frame *top;
    struct label state;
};

const struct label state_running = {.text = "Running", .size = 7, .known = true};

void stacks_init(struct stacks *stacks, struct results *results)
{
    *stacks = (struct stacks){.results = results, .by_track = MAP_OF(struct stack)};
}

static const struct buffer *key_of(struct stacks *stacks, struct track track)
{
    struct buffer *key = &stacks->key;
    key->size = 0;
    buffer_add_byte(key, (int)track.nest);
    buffer_add_u64(key, (uint64_t)track.id);
    buffer_add_u64(key, (uint64_t)track.extra);
    value_pack(key, track.name);
    return key;
}

static struct stack *find(struct stacks *stacks, struct track track)
{
    const struct buffer *key = key_of(stacks, track);
    return map_find(&stacks->by_track, key->data, key->size);
}

/* Whether its slices are written as pieces of self time, one for each thread state. */
static bool is_split(const struct stacks *stacks, const struct stack *stack)
{
    return stacks->results->options.by_state && stack->nest <= NEST_THREAD_TRACK;
}

static void write_frame(struct stacks *stacks, const struct frame *frame, struct span *span)
{
    static const char *const sorts[] = {"marker", "function", "track_event", "track_event",
                                        "async"};
    enum nest nest = frame->stack->nest;
    const char *texts = frame->texts.data;
    span->at[SPAN_COMM] = value_unpack(&texts);
    span->at[SPAN_NAME] = value_unpack(&texts);
    span->at[SPAN_CATEGORY] = value_unpack(&texts);
    span->at[SPAN_CPU] = frame->cpu;
    span->at[SPAN_PID] = frame->pid;
    span->at[SPAN_TGID] = frame->tgid;
    span->at[SPAN_DEPTH] = value_int(frame->depth);
    span->at[SPAN_NUMBER] = frame->mark;
    span->at[SPAN_SORT] = nest != NEST_IRQ    ? value_text(sorts[nest])
                          : frame->is_softirq ? context_names[CONTEXT_SOFTIRQ]
                                              : context_names[CONTEXT_HARDIRQ];
    results_put(stacks->results, nest == NEST_IRQ ? SPAN_IRQ : SPAN_SLICE, span);
}

/* Gives the top frame the time since it came to the top. */
static void settle(struct stacks *stacks, const struct stack *stack, int64_t now,
                   enum ending ending)
{
    struct frame *frame = stack->top;
    if (!frame || !frame->timed || now <= frame->resumed)
        return;
    frame->self = time_add(frame->self, time_subtract(now, frame->resumed));
    if (is_split(stacks, stack)) {
        struct span span = {0};
        results_time(stacks->results, &span, frame->resumed, now, ending);
        span.at[SPAN_SELF] = span.at[SPAN_DUR];
        span.at[SPAN_STATE] = label_value(&stack->state);
        write_frame(stacks, frame, &span);
    }
    frame->resumed = now;
}

static void write_until(struct stacks *stacks, struct frame *frame, int64_t now, enum ending ending)
{
    struct span span = {.at[SPAN_SELF] = value_int(frame->self)};
    if (is_split(stacks, frame->stack) || !frame->timed ||
        !results_time(stacks->results, &span, frame->start, now, ending))
        return;
    write_frame(stacks, frame, &span);
    frame->start = now;
    frame->self = 0;
}

/* A function's own duration is finer than the times of text, and is there when they are not. */
static void write_measured(struct stacks *stacks, struct frame *frame, const struct edge *edge)
{
    int64_t dur = MAX(edge->dur.i, 0);
    struct span span = {.at[SPAN_DUR] = value_int(dur), .at[SPAN_OPEN] = value_int(0)};
    if (edge->ts.kind)
        results_time(stacks->results, &span, time_subtract(edge->ts.i, dur), edge->ts.i,
                     ENDS_WHOLE);
    span.at[SPAN_SELF] = value_int(MAX(dur - frame->children, 0));
    write_frame(stacks, frame, &span);
}

static struct frame *push(struct stacks *stacks, struct stack *stack)
{
    if (!stacks->spare) {
        GROW(stacks->frames, stacks->frame_capacity, stacks->frame_count + 1);
        stacks->frames[stacks->frame_count] = NEW(struct frame);
        stacks->spare = ++stacks->frame_count;
    }
    struct frame *frame = stacks->frames[stacks->spare - 1];
    size_t next = frame->next_spare;
    *frame = (struct frame){
        .stack = stack, .below = stack->top, .index = stacks->spare - 1, .texts = frame->texts};
    frame->texts.size = 0;
    stacks->spare = next;
    return stack->top = frame;
}

static void pop(struct stacks *stacks, struct stack *stack, struct value now)
{
    struct frame *frame = stack->top;
    stack->top = frame->below;
    if (stack->top && now.kind)
        stack->top->resumed = MAX(stack->top->resumed, now.i);
    frame->stack = NULL;
    frame->next_spare = stacks->spare;
    stacks->spare = frame->index + 1;
}

/* Whether the event shows that the frame must have ended before it, unseen. */
static bool is_stale(const struct frame *frame, const struct edge *edge, bool begins)
{
    if (frame->stack->nest == NEST_FUNCTION && frame->mark.kind && edge->mark.kind)
        return begins ? frame->mark.i >= edge->mark.i : frame->mark.i > edge->mark.i;
    if (frame->stack->nest != NEST_IRQ)
        return false;
    bool same = frame->is_softirq == edge->is_softirq && frame->mark.i == edge->mark.i;
    return begins ? edge->is_softirq || same : !same && (edge->is_softirq || !frame->is_softirq);
}

static void drop_stale(struct stacks *stacks, struct stack *stack, const struct edge *edge,
                       bool begins)
{
    for (; stack->top && is_stale(stack->top, edge, begins); pop(stacks, stack, edge->ts))
        stacks->results->dropped[SPAN_DROP_BROKEN]++;
}

void stacks_begin(struct stacks *stacks, struct track track, const struct edge *edge)
{
    bool added;
    const struct buffer *key = key_of(stacks, track);
    struct stack *stack = map_put(&stacks->by_track, key->data, key->size, &added);
    if (added)
        *stack = (struct stack){.nest = track.nest, .state = state_running};
    drop_stale(stacks, stack, edge, true);
    if (edge->ts.kind)
        settle(stacks, stack, edge->ts.i, ENDS_WHOLE);
    struct frame *frame = push(stacks, stack);
    frame->timed = edge->ts.kind;
    frame->is_softirq = edge->is_softirq;
    frame->start = frame->resumed = edge->ts.i;
    frame->depth = track.nest == NEST_FUNCTION && edge->mark.kind ? edge->mark.i
                   : frame->below                                 ? time_add(frame->below->depth, 1)
                                                                  : 0;
    frame->cpu = edge->cpu;
    frame->pid = edge->pid;
    frame->tgid = edge->tgid;
    frame->mark = edge->mark;
    stacks->name_size -= frame->texts.capacity;
    value_pack(&frame->texts, edge->comm);
    value_pack(&frame->texts, edge->name);
    value_pack(&frame->texts, edge->category);
    stacks->name_size += frame->texts.capacity;
    if (edge->dur.kind && frame->timed) {
        frame->deadline = value_int(time_add(frame->start, MAX(edge->dur.i, 0)));
        heap_push(&stacks->deadlines, (struct heap_entry){frame->deadline.i, frame->index});
    }
}

static void end_top(struct stacks *stacks, struct stack *stack, const struct edge *edge)
{
    const struct spans_options *options = &stacks->results->options;
    struct frame *frame = stack->top;
    if (edge->dur.kind && !options->cut && !options->by_state) {
        write_measured(stacks, frame, edge);
        if (frame->below)
            frame->below->children = time_add(frame->below->children, MAX(edge->dur.i, 0));
    } else if (frame->timed && edge->ts.kind) {
        settle(stacks, stack, edge->ts.i, ENDS_WHOLE);
        write_until(stacks, frame, edge->ts.i, ENDS_WHOLE);
    } else {
        stacks->results->dropped[SPAN_DROP_UNTIMED]++;
    }
    pop(stacks, stack, edge->ts);
}

static void remove_if_empty(struct stacks *stacks, struct stack *stack)
{
    if (!stack->top)
        map_remove(&stacks->by_track, stack);
}

void stacks_end(struct stacks *stacks, struct track track, const struct edge *edge)
{
    struct stack *stack = find(stacks, track);
    if (stack)
        drop_stale(stacks, stack, edge, false);
    const struct frame *top = stack ? stack->top : NULL;
    if (top && top->is_softirq == edge->is_softirq &&
        (!top->mark.kind || !edge->mark.kind || top->mark.i == edge->mark.i))
        end_top(stacks, stack, edge);
    else
        stacks->results->dropped[SPAN_DROP_UNBEGUN]++;
    if (stack)
        remove_if_empty(stacks, stack);
}

void stacks_expire(struct stacks *stacks, int64_t now)
{
    while (stacks->deadlines.count && stacks->deadlines.entries[0].time <= now) {
        struct heap_entry due = stacks->deadlines.entries[0];
        const struct frame *frame = stacks->frames[due.index];
        struct stack *stack = frame->stack;
        heap_pop(&stacks->deadlines);
        /* It may have ended with the slice around it, and the frame may be another's by now. */
        if (!stack || !frame->deadline.kind || frame->deadline.i != due.time)
            continue;
        while (frame->stack)
            end_top(stacks, stack, &(struct edge){.ts = value_int(due.time)});
        remove_if_empty(stacks, stack);
    }
}

void stacks_change_state(struct stacks *stacks, int64_t pid, int64_t now, const struct label *was,
                         const struct label *is)
{
    for (enum nest nest = NEST_MARKER; stacks->by_track.count && nest <= NEST_THREAD_TRACK;
         nest++) {
        struct stack *stack = find(stacks, (struct track){.nest = nest, .id = pid});
        if (!stack)
            continue;
        if (was->known)
            stack->state = *was;
        settle(stacks, stack, now, ENDS_WHOLE);
        stack->state = *is;
    }
}

void stacks_write_all(struct stacks *stacks, int64_t now, enum ending ending)
{
    for (struct stack *stack = map_first(&stacks->by_track); stack; stack = map_next(stack)) {
        settle(stacks, stack, now, ending);
        for (struct frame *frame = stack->top; frame; frame = frame->below)
            write_until(stacks, frame, now, ending);
    }
}

uint64_t stacks_drop_all(struct stacks *stacks)
{
    uint64_t count = 0;
    for (struct stack *stack = map_first(&stacks->by_track); stack; stack = map_next(stack))
        for (; stack->top; count++)
            pop(stacks, stack, NO_VALUE);
    map_free(&stacks->by_track);
    stacks->deadlines.count = 0;
    return count;
}

bool stacks_ok(const struct stacks *stacks)
{
    return (MAX(stacks->frame_count, stacks->deadlines.count) <= OPEN_LIMIT &&
            stacks->name_size <= NAME_SIZE_LIMIT) ||
           error_set("more slices are open at once than the limit of %d, or %d MiB of names; are "
                     "their ends missing?",
                     OPEN_LIMIT, NAME_SIZE_LIMIT >> 20);
}

void stacks_free(struct stacks *stacks)
{
    for (size_t i = 0; i < stacks->frame_count; i++) {
        buffer_free(&stacks->frames[i]->texts);
        free(stacks->frames[i]);
    }
    free(stacks->frames);
    map_free(&stacks->by_track);
    buffer_free(&stacks->key);
    heap_free(&stacks->deadlines);
}
