#include "read/tracepoint/description.h"

#include <stdlib.h>

#include "base/mem.h"
#include "stream/type.h"

const struct event_field common_pid_field = {
    .offset = COMMON_PID, .size = 4, .element = 4, .is_signed = true};

struct event_field *description_find(const struct description *description, struct span name)
{
    for (size_t i = 0; i < description->count; i++)
        if (span_is(name, description->fields[i].name))
            return &description->fields[i];
    return NULL;
}

struct event_field *description_add(struct description *description, struct span name,
                                    const struct event_field *model)
{
    char *copy = mem_copy(name.at, span_size(name));
    if (is_envelope_name(copy) || description_find(description, name)) {
        free(copy);
        return NULL;
    }
    struct event_field *field = &description->fields[description->count++];
    *field = *model;
    field->variable = field->name = copy;
    return field;
}

void description_free(struct description *description)
{
    for (size_t i = 0; i < description->count; i++) {
        free(description->fields[i].name);
        int_map_free(&description->fields[i].labels);
    }
    free(description->fields);
}
