#include "read/dat/comms.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/number.h"

/* A name is forgotten once between one and two times this many other tasks have been seen. */
enum { GENERATION_SIZE = 32768 };

struct name {
    uint8_t size;
    char bytes[COMM_SIZE];
};

/* Lines of "pid name". A name may hold a newline, and then goes on in a line with no pid. */
static void read_saved(struct comms *comms, struct span text)
{
    struct span *latest = NULL;
    while (!span_is_empty(text)) {
        struct span line = span_take_all(&text, is_not_newline),
                    digits = span_take_all(&line, is_digit);
        uint64_t pid;
        span_take(&text, "\n");
        if (!parse_uint(digits.at, span_size(digits), &pid) || pid > INT32_MAX ||
            !span_take(&line, " ")) {
            if (latest && line.end - latest->at < COMM_SIZE)
                latest->end = line.end;
        } else if (span_is(line, "<...>")) {
            latest = NULL;
        } else {
            *(latest = int_map_put(&comms->saved, (int64_t)pid)) = line;
        }
    }
}

bool comms_load(struct comms *comms, const struct dat_file *file)
{
    char *text;
    *comms = (struct comms){.slots = mem_alloc(TASK_SLOT_COUNT, sizeof *comms->slots),
                            .saved = INT_MAP_OF(struct span),
                            .recent = INT_MAP_OF(struct name),
                            .older = INT_MAP_OF(struct name)};
    if (!dat_file_text(file, SECTION_CMDLINES, &comms->text, &text))
        return false;
    read_saved(comms, span_of(text));
    *(struct span *)int_map_put(&comms->saved, 0) = span_of("<idle>");
    return true;
}

void comms_free(struct comms *comms)
{
    free(comms->slots);
    buffer_free(&comms->text);
    int_map_free(&comms->saved);
    int_map_free(&comms->recent);
    int_map_free(&comms->older);
}

static struct name *remember(struct comms *comms, int32_t pid)
{
    struct name *name = int_map_find(&comms->recent, pid);
    if (name)
        return name;
    if (comms->recent.count == GENERATION_SIZE) {
        int_map_free(&comms->older);
        comms->older = comms->recent;
        comms->recent = INT_MAP_OF(struct name);
        /* So that the tasks which are still about come this way again. */
        memset(comms->slots, 0, TASK_SLOT_COUNT * sizeof *comms->slots);
    }
    return int_map_add(&comms->recent, pid);
}

struct value comms_name(struct comms *comms, int32_t pid)
{
    const struct span *saved = int_map_find(&comms->saved, pid);
    if (saved)
        return span_value(*saved);
    struct name *name = int_map_find(&comms->recent, pid);
    if (!name && (name = int_map_find(&comms->older, pid))) {
        struct name copy = *name;
        *(name = remember(comms, pid)) = copy;
    }
    return name ? value_string(name->bytes, name->size) : NO_VALUE;
}

void comms_learn(struct comms *comms, int32_t pid, const char *name, size_t size)
{
    size = strnlen(name, size);
    if (pid <= 0 || !size || size > COMM_SIZE || int_map_find(&comms->saved, pid))
        return;
    struct name *known = remember(comms, pid);
    if (known->size == size && memcmp(known->bytes, name, size) == 0)
        return;
    known->size = (uint8_t)size;
    memcpy(known->bytes, name, size);
    *task_slot(comms->slots, (uint32_t)pid, 0) = (struct task_slot){0};
}

void comms_see(struct comms *comms, int32_t pid, uint32_t cpu, const char *name)
{
    struct task_slot *slot = task_slot(comms->slots, (uint32_t)pid, cpu);
    if ((int32_t)slot->tag == pid && !task_slot_difference(slot, name))
        return;
    comms_learn(comms, pid, name, COMM_SIZE);
    *slot = (struct task_slot){{load_u64(name), load_u64(name + 8)}, (uint32_t)pid, 0, 0};
}

void comms_intern(struct comms *comms, int32_t pid, uint32_t cpu, const char *name,
                  struct writer *writer)
{
    static const char no_name[COMM_SIZE];
    name = name ? name : no_name;
    comms_see(comms, pid, cpu, name);
    struct value comm = comms_name(comms, pid);
    uint16_t comm_id = writer_string(writer, comm.bytes, comm.size);
    *task_slot(comms->slots, (uint32_t)pid, cpu) =
        (struct task_slot){{load_u64(name), load_u64(name + 8)},
                           task_tag(writer_epoch(writer), (uint32_t)pid),
                           writer_string(writer, name, strnlen(name, COMM_SIZE)),
                           comm_id};
}
