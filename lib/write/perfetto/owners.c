#include "write/perfetto/owners.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/mem.h"

enum { HELD_LIMIT = 4 << 20, OWNER_NAME_LIMIT = 255 };

/* `tgid` is 0 but for a second thread with the same id, as in two pid namespaces. */
struct owner_key {
    int32_t kind, id, tgid;
};

static struct owner *find_thread(const struct owners *owners, int32_t pid)
{
    return map_find(&owners->map, &(struct owner_key){OWNER_THREAD, pid, 0},
                    sizeof(struct owner_key));
}

static struct owner *get(struct owners *owners, struct owner_key key, int64_t ts)
{
    bool added;
    struct owner *owner = map_put(&owners->map, &key, sizeof key, &added);
    if (added) {
        owner->kind = (unsigned)key.kind;
        owner->id = key.id;
        owner->since = ts;
        /* Each serial number gives a uuid of its own, which is unlikely to clash with another
         * file's. */
        owner->track = hash_mix(++owners->serial << 24 ^ (hash_u64((uint64_t)ts) & 0xffffff));
    }
    owner->used = ++owners->uses;
    return owner;
}

static uint64_t process_track(const struct owner *leader)
{
    return hash_mix(leader->track + 1);
}

static void put_track(struct owners *owners, Pf__Packet *packet, Pf__Track *track, int64_t ts,
                      bool pid_is_guess)
{
    Pf__Aside aside = PF__ASIDE__INIT;
    SET_FIELD(aside, pid_is_guess, true);
    packet->aside = pid_is_guess ? &aside : NULL;
    packet->track_descriptor = track;
    SET_FIELD(*packet, timestamp, (uint64_t)ts);
    packets_put(owners->packets, packet);
    packet->aside = NULL;
}

static void describe_process(struct owners *owners, const struct owner *leader, const char *name)
{
    Pf__Packet packet = PF__PACKET__INIT;
    Pf__Track track = PF__TRACK__INIT;
    Pf__Process process = PF__PROCESS__INIT;
    SET_FIELD(process, pid, leader->id);
    if (name)
        SET_FIELD(process, process_name,
                  bytes_of_value(packets_text(owners->packets, value_text(name))));
    SET_FIELD(track, uuid, process_track(leader));
    track.process = &process;
    put_track(owners, &packet, &track, leader->since, leader->tgid_is_guess);
}

static void describe(struct owners *owners, struct owner *owner, Pf__Packet *packet, int64_t ts)
{
    Pf__Track track = PF__TRACK__INIT;
    Pf__Thread thread = PF__THREAD__INIT;
    char name[32] = "Events";
    SET_FIELD(track, uuid, owner->track);
    if (owner->kind == OWNER_THREAD) {
        SET_FIELD(thread, pid, owner->tgid);
        SET_FIELD(thread, tid, owner->id);
        if (owner->name)
            SET_FIELD(thread, thread_name,
                      bytes_of_value(packets_text(owners->packets, value_text(owner->name))));
        track.thread = &thread;
    } else {
        if (owner->kind == OWNER_CPU)
            snprintf(name, sizeof name, "CPU %d events", (int)owner->id);
        SET_FIELD(track, name, bytes_of_value(value_text(name)));
    }
    put_track(owners, packet, &track, ts, owner->tgid_is_guess);
    owner->is_described = true;
}

/* The descriptor, and a clock that counts from `ts` by the sum of the packets' times. */
static void put_opening(struct owners *owners, struct owner *owner, int64_t ts, bool is_first)
{
    Pf__Packet packet = PF__PACKET__INIT;
    Pf__PacketDefaults defaults = PF__PACKET_DEFAULTS__INIT;
    Pf__EventDefaults event_defaults = PF__EVENT_DEFAULTS__INIT;
    SET_FIELD(event_defaults, track_uuid, owner->track);
    SET_FIELD(defaults, timestamp_clock_id, PF_CLOCK_SEQUENCE_FIRST);
    defaults.track_event_defaults = &event_defaults;
    packet.trace_packet_defaults = &defaults;
    SET_FIELD(packet, trusted_packet_sequence_id, owner->sequence);
    SET_FIELD(packet, sequence_flags, SEQUENCE_CLEARED);
    SET_FIELD(packet, timestamp_clock_id, PF_CLOCK_BOOTTIME);
    if (is_first)
        SET_FIELD(packet, first_packet_on_sequence, true);
    describe(owners, owner, &packet, ts);

    Pf__Clock boot = PF__CLOCK__INIT, own = PF__CLOCK__INIT;
    SET_FIELD(boot, clock_id, PF_CLOCK_BOOTTIME);
    SET_FIELD(boot, timestamp, (uint64_t)ts);
    SET_FIELD(own, clock_id, PF_CLOCK_SEQUENCE_FIRST);
    SET_FIELD(own, timestamp, (uint64_t)ts);
    SET_FIELD(own, is_incremental, true);
    packets_put_snapshot(owners->packets, owner->sequence, &boot, &own);
}

static bool rename_to(char **name, struct value text)
{
    if (text.kind != VALUE_STRING || !text.size)
        return false;
    size_t size = strnlen(text.bytes, MIN(text.size, OWNER_NAME_LIMIT));
    if (*name && strncmp(*name, text.bytes, size) == 0 && !(*name)[size])
        return false;
    free(*name);
    *name = mem_copy(text.bytes, size);
    return true;
}

static void announce(struct owners *owners, struct owner *owner, int64_t ts)
{
    if (!owner->held.data) {
        describe(owners, owner, &(Pf__Packet)PF__PACKET__INIT, ts);
        return;
    }
    put_opening(owners, owner, owner->held_since, true);
    packets_write(owners->packets, owner->held.data, owner->held.size);
    owners->held_size -= owner->held.capacity;
    buffer_free(&owner->held);
}

/* Gives up waiting to be told the thread's process. */
static void settle(struct owners *owners, struct owner *owner)
{
    if (!owner->held.data)
        return;
    const struct owner *sibling = owner->sibling ? find_thread(owners, owner->sibling) : NULL;
    owner->tgid = sibling && sibling->tgid ? sibling->tgid
                  : owner->sibling         ? owner->sibling
                                           : owner->id;
    owner->tgid_is_guess = !sibling || !sibling->tgid || sibling->tgid_is_guess;
    owner->leads_process |= owner->tgid == owner->id;
    announce(owners, owner, owner->held_since);
}

static struct owner *leader_of(struct owners *owners, int32_t tgid, int64_t ts, bool is_guess)
{
    struct owner *leader = get(owners, (struct owner_key){OWNER_THREAD, tgid, 0}, ts);
    leader->tgid_is_guess |= !leader->tgid;
    if (leader->tgid && leader->tgid != tgid)
        leader = get(owners, (struct owner_key){OWNER_THREAD, tgid, tgid}, ts);
    leader->tgid = tgid;
    leader->tgid_is_guess &= is_guess;
    if (leader->held.data)
        announce(owners, leader, ts);
    if (!leader->leads_process)
        describe_process(owners, leader, NULL);
    leader->leads_process = true;
    return leader;
}

uint64_t owners_process_track(struct owners *owners, int32_t tgid, struct value name, int64_t ts)
{
    struct owner *leader = leader_of(owners, tgid, ts, false);
    leader->process_name_is_sure |= rename_to(&leader->process_name, name);
    return process_track(leader);
}

/* Until its main thread is seen, a process goes by the name of its first thread. */
static void name_process(struct owners *owners, const struct owner *thread,
                         const struct sighting *sighting)
{
    struct owner *leader = leader_of(owners, thread->tgid, sighting->ts, thread->tgid_is_guess);
    if (rename_to(&leader->process_name, sighting->process_name) || sighting->process_name.kind)
        leader->process_name_is_sure = leader->process_name;
    else if (!leader->process_name)
        rename_to(&leader->process_name, value_text(thread->name));
}

struct owner *owners_thread(struct owners *owners, const struct sighting *sighting)
{
    struct owner_key key = {OWNER_THREAD, sighting->pid, 0};
    struct owner *owner = get(owners, key, sighting->ts);
    bool is_told = sighting->tgid > 0, is_sure = is_told && sighting->tgid_is_sure;
    if (UNLIKELY(is_sure && owner->tgid_is_sure && owner->tgid != sighting->tgid)) {
        key.tgid = sighting->tgid;
        owner = get(owners, key, sighting->ts);
    }
    bool is_confirmed = owner->tgid_is_guess && owner->tgid == sighting->tgid;
    owner->tgid_is_guess &= !is_confirmed;
    if (is_told && !owner->tgid)
        owner->tgid = sighting->tgid;
    owner->tgid_is_sure |= is_sure && owner->tgid == sighting->tgid;
    bool is_news = rename_to(&owner->name, sighting->name) || !owner->is_described || is_confirmed;
    if (owner->tgid && is_news)
        announce(owners, owner, sighting->ts);
    if (owner->tgid && (is_news || sighting->process_name.kind))
        name_process(owners, owner, sighting);
    return owner;
}

struct owner *owners_cpu(struct owners *owners, int32_t cpu, int64_t ts)
{
    return get(owners, (struct owner_key){OWNER_CPU, cpu, 0}, ts);
}

struct owner *owners_trace(struct owners *owners, int64_t ts)
{
    return get(owners, (struct owner_key){OWNER_TRACE, 0, 0}, ts);
}

void owners_note(struct owners *owners, const struct sighting *sighting)
{
    if (sighting->pid > 0 && (sighting->tgid > 0 || find_thread(owners, sighting->pid)))
        owners_thread(owners, sighting);
}

static void free_owner(struct owner *owner)
{
    free(owner->name);
    free(owner->process_name);
    free(owner->lanes);
    buffer_free(&owner->held);
}

/* trace_processor keeps the first name that a process is given, so that comes last. */
static void forget(struct owners *owners, struct owner *owner)
{
    settle(owners, owner);
    const char *name =
        owner->name && !owner->process_name_is_sure ? owner->name : owner->process_name;
    if (owner->leads_process && name)
        describe_process(owners, owner, name);
    owners->lane_total -= owner->lane_count;
    free_owner(owner);
    map_remove(&owners->map, owner);
}

void owners_note_birth(struct owners *owners, const struct sighting *child, int32_t sibling,
                       bool is_first)
{
    struct owner *owner = find_thread(owners, child->pid);
    if (owner && (is_first || !owner->is_newborn))
        forget(owners, owner);
    const struct owner *parent = sibling > 0 ? find_thread(owners, sibling) : NULL;
    struct sighting told = *child;
    if (parent && told.tgid <= 0 && !parent->tgid_is_guess)
        told.tgid = parent->tgid;
    if (told.tgid <= 0 && sibling <= 0)
        return;
    owner = owners_thread(owners, &told);
    owner->is_newborn = is_first;
    if (sibling > 0)
        owner->sibling = parent && parent->sibling ? parent->sibling : sibling;
}

void owners_open(struct owners *owners, struct owner *owner, int64_t ts)
{
    if (owner->sequence) {
        /* Starts from the current time of the clock, since snapshots may not step back. */
        settle(owners, owner);
        put_opening(owners, owner, owner->clock, false);
        return;
    }
    owner->sequence = packets_new_sequence(owners->packets);
    owner->clock = owner->held_since = ts;
    if (owner->kind != OWNER_THREAD || owner->tgid) {
        put_opening(owners, owner, ts, true);
    } else {
        buffer_room(&owner->held, 1);
        owners->held_size += owner->held.capacity;
    }
}

void owners_put(struct owners *owners, struct owner *owner, const struct buffer *packet)
{
    if (!owner->held.data) {
        packets_write(owners->packets, packet->data, packet->size);
        return;
    }
    owners->held_size -= owner->held.capacity;
    buffer_add(&owner->held, packet->data, packet->size);
    owners->held_size += owner->held.capacity;
    if (owners->held_size > HELD_LIMIT)
        settle(owners, owner);
}

static int compare_uses(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static void forget_until(struct owners *owners, uint64_t used)
{
    for (struct owner *owner = map_first(&owners->map), *next; owner; owner = next) {
        next = map_next(owner);
        if (owner->used <= used)
            forget(owners, owner);
    }
}

void owners_forget_half(struct owners *owners)
{
    static const struct counter_kind kind = {
        "perfetto_tasks_forgotten", "idle tasks that would get new tracks if they came back",
        false};
    size_t count = 0;
    uint64_t *uses = mem_alloc(owners->map.count, sizeof *uses);
    for (const struct owner *owner = map_first(&owners->map); owner; owner = map_next(owner))
        uses[count++] = owner->used;
    qsort(uses, count, sizeof *uses, compare_uses);
    forget_until(owners, uses[count / 2]);
    free(uses);
    counters_add(owners->packets->counters, &kind, count - owners->map.count);
}

void owners_release(struct owners *owners)
{
    for (struct owner *owner = map_first(&owners->map); owner && owners->held_size;
         owner = map_next(owner))
        settle(owners, owner);
}

void owners_end(struct owners *owners)
{
    owners_release(owners);
    forget_until(owners, UINT64_MAX);
}

void owners_free(struct owners *owners)
{
    for (struct owner *owner = map_first(&owners->map); owner; owner = map_next(owner))
        free_owner(owner);
    map_free(&owners->map);
}
