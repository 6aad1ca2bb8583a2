/* What the stages that summarise have in common: they bind key and value fields to types, learn
 * their units, sort records into periods and groups, and count what they leave out.
 *
 * Without `every`, all the input is one period. With it, a period is a stretch of one trace, and
 * ends once time has passed it. A moment on a boundary belongs to the period after it, but an
 * interval that ends there belongs to the one before: so two can be open at once. Periods that hold
 * no record are skipped. */
#ifndef TK_AGG_INTAKE_H
#define TK_AGG_INTAKE_H

#include "agg/groups.h"
#include "stream/interval.h"
#include "stream/stage.h"
#include "stream/type_cache.h"

enum { PERIOD_COUNT = 2, PERIOD_NONE = -1, PERIOD_FAILED = -2, TRACE_NAME_LIMIT = 1000000 };

struct period {
    bool is_open;
    int64_t start, end; /* of its period; clipped to the trace's extent when it is emitted */
    struct groups groups;
};

struct intake_binding {
    bool is_marker;
    struct timing timing;
    const struct field *pid, *comm;
    uint32_t trace; /* its number in `traces` */
    struct group_plan plan;
    const struct column *values;
    struct column columns[];
};

/* A key or a value field. */
struct intake_field {
    const char *name;
    enum hint hint; /* none if the input's types disagree */
    bool is_bound, has_numbers, has_ticks, has_nanoseconds;
    uint64_t absent, not_numbers;
};

struct intake;

struct intake_calls {
    bool (*take)(struct stage *stage, struct rows *rows);
    /* Gives the results of a period and forgets them. Its groups are cleared afterwards. If no
     * period had records, it is called once with one that is not open. */
    bool (*emit)(struct intake *intake, int period);
    void (*close)(struct stage *stage);
};

/* Put it first in the stage's own struct. */
struct intake {
    struct stage stage;
    bool (*emit)(struct intake *intake, int period);
    /* If set, each trace is one period, and this is called after the last. */
    bool (*conclude)(struct intake *intake);

    int64_t every;
    struct period periods[PERIOD_COUNT];
    struct intake_field keys[GROUP_FIELD_LIMIT + 1], *values;
    size_t key_count, value_count;
    size_t weight; /* 1 + the index of the value that weighs each record; or 0 */
    uint64_t total_weight, unweighed;
    bool warns_of_absence;
    bool lacks_self;          /* a record has been counted without it */
    bool has_one_clock;       /* all times go on one axis, so they must be in one unit */
    struct intake_field time; /* serves that check */
    struct key_set traces;
    enum hint clock;    /* of `_ts`, in the latest type that has it */
    struct facts facts; /* of all traces that have ended */

    struct type_cache bindings;
    int64_t now;
    int current;
    bool is_live, has_emitted, traces_differ;
    uint32_t last_trace; /* NO_KEY if none yet */
    uint64_t untimed, late;
    struct extent seen; /* how far the records of this trace reach, with a period */
};

/* Names must outlive the intake. There are at most GROUP_FIELD_LIMIT keys, and the stage may add
 * one of its own. */
void intake_init(struct intake *intake, const struct intake_calls *calls, const struct list *keys,
                 int64_t every);
void intake_add_key(struct intake *intake, const char *name);
/* Returns the field's index, which is the same each time for one name. */
size_t intake_add_value(struct intake *intake, const char *name);
/* Has each record count as much as this field says. Accepts NULL. Call it after intake_add_value.
 */
void intake_weigh_by(struct intake *intake, const char *name);
void intake_free(struct intake *intake);

/* Fails if there are too many keys, or one is given twice or is among `taken`, which ends with
 * NULL. */
bool intake_check_keys(const struct list *keys, const char *const *taken);

/* The one trace that the records of the period came from; "" if there were several. */
const char *intake_trace(const struct intake *intake);
const char *intake_trace_name(const struct intake *intake, uint32_t trace);

/* Appends the keys from `first` to before `end` for people: "comm=cat, prio=120" or "cat, 120". */
void intake_describe(const struct intake *intake, struct buffer *out, const struct value *keys,
                     size_t first, size_t end, bool with_names);

const struct intake_binding *intake_bind_new(struct intake *intake, const struct type *type);

/* NULL, with an error, past the limit on traces, or if a field would mix ticks with nanoseconds. */
static inline const struct intake_binding *intake_bind(struct intake *intake,
                                                       const struct type *type)
{
    const struct intake_binding *binding = type_cache_get(&intake->bindings, type);
    return LIKELY(binding) ? binding : intake_bind_new(intake, type);
}

/* The index of the record's period, after those that it ends have been emitted. PERIOD_NONE if it
 * has been counted as left out. */
int intake_place(struct intake *intake, const struct intake_binding *binding, struct record record);

static ALWAYS_INLINE int intake_period(struct intake *intake, const struct intake_binding *binding,
                                       const struct record *record)
{
    if (UNLIKELY(binding->is_marker))
        return PERIOD_NONE;
    if (!intake->every)
        return 0;
    const struct period *period = &intake->periods[intake->current];
    int64_t ts = record_int_or(record, binding->timing.ts, INT64_MIN);
    if (LIKELY(period->is_open && ts > period->start && ts < period->end &&
               ts >= intake->seen.first && intake->now > period->start)) {
        intake->seen.last = MAX(intake->seen.last, ts);
        return intake->current;
    }
    return intake_place(intake, binding, *record);
}

/* A record and where it belongs. Start from a zeroed one. */
struct intake_row {
    struct record record;
    const struct intake_binding *binding;
    int period;
};

/* The next record that belongs in a period. False at the end, and on failure, when the row's period
 * is PERIOD_FAILED. */
static ALWAYS_INLINE bool intake_next(struct intake *intake, struct rows *rows,
                                      struct intake_row *row)
{
    while (rows_next(rows, &row->record)) {
        row->binding = intake_bind(intake, row->record.type);
        row->period =
            row->binding ? intake_period(intake, row->binding, &row->record) : PERIOD_FAILED;
        if (LIKELY(row->period >= 0))
            return true;
        if (row->period == PERIOD_FAILED)
            break;
    }
    return false;
}

/* NO_KEY, with an error, past the limit. */
static ALWAYS_INLINE uint32_t intake_group(struct intake *intake, const struct intake_row *row)
{
    return groups_find(&intake->periods[row->period].groups, &row->binding->plan, &row->record);
}

static ALWAYS_INLINE struct value intake_value(const struct intake_row *row, size_t index)
{
    return record_column(&row->record, row->binding->values[index]);
}

bool intake_read_weight(struct intake *intake, struct value value, uint64_t *weight);

/* How much the record counts: 1 without a weight, and 0 if it is left out. Fails unless the weight
 * is a whole number from 0 up, and all of them add up to less than 2^63. */
static ALWAYS_INLINE bool intake_weight(struct intake *intake, const struct intake_row *row,
                                        uint64_t *weight)
{
    *weight = 1;
    return LIKELY(!intake->weight) ||
           intake_read_weight(intake, intake_value(row, intake->weight - 1), weight);
}

static inline enum hint intake_weight_unit(const struct intake *intake)
{
    return intake->weight ? intake->values[intake->weight - 1].hint : HINT_NONE;
}

struct value intake_other_number(struct intake_field *field, struct value value, bool finite);

/* The value if it is a number, or text that spells a decimal fraction. Otherwise it is counted, and
 * the result is absent. NaN is no number, and with `finite` neither is an infinity. */
static ALWAYS_INLINE struct value intake_number(struct intake_field *field, struct value value,
                                                bool finite)
{
    if (UNLIKELY(value.kind != VALUE_INT))
        return intake_other_number(field, value, finite);
    field->has_numbers = true;
    return value;
}

#endif
