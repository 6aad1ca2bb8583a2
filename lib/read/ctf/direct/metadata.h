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
    bool searches_outward; /* TSDL's leave as many as it takes to find the first name */
    const char *names, *end; /* each with its NUL */
};

/* CTF's stream class, which LTTng calls a channel. */
struct ctf_channel {
    struct ctf_field *packet_context, *event_header, *event_context; /* any may be NULL */
    struct int_map classes; /* of struct ctf_class, by id */
    unsigned roles;         /* a bit for each that its packets have */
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
    size_t budget; /* against aliases that multiply */
};

/* Of TSDL or JSON, with a NUL after it. */
struct ctf_metadata *ctf_metadata_parse(const char *text, size_t size) RETURNS_NONNULL;
/* NULL, with an error, if the folder's `metadata` file is cut short or cannot be read. */
struct ctf_metadata *ctf_metadata_load(const char *folder);
/* Accepts NULL. */
void ctf_metadata_free(struct ctf_metadata *metadata);

#endif
