/* What the parsers of TSDL and of CTF 2's JSON build metadata with. The first refusal sticks, and
 * no call returns NULL, so a parser only has to end its loops once there is one. */
#ifndef TK_READ_CTF_DIRECT_BUILD_H
#define TK_READ_CTF_DIRECT_BUILD_H

#include "read/ctf/direct/metadata.h"

/* A NUL follows the text. */
void ctf_parse_tsdl(struct ctf_metadata *metadata, const char *text, size_t size);
void ctf_parse_json(struct ctf_metadata *metadata, const char *text, size_t size);

void ctf_refuse(struct ctf_metadata *metadata, const char *format, ...) PRINTF_LIKE(2);

/* Counts work against the budget. False once anything is refused. */
bool ctf_spend(struct ctf_metadata *metadata, size_t amount);

/* A deep copy. Each use of a named class needs its own, since a field holds its own place. */
struct ctf_field *ctf_build_copy(struct ctf_metadata *metadata, const struct ctf_field *field);

/* Raises the field's alignment. */
void ctf_build_align(struct ctf_metadata *metadata, struct ctf_field *field, uint64_t bits);
void ctf_build_width(struct ctf_metadata *metadata, struct ctf_field *field, uint64_t bits);

/* Puts a range at the head of a list. */
void ctf_build_range(struct ctf_metadata *metadata, const struct ctf_range **list, uint64_t low,
                     uint64_t high, const char *label);

void ctf_build_clock(struct ctf_metadata *metadata, uint64_t frequency, int64_t seconds,
                     uint64_t cycles);
void ctf_build_channel(struct ctf_metadata *metadata, uint64_t id, struct ctf_channel declared);
/* The class has its name, payload and specific context. */
void ctf_build_class(struct ctf_metadata *metadata, uint64_t channel_id, uint64_t id,
                     struct ctf_class class);

/* Comes last: numbers the fields, resolves the paths and checks the roles. */
void ctf_compile(struct ctf_metadata *metadata);

#endif
