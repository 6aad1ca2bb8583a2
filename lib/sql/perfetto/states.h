/* Perfetto's tables sched and thread_state: the intervals of tk-spans, numbered in the order in
 * which they start, with utids and wakers. Those that have no end get a dur of -1. */
#ifndef TK_SQL_PERFETTO_STATES_H
#define TK_SQL_PERFETTO_STATES_H

#include "sql/perfetto/threads.h"

#define SCHED_EVENT "perfetto:sched"
#define THREAD_STATE_EVENT "perfetto:thread_state"

struct state_table;

struct state_table *state_table_new(const struct pid_reuses *reuses, bool of_threads,
                                    bool uses_thread) RETURNS_NONNULL;
void state_table_free(struct state_table *table);

/* Which of tk-spans's intervals it is made from. */
const char *state_table_kind(const struct state_table *table) RETURNS_NONNULL;

/* A stage for the trace's events, which thread_state needs first; then one for what tk-spans --open
 * makes of them. */
struct stage *state_table_stage(struct state_table *table, bool takes_spans) RETURNS_NONNULL;

/* Once, after those. */
bool state_table_write(struct state_table *table, struct writer *writer);

#endif
