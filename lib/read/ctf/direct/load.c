#include "read/ctf/direct/load.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/input.h"
#include "base/mem.h"
#include "read/ctf/direct/build.h"
#include "read/ctf/records.h"

enum { METADATA_LIMIT = 64 << 20, LEAST_BUDGET = 4096, MOST_BUDGET = 1 << 20 };

/* The header of a packet of metadata. Its sizes are in bits, and include the header. Version 2 adds
 * the header's own size. */
enum {
    METADATA_MAGIC = 0x75d11d57,
    AT_CONTENT_BITS = 24,
    AT_PACKET_BITS = 28,
    AT_VERSION = 35,
    SHORT_HEADER_SIZE = 37,
    AT_HEADER_BITS = 40,
    LONG_HEADER_SIZE = 44,
};

static uint32_t number_at(const char *at, bool is_big_endian)
{
    return is_big_endian ? __builtin_bswap32(load_u32(at)) : load_u32(at);
}

/* Joins the contents of the packets in place, if there are any. libbabeltrace2 2.0 never returns
 * from one that goes past the end of the file, so this check comes before it too. */
static bool unpack(struct input *input)
{
    char *text = input->at, *to = text;
    size_t size = input_available(input);
    bool is_big_endian = size >= 4 && load_u32(text) != METADATA_MAGIC;
    if (size < 4 || number_at(text, is_big_endian) != METADATA_MAGIC)
        return true;
    for (size_t at = 0; at < size;) {
        const char *head = text + at;
        size_t content = number_at(head + AT_CONTENT_BITS, is_big_endian) / 8;
        size_t whole = number_at(head + AT_PACKET_BITS, is_big_endian) / 8;
        size_t header = SHORT_HEADER_SIZE;
        if (size - at >= LONG_HEADER_SIZE && head[AT_VERSION] == 2 &&
            number_at(head + AT_HEADER_BITS, is_big_endian) == 8 * LONG_HEADER_SIZE)
            header = LONG_HEADER_SIZE;
        if (size - at < header || content < header || content > MIN(whole, size - at))
            return error_set("%s is cut short or damaged: the packet at offset %zu goes past its "
                             "end; copy it again",
                             input->name, at);
        memmove(to, head + header, content - header);
        to += content - header;
        at += whole;
    }
    input->end = to;
    return true;
}

struct ctf_metadata *ctf_metadata_parse(const char *text, size_t size)
{
    struct ctf_metadata *metadata = NEW(struct ctf_metadata);
    metadata->channels = INT_MAP_OF(struct ctf_channel);
    metadata->budget = MIN(LEAST_BUDGET + size, MOST_BUDGET);
    metadata->is_ctf_2 = text[strspn(text, " \t\r\n")] == '\x1e';
    (metadata->is_ctf_2 ? ctf_parse_json : ctf_parse_tsdl)(metadata, text, size);
    ctf_compile(metadata);
    return metadata;
}

struct ctf_metadata *ctf_metadata_load(const char *folder)
{
    char *path = mem_format("%s/metadata", folder);
    struct input *input = input_open(path);
    bool ok = input && (input->size <= METADATA_LIMIT ||
                        error_set("%s is past the limit of %d MiB", path, METADATA_LIMIT >> 20));
    ok = ok && input_need(input, (size_t)input->size + 1) && unpack(input);
    if (ok)
        *input->end = '\0';
    struct ctf_metadata *metadata =
        ok ? ctf_metadata_parse(input->at, input_available(input)) : NULL;
    input_close(input);
    free(path);
    return metadata;
}

void ctf_metadata_free(struct ctf_metadata *metadata)
{
    if (!metadata)
        return;
    for (size_t i = 0; i < metadata->channels.count; i++)
        int_map_free(&((struct ctf_channel *)int_map_at(&metadata->channels, i))->classes);
    int_map_free(&metadata->channels);
    ctf_trace_free(&metadata->trace);
    free(metadata);
}
