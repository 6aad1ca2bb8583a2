/* What an event's format says: where each field lies, and what it holds. */
#ifndef TK_READ_TRACEPOINT_DESCRIPTION_H
#define TK_READ_TRACEPOINT_DESCRIPTION_H

#include "base/int_map.h"
#include "read/span.h"
#include "stream/format.h"

/* Every event begins with these. */
enum { COMMON_TYPE = 0, COMMON_FLAGS = 2, COMMON_PREEMPT = 3, COMMON_PID = 4, COMMON_SIZE = 8 };

enum { DESCRIPTION_FIELD_LIMIT = 1000, COMM_SIZE = 16 };

enum field_place {
    PLACE_FIXED,
    PLACE_REST,     /* from its offset to the end of the event */
    PLACE_DATA_LOC, /* it holds a size and an offset from the start of the event */
    PLACE_REL_LOC,  /* the same, from its own end */
};

enum style {
    STYLE_NUMBER,
    /* A number that stands for a text. */
    STYLE_SYMBOL,
    STYLE_SYMBOL_OFFSET,
    STYLE_KERNEL_STRING,
    STYLE_LABEL, /* what `expression` gives */
    STYLE_TASK_STATE,
    /* A run of bytes. */
    STYLE_TEXT,
    STYLE_WHOLE_TEXT, /* which a NUL does not end */
    STYLE_ARRAY,
    STYLE_BITMASK,
    STYLE_IP_ADDRESS,
    STYLE_MAC_ADDRESS,
    STYLE_KERNEL_STACK,
    STYLE_USER_STACK,
};

struct event_field {
    char *name;
    uint16_t offset, size;
    uint8_t element; /* the size of the number, or of each in an array: 1, 2, 4 or 8 */
    bool is_signed, is_char_pointer;
    enum field_place place;
    enum style style;
    enum hint hint;
    unsigned unit; /* of a duration that is not recorded in nanoseconds; else 0 */

    /* Arguments of the print format, and the name by which they know this field's number. */
    struct span expression;
    const char *variable;
    struct int_map labels; /* kept by values.c */

    const struct event_field *pid; /* of the task whose name this field holds, if it does */
};

struct description {
    struct event_field *fields;
    size_t count;
    struct event_field tgid; /* has a size if the kernel puts one in every event */
    size_t least_size;       /* of an event that holds every field */
};

extern const struct event_field common_pid_field;

/* NULL if there is none. */
struct event_field *description_find(const struct description *description, struct span name);
/* Adds a copy of a field that has no labels yet, where there is room. NULL if the name is taken. */
struct event_field *description_add(struct description *description, struct span name,
                                    const struct event_field *model);
void description_free(struct description *description);

static inline bool style_is_number(enum style style)
{
    return style < STYLE_TEXT;
}

#endif
