/* A trace's metadata, compiled into the trees that decode.h follows.
 *
 * Only what is wholly understood is taken: one clock, packets that tell their sizes and their first
 * and last times, as LTTng's do, and lengths and selectors that lie in the scope that uses them. */
#ifndef TK_READ_CTF_DIRECT_METADATA_H
#define TK_READ_CTF_DIRECT_METADATA_H

#include "read/ctf/classes.h"
#include "read/ctf/clock.h"

/* What an integer means to the decoder. It is also the index at which its value is noted. */
enum ctf_role {
    CTF_NO_ROLE,
    CTF_MAGIC,
    CTF_CHANNEL_ID,
    CTF_STREAM_ID,
    CTF_BEGIN,
    CTF_END,
    CTF_CONTENT_BITS,
    CTF_PACKET_BITS,
    CTF_SEQUENCE,
    CTF_DISCARDED,
    CTF_EVENT_ID,
    CTF_ROLE_COUNT
};

/* The longest text that a run holds: a task's name. */
enum { CTF_SHORT_TEXT = 16 };

enum ctf_order { CTF_NATIVE_ORDER, CTF_LITTLE_ENDIAN, CTF_BIG_ENDIAN };

/* Holds x if x - low <= span, whether signed or not. */
struct ctf_range {
    const struct ctf_range *next;
    uint64_t low, span;
    const char *label;
};

/* The way to a length or a selector. */
struct ctf_path {
    const char *origin;    /* CTF 2's name of the scope that it starts at; NULL if it is relative */
    size_t climb;          /* how many structures a relative one first leaves */
    bool searches_outward; /* in TSDL: leave structures until the first name is found */
    const char *names, *end; /* each with its NUL */
};

/* CTF's stream class, which LTTng calls a channel. */
struct ctf_channel {
    struct ctf_field *packet_context, *event_header, *event_context; /* any may be NULL */
    struct int_map classes; /* of struct ctf_class, by id */
    unsigned roles;         /* a bit for each that its packets have */
    /* Most of LTTng's event headers lie in one word: an id, and then the clock's low bits. */
    struct ctf_short_header {
        const struct ctf_range *ids; /* that have such a header; NULL if none do */
        uint64_t id_mask, time_mask;
        uint32_t alignment, time_start, time_bits;
    } short_header;
};

struct ctf_metadata {
    struct ctf_trace trace;
    const char *uuid; /* NULL if it has none */
    struct ctf_field *packet_header;
    struct ctf_clock clock;
    struct int_map channels; /* by id */
    size_t class_count;

    /* Unless this is NULL, it says what was not understood, and the rest must not be used. */
    const char *refusal;
    bool is_ctf_2;
    bool has_clock_field; /* an event has an integer that is mapped to the clock */

    enum ctf_order order;
    size_t budget; /* the work still allowed, since nested aliases can expand without bound */
};

/* The bytes that the field takes in a run; 0 if it cannot be in one. */
static inline size_t ctf_size_in_run(const struct ctf_field *field)
{
    const struct ctf_encoding *encoding = &field->encoding;
    if (field->kind == CTF_TEXT && !encoding->path && !field->is_in_array)
        return encoding->length <= CTF_SHORT_TEXT ? (size_t)encoding->length : 0;
    bool fits =
        encoding->is_plain && encoding->order == CTF_LITTLE_ENDIAN && encoding->bits % 8 == 0;
    return fits ? encoding->bits / 8U : 0;
}

/* How many bytes come before the first NUL; 8 if there is none. */
static inline unsigned ctf_length_in_word(uint64_t word)
{
    uint64_t zeros = (word - UINT64_C(0x0101010101010101)) & ~word & UINT64_C(0x8080808080808080);
    return ((unsigned)__builtin_ctzll(zeros >> 7 | UINT64_C(1) << 63) + 1) / 8;
}

/* Of text in a run. It reads CTF_SHORT_TEXT bytes. */
static ALWAYS_INLINE struct value ctf_short_text(const char *at,
                                                 const struct ctf_encoding *encoding)
{
    unsigned size = ctf_length_in_word(load_u64(at));
    size += ctf_length_in_word(load_u64(at + 8)) & -(size / 8);
    return value_string(at, (size_t)MIN(size, encoding->length));
}

static ALWAYS_INLINE struct value ctf_integer(const struct ctf_encoding *encoding, uint64_t bits)
{
    /* Only an unsigned number can be past INT64_MAX. */
    return (struct value){.kind = VALUE_INT + ((bits & ~encoding->sign) >> 63),
                          .u = (bits ^ encoding->sign) - encoding->sign};
}

#endif
