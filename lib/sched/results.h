/* Writes the records of an analysis, quickly, and through a holdback.
 *
 *     struct result_row row;
 *     result_begin(&row, results, kind);
 *     result_number(&row, ...);               one call for each column that the features ask for
 *     result_end(&row);
 */
#ifndef TK_SCHED_RESULTS_H
#define TK_SCHED_RESULTS_H

#include "sched/tracker.h"
#include "stream/holdback.h"

enum { RESULT_COLUMN_LIMIT = 32 };

/* HINT_TIME and HINT_DURATION stand for the trace's own clock. A column, or a kind, is there only
 * if the analysis has all the features in `needs`. */
struct result_column {
    const char *name;
    enum hint hint;
    unsigned needs;
};

struct result_kind {
    const char *event; /* NULL ends a list, as a NULL name ends the columns */
    unsigned needs;
    struct result_column columns[RESULT_COLUMN_LIMIT];
};

/* The columns that result_task fills. */
#define TASK_COLUMNS                                                                               \
    {.name = "_pid"}, {.name = "_tgid"}, {.name = "_comm"}, {.name = "pid"},                       \
    {                                                                                              \
        .name = "comm"                                                                             \
    }

struct results {
    struct holdback holdback;
    const struct result_kind *kinds;
    size_t kind_count;
    unsigned features;
    struct map types_by_trace;
    struct result_types *types;         /* of the trace that the latest record came from */
    const struct string_table *strings; /* of the input */
};

/* Also declares each kind. The results must not move. */
void results_init(struct results *results, struct writer *writer, const struct result_kind *kinds,
                  unsigned features);

/* For `types`: those for results that come from records of this type. They last until
 * results_forget_types. */
struct result_types *results_types(struct results *results, const struct type *type);
struct result_types *results_types_of(struct results *results, const char *trace, enum hint clock);
void results_forget_types(struct results *results);

/* Whether the type is one of this analysis's own results, as from an earlier run. */
bool results_include(const struct results *results, const struct type *type);

void results_free(struct results *results);

/* How a column is stored in one row. Values are appended as they come, and result_end then finds or
 * declares the type that has that sequence of forms. */
enum cell_form { FORM_ABSENT, FORM_NARROW, FORM_WIDE, FORM_STRING };

enum { FORM_BITS = 2, FORM_CACHE_BITS = 6 };

/* The types of one kind of result, in one trace and one writer. */
struct result_types {
    const struct result_kind *kind;
    const char *trace;
    unsigned features;
    enum hint clock;
    struct result_type {
        uint64_t forms;
        unsigned epoch;
        uint16_t id;
    } cache[1 << FORM_CACHE_BITS];
};

struct result_row {
    char *at;
    uint64_t forms; /* of the columns so far, the first in the highest place */
    struct copier *copier;
    const struct string_table *strings;
    struct result_types *types;
    /* The caller may set this while its numbers, other than a tgid, are known and from 0 to
     * UINT32_MAX, and its labels are known. If it is a constant, their tests are compiled out. */
    bool is_usual;
};

/* `writer` is from the holdback. */
static ALWAYS_INLINE void result_begin_in(struct result_row *row, struct results *results,
                                          size_t kind, const struct writer *writer)
{
    bool is_held = writer != results->holdback.out;
    struct copier *copier = &results->holdback.passed[is_held];
    copier_prepare(copier);
    *row = (struct result_row){
        writer_room(writer).at + sizeof(uint16_t), 0,    copier, results->strings,
        &results->types[2 * kind + is_held],       false};
}

static ALWAYS_INLINE void result_begin(struct result_row *row, struct results *results, size_t kind)
{
    result_begin_in(row, results, kind, holdback_writer(&results->holdback));
}

static ALWAYS_INLINE void result_add(struct result_row *row, enum cell_form form, size_t size,
                                     uint64_t bits)
{
    store_u64(row->at, bits);
    row->at += size;
    row->forms = row->forms << FORM_BITS | form;
}

static ALWAYS_INLINE void result_absent(struct result_row *row)
{
    row->forms <<= FORM_BITS;
}

/* Always takes 64 bits, since a point in time seldom fits in 32. */
static ALWAYS_INLINE void result_time(struct result_row *row, int64_t time)
{
    result_add(row, FORM_WIDE, sizeof time, (uint64_t)time);
}

static ALWAYS_INLINE void result_number(struct result_row *row, bool known, int64_t number)
{
    if (!known && !row->is_usual)
        result_absent(row);
    else if (row->is_usual || LIKELY((uint64_t)number <= UINT32_MAX))
        result_add(row, FORM_NARROW, sizeof(uint32_t), (uint64_t)number);
    else
        result_time(row, number);
}

static ALWAYS_INLINE void result_string(struct result_row *row, bool known, uint16_t id)
{
    if (known)
        result_add(row, FORM_STRING, sizeof id, id);
    else
        result_absent(row);
}

/* Absent if it is NOT_KNOWN. */
static ALWAYS_INLINE void result_if_known(struct result_row *row, int64_t number)
{
    result_number(row, number != NOT_KNOWN, number);
}

static ALWAYS_INLINE void result_cpu(struct result_row *row, int32_t cpu)
{
    result_number(row, cpu != NO_CPU, cpu);
}

/* A string, or absent. */
static ALWAYS_INLINE void result_text(struct result_row *row, struct value text)
{
    result_string(row, text.kind,
                  text.kind ? writer_string(row->copier->writer, text.bytes, text.size) : 0);
}

uint16_t results_intern(struct copier *copier, const struct string_table *strings,
                        struct label *label);

static ALWAYS_INLINE uint16_t result_id(const struct result_row *row, struct label *label)
{
    if (LIKELY(label->output_epoch == row->copier->epoch))
        return label->output_id;
    return label->known ? results_intern(row->copier, row->strings, label) : 0;
}

/* This caches the output id in the label, so even a constant label must be writable. */
static ALWAYS_INLINE void result_label(struct result_row *row, struct label *label)
{
    bool known = row->is_usual || label->known;
    result_string(row, known, known ? result_id(row, label) : 0);
}

static ALWAYS_INLINE void result_process(struct result_row *row, struct process process)
{
    if (process.name)
        result_label(row, process.name);
    else
        result_absent(row);
}

/* A string or an integer of the input; absent for any other field, or NULL. */
static ALWAYS_INLINE void result_field(struct result_row *row, const struct record *record,
                                       const struct field *field)
{
    if (field && field->storage == STORAGE_STRING)
        result_string(row, true,
                      copier_string(row->copier, record->strings, record_string_id(record, field)));
    else if (field && storage_is_int(field->storage))
        result_number(row, true, record_int(record, field));
    else
        result_absent(row);
}

/* `pid` may be NO_PID. */
static ALWAYS_INLINE void result_task(struct result_row *row, int64_t pid, struct label *comm,
                                      struct value tgid)
{
    uint16_t id = result_id(row, comm);
    bool is_usual = row->is_usual, has_comm = is_usual || comm->known;
    result_number(row, pid != NO_PID, pid);
    row->is_usual = false;
    result_number(row, tgid.kind, tgid.i);
    row->is_usual = is_usual;
    result_string(row, has_comm, id);
    result_number(row, pid != NO_PID, pid);
    result_string(row, has_comm, id);
}

/* False if the writer has failed. */
bool results_declare(const struct result_types *types, struct writer *writer, uint64_t forms,
                     struct result_type *type);

static ALWAYS_INLINE void result_end(struct result_row *row)
{
    struct writer *writer = row->copier->writer;
    struct result_type *type =
        &row->types->cache[row->forms * HASH_MULTIPLIER >> (64 - FORM_CACHE_BITS)];
    if (UNLIKELY(type->forms != row->forms || type->epoch != row->copier->epoch) &&
        !results_declare(row->types, writer, row->forms, type))
        return;
    store_u16(writer_room(writer).at, type->id);
    writer_add_rows(writer, row->at);
}

#endif
