/* What a stream holds, gathered in one pass. */
#ifndef TK_INFO_SURVEY_H
#define TK_INFO_SURVEY_H

#include "base/int_map.h"
#include "stream/stage.h"
#include "stream/type_cache.h"

/* Each is a bit in a set: a field may hold different kinds in different records. */
enum field_kind {
    KIND_INT,
    KIND_HEX,
    KIND_TIME,
    KIND_DURATION,
    KIND_TICK,
    KIND_TICKS,
    KIND_FLOAT,
    KIND_STRING,
    KIND_INT_ARRAY,
    KIND_FLOAT_ARRAY,
    KIND_STRING_ARRAY,
    KIND_COUNT
};

struct event_survey {
    uint64_t count;
    struct map fields; /* name to an unsigned set of kinds; empty if it was always absent */
};

struct trace_survey {
    char *name;
    uint64_t count;
    struct extent stamps; /* of its records */
    struct extent extent; /* as its facts tell it */
    uint64_t lead_in_count;
    bool counts_ticks;
    size_t cpu_count;
};

struct survey {
    struct map events;   /* name to struct event_survey, of those that have records */
    struct map declared; /* the same, of all that were declared */
    struct trace_survey *traces;
    size_t trace_count, trace_capacity;
    struct counters losses; /* from the markers */
    struct facts facts;     /* of all traces together */

    size_t name_count;
    struct int_map cpus; /* of the latest trace */
    uint64_t low_cpus;   /* a bit for each of those below 64 */
    struct type_cache bindings;
};

void survey_init(struct survey *survey);
/* These fail past a limit. */
bool survey_begin_trace(struct survey *survey, const char *name);
bool survey_declare(struct survey *survey, const struct type *type);
bool survey_take(struct survey *survey, struct rows *rows);
void survey_end_trace(struct survey *survey, const struct facts *facts);
void survey_free(struct survey *survey);

#endif
