/* Copies records unchanged from one stream to a writer, translating their type and string ids. */
#ifndef TK_STREAM_COPIER_H
#define TK_STREAM_COPIER_H

#include "stream/type_cache.h"
#include "stream/writer.h"

/* Use one for each input stream. `writer` may be changed between records. */
struct copier {
    struct writer *writer;
    bool unmarks; /* markers become ordinary records, but for a lead-in */

    unsigned epoch;
    struct type_cache plans;
    struct string_memo ids;
};

static inline struct copier copier_to(struct writer *writer)
{
    return (struct copier){.writer = writer};
}

/* Passes a declaration on. */
void copier_declare(struct copier *copier, const struct type *type);

/* Returns the new row, which has the record's offsets and may be changed until the writer is next
 * used; NULL if the writer has failed. */
char *copier_put(struct copier *copier, const struct record *record);

/* The same for some rows of one frame, and quicker for each. */
void copier_put_rows(struct copier *copier, const struct rows *frame, const char *const *rows,
                     size_t count);

void copier_restart(struct copier *copier);

/* writer_prepare, for a producer that goes on to call copier_string. */
static inline void copier_prepare(struct copier *copier)
{
    writer_prepare(copier->writer);
    if (UNLIKELY(copier->epoch != writer_epoch(copier->writer)))
        copier_restart(copier);
}

uint16_t copier_new_string(struct copier *copier, const struct string_table *strings, uint16_t id);

/* The writer's id for a string of the input. */
static inline uint16_t copier_string(struct copier *copier, const struct string_table *strings,
                                     uint16_t id)
{
    uint32_t note = string_memo_get(&copier->ids, strings, id);
    return LIKELY(note) ? (uint16_t)note : copier_new_string(copier, strings, id);
}

void copier_free(struct copier *copier);

#endif
