#include "read/perfetto/runs.h"

#include "base/error.h"
#include "base/file.h"

struct event_run {
    int64_t ts; /* of the current event */
    uint64_t serial;
    enum item_kind kind;
    size_t cpu;
    struct buffer bytes;
    struct cursor unread; /* of plain events */
    struct plain_event plain;
    struct compact compact;
};

static ALWAYS_INLINE bool advance(struct event_run *run)
{
    struct cursor bytes;
    if (run->kind != SORTED_FTRACE) {
        bool has_more = compact_next(&run->compact);
        run->ts = run->compact.event.ts;
        return has_more;
    }
    if (!bundle_next_event(&run->unread, &bytes) || !plain_event_read(&run->plain, bytes))
        return false;
    run->ts = run->plain.ts;
    return true;
}

static void free_run(struct event_run *run)
{
    if (!run)
        return;
    buffer_free(&run->bytes);
    compact_free(&run->compact);
    free(run);
}

/* Keeps the run as the spare, so that the next one to open can use its memory. */
static void end_run(struct event_runs *runs, struct event_run *run)
{
    free_run(runs->spare);
    runs->spare = run;
}

static void insert(struct event_runs *runs, struct event_run *run)
{
    size_t count = 0, before = runs->count;
    GROW(runs->open, runs->capacity, before + 1);
    for (size_t i = 0; i < before; i++)
        if (runs->open[i])
            runs->open[count++] = runs->open[i];
    size_t at = count++;
    for (; at && runs->open[at - 1]->serial > run->serial; at--)
        runs->open[at] = runs->open[at - 1];
    runs->open[at] = run;
    runs->count = count;
    tournament_free(runs->tournament);
    runs->tournament = tournament_new(count);
    for (size_t i = 0; i < count; i++)
        tournament_enter(runs->tournament, i, runs->open[i]->ts);
}

bool runs_open(struct event_runs *runs, const struct input *input, uint64_t serial,
               struct cursor item)
{
    struct event_run *run = runs->spare ? runs->spare : NEW(struct event_run);
    runs->spare = run;
    run->serial = serial;
    run->cpu = (size_t)varint_take(&item);
    run->kind = (enum item_kind)varint_take(&item);
    size_t size = (size_t)varint_take(&item);
    uint64_t offset = varint_take(&item);
    char *bytes = buffer_room(&run->bytes, size);
    if (!offset)
        memcpy(bytes, item.at, size);
    else if (!file_read_at(input->fd, input->name, bytes, size, offset - 1))
        return false;
    run->unread = (struct cursor){.at = bytes, .end = bytes + size};
    if ((run->kind != SORTED_FTRACE &&
         !compact_open(&run->compact, run->unread, run->kind == SORTED_WAKING)) ||
        !advance(run))
        return error_set("%s changed while it was being read", input->name);
    runs->spare = NULL;
    insert(runs, run);
    return true;
}

bool runs_emit(struct event_runs *runs, struct emitter *emitter, struct item_place before,
               ptrdiff_t *budget)
{
    struct tournament tournament = runs->tournament;
    while (runs->count && !tournament_is_over(tournament)) {
        size_t index = tournament_winner(tournament);
        struct event_run *run = runs->open[index];
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an ended run never wins */
        if (UNLIKELY(run->ts >= before.ts) && (run->ts > before.ts || run->serial > before.serial))
            break;
        if (UNLIKELY(*budget <= 0))
            return false;
        *budget -= EMIT_COST;
        if (run->kind == SORTED_SWITCH) {
            emit_switch(emitter, run->cpu, &run->compact.event);
        } else if (run->kind == SORTED_WAKING) {
            emit_waking(emitter, run->cpu, &run->compact.event);
        } else {
            *budget -= run->plain.body.end - run->plain.body.at;
            emit_ftrace(emitter, run->cpu, &run->plain);
        }
        if (LIKELY(advance(run))) {
            tournament_enter(tournament, index, run->ts);
        } else {
            tournament_end(tournament, index);
            runs->open[index] = NULL;
            end_run(runs, run);
        }
    }
    return true;
}

void runs_close(struct event_runs *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        free_run(runs->open[i]);
    free_run(runs->spare);
    free(runs->open);
    tournament_free(runs->tournament);
}
