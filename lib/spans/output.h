/* The records that tk-spans writes, and the fate of an interval: written whole, in pieces, or not
 * at all. */
#ifndef TK_SPANS_OUTPUT_H
#define TK_SPANS_OUTPUT_H

#include "sched/analysis.h"
#include "sched/sleep.h"
#include "slices/nests.h"
#include "spans/options.h"

enum span_kind {
    SPAN_TURN,
    SPAN_STATE,
    SPAN_SLICE,
    SPAN_IRQ,
    SPAN_ACTIVATION,
    SPAN_BINDER,
    SPAN_KIND_COUNT
};

/* The features of the results: a bit for each kind, and these. */
#define SPAN_BIT(kind) (1U << (kind))
enum {
    WITH_STATE = SPAN_BIT(SPAN_KIND_COUNT),
    WITH_OPEN = WITH_STATE << 1,
    WITH_STACK = WITH_STATE << 2,
};

extern const struct result_kind span_kinds[];

enum ending {
    ENDS_WHOLE,
    ENDS_OPEN,          /* the trace ends first */
    ENDS_AT_CUT,        /* the next piece starts at the cut */
    ENDS_BEFORE_WINDOW, /* a cut at the window's start; the piece is not written */
};

/* A self time that is not known stays negative, whatever is added to it. */
#define UNKNOWN_TOTAL INT64_MIN

struct spans {
    struct analysis analysis;
    struct spans_options options;
    struct nests nests;
    struct buffer scratch;
    struct label running, runnable, interrupt_kinds[2];
    struct sleep_reason no_reason;
    uint64_t cut_count; /* of intervals that were open at a cut */

    /* What the hooks of the nests need to know of their caller. */
    const struct record *edge_record; /* the track event at hand, for its arguments; or NULL */
    enum ending stretch_ending;
    bool state_is_false;

    /* Of the whole input. */
    bool has_events, has_switches, has_sources;
    unsigned undetermined; /* kinds left out because a filter kept only some of their events */

    /* Of one trace. */
    unsigned kinds;      /* that are asked for, and that the input determines */
    unsigned lost_nests; /* a bit for each enum nest that a filter has made unreliable */
    bool is_thinned, has_cut_lead_in;
    bool has_reasons;    /* a sched_blocked_reason has come */
    uint64_t reasonless; /* sleeps in state D that have ended with none told yet */
    uint64_t dropped[OUTCOME_COUNT], untimed;
    int64_t longest[SPAN_KIND_COUNT], longest_open[SPAN_KIND_COUNT]; /* see spans_measure */
};

static inline bool spans_want(const struct spans *spans, enum span_kind kind)
{
    return spans->kinds & SPAN_BIT(kind);
}

/* The value of `state`, for a task in one of TIMED_PHASES. */
static inline struct label *spans_state_of(struct spans *spans, struct task *task)
{
    return task->phase == PHASE_RUNNING ? &spans->running
           : task->phase == PHASE_WOKEN ? &spans->runnable
                                        : &task->state;
}

bool spans_drop(struct spans *spans, enum span_kind kind, struct piece *piece, int64_t start,
                enum outcome outcome);

/* Whether to write an interval with this outcome. If not, it is counted as dropped, and its pieces
 * that are still held are discarded. */
static inline bool spans_keep(struct spans *spans, enum span_kind kind, struct piece *piece,
                              int64_t start, enum outcome outcome)
{
    return (LIKELY(outcome == OUTCOME_WHOLE) && spans_want(spans, kind)) ||
           !spans_drop(spans, kind, piece, start, outcome);
}

static inline enum ending ending_of(enum outcome outcome)
{
    return outcome == OUTCOME_OPEN ? ENDS_OPEN : ENDS_WHOLE;
}

/* Notes an interval's length, so that spans_count can warn if the longest of a kind was left out
 * because it never ends. */
static inline void spans_measure(struct spans *spans, enum span_kind kind, int64_t start,
                                 int64_t now, enum outcome outcome)
{
    int64_t *longest = outcome == OUTCOME_WHOLE ? spans->longest : spans->longest_open;
    if (outcome == OUTCOME_WHOLE || outcome == OUTCOME_OPEN)
        longest[kind] = MAX(longest[kind], time_subtract(now, start));
}

/* Begins the record of a piece. False if there is none to write. Unless `deadline` is
 * NOT_KNOWN, the record is held until then for amendments. */
static ALWAYS_INLINE bool span_begin(struct spans *spans, struct result_row *row,
                                     enum span_kind kind, struct piece *piece, int64_t now,
                                     enum ending ending, int64_t deadline)
{
    struct holdback *holdback = &spans->analysis.results.holdback;
    if (UNLIKELY(ending >= ENDS_AT_CUT)) {
        spans->cut_count += spans_want(spans, kind);
        if (ending == ENDS_BEFORE_WINDOW || now <= piece->start || !spans_want(spans, kind)) {
            piece->start = MAX(piece->start, now);
            return false;
        }
        deadline = spans->analysis.is_live ? deadline : INT64_MAX;
    } else if (UNLIKELY(piece->ticket) && ending == ENDS_OPEN) {
        holdback_amend(holdback, piece->ticket,
                       (struct amendment){"open", HINT_NONE, value_int(1)});
    }
    result_begin_in(row, &spans->analysis.results, kind,
                    LIKELY(deadline == NOT_KNOWN)
                        ? holdback_writer(holdback)
                        : holdback_ticket_writer(holdback, &piece->ticket, deadline));
    return true;
}

/* Adds `start` and `dur`. The next piece begins where this one ends. */
static ALWAYS_INLINE void span_times(struct result_row *row, struct piece *piece, int64_t now)
{
    result_time(row, piece->start);
    result_number(row, true, time_subtract(now, piece->start));
    piece->start = now;
}

/* Adds the last columns, and writes the record. A `stack` comes as an amendment. */
static ALWAYS_INLINE void span_end(const struct spans *spans, struct result_row *row,
                                   enum ending ending, bool has_stack)
{
    if (spans->options.open)
        result_number(row, true, ending == ENDS_OPEN);
    if (has_stack && spans->options.stacks)
        result_absent(row);
    result_end(row);
}

/* Sets a field in all the pieces that are held. */
static inline void span_amend(struct spans *spans, const struct piece *piece, const char *name,
                              struct value value)
{
    if (UNLIKELY(piece->ticket) && value.kind)
        holdback_amend(&spans->analysis.results.holdback, piece->ticket,
                       (struct amendment){name, HINT_NONE, value});
}

/* Call it after the last piece, so that the held pieces are written. */
static inline void span_confirm(struct spans *spans, struct piece *piece)
{
    if (UNLIKELY(piece->ticket))
        holdback_keep(&spans->analysis.results.holdback, piece->ticket, NULL, 0);
    piece->ticket = 0;
}

/* The task's process, by `tgid` if that is known. */
static inline struct process spans_process(const struct spans *spans, int64_t pid,
                                           struct value tgid)
{
    const struct processes *processes = &spans->analysis.tracker.processes;
    if (tgid.kind)
        return processes_of(processes, tgid);
    return processes->told ? processes_find(processes, pid) : (struct process){0};
}

/* At the end of a trace: counts what was dropped. */
void spans_count(struct spans *spans);

#endif
