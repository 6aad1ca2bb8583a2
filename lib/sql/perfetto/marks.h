/* What a record means for Perfetto's table `slice`: which track it is on, and whether it begins a
 * slice there, ends one, or is one. */
#ifndef TK_SQL_PERFETTO_MARKS_H
#define TK_SQL_PERFETTO_MARKS_H

#include "base/int_map.h"
#include "sched/dialect.h"

enum mark_source {
    MARKS_NONE,
    MARKS_ATRACE,
    MARKS_TRACK_EVENT,
    MARKS_FRAME,
    MARKS_BINDER_SENT,
    MARKS_BINDER_RECEIVED,
    MARKS_SIGNAL_SENT,
    MARKS_SIGNAL_RECEIVED,
    MARKS_FENCE_MADE,
    MARKS_FENCE_EMITTED,
    MARKS_FENCE_SIGNALED,
    MARKS_WORK_START,
    MARKS_WORK_END,
    MARKS_FENCE_START,
    MARKS_FENCE_END,
    MARKS_CALL,
    MARKS_RETURN,
    MARKS_SYSCALL_ENTRY,
    MARKS_SYSCALL_EXIT,
    MARKS_IRQ_ENTRY,
    MARKS_IRQ_EXIT,
    MARKS_TIMER_ENTRY,
    MARKS_TIMER_EXIT,
    MARKS_SOFTIRQ_ENTRY,
    MARKS_SOFTIRQ_EXIT,
};

/* By the event's name alone. */
enum mark_source mark_source_of(const char *event);

struct mark_fields {
    enum mark_source source;
    const struct field *ts, *cpu, *pid, *tgid;
    const struct field *name, *phase, *category, *track, *track_name, *thread_time;
    const struct field *number, *start, *dur, *reply, *flags, *value, *context;
};

void mark_bind(struct mark_fields *fields, const struct type *type);

enum mark_action { MARK_NOTHING, MARK_BEGIN, MARK_END, MARK_WHOLE };
enum track_owner { OWNER_THREAD, OWNER_PROCESS, OWNER_CPU, OWNER_NONE };

/* Its text is borrowed until the next mark is read. */
struct slice_mark {
    enum mark_action action;
    int64_t time, dur; /* the second is of MARK_WHOLE */
    struct value name, category, thread_time;
    bool has_args; /* which are the record's fields */

    /* These tell one track from another; the name does only if there is no number. */
    const char *track_type; /* static */
    enum track_owner owner;
    int64_t owner_id; /* a pid, a tgid or a CPU */
    struct value track_number, track_name;

    /* Slices nest if they have the same cookie. If there are lanes, others that overlap get a
     * track each. */
    int64_t cookie;
    bool has_lanes;
    bool begins_next; /* an end is also the beginning of a slice that is like it */
    /* From 1, where the depth is known: slices that are open at this level or deeper must have
     * ended unseen. */
    int64_t level;
    bool is_kernel; /* an end closes only a slice with the same is_kernel */
};

/* A zeroed one is empty. */
struct mark_reader {
    struct int_map transactions; /* of binder, sent and not yet received */
    struct int_map timelines;    /* of fences, by context */
    int64_t gap_count;           /* which the caller keeps */
    struct buffer name, track_name;
};

struct slice_mark mark_read(struct mark_reader *reader, const struct mark_fields *fields,
                            const struct record *record);
/* The second mark that a record makes if it tells of a kill for want of memory. */
struct slice_mark mark_read_kill(const struct slice_mark *mark, const struct mark_fields *fields,
                                 const struct record *record);
void mark_reader_free(struct mark_reader *reader);

#endif
