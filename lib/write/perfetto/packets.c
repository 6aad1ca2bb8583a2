#include "write/perfetto/packets.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "perfetto/wire.h"

/* Perfetto wants a compressed packet to stay under 512 kB, even if nothing in it shrinks. */
enum { BATCH_LIMIT = 480 * 1024 };

uint32_t packets_new_sequence(struct packets *packets)
{
    return FIRST_SEQUENCE + packets->sequence_count++ % (UINT32_MAX - FIRST_SEQUENCE);
}

static void frame(Pf__Packet *packet, struct buffer *out)
{
    size_t size = pf__packet__get_packed_size(packet);
    wire_add_field(out, TRACE_PACKET, WIRE_BYTES, size);
    pf__packet__pack(packet, (uint8_t *)buffer_extend(out, size));
}

void packets_end(const struct packets *packets, struct buffer *out, size_t start, uint32_t sequence)
{
    wire_add_int(out, PACKET_SEQUENCE, sequence);
    if (packets->machine)
        wire_add_int(out, PACKET_MACHINE, packets->machine);
    if (UNLIKELY(packets->aside.has_true_time || packets->aside.is_for_viewer)) {
        size_t aside = wire_begin(out, PACKET_ASIDE);
        if (packets->aside.has_true_time)
            wire_add_int(out, ASIDE_TRUE_TIME, packets->aside.true_time);
        wire_add_int(out, ASIDE_FOR_VIEWER, packets->aside.is_for_viewer);
        wire_end(out, aside);
    }
    wire_end(out, start);
}

static void put(struct packets *packets, Pf__Packet *packet)
{
    if (packets->machine)
        SET_FIELD(*packet, machine_id, packets->machine);
    packets->text.size = 0;
    frame(packet, &packets->text);
    packets_write(packets, packets->text.data, packets->text.size);
}

uint32_t packets_main_sequence(struct packets *packets)
{
    if (!packets->main_sequence) {
        Pf__Packet packet = PF__PACKET__INIT;
        packets->main_sequence = packets_new_sequence(packets);
        SET_FIELD(packet, trusted_packet_sequence_id, packets->main_sequence);
        SET_FIELD(packet, sequence_flags, SEQUENCE_CLEARED);
        SET_FIELD(packet, first_packet_on_sequence, true);
        put(packets, &packet);
    }
    return packets->main_sequence;
}

void packets_put(struct packets *packets, Pf__Packet *packet)
{
    if (!packet->has_trusted_packet_sequence_id)
        SET_FIELD(*packet, trusted_packet_sequence_id, packets_main_sequence(packets));
    put(packets, packet);
}

void packets_put_snapshot(struct packets *packets, uint32_t sequence, Pf__Clock *one,
                          Pf__Clock *other)
{
    Pf__Packet packet = PF__PACKET__INIT;
    Pf__ClockSnapshot snapshot = PF__CLOCK_SNAPSHOT__INIT;
    snapshot.clocks = (Pf__Clock *[]){one, other};
    snapshot.n_clocks = 2;
    packet.clock_snapshot = &snapshot;
    if (sequence)
        SET_FIELD(packet, trusted_packet_sequence_id, sequence);
    packets_put(packets, &packet);
}

void packets_put_aside(struct packets *packets, Pf__Aside *aside, int64_t ts)
{
    Pf__Packet packet = PF__PACKET__INIT;
    packet.aside = aside;
    if (ts >= 0)
        SET_FIELD(packet, timestamp, (uint64_t)ts);
    if (packets->aside.has_true_time)
        SET_FIELD(*aside, true_time, packets->aside.true_time);
    packets_put(packets, &packet);
}

void packets_flush(struct packets *packets)
{
    if (!packets->batch.size)
        return;
    z_stream *stream = packets->deflater;
    if (!stream) {
        stream = packets->deflater = NEW(z_stream);
        if (deflateInit(stream, Z_BEST_SPEED) != Z_OK)
            mem_exhausted();
    }
    /* With this much room, deflate finishes in one call and cannot fail. */
    stream->avail_out = (uInt)deflateBound(stream, packets->batch.size);
    stream->next_out = (Bytef *)buffer_room(&packets->deflated, stream->avail_out);
    stream->next_in = (const Bytef *)packets->batch.data;
    stream->avail_in = (uInt)packets->batch.size;
    deflate(stream, Z_FINISH);

    Pf__Packet packet = PF__PACKET__INIT;
    SET_FIELD(packet, compressed_packets,
              bytes_of_value(value_string(packets->deflated.data, stream->total_out)));
    frame(&packet, &packets->output->buffer);
    output_drain(packets->output);
    deflateReset(stream);
    packets->batch.size = 0;
}

static void write_plain(struct packets *packets, const char *bytes, size_t size)
{
    buffer_add(&packets->output->buffer, bytes, size);
    output_drain(packets->output);
}

void packets_write(struct packets *packets, const char *bytes, size_t size)
{
    if (!packets->compress) {
        write_plain(packets, bytes, size);
        return;
    }
    struct cursor cursor = {.at = bytes, .end = bytes + size};
    for (struct wire_field packet; wire_next(&cursor, &packet); bytes = cursor.at) {
        size = (size_t)(cursor.at - bytes);
        if (packets->batch.size + size > BATCH_LIMIT)
            packets_flush(packets);
        if (size > BATCH_LIMIT)
            write_plain(packets, bytes, size);
        else
            buffer_add(&packets->batch, bytes, size);
    }
}

void packets_free(struct packets *packets)
{
    if (packets->deflater)
        deflateEnd(packets->deflater);
    free(packets->deflater);
    arena_free(&packets->arena);
    buffer_free(&packets->batch);
    buffer_free(&packets->deflated);
    buffer_free(&packets->text);
}

static bool is_ascii(struct value text)
{
    char bits = 0;
    for (size_t i = 0; i < text.size; i++)
        bits |= text.bytes[i];
    return !(bits & 0x80);
}

static struct value keep_text(struct packets *packets)
{
    struct buffer *text = &packets->text;
    char *copy = arena_take(&packets->arena, text->size);
    return value_string(memcpy(copy, buffer_text(text), text->size), text->size);
}

struct value packets_text(struct packets *packets, struct value value)
{
    if (value.kind != VALUE_STRING) {
        packets->text.size = 0;
        value_format(&packets->text, value);
        value = keep_text(packets);
    }
    if (is_ascii(value))
        return value;
    packets->text.size = 0;
    text_repair(&packets->text, value.bytes, value.size);
    return keep_text(packets);
}
