#include "write/perfetto/repeats.h"

/* Past this many, the slices that began earlier may be drawn twice. */
enum { BEGIN_LIMIT = 128 * 1024 };

void repeats_bind(struct repeat_binding *binding, const struct figure *figure,
                  const struct dialect *dialect, const struct type *type)
{
    enum kernel_event event = dialect->event;
    binding->views = event == EVENT_SWITCH                                     ? VIEWS_TURNS
                     : event == EVENT_SOFTIRQ_ENTRY                            ? VIEWS_SOFTIRQS
                     : event == EVENT_IRQ_ENTRY || event == EVENT_VECTOR_ENTRY ? VIEWS_HARDIRQS
                                                                               : 0;
    binding->kind = type_find(type, "kind");
    if (figure->kind == FIGURE_PHASE || figure->kind == FIGURE_CALL)
        binding->role = REPEAT_BEGINS;
    const struct field *state = type_find(type, "state"), *stack = type_find(type, "stack");
    /* A piece by state and a stack tell more than the events do. */
    if (!figure->timing.start || (stack && stack->storage && !figure->slice_kind))
        return;
    if (figure->slice_kind && !(state && state->storage))
        binding->role = REPEAT_SLICE;
    else if (strcmp(type->event, "irq_slice") == 0)
        binding->role = REPEAT_IRQ;
    else if (strcmp(type->event, "sched_slice") == 0 || strcmp(type->event, "thread_state") == 0)
        binding->role = REPEAT_TURN;
}

static bool is_thinned(const struct facts *facts, const char *event)
{
    if (LIKELY(!facts->lacks.count))
        return false;
    return map_find(&facts->lacks, event, strlen(event)) || map_find(&facts->lacks, EVERY_EVENT, 0);
}

/* An async slice may end in another thread, and one on a process's track has none. */
static int64_t key_of(const struct record *record, const struct field *name, int64_t pid)
{
    struct value text = record_value(record, name);
    uint64_t hash = text.kind == VALUE_STRING ? hash_bytes(text.bytes, text.size)
                    : text.kind               ? text.u
                                              : 0;
    return (int64_t)(hash ^ (uint64_t)pid << 32);
}

static void see_beginning(struct repeats *repeats, const struct figure *figure, int64_t pid,
                          const struct record *record, const struct facts *facts, int64_t ts)
{
    struct value phase = record_value(record, figure->phase);
    if (figure->phase && (phase.size != 1 || !*phase.bytes || !strchr("BSGbX", *phase.bytes)))
        return;
    if (repeats->begins.count > BEGIN_LIMIT)
        int_map_free(&repeats->begins);
    /* With none of these events missing, it stands for any piece of any slice of that name. One in
     * a lead-in stands for a slice that the window has clipped. */
    ts = is_thinned(facts, record->type->event) ? MAX(ts, facts->extent.first) : INT64_MAX;
    *(int64_t *)int_map_put(&repeats->begins, key_of(record, figure->name, pid)) = ts;
    if (figure->phase && (*phase.bytes != 'B' || figure->track_name))
        *(int64_t *)int_map_put(&repeats->begins, key_of(record, figure->name, -1)) = ts;
}

bool repeats_see(struct repeats *repeats, const struct repeat_binding *binding,
                 const struct figure *figure, const struct dialect *dialect,
                 const struct record *record, const struct facts *facts, struct interval when)
{
    if (binding->views & ~repeats->views && !is_thinned(facts, record->type->event))
        repeats->views |= binding->views;
    if (!binding->role)
        return false;
    int64_t pid = record_int_or(record, dialect->current.pid, -1);
    struct value kind = record_value(record, binding->kind);
    if (binding->role == REPEAT_TURN)
        return repeats->views & VIEWS_TURNS;
    if (binding->role == REPEAT_IRQ)
        return repeats->views & (value_is(kind, "softirq") ? VIEWS_SOFTIRQS : VIEWS_HARDIRQS);
    if (binding->role == REPEAT_BEGINS) {
        see_beginning(repeats, figure, pid, record, facts, when.end);
        return false;
    }
    const int64_t *begun =
        int_map_find(&repeats->begins, key_of(record, type_find(record->type, "name"),
                                              value_is(kind, "async") ? -1 : pid));
    return begun && *begun >= when.start;
}

void repeats_free(struct repeats *repeats)
{
    int_map_free(&repeats->begins);
    repeats->views = 0;
}
