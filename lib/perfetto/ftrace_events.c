#include "perfetto/ftrace_events.h"

#include <stdio.h>
#include <string.h>

#include "base/compiler.h"

static const struct {
    const char *name, *fields;
} events[] = {
#include "perfetto/ftrace_events.def"
};

_Static_assert(COUNT_OF(events) <= FTRACE_NUMBER_LIMIT, "raise FTRACE_NUMBER_LIMIT");

bool ftrace_event_read(uint64_t number, struct ftrace_event *event)
{
    if (number >= COUNT_OF(events) || !events[number].name)
        return false;
    event->name = events[number].name;
    event->field_count = 0;
    const char *at = events[number].fields;
    for (uint32_t place = 1; *at && place < FTRACE_FIELD_LIMIT; place++) {
        size_t size = strcspn(at, ": ");
        if (*at != '-') {
            struct ftrace_field *field = &event->fields[event->field_count++];
            snprintf(field->name, sizeof field->name, "%.*s", (int)size, at);
            field->number = place;
            field->type = at[size] == ':' ? (enum ftrace_type)at[size + 1] : FTRACE_UINT32;
        }
        at += strcspn(at, " ");
        at += *at == ' ';
    }
    return true;
}

uint32_t ftrace_event_number(const char *name)
{
    for (uint32_t number = 0; number < COUNT_OF(events); number++)
        if (events[number].name && strcmp(events[number].name, name) == 0)
            return number;
    return 0;
}
