#include "read/ctf/direct/stream.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/ahead.h"
#include "base/file.h"
#include "base/heap.h"
#include "base/mem.h"
#include "read/ctf/direct/plain.h"
#include "read/ctf/folders.h"

/* A packet can bring lost events, lost packets and damage. */
enum { PENDING_LIMIT = 3, HEADER_WINDOW_SIZE = 512, HEADER_ROOM = 4096 };

struct ctf_stream {
    const struct ctf_metadata *metadata;
    const struct ctf_file *files;
    uint64_t *offsets; /* of each file's next packet */
    struct heap order; /* the files that have more, by a time that is no later than that packet's */

    struct buffer window;
    const struct ctf_file *window_file;
    uint64_t window_offset;
    size_t window_size;

    /* The current packet. Positions are in bits from its start. */
    const struct ctf_file *file;
    uint64_t offset, at, content_end, clock;
    struct ctf_packet packet;
    struct value *context;
    struct buffer context_room;
    int64_t latest, latest_possible;

    struct ctf_lost pending[PENDING_LIMIT];
    size_t pending_count;
    char *failure;
};

/* Points the decoder at what the window has of the current packet from `at` up to `end`. */
static void show_window(const struct ctf_stream *stream, struct ctf_decoder *decoder, uint64_t at,
                        uint64_t end)
{
    uint64_t skipped = stream->offset + at / 8 - stream->window_offset;
    bool has = stream->window_file == stream->file && skipped < stream->window.size;
    decoder->bytes = has ? stream->window.data + skipped : "";
    decoder->origin = at / 8;
    decoder->end = MIN(end, 8 * (decoder->origin + (has ? stream->window.size - skipped : 0)));
}

/* Whether the decoder has been shown all the rest of the file. */
static bool shows_end_of_file(const struct ctf_stream *stream, const struct ctf_decoder *decoder)
{
    return stream->offset + decoder->end / 8 >= stream->file->size;
}

/* Moves the window to `at`, with more after it than the decoder had. */
static bool read_more(struct ctf_stream *stream, const struct ctf_decoder *decoder, uint64_t at)
{
    const struct ctf_file *file = stream->file;
    uint64_t offset = stream->offset + at / 8, had = decoder->end / 8 - at / 8;
    if (had > CTF_EVENT_LIMIT)
        return error_set("an event is past the limit of %d MiB", CTF_EVENT_LIMIT >> 20);
    uint64_t wanted = MAX(stream->window_size, MIN(2 * had, CTF_EVENT_LIMIT) + 1);
    size_t size = (size_t)MIN(wanted, file->size - offset);
    if (stream->window.capacity > 4 * MAX(size, stream->window_size) + HEADER_ROOM)
        buffer_free(&stream->window);
    stream->window.size = 0;
    stream->window_file = file;
    stream->window_offset = offset;
    int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno("cannot open it");
    bool ok = file_read_at(fd, "the file", buffer_room(&stream->window, size), size, offset);
    close(fd);
    stream->window.size = ok ? size : 0;
    return ok;
}

/* Leaves the context's values in `values`. */
static enum ctf_outcome decode_header(struct ctf_stream *stream, struct ctf_decoder *decoder,
                                      struct ctf_packet *packet, struct value *values)
{
    const struct ctf_metadata *metadata = stream->metadata;
    memset(decoder->notes, 0, sizeof packet->roles);
    decoder->notes[CTF_MAGIC] = CTF_PACKET_MAGIC;
    decoder->at = 0;
    decoder->room = buffer_room(&stream->context_room, 0);
    decoder->room_end = decoder->room + stream->context_room.capacity;
    if (!ctf_decode(decoder, metadata->packet_header, values))
        return decoder->outcome;
    packet->channel = int_map_find(&metadata->channels, (int64_t)decoder->notes[CTF_CHANNEL_ID]);
    if (decoder->notes[CTF_MAGIC] != CTF_PACKET_MAGIC || !packet->channel) {
        error_store("no packet of this trace begins there");
        return CTF_INVALID;
    }
    if (!ctf_decode(decoder, packet->channel->packet_context, values))
        return decoder->outcome;
    memcpy(packet->roles, decoder->notes, sizeof packet->roles);
    return CTF_DECODED;
}

/* Of the packet at the stream's `file` and `offset`. The decoder is left at its first event. */
static bool read_header(struct ctf_stream *stream, struct ctf_decoder *decoder,
                        struct ctf_packet *packet, struct value values[FIELD_LIMIT])
{
    enum ctf_outcome outcome;
    *packet = (struct ctf_packet){0};
    do {
        show_window(stream, decoder, 0, UINT64_MAX);
        outcome = decode_header(stream, decoder, packet, values);
        if (outcome == CTF_NEEDS_BYTES && shows_end_of_file(stream, decoder))
            return error_set("it ends within a packet's header");
        if (outcome == CTF_NEEDS_ROOM && stream->context_room.capacity > HEADER_ROOM)
            return error_set("a packet's header is past the limit of %d bytes", HEADER_ROOM);
        if (outcome == CTF_NEEDS_ROOM)
            buffer_room(&stream->context_room, stream->context_room.capacity);
        if (outcome == CTF_INVALID ||
            (outcome == CTF_NEEDS_BYTES && !read_more(stream, decoder, 0)))
            return false;
    } while (outcome != CTF_DECODED);
    const uint64_t *roles = packet->roles;
    if (roles[CTF_CONTENT_BITS] < MAX(decoder->at, 1) ||
        roles[CTF_CONTENT_BITS] > roles[CTF_PACKET_BITS] || roles[CTF_PACKET_BITS] % 8)
        return error_set("a packet's sizes are impossible");
    const struct ctf_field *cpu = ctf_member(packet->channel->packet_context, "cpu_id");
    packet->cpu = cpu && cpu->encoding.is_plain ? values[cpu->first] : NO_VALUE;
    packet->begin = ctf_clock_time(stream->metadata->clock, roles[CTF_BEGIN]);
    /* lttng-crash recovers packets that were never ended. */
    packet->end = roles[CTF_END] < roles[CTF_BEGIN]
                      ? NO_VALUE
                      : ctf_clock_time(stream->metadata->clock, roles[CTF_END]);
    return ctf_time_fits(packet->begin);
}

bool ctf_file_open(struct ctf_file *file, const char *path, const struct ctf_metadata *metadata,
                   struct ctf_decoder *decoder)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_errno("%s", path);
    *file = (struct ctf_file){.path = path, .size = (uint64_t)status.st_size};
    struct ctf_stream stream = {
        .metadata = metadata, .file = file, .window_size = HEADER_WINDOW_SIZE};
    struct value values[FIELD_LIMIT];
    bool ok = read_header(&stream, decoder, &file->first, values);
    buffer_free(&stream.window);
    buffer_free(&stream.context_room);
    return ok ||
           error_set("cannot read %s at offset 0 (%s); if it is no part of the trace, move it "
                     "away",
                     path, error_text());
}

struct ctf_stream *ctf_stream_new(const struct ctf_metadata *metadata, const struct ctf_file *files,
                                  size_t file_count, size_t window_size)
{
    struct ctf_stream *stream = NEW(struct ctf_stream);
    *stream = (struct ctf_stream){.metadata = metadata, .files = files, .window_size = window_size};
    stream->offsets = mem_alloc(file_count, sizeof *stream->offsets);
    stream->context =
        mem_alloc(ctf_scope_size(files->first.channel->packet_context), sizeof *stream->context);
    stream->latest = INT64_MAX;
    for (size_t i = 0; i < file_count; i++) {
        heap_push(&stream->order, (struct heap_entry){files[i].first.begin.i, i});
        stream->latest = MIN(stream->latest, files[i].first.begin.i);
    }
    return stream;
}

static struct ctf_lost *add_loss(struct ctf_stream *stream, struct value since, struct value until)
{
    struct ctf_lost *lost = &stream->pending[stream->pending_count++];
    *lost = (struct ctf_lost){.loss = {since.kind ? since : value_int(stream->latest),
                                       stream->packet.cpu, .since = since, .until = until}};
    return lost;
}

/* Gives up the rest of the packet, for the current error. */
static void add_damage(struct ctf_stream *stream, uint64_t offset, struct value until)
{
    struct ctf_lost *lost = add_loss(stream, value_int(stream->latest), until);
    stream->at = stream->content_end;
    if (stream->failure)
        return;
    stream->failure = mem_format("cannot read %s at offset %" PRIu64 " (%s); copy it again",
                                 stream->file->path, offset, error_text());
    lost->failure = value_text(stream->failure);
}

/* The counter runs from the session's start, which a snapshot lacks, so it gives no count. */
bool ctf_packet_first_loss(const struct ctf_packet *packet, struct loss *loss)
{
    *loss = (struct loss){packet->begin, packet->cpu, .since = packet->begin, .until = packet->end};
    return packet->roles[CTF_DISCARDED];
}

/* The difference of two counters is huge if the counter went down. */
static struct value count_of(uint64_t difference)
{
    return difference <= INT64_MAX ? value_uint(difference) : NO_VALUE;
}

static void add_losses(struct ctf_stream *stream, const struct ctf_packet *before)
{
    const struct ctf_packet *packet = &stream->packet;
    if (!before->channel) {
        stream->pending[0] = (struct ctf_lost){0};
        stream->pending_count = ctf_packet_first_loss(packet, &stream->pending[0].loss);
        return;
    }
    uint64_t events = packet->roles[CTF_DISCARDED] - before->roles[CTF_DISCARDED];
    uint64_t step = packet->roles[CTF_SEQUENCE] - before->roles[CTF_SEQUENCE];
    if (events)
        add_loss(stream, before->end, packet->end)->loss.count = count_of(events);
    if (step > 1)
        add_loss(stream, before->end, packet->begin)->packets = count_of(step - 1);
}

static void enter_packet(struct ctf_stream *stream, const struct ctf_packet *packet, uint64_t at)
{
    struct ctf_packet before = stream->packet;
    stream->packet = *packet;
    stream->at = at;
    stream->content_end = packet->roles[CTF_CONTENT_BITS];
    stream->clock = packet->roles[CTF_BEGIN];
    /* Older LTTng ends a packet a little before its last event. */
    stream->latest_possible = packet->end.kind && packet->end.i > packet->begin.i
                                  ? time_add(packet->end.i, NS_PER_SECOND)
                                  : INT64_MAX;
    add_losses(stream, &before);
}

/* Looks at the next packet of the file that may have the earliest, and enters it if so. */
static void try_next_packet(struct ctf_stream *stream, struct ctf_decoder *decoder)
{
    size_t index = stream->order.entries[0].index;
    const struct ctf_file *previous = stream->file, *file = stream->file = &stream->files[index];
    struct ctf_packet packet;
    struct value values[FIELD_LIMIT];
    stream->offset = stream->offsets[index];
    bool ok = stream->offset < file->size ? read_header(stream, decoder, &packet, values)
                                          : error_set("it is cut short within a packet");
    if (ok && packet.channel != file->first.channel)
        ok = error_set("a packet belongs to another stream");
    if (!ok) {
        add_damage(stream, MIN(stream->offset, file->size), NO_VALUE);
        heap_pop(&stream->order);
        return;
    }
    heap_retime_top(&stream->order, packet.begin.i);
    if (stream->order.entries[0].index != index) {
        stream->file = previous;
        return;
    }
    if ((stream->offsets[index] += packet.roles[CTF_PACKET_BITS] / 8) == file->size)
        heap_pop(&stream->order);
    if (file != previous && memcmp(packet.roles, stream->packet.roles, sizeof packet.roles) == 0)
        return;
    memcpy(stream->context, values,
           ctf_scope_size(packet.channel->packet_context) * sizeof *values);
    enter_packet(stream, &packet, decoder->at);
}

/* Takes room for an item at the batch's end; NULL if there is none. */
static inline struct ctf_item *begin_item(struct ctf_decoder *decoder, struct ctf_class *class,
                                          int64_t time, size_t size)
{
    struct ctf_item *item = (struct ctf_item *)(void *)decoder->room;
    if (UNLIKELY(sizeof *item + size > (size_t)(decoder->room_end - decoder->room)))
        return NULL;
    *item = (struct ctf_item){.class = class, .time = time};
    decoder->room += sizeof *item + size;
    return item;
}

static inline enum ctf_outcome end_item(struct ctf_decoder *decoder, struct ctf_item *item,
                                        struct buffer *batch)
{
    item->size = ((uint32_t)(decoder->room - (char *)item) + 7) & ~7U;
    batch->size += item->size;
    return CTF_DECODED;
}

/* Older LTTng ends a packet just after the next one's first event. A marker must not be what makes
 * time step back, so it comes no later than `next`. */
static enum ctf_outcome put_loss(struct ctf_stream *stream, struct ctf_decoder *decoder,
                                 struct buffer *batch, int64_t next)
{
    struct ctf_lost *pending = stream->pending;
    struct ctf_item *item =
        begin_item(decoder, NULL, MIN(pending->loss.ts.i, next), sizeof *pending);
    if (!item)
        return CTF_NEEDS_ROOM;
    pending->loss.ts.i = item->time;
    memcpy(item->values, pending, sizeof *pending);
    memmove(pending, pending + 1, --stream->pending_count * sizeof *pending);
    return end_item(decoder, item, batch);
}

static inline bool take_short_header(const struct ctf_short_header *header,
                                     struct ctf_decoder *decoder)
{
    uint64_t at = (decoder->at + header->alignment - 1) & -(uint64_t)header->alignment;
    if (!header->ids || at + 64 > decoder->end)
        return false;
    uint64_t word = load_u64(ctf_byte_at(decoder, at)), id = word & header->id_mask;
    if (decoder->at % 8 || id - header->ids->low > header->ids->span)
        return false;
    decoder->notes[CTF_EVENT_ID] = id;
    decoder->clock += ((word >> header->time_start) - decoder->clock) & header->time_mask;
    decoder->at = at + header->time_start + header->time_bits;
    return true;
}

static inline enum ctf_outcome put_plain(struct ctf_stream *stream, struct ctf_decoder *decoder,
                                         struct buffer *batch, struct ctf_class *class, int64_t ts)
{
    size_t size = class->plain->size, count = class->value_count - class->starts[CTF_PACKET];
    if (decoder->at + 8 * size > decoder->end)
        return CTF_NEEDS_BYTES;
    struct ctf_item *item = begin_item(decoder, class, ts, CTF_PLAIN_START + size + 8 * count);
    if (!item)
        return CTF_NEEDS_ROOM;
    char *event = (char *)item->values;
    item->is_plain = true;
    store_u64(event, (uint64_t)ts);
    memcpy(event + CTF_PLAIN_START, ctf_byte_at(decoder, decoder->at), size);
    for (size_t i = 0; i < count; i++)
        store_u64(event + CTF_PLAIN_START + size + 8 * i, stream->context[i].u);
    stream->at = decoder->at + 8 * size;
    stream->clock = decoder->clock;
    stream->latest = ts;
    return end_item(decoder, item, batch);
}

static inline enum ctf_outcome put_event(struct ctf_stream *stream, struct ctf_decoder *decoder,
                                         struct buffer *batch, struct value *scratch)
{
    const struct ctf_channel *channel = stream->packet.channel;
    decoder->at = stream->at;
    decoder->clock = stream->clock;
    decoder->notes[CTF_EVENT_ID] = 0;
    if (!take_short_header(&channel->short_header, decoder) &&
        !ctf_decode(decoder, channel->event_header, scratch))
        return decoder->outcome;
    decoder->room = batch->data + batch->size;
    struct value ts = ctf_clock_time(stream->metadata->clock, decoder->clock);
    struct ctf_class *class =
        int_map_find(&channel->classes, (int64_t)decoder->notes[CTF_EVENT_ID]);
    if (UNLIKELY(!class || !ts.kind || ts.i > stream->latest_possible ||
                 decoder->at == stream->at)) {
        error_store(class ? "an event's time lies outside its packet"
                          : "an event has an id that the metadata lacks");
        return CTF_INVALID;
    }
    if (UNLIKELY(stream->pending_count))
        return put_loss(stream, decoder, batch, ts.i);
    if (class->plain && !(decoder->at & (class->plain->alignment - 1)))
        return put_plain(stream, decoder, batch, class, ts.i);
    size_t size = class->value_count * sizeof(struct value);
    struct ctf_item *item = begin_item(
        decoder, class, ts.i, size + (class->meanings[CTF_PREV_STATE] ? TASK_STATE_ROOM : 0));
    if (!item)
        return CTF_NEEDS_ROOM;
    struct value *values = item->values;
#pragma GCC unroll 3
    for (int scope = CTF_COMMON; scope >= CTF_PAYLOAD; scope--)
        if (!ctf_decode(decoder, class->scopes[scope], values + class->starts[scope]))
            return decoder->outcome;
    for (size_t i = class->starts[CTF_PACKET], from = 0; i < class->value_count; i++) {
        values[i] = stream->context[from++];
        if (UNLIKELY(values[i].kind >= VALUE_STRING) && !ctf_decoder_keep(decoder, &values[i]))
            return decoder->outcome;
    }
    ctf_class_complete(class, values, (char *)values + size);
    values[ENVELOPE_TS] = ts;
    stream->at = decoder->at;
    stream->clock = decoder->clock;
    stream->latest = ts.i;
    return end_item(decoder, item, batch);
}

/* Adds events until the packet ends or something else must be done. */
static enum ctf_outcome put_events(struct ctf_stream *stream, struct ctf_decoder *decoder,
                                   struct buffer *batch)
{
    struct value scratch[FIELD_LIMIT];
    enum ctf_outcome outcome = CTF_DECODED;
    show_window(stream, decoder, stream->at, stream->content_end);
    while (outcome == CTF_DECODED && stream->at < stream->content_end) {
        outcome = put_event(stream, decoder, batch, scratch);
        decoder->room = batch->data + batch->size;
    }
    if (outcome != CTF_NEEDS_BYTES)
        return outcome;
    if (decoder->end == stream->content_end) {
        error_store("an event goes past the end of its packet");
        return CTF_INVALID;
    }
    if (!shows_end_of_file(stream, decoder))
        return read_more(stream, decoder, stream->at) ? CTF_DECODED : CTF_INVALID;
    /* The search for the next packet will tell of the cut. */
    stream->at = stream->content_end;
    return CTF_DECODED;
}

int64_t ctf_stream_fill(struct ctf_stream *stream, struct ctf_decoder *decoder,
                        struct buffer *batch, size_t size)
{
    if (batch->capacity > 4 * size + HEADER_ROOM)
        buffer_free(batch);
    batch->size = 0;
    /* Items begin at multiples of 8, so the last one's padding fits as well. */
    size = (size + 7) & ~(size_t)7;
    buffer_room(batch, size);
    while (stream->at < stream->content_end || stream->pending_count || stream->order.count) {
        enum ctf_outcome outcome = CTF_DECODED;
        decoder->room = batch->data + batch->size;
        decoder->room_end = batch->data + size;
        if (stream->at < stream->content_end)
            outcome = put_events(stream, decoder, batch);
        else if (stream->pending_count)
            outcome = put_loss(stream, decoder, batch, INT64_MAX);
        else
            try_next_packet(stream, decoder);
        if (outcome == CTF_NEEDS_ROOM && batch->size)
            return MIN(stream->latest, AHEAD_END - 1);
        if (outcome == CTF_NEEDS_ROOM && size < CTF_EVENT_LIMIT) {
            buffer_room(batch, size = MIN(2 * size, CTF_EVENT_LIMIT));
        } else if (outcome != CTF_DECODED) {
            if (outcome == CTF_NEEDS_ROOM)
                error_store("an event is past the limit of %d MiB", CTF_EVENT_LIMIT >> 20);
            add_damage(stream, stream->offset + stream->at / 8, stream->packet.end);
        }
    }
    buffer_free(&stream->window);
    return AHEAD_END;
}

void ctf_stream_free(struct ctf_stream *stream)
{
    heap_free(&stream->order);
    buffer_free(&stream->window);
    buffer_free(&stream->context_room);
    free(stream->offsets);
    free(stream->context);
    free(stream->failure);
    free(stream);
}
