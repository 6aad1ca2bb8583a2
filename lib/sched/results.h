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
#include "stream/shape.h"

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
    struct result_column columns[CELL_LIMIT];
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
    struct map shapes_by_trace;
    struct shape **shapes;              /* of the trace that the latest record came from */
    const struct string_table *strings; /* of the input */
};

/* Also declares each kind. The results must not move. */
void results_init(struct results *results, struct writer *writer, const struct result_kind *kinds,
                  unsigned features);

/* For `shapes`: those for results that come from records of this type. They last until
 * results_forget_shapes. */
struct shape **results_shapes(struct results *results, const struct type *type);
struct shape **results_shapes_of(struct results *results, const char *trace, enum hint clock);
void results_forget_shapes(struct results *results);

/* Whether records of that type are such as the analysis writes itself. */
bool results_include(const struct results *results, const struct type *type);

void results_free(struct results *results);

struct result_row {
    struct cells cells;
    size_t count;
    struct copier *copier;
    const struct string_table *strings;
    struct shape *shape;
    int64_t room[CELL_LIMIT];
};

/* `writer` is from the holdback. */
static ALWAYS_INLINE void result_begin_in(struct result_row *row, struct results *results,
                                          size_t kind, const struct writer *writer)
{
    bool is_held = writer != results->holdback.out;
    row->cells = (struct cells){.at = row->room};
    row->count = 0;
    row->copier = &results->holdback.passed[is_held];
    row->strings = results->strings;
    row->shape = results->shapes[2 * kind + is_held];
    copier_prepare(row->copier);
}

static ALWAYS_INLINE void result_begin(struct result_row *row, struct results *results, size_t kind)
{
    result_begin_in(row, results, kind, holdback_writer(&results->holdback));
}

static ALWAYS_INLINE void result_number(struct result_row *row, bool known, int64_t number)
{
    cells_set_number(&row->cells, row->count++, known, number);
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
    cells_set_string(&row->cells, row->count++, text.kind,
                     text.kind ? writer_string(row->copier->writer, text.bytes, text.size) : 0);
}

/* The label remembers its place in the output, so keep constant ones in writable memory. */
static ALWAYS_INLINE void result_label(struct result_row *row, struct label *label)
{
    uint16_t id = label->id;
    if (LIKELY(label->epoch == row->strings->epoch)) {
        id = copier_string(row->copier, row->strings, id);
    } else if (label->epoch != row->copier->epoch && label->known) {
        id = label->id = writer_string(row->copier->writer, label_value(label).bytes, label->size);
        label->epoch = row->copier->epoch;
    }
    cells_set_string(&row->cells, row->count++, label->known, id);
}

/* `pid` may be NO_PID. */
static ALWAYS_INLINE void result_task(struct result_row *row, int64_t pid, struct label *comm,
                                      struct value tgid)
{
    result_number(row, pid != NO_PID, pid);
    result_number(row, tgid.kind, tgid.i);
    result_label(row, comm);
    int64_t id = row->room[row->count - 1];
    result_number(row, pid != NO_PID, pid);
    cells_set_string(&row->cells, row->count++, comm->known, (uint16_t)id);
}

static ALWAYS_INLINE void result_end(struct result_row *row)
{
    shape_put_cells(row->shape, row->copier->writer, row->cells);
}

#endif
