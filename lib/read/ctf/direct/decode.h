/* Decodes fields from a packet, by a compiled tree. */
#ifndef TK_READ_CTF_DIRECT_DECODE_H
#define TK_READ_CTF_DIRECT_DECODE_H

#include "read/ctf/direct/metadata.h"

/* After any outcome but CTF_DECODED, decoding can only start again from the event's beginning. */
enum ctf_outcome {
    CTF_DECODED,
    CTF_NEEDS_BYTES,
    CTF_NEEDS_ROOM,
    CTF_INVALID, /* with the error set */
};

/* One for each thread. A zeroed one is ready to be given its bytes and room. */
struct ctf_decoder {
    /* The packet, from its byte `origin` up to its bit `end`, and PADDING. */
    const char *bytes;
    uint64_t origin, end;
    uint64_t at; /* in bits from the packet's start */
    uint64_t clock;
    char *room, *room_end; /* strings and arrays are copied there; PADDING follows */

    enum ctf_outcome outcome;
    size_t empty_elements, gathered; /* of the current array */
    uint64_t notes[CTF_ROLE_COUNT + FIELD_LIMIT];
    struct buffer elements[FIELD_LIMIT];
    size_t elements_used;
};

static inline const char *ctf_byte_at(const struct ctf_decoder *decoder, uint64_t at)
{
    return decoder->bytes + (at / 8 - decoder->origin);
}

bool ctf_decode_scope(struct ctf_decoder *decoder, const struct ctf_field *scope,
                      struct value *values);

/* Sets the values of all leaves, hidden ones too. `scope` may be NULL. False sets `outcome`. */
static inline bool ctf_decode(struct ctf_decoder *decoder, const struct ctf_field *scope,
                              struct value *values)
{
    return !scope || ctf_decode_scope(decoder, scope, values);
}

/* Moves the bytes of a string or an array to the room. False sets `outcome`. */
bool ctf_decoder_keep(struct ctf_decoder *decoder, struct value *value);

void ctf_decoder_free(struct ctf_decoder *decoder);

#endif
