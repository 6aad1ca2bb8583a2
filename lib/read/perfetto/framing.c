#include "read/perfetto/framing.h"

#include <inttypes.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/error.h"
#include "base/mem.h"

enum {
    PACKET_TAG = TRACE_PACKET << 3 | WIRE_BYTES,
    STEP_SIZE = 1 << 20,
    INFLATE_STEP = 256 * 1024
};
enum { PROBED_PACKETS = 2, ZLIB_OR_GZIP = 32 + MAX_WBITS };

static bool has_control_byte(const char *at, const char *end)
{
    for (; at < end; at++)
        if ((uint8_t)*at < ' ' && (*at < '\t' || *at > '\r'))
            return true;
    return false;
}

/* Of a packet that has `missing` more bytes than these. */
static bool could_be_fields(struct cursor cursor, uint64_t missing)
{
    const char *start = cursor.at;
    for (struct wire_field field; wire_next(&cursor, &field);)
        start = cursor.at;
    if (!cursor.overrun || !missing)
        return !cursor.overrun;
    unsigned type = *start & 7;
    return (uint8_t)*start >= 8 && (type <= WIRE_BYTES || type == WIRE_FIXED32);
}

/* There is no magic number, and the first byte is a newline, with which text may begin too. */
enum probe framing_probe(const char *head, size_t size, bool whole)
{
    struct cursor cursor = {.at = head, .end = head + size};
    int count = 0;
    for (; count < PROBED_PACKETS && cursor_left(&cursor); count++) {
        if (*cursor.at++ != PACKET_TAG)
            return PROBE_NO;
        uint64_t length = varint_take(&cursor);
        size_t here = (size_t)MIN(length, cursor_left(&cursor));
        if (!could_be_fields((struct cursor){.at = cursor.at, .end = cursor.at + here},
                             length - here))
            return PROBE_NO;
        cursor.at += here;
    }
    if (has_control_byte(head, cursor.at))
        return PROBE_YES;
    if (count == PROBED_PACKETS && cursor_left(&cursor) && *cursor.at == PACKET_TAG &&
        has_control_byte(head, cursor.end))
        return PROBE_YES;
    return whole || cursor_left(&cursor) ? PROBE_NO : PROBE_UNSURE;
}

/* These two stop a little past the limit. */
static bool inflate_zlib(struct framing *framing, ProtobufCBinaryData bytes)
{
    if (!framing->zlib && inflateInit2(framing->zlib = NEW(z_stream), ZLIB_OR_GZIP) != Z_OK)
        mem_exhausted();
    z_stream *stream = framing->zlib;
    struct buffer *out = &framing->inflated;
    inflateReset(stream);
    stream->next_in = bytes.data;
    stream->avail_in = (uInt)bytes.len;
    int status = Z_OK;
    while (status == Z_OK && out->size <= PACKET_LIMIT) {
        stream->next_out = (Bytef *)buffer_room(out, stream->avail_out = INFLATE_STEP);
        status = inflate(stream, Z_NO_FLUSH);
        out->size += INFLATE_STEP - stream->avail_out;
    }
    if (status == Z_MEM_ERROR)
        mem_exhausted();
    return status == Z_STREAM_END;
}

static bool inflate_zstd(struct framing *framing, ProtobufCBinaryData bytes)
{
    if (!framing->zstd && !(framing->zstd = ZSTD_createDCtx()))
        mem_exhausted();
    struct buffer *out = &framing->inflated;
    ZSTD_inBuffer from = {bytes.data, bytes.len, 0};
    ZSTD_DCtx_reset(framing->zstd, ZSTD_reset_session_only);
    while (out->size <= PACKET_LIMIT) {
        ZSTD_outBuffer to = {buffer_room(out, INFLATE_STEP), INFLATE_STEP, 0};
        size_t left = ZSTD_decompressStream(framing->zstd, &to, &from);
        out->size += to.pos;
        if (ZSTD_isError(left) || (from.pos == from.size && (!left || to.pos < to.size)))
            return left == 0;
    }
    return false;
}

static bool open_compressed(struct framing *framing, struct scan *scan, const Pf__Packet *packet)
{
    struct buffer *out = &framing->inflated;
    out->size = 0;
    bool ok = packet->has_compressed_packets
                  ? inflate_zlib(framing, packet->compressed_packets)
                  : inflate_zstd(framing, packet->zstd_compressed_packets);
    if (out->size > PACKET_LIMIT)
        return error_set("%s: the compressed packet at byte %" PRIu64
                         " holds more than the limit of %d MB",
                         scan->name, scan->offset, PACKET_LIMIT >> 20);
    framing->inner = (struct cursor){.at = out->data, .end = out->data + (ok ? out->size : 0)};
    return ok || scan_unreadable(scan, NULL);
}

static bool take_packet(struct framing *framing, struct scan *scan, const char *bytes, size_t size,
                        bool is_inner)
{
    Pf__Packet packet;
    unpack_clear(&packet.base, &pf__packet__descriptor);
    proto_unpacker_reset(&scan->unpacker, size);
    scan->packet_in_file = !is_inner && framing->input->seekable ? bytes : NULL;
    scan->packet_offset = scan->size_read - size;
    bool is_whole =
        unpack(&scan->unpacker, &packet.base, bytes_of_value(value_string(bytes, size)));
    bool is_compressed = packet.has_compressed_packets || packet.has_zstd_compressed_packets;
    if (!is_whole || (is_compressed && is_inner))
        return scan_unreadable(scan, NULL);
    return is_compressed ? open_compressed(framing, scan, &packet) : scan_packet(scan, &packet);
}

static bool take_inner(struct framing *framing, struct scan *scan, size_t *done)
{
    struct wire_field field;
    if (!wire_next(&framing->inner, &field) || field.number != TRACE_PACKET ||
        field.type != WIRE_BYTES) {
        framing->inner = (struct cursor){0};
        return scan_unreadable(scan, NULL);
    }
    *done += (size_t)field.value + 16;
    return take_packet(framing, scan, field.bytes, (size_t)field.value, true);
}

static enum step go_astray(struct framing *framing, struct scan *scan, const char *what)
{
    if (framing->input->interrupted)
        return STEP_DONE;
    framing->input->at++;
    framing->astray = 1;
    return scan_unreadable(scan, what) ? STEP_MORE : STEP_FAILED;
}

/* Many a message within a packet begins as a packet does. But a packet has few fields, its sequence
 * or compressed packets among them, and another packet follows it. */
static bool is_likely_packet(struct cursor bytes)
{
    enum { SEQUENCE_ID = 10, DEFLATED = 50, ZSTD_PACKED = 133, MOST_FIELDS = 16 };
    struct wire_field field;
    if (*bytes.at != PACKET_TAG || !wire_next(&bytes, &field) ||
        (cursor_left(&bytes) && *bytes.at != PACKET_TAG))
        return false;
    struct cursor packet = {field.bytes, field.bytes + field.value, false};
    bool is_marked = false;
    for (int i = 0; i < MOST_FIELDS && wire_next(&packet, &field); i++)
        is_marked |= field.type == WIRE_BYTES
                         ? field.number == DEFLATED || field.number == ZSTD_PACKED
                         : field.number == SEQUENCE_ID;
    return is_marked && !packet.overrun && !cursor_left(&packet);
}

static enum step find_packet(struct framing *framing, size_t *done)
{
    struct input *input = framing->input;
    if (!input_need(input, 2 * (size_t)STEP_SIZE))
        return STEP_FAILED;
    const char *end = input->at + MIN(input_available(input), STEP_SIZE), *start = input->at;
    while (input->at < end && !is_likely_packet((struct cursor){input->at, input->end, false}))
        input->at++;
    framing->astray = input->at == end ? framing->astray + (size_t)(end - start) : 0;
    *done += (size_t)(input->at - start);
    return input_available(input) && framing->astray <= PACKET_LIMIT ? STEP_MORE : STEP_DONE;
}

static enum step take_outer(struct framing *framing, struct scan *scan, size_t *done)
{
    static const char cut[] = "is cut short; the recording or the copy did not finish";
    struct input *input = framing->input;
    scan->offset = input_offset(input);
    if (input_available(input) <= VARINT_ROOM && !input_need(input, 1 + VARINT_ROOM))
        return STEP_FAILED;
    if (!input_available(input))
        return STEP_DONE;
    struct cursor cursor = {.at = input->at + 1, .end = input->end};
    uint64_t size = varint_take(&cursor);
    size_t head = (size_t)(cursor.at - input->at);
    if (*input->at != PACKET_TAG || head > VARINT_ROOM)
        return go_astray(framing, scan,
                         "is no packet; the file is damaged or not a Perfetto trace");
    if (size > PACKET_LIMIT)
        return go_astray(framing, scan, "is damaged, or larger than the limit of 64 MB");
    if (input_available(input) < head + size && !input_need(input, head + (size_t)size))
        return STEP_FAILED;
    if (cursor.overrun || input_available(input) < head + size)
        return go_astray(framing, scan, cut);
    input->at += head + size;
    scan->size_read = input_offset(input);
    *done += (size_t)size + 16;
    return take_packet(framing, scan, input->at - size, (size_t)size, false) ? STEP_MORE
                                                                             : STEP_FAILED;
}

enum step framing_step(struct framing *framing, struct scan *scan)
{
    enum step step = STEP_MORE;
    for (size_t done = 0; step == STEP_MORE && done < STEP_SIZE;) {
        if (framing->inner.at != framing->inner.end)
            step = take_inner(framing, scan, &done) ? STEP_MORE : STEP_FAILED;
        else if (UNLIKELY(framing->astray))
            step = find_packet(framing, &done);
        else
            step = take_outer(framing, scan, &done);
    }
    return step;
}

void framing_free(struct framing *framing)
{
    if (framing->zlib)
        inflateEnd(framing->zlib);
    free(framing->zlib);
    ZSTD_freeDCtx(framing->zstd);
    buffer_free(&framing->inflated);
    *framing = (struct framing){0};
}
