#include "slices/nests.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/number.h"

enum { OPEN_SLICE_LIMIT = 1 << 18, SLICE_NAMES_LIMIT = 64 << 20 };

void nests_init(struct nests *nests, const struct nest_hooks *hooks, void *user)
{
    *nests = (struct nests){.hooks = *hooks, .user = user, .tops = MAP_OF(struct open_slice *)};
}

static const struct buffer *key_of(struct nests *nests, struct slice_track track)
{
    struct buffer *key = &nests->key;
    key->size = 0;
    buffer_add_byte(key, (int)track.nest);
    buffer_add_u64(key, (uint64_t)track.id);
    buffer_add_u64(key, (uint64_t)track.extra);
    value_pack(key, track.name);
    return key;
}

static struct open_slice **find(struct nests *nests, struct slice_track track)
{
    const struct buffer *key = nests->tops.count ? key_of(nests, track) : NULL;
    return key ? map_find(&nests->tops, key->data, key->size) : NULL;
}

struct open_slice *nests_top(struct nests *nests, enum nest nest, int64_t pid)
{
    struct open_slice **top = find(nests, (struct slice_track){.nest = nest, .id = pid});
    return top ? *top : NULL;
}

void nests_settle(struct nests *nests, struct open_slice *slice, int64_t now)
{
    if (!slice || !slice->is_timed || now <= slice->resumed)
        return;
    if (nests->hooks.stretch_ends)
        nests->hooks.stretch_ends(nests->user, slice, now);
    slice->self = time_add(slice->self, time_subtract(now, slice->resumed));
    slice->resumed = now;
}

static struct open_slice *push(struct nests *nests, struct open_slice **top)
{
    if (!nests->spare) {
        GROW(nests->slices, nests->slice_capacity, nests->slice_count + 1);
        nests->slices[nests->slice_count] = mem_alloc(1, nests->hooks.slice_size);
        nests->spare = ++nests->slice_count;
    }
    struct open_slice *slice = nests->slices[nests->spare - 1];
    size_t next = slice->next_spare;
    *slice = (struct open_slice){
        .top = top, .below = *top, .index = nests->spare - 1, .texts = slice->texts};
    slice->texts.size = 0;
    nests->spare = next;
    return *top = slice;
}

static void pop(struct nests *nests, struct open_slice **top, const struct edge *edge,
                enum outcome outcome)
{
    struct open_slice *slice = *top, *below = slice->below;
    if (outcome == OUTCOME_WHOLE && edge->ts.kind)
        nests_settle(nests, slice, edge->ts.i);
    if (nests->hooks.slice_ends)
        nests->hooks.slice_ends(nests->user, slice, edge, outcome);
    if (below && edge->ts.kind)
        below->resumed = MAX(below->resumed, edge->ts.i);
    if (below && outcome == OUTCOME_WHOLE && edge->dur.kind)
        below->children = time_add(below->children, MAX(edge->dur.i, 0));
    *top = below;
    slice->top = NULL;
    slice->next_spare = nests->spare;
    nests->spare = slice->index + 1;
}

/* Whether the edge shows that the slice must have ended before it, unseen. */
static bool is_stale(const struct open_slice *slice, const struct edge *edge)
{
    if (slice->nest == NEST_BINDER)
        return edge->kind == EDGE_BEGIN && !slice->is_serving && !edge->resumed.kind;
    return slice->nest == NEST_FUNCTION && slice->mark.kind && edge->mark.kind &&
           (edge->kind == EDGE_BEGIN ? slice->mark.i >= edge->mark.i
                                     : slice->mark.i > edge->mark.i);
}

static void add_texts(struct nests *nests, struct open_slice *slice, const struct value texts[3])
{
    nests->name_size -= slice->texts.capacity;
    for (size_t i = 0; i < 3; i++)
        value_pack(&slice->texts, texts[i]);
    nests->name_size += slice->texts.capacity;
}

static void begin(struct nests *nests, struct open_slice **top, const struct edge *edge)
{
    if (edge->ts.kind)
        nests_settle(nests, *top, edge->ts.i);
    struct open_slice *slice = push(nests, top);
    slice->nest = edge->track.nest;
    slice->is_timed = edge->ts.kind;
    slice->start = edge->ts.i;
    slice->resumed = edge->resumed.kind ? edge->resumed.i : edge->ts.i;
    slice->self = edge->self.i;
    slice->children = edge->children.i;
    slice->depth = edge->mark.kind ? edge->mark.i
                   : slice->below  ? time_add(slice->below->depth, 1)
                                   : 0;
    slice->cpu = edge->cpu;
    slice->pid = edge->pid;
    slice->tgid = edge->tgid;
    slice->mark = edge->mark;
    add_texts(nests, slice, (struct value[]){edge->comm, edge->name, edge->category});
    if (edge->dur.kind && slice->is_timed) {
        slice->deadline = value_int(time_add(slice->start, MAX(edge->dur.i, 0)));
        heap_push(&nests->deadlines, (struct heap_entry){slice->deadline.i, slice->index});
    }
    if (nests->hooks.slice_hears)
        nests->hooks.slice_hears(nests->user, slice, edge);
}

static void see_reply(struct nests *nests, struct open_slice *call, const struct edge *edge)
{
    struct open_slice *own = nests_top(nests, NEST_BINDER, edge->pid.i);
    if (own)
        own->is_serving = false;
    if (!call || call->mark.kind)
        return;
    call->mark = edge->mark;
    add_texts(nests, call, (struct value[]){edge->pid, edge->tgid, edge->comm});
    if (nests->hooks.slice_hears)
        nests->hooks.slice_hears(nests->user, call, edge);
}

static void remove_if_empty(struct nests *nests, struct open_slice **top)
{
    if (top && !*top)
        map_remove(&nests->tops, top);
}

bool nests_see(struct nests *nests, const struct edge *edge)
{
    const struct buffer *key = edge->kind == EDGE_BEGIN ? key_of(nests, edge->track) : NULL;
    struct open_slice **top =
        key ? map_put(&nests->tops, key->data, key->size, NULL) : find(nests, edge->track);
    while (top && *top && is_stale(*top, edge))
        pop(nests, top, edge, OUTCOME_BROKEN);
    struct open_slice *slice = top ? *top : NULL;
    bool is_marked = slice && slice->mark.kind && edge->mark.kind;
    bool matches = is_marked ? slice->mark.i == edge->mark.i : slice && edge->kind == EDGE_END;
    if (key && top) {
        /* Android begins some asynchronous slices again, and ends them once. */
        if (!slice || edge->track.nest != NEST_ASYNC)
            begin(nests, top, edge);
    } else if (edge->kind == EDGE_REPLY) {
        see_reply(nests, slice, edge);
    } else if (matches) {
        pop(nests, top, edge, OUTCOME_WHOLE);
    } else if (edge->kind == EDGE_END) {
        nests->unbegun++;
    } else if (slice) {
        slice->is_serving = true;
    }
    remove_if_empty(nests, top);
    return (MAX(nests->slice_count, nests->deadlines.count) <= OPEN_SLICE_LIMIT &&
            nests->name_size <= SLICE_NAMES_LIMIT) ||
           error_set("more slices are open at once than the limit of %d, or %d MiB of names; are "
                     "their ends missing?",
                     OPEN_SLICE_LIMIT, SLICE_NAMES_LIMIT >> 20);
}

void nests_expire(struct nests *nests, int64_t now)
{
    while (nests->deadlines.count && nests->deadlines.entries[0].time <= now) {
        struct heap_entry due = nests->deadlines.entries[0];
        const struct open_slice *slice = nests->slices[due.index];
        struct open_slice **top = slice->top;
        heap_pop(&nests->deadlines);
        /* It may have ended with the slice around it, and its memory may be another's by now. */
        if (!top || !slice->deadline.kind || slice->deadline.i != due.time)
            continue;
        while (slice->top)
            pop(nests, top, &(struct edge){.ts = value_int(due.time)}, OUTCOME_WHOLE);
        remove_if_empty(nests, top);
    }
}

static void end_track(struct nests *nests, struct open_slice **top, struct value now,
                      enum outcome outcome)
{
    if (top && now.kind && outcome == OUTCOME_OPEN)
        nests_settle(nests, *top, now.i);
    while (top && *top)
        pop(nests, top, &(struct edge){.ts = now}, outcome);
    remove_if_empty(nests, top);
}

void nests_end_thread(struct nests *nests, int64_t pid, struct value now)
{
    static const enum nest own[] = {NEST_MARKER, NEST_FUNCTION, NEST_THREAD_TRACK, NEST_BINDER};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        end_track(nests, find(nests, (struct slice_track){.nest = own[i], .id = pid}), now,
                  OUTCOME_OPEN);
}

void nests_end_all(struct nests *nests, struct value now, enum outcome outcome)
{
    while (nests->tops.count)
        end_track(nests, map_first(&nests->tops), now, outcome);
    nests->deadlines.count = 0;
}

void nests_free(struct nests *nests)
{
    for (size_t i = 0; i < nests->slice_count; i++) {
        buffer_free(&nests->slices[i]->texts);
        free(nests->slices[i]);
    }
    free(nests->slices);
    map_free(&nests->tops);
    buffer_free(&nests->key);
    heap_free(&nests->deadlines);
}
