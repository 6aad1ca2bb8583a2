#include "sql/perfetto/slices.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/heap.h"
#include "base/mem.h"
#include "base/number.h"
#include "base/sorter.h"
#include "sql/perfetto/marks.h"
#include "stream/loss.h"
#include "stream/type_cache.h"

enum { SLICE_TRACK_LIMIT = 1 << 20, OPEN_SLICE_LIMIT = 1 << 18 };

/* The fields of a slice, in their order. */
enum {
    SLICE_ID,
    SLICE_TS,
    SLICE_DUR,
    SLICE_TRACK,
    SLICE_CATEGORY,
    SLICE_NAME,
    SLICE_DEPTH,
    SLICE_PARENT,
    SLICE_ARGS,
    SLICE_THREAD_TS,
    SLICE_THREAD_DUR,
    SLICE_FIELD_COUNT
};

struct stacked_slice {
    int64_t id;
    int64_t start, level;
    struct value end; /* if it is known from the start */
    struct value thread_time;
    bool is_kernel;
};

struct slice_stack {
    struct stacked_slice *slices;
    size_t count, capacity;
};

/* The tracks over which one track's slices are spread, so that only those that nest overlap. */
struct lanes {
    struct heap busy, idle; /* of tracks' ids; the first is by when they come free */
};

struct slice_binding {
    struct mark_fields fields;
    bool is_loss, is_lead_in;
};

struct slice_table {
    struct stage stage;
    struct writer *writer;
    struct shape *slice_shape, *track_shape;
    const struct pid_reuses *reuses;
    struct type_cache bindings;
    struct mark_reader reader;
    struct map tracks, stacks;
    struct int_map lanes;         /* by the id of the first */
    struct int_map lane_of_stack; /* by the id of its outermost slice */
    struct int_map stack_of_lane;
    size_t track_count;
    struct buffer key;
    size_t open_count;
    int64_t record_count, slice_count, blind_until;
    /* Two entries for each slice, sorted by id: its durations at 2 * id, if it has ended, and its
     * other fields at 2 * id + 1. */
    struct sorter halves;
};

static int64_t find_track(struct slice_table *table, const struct slice_mark *mark)
{
    int64_t owner = mark->owner <= OWNER_PROCESS
                        ? utid_at(table->reuses, mark->owner_id, mark->time)
                        : mark->owner_id;
    struct buffer *key = &table->key;
    key->size = 0;
    /* An end need not say whose numbered track it is on. */
    buffer_add_text(key, mark->track_number.kind ? "" : mark->track_type);
    buffer_add_u64(key, mark->track_number.kind ? 0 : (uint64_t)owner);
    value_pack(key, mark->track_number.kind ? mark->track_number : mark->track_name);
    int64_t *id = map_find(&table->tracks, key->data, key->size);
    if (id || (mark->action == MARK_END && !mark->begins_next))
        return id ? *id : -1;
    struct value values[3 + OWNER_NONE + 1] = {value_int(2 * (int64_t)table->track_count++),
                                               mark->track_name, value_text(mark->track_type)};
    values[3 + mark->owner] = mark->owner == OWNER_NONE ? NO_VALUE : value_int(owner);
    shape_put(table->track_shape, table->writer, values);
    return *(int64_t *)map_put(&table->tracks, key->data, key->size, NULL) = values[0].i;
}

static void put_end(struct slice_table *table, int64_t id, int64_t dur, struct value thread_dur)
{
    struct buffer *bytes = sorter_begin(&table->halves);
    value_pack(bytes, value_int(dur));
    value_pack(bytes, thread_dur);
    sorter_end(&table->halves, 0, 2 * id);
}

static void pop(struct slice_table *table, struct slice_stack *stack)
{
    stack->count--;
    table->open_count--;
}

/* Removes the slices that the mark shows to be over. */
static void pop_stale(struct slice_table *table, struct slice_stack *stack,
                      const struct slice_mark *mark)
{
    for (bool ends = mark->action == MARK_END; stack->count; pop(table, stack)) {
        const struct stacked_slice *top = &stack->slices[stack->count - 1];
        bool is_over = top->end.kind ? ends || top->end.i <= mark->time
                       : mark->level ? top->level - ends >= mark->level
                                     : ends && top->is_kernel && !mark->is_kernel;
        if (!is_over)
            return;
    }
}

static void end_slice(struct slice_table *table, struct slice_stack *stack,
                      const struct slice_mark *mark)
{
    const struct stacked_slice *top = stack->count ? &stack->slices[stack->count - 1] : NULL;
    if (!top || top->is_kernel != mark->is_kernel || top->level != mark->level)
        return;
    if (mark->time >= top->start)
        put_end(table, top->id, time_subtract(mark->time, top->start),
                top->thread_time.kind && mark->thread_time.kind
                    ? value_int(time_subtract(mark->thread_time.i, top->thread_time.i))
                    : NO_VALUE);
    pop(table, stack);
}

static void begin_slice(struct slice_table *table, struct slice_stack *stack,
                        const struct slice_mark *mark, int64_t track, bool nests)
{
    int64_t id = table->slice_count++;
    struct value values[SLICE_FIELD_COUNT] = {
        [SLICE_ID] = value_int(id),
        [SLICE_TS] = value_int(mark->time),
        [SLICE_TRACK] = value_int(track),
        [SLICE_CATEGORY] = mark->category,
        [SLICE_NAME] = mark->name,
        [SLICE_DEPTH] = value_int((int64_t)stack->count),
        [SLICE_PARENT] = stack->count ? value_int(stack->slices[stack->count - 1].id) : NO_VALUE,
        [SLICE_ARGS] = mark->has_args ? value_int(table->record_count) : NO_VALUE,
        [SLICE_THREAD_TS] = mark->thread_time};
    struct buffer *bytes = sorter_begin(&table->halves);
    for (size_t i = 0; i < SLICE_FIELD_COUNT; i++)
        value_pack(bytes, values[i]);
    value_pack(bytes,
               mark->has_lanes ? value_int(stack->count ? stack->slices[0].id : id) : NO_VALUE);
    sorter_end(&table->halves, 0, 2 * id + 1);
    bool is_whole = mark->action == MARK_WHOLE;
    if (is_whole)
        put_end(table, id, mark->dur,
                mark->thread_time.kind && !mark->dur ? value_int(0) : NO_VALUE);
    if (!nests || (is_whole && !mark->dur))
        return;
    GROW(stack->slices, stack->capacity, stack->count + 1);
    stack->slices[stack->count++] = (struct stacked_slice){
        .id = id,
        .start = mark->time,
        .level = mark->level,
        .end = is_whole ? value_int(time_add(mark->time, mark->dur)) : NO_VALUE,
        .thread_time = mark->thread_time,
        .is_kernel = mark->is_kernel};
    table->open_count++;
}

static void see_mark(struct slice_table *table, const struct slice_mark *mark, bool nests)
{
    int64_t key[] = {find_track(table, mark), mark->cookie};
    struct slice_stack *stack = map_put(&table->stacks, key, sizeof key, NULL);
    pop_stale(table, stack, mark);
    if (mark->action == MARK_END)
        end_slice(table, stack, mark);
    if (mark->action != MARK_END || mark->begins_next)
        begin_slice(table, stack, mark, key[0], nests);
    if (!stack->count) {
        free(stack->slices);
        map_remove(&table->stacks, stack);
    }
}

static void forget_open_slices(struct slice_table *table)
{
    for (struct slice_stack *stack = map_first(&table->stacks); stack; stack = map_next(stack))
        free(stack->slices);
    map_free(&table->stacks);
    table->open_count = 0;
}

static bool check_track_count(const struct slice_table *table)
{
    return table->track_count <= SLICE_TRACK_LIMIT ||
           error_set("more tracks than the limit of %d", SLICE_TRACK_LIMIT);
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct slice_table *table = (struct slice_table *)stage;
    for (struct record record; rows_next(rows, &record);) {
        struct slice_binding *binding = type_cache_get(&table->bindings, record.type);
        if (UNLIKELY(!binding)) {
            binding = type_cache_add(&table->bindings, record.type, sizeof *binding);
            mark_bind(&binding->fields, record.type);
            binding->is_loss = type_is_loss(record.type);
            binding->is_lead_in = record.type->flags & TYPE_LEAD_IN;
        }
        table->record_count += !binding->is_lead_in;
        if (binding->is_loss) {
            struct value until = loss_read(&record).until;
            table->blind_until = until.kind ? MAX(table->blind_until, until.i) : table->blind_until;
            table->reader.gap_count++;
            forget_open_slices(table);
        } else if (binding->fields.source) {
            struct slice_mark mark = mark_read(&table->reader, &binding->fields, &record);
            mark.has_args &= !binding->is_lead_in;
            /* In a gap, the next end that is seen may be another slice's. */
            if (mark.action)
                see_mark(table, &mark,
                         binding->fields.source != MARKS_FRAME && mark.time >= table->blind_until);
            mark = mark_read_kill(&mark, &binding->fields, &record);
            if (mark.action && !binding->is_lead_in)
                see_mark(table, &mark, false);
        }
    }
    if (table->open_count > OPEN_SLICE_LIMIT)
        return error_set(
            "more slices are open at once than the limit of %d; are their ends missing?",
            OPEN_SLICE_LIMIT);
    return check_track_count(table) && !table->halves.has_failed && writer_ok(table->writer);
}

static bool learn(struct stage *stage, struct fact *fact)
{
    (void)stage;
    bool is_thinned = fact->kind == FACT_LACK &&
                      lack_thinning((unsigned)fact->number) & ~(unsigned)LACK_BY_TASK &&
                      (!*fact->text || mark_source_of(fact->text));
    return (!is_thinned && fact->kind != FACT_REORDERED) || error_set(THINNED_CURE);
}

/* Joins the halves of each slice, and sorts by start: a frame's record comes only at its end. */
static bool sort_by_start(struct sorter *halves, struct sorter *by_start)
{
    struct value dur = value_int(-1), thread_dur = NO_VALUE;
    struct sorted half;
    for (bool ok = sorter_seal(halves); ok && sorter_next(halves, &half);) {
        const char *at = half.bytes.at;
        struct value first = value_unpack(&at), second = value_unpack(&at);
        if (half.ts % 2) {
            struct buffer *bytes = sorter_begin(by_start);
            value_pack(bytes, dur);
            value_pack(bytes, thread_dur);
            buffer_add(bytes, half.bytes.at, cursor_left(&half.bytes));
            sorter_end(by_start, 0, second.i);
        }
        dur = half.ts % 2 ? value_int(-1) : first;
        thread_dur = half.ts % 2 ? NO_VALUE : second;
    }
    return !halves->has_failed && sorter_seal(by_start);
}

/* That of the slice's stack, or else the first that is free. Slices must come by their starts. */
static int64_t find_lane(struct slice_table *table, const struct value *slice, int64_t outermost)
{
    const int64_t *taken = int_map_find(&table->lane_of_stack, outermost);
    if (taken)
        return *taken;
    struct lanes *lanes = int_map_put(&table->lanes, slice[SLICE_TRACK].i);
    int64_t lane = slice[SLICE_TRACK].i, start = slice[SLICE_TS].i, dur = slice[SLICE_DUR].i;
    for (; lanes->busy.count && lanes->busy.entries[0].time <= start; heap_pop(&lanes->busy))
        heap_push(&lanes->idle, (struct heap_entry){0, lanes->busy.entries[0].index});
    if (lanes->idle.count) {
        lane = (int64_t)lanes->idle.entries[0].index;
        heap_pop(&lanes->idle);
        int_map_remove(&table->lane_of_stack, *(int64_t *)int_map_put(&table->stack_of_lane, lane));
    } else if (lanes->busy.count) {
        lane = 2 * (int64_t)table->track_count++;
        struct value values[3 + OWNER_NONE + 1] = {value_int(lane),
                                                   [3 + OWNER_NONE] = slice[SLICE_TRACK]};
        shape_put(table->track_shape, table->writer, values);
    }
    heap_push(&lanes->busy,
              (struct heap_entry){dur < 0 ? INT64_MAX : time_add(start, dur), (size_t)lane});
    *(int64_t *)int_map_put(&table->stack_of_lane, lane) = outermost;
    return *(int64_t *)int_map_add(&table->lane_of_stack, outermost) = lane;
}

static bool finish(struct stage *stage)
{
    struct slice_table *table = (struct slice_table *)stage;
    struct sorter by_start = {0};
    struct sorted item;
    bool ok = sort_by_start(&table->halves, &by_start);
    while (ok && sorter_next(&by_start, &item)) {
        const char *at = item.bytes.at;
        struct value dur = value_unpack(&at), thread_dur = value_unpack(&at);
        struct value values[SLICE_FIELD_COUNT];
        for (size_t i = 0; i < SLICE_FIELD_COUNT; i++)
            values[i] = value_unpack(&at);
        values[SLICE_DUR] = dur;
        values[SLICE_THREAD_DUR] = thread_dur;
        struct value outermost = value_unpack(&at);
        if (outermost.kind)
            values[SLICE_TRACK] = value_int(find_lane(table, values, outermost.i));
        shape_put(table->slice_shape, table->writer, values);
        ok = check_track_count(table);
    }
    ok = ok && !by_start.has_failed && writer_ok(table->writer);
    sorter_free(&by_start);
    return ok;
}

static void close_table(struct stage *stage)
{
    struct slice_table *table = (struct slice_table *)stage;
    forget_open_slices(table);
    shape_free(table->slice_shape);
    shape_free(table->track_shape);
    type_cache_free(&table->bindings);
    mark_reader_free(&table->reader);
    map_free(&table->tracks);
    for (size_t i = 0; i < table->lanes.count; i++) {
        struct lanes *lanes = int_map_at(&table->lanes, i);
        heap_free(&lanes->busy);
        heap_free(&lanes->idle);
    }
    int_map_free(&table->lanes);
    int_map_free(&table->lane_of_stack);
    int_map_free(&table->stack_of_lane);
    buffer_free(&table->key);
    sorter_free(&table->halves);
    free(table);
}

struct stage *slice_table_new(struct writer *writer, const struct pid_reuses *reuses)
{
    struct slice_table *table = NEW(struct slice_table);
    *table = (struct slice_table){
        .stage = {.learn = learn, .take = take, .finish = finish, .close = close_table},
        .writer = writer,
        .slice_shape = perfetto_shape(
            writer, SLICE_EVENT,
            "id,ts,dur,track_id,category,name,depth,parent_id,arg_set_id,thread_ts,thread_dur"),
        .track_shape = perfetto_shape(writer, TRACK_EVENT, "id,name,type,utid,upid,cpu,lane_of"),
        .reuses = reuses,
        .tracks = MAP_OF(int64_t),
        .stacks = MAP_OF(struct slice_stack),
        .lanes = INT_MAP_OF(struct lanes),
        .lane_of_stack = INT_MAP_OF(int64_t),
        .stack_of_lane = INT_MAP_OF(int64_t),
        .blind_until = INT64_MIN};
    return &table->stage;
}
