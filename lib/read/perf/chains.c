#include "read/perf/chains.h"

#include "base/number.h"
#include "stream/format.h"

/* Past this, a later part is left out. */
enum { DEFERRED_SIZE_LIMIT = 64 << 20, DEFERRED_OVERHEAD = 128 };

#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

/* A chain that goes on later ends with a mark and the cookie, which this takes off. */
static bool take_cookie(struct span *chain, bool big_endian, int64_t *cookie)
{
    if (span_size(*chain) < 16 ||
        order_load(chain->end - 16, 8, big_endian) != CONTEXT_USER_DEFERRED)
        return false;
    *cookie = (int64_t)order_load(chain->end - 8, 8, big_endian);
    chain->end -= 16;
    return true;
}

/* Under its cookie, a sample adds its time (8 bytes) and a deferred chain its body (longer). */
void perf_chains_see(struct perf_chains *chains, const struct perf_record *record, bool big_endian)
{
    struct cursor body = perf_body(record);
    int64_t cookie;
    if (record->type == PERF_RECORD_SAMPLE) {
        if (!take_cookie(&(struct span){record->chain.at, record->chain.end}, big_endian, &cookie))
            return;
        buffer_add_u64(sorter_begin(&chains->cookies), (uint64_t)record->time);
    } else {
        if (cursor_left(&body) < 16)
            return;
        cookie = (int64_t)order_load(body.at, 8, big_endian);
        buffer_add(sorter_begin(&chains->cookies), body.at, cursor_left(&body));
    }
    sorter_end(&chains->cookies, 0, cookie);
}

bool perf_chains_join(struct perf_chains *chains, const struct perf_layout *layout,
                      struct perf_order *order)
{
    struct buffer body = {0}, store = {0};
    struct sorted item;
    bool ok = sorter_seal(&chains->cookies), has_more = ok && sorter_next(&chains->cookies, &item);
    while (ok && has_more) {
        int64_t cookie = item.ts, first = INT64_MAX;
        for (body.size = 0; has_more && item.ts == cookie;
             has_more = sorter_next(&chains->cookies, &item))
            if (cursor_left(&item.bytes) == 8)
                first = MIN(first, (int64_t)load_u64(item.bytes.at));
            else if (!body.size)
                buffer_add(&body, item.bytes.at, cursor_left(&item.bytes));
        if (body.size && first < INT64_MAX) {
            struct perf_record note = perf_make_note(layout, &store, PERF_NOTE_CHAIN,
                                                     MAX(first, 1) - 1, body.data, body.size);
            ok = perf_order_add(order, &note, PERF_NO_OFFSET);
        }
    }
    ok = ok && !chains->cookies.has_failed;
    sorter_free(&chains->cookies);
    buffer_free(&body);
    buffer_free(&store);
    return ok;
}

/* The kernel's own record comes after every sample that needs it. */
void perf_chains_take(struct perf_chains *chains, const struct perf_record *record, bool big_endian)
{
    struct cursor body = perf_body(record);
    int64_t cookie = (int64_t)order_take(&body, 8, big_endian);
    uint64_t count = order_take(&body, 8, big_endian);
    chains->deferred.value_size = sizeof(struct buffer);
    struct buffer *kept = int_map_find(&chains->deferred, cookie);
    if (kept) {
        chains->deferred_size -= kept->size + DEFERRED_OVERHEAD;
        buffer_free(kept);
        int_map_remove(&chains->deferred, cookie);
    }
    if (record->type == PERF_NOTE_CHAIN && chains->deferred_size < DEFERRED_SIZE_LIMIT) {
        kept = int_map_add(&chains->deferred, cookie);
        buffer_add(kept, body.at, 8 * (size_t)MIN(count, cursor_left(&body) / 8));
        chains->deferred_size += kept->size + DEFERRED_OVERHEAD;
    }
}

void perf_add_frame(struct buffer *out, struct perf_location location)
{
    if (location.symbol || location.is_in_file) {
        const char *slash = location.symbol ? NULL : strrchr(location.dso, '/');
        buffer_add_text(out, slash ? slash + 1 : location.dso);
        buffer_add_byte(out, '+');
    }
    char *at = buffer_room(out, NUMBER_ROOM);
    out->size += (size_t)(put_hex(at, location.offset) - at);
}

/* A value from PERF_CONTEXT_MAX up is no address: it says whose the addresses after it are. */
static void spell(struct perf_chains *chains, struct perf_maps *maps, struct span chain,
                  unsigned mode, int32_t pid, bool big_endian)
{
    struct buffer *callers = &chains->callers;
    for (; chain.at < chain.end; chain.at += 8) {
        uint64_t address = order_load(chain.at, 8, big_endian);
        if (address >= PERF_CONTEXT_MAX) {
            mode = address == PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL
                   : address == PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER
                                                  : PERF_RECORD_MISC_CPUMODE_UNKNOWN;
            continue;
        }
        if (MAX(callers->size, chains->dsos.size) > STRING_LIMIT / 2) {
            chains->is_cut = true;
            return;
        }
        struct perf_location location = perf_maps_find(maps, mode, pid, address);
        buffer_extend(callers, 4);
        size_t start = callers->size;
        perf_add_frame(callers, location);
        store_u32(callers->data + start - 4, (uint32_t)(callers->size - start));
        buffer_add_sized(&chains->dsos, location.dso, strlen(location.dso));
        chains->count++;
    }
}

void perf_chains_spell(struct perf_chains *chains, struct perf_maps *maps,
                       const struct perf_record *sample, bool big_endian)
{
    struct span chain = sample->chain;
    int64_t cookie;
    bool goes_on = take_cookie(&chain, big_endian, &cookie);
    const struct buffer *rest = goes_on ? int_map_find(&chains->deferred, cookie) : NULL;
    chains->callers.size = chains->dsos.size = chains->count = 0;
    chains->is_cut = false;
    spell(chains, maps, chain, sample->misc & PERF_RECORD_MISC_CPUMODE_MASK, sample->pid,
          big_endian);
    if (rest && rest->size)
        spell(chains, maps, (struct span){rest->data, rest->data + rest->size},
              PERF_RECORD_MISC_USER, sample->pid, big_endian);
    chains->lacks_user = goes_on && !rest;
}

void perf_chains_free(struct perf_chains *chains)
{
    for (size_t i = 0; i < chains->deferred.count; i++)
        buffer_free(int_map_at(&chains->deferred, i));
    int_map_free(&chains->deferred);
    sorter_free(&chains->cookies);
    buffer_free(&chains->callers);
    buffer_free(&chains->dsos);
}
