/* The ftrace events that Perfetto has numbers for. To add one, add a line to ftrace_events.def. */
#ifndef TK_PERFETTO_FTRACE_EVENTS_H
#define TK_PERFETTO_FTRACE_EVENTS_H

#include <stdbool.h>
#include <stdint.h>

/* Those that the code treats specially. */
enum {
    FTRACE_PRINT = 3,
    FTRACE_SWITCH = 4,
    FTRACE_WAKING = 20,
    FTRACE_SOFTIRQ_ENTRY = 24,
    FTRACE_SOFTIRQ_EXIT = 25,
    FTRACE_IRQ_ENTRY = 36,
    FTRACE_IRQ_EXIT = 37,
    FTRACE_NEW_TASK = 235,
    FTRACE_RENAME = 236,
    FTRACE_FREE = 240,
    FTRACE_GENERIC = 327,
    FTRACE_ZERO = 331,
    FTRACE_TIMER_ENTRY = 559,
    FTRACE_TIMER_EXIT = 560,
    FTRACE_NUMBER_LIMIT = 1024, /* above all of them */
};

enum ftrace_type {
    FTRACE_UINT32 = 'u',
    FTRACE_INT32 = 'i',
    FTRACE_UINT64 = 'q',
    FTRACE_INT64 = 'l',
    FTRACE_HEX = 'x',
    FTRACE_SYMBOL = 'f', /* the id of an interned kernel symbol */
    FTRACE_TEXT = 's',
    FTRACE_BYTES = 'b',
    FTRACE_LIST = 'a', /* of numbers, each a field of its own */
};

/* Above the number of any field. */
enum { FTRACE_FIELD_LIMIT = 32 };

struct ftrace_event {
    const char *name;
    unsigned field_count;
    /* In order of number. One whose type was changed has two numbers, and is here twice. */
    struct ftrace_field {
        char name[48];
        uint32_t number;
        enum ftrace_type type;
    } fields[FTRACE_FIELD_LIMIT];
};

/* False if there is no such event. */
bool ftrace_event_read(uint64_t number, struct ftrace_event *event);

/* The number of the first event of that name, or 0. */
uint32_t ftrace_event_number(const char *name);

#endif
