/* The quick way for plain events, whose fields are integers of whole bytes and short texts at fixed
 * places, as most of a kernel's are. Such an event is never decoded: its bytes wait for the merge,
 * and go from there straight into a row. The records are the same as the general path gives. */
#ifndef TK_READ_CTF_DIRECT_PLAIN_H
#define TK_READ_CTF_DIRECT_PLAIN_H

#include "read/ctf/direct/metadata.h"
#include "read/ctf/records.h"

/* A plain event is held as its time, room for a pid, its bytes from the packet, and 8 bytes for
 * each value of the packet's context. */
enum { CTF_PLAIN_START = 16, CTF_PLAIN_LIMIT = 48, CTF_NAME_BITS = 11 };

struct ctf_plain {
    uint32_t alignment; /* in bits; the places hold for an event that begins at a multiple of it */
    uint32_t size;      /* of its bytes in the packet */
    struct ctf_row_plan *plan; /* only the merge uses it */
    struct ctf_place {
        const struct ctf_field *field;
        size_t offset;
    } places[]; /* of each value */
};

/* Sets `plain` if the class, which is prepared, has such events. */
void ctf_plain_compile(struct ctf_class *class);

/* The writer's ids of texts and states that were lately met. A zeroed one is empty. */
struct ctf_names {
    struct ctf_name {
        uint64_t words[2];
        unsigned epoch;
        uint16_t id, length; /* the field's; 0 for a state */
    } slots[1 << CTF_NAME_BITS];
};

/* As ctf_records_put. PADDING follows the event. */
bool ctf_plain_put(struct ctf_records *records, struct ctf_names *names, struct ctf_class *class,
                   char *event);

#endif
