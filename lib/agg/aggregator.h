/* Computes aggregates for each group of an intake's records. */
#ifndef TK_AGG_AGGREGATOR_H
#define TK_AGG_AGGREGATOR_H

#include "agg/aggregate.h"
#include "agg/intake.h"

struct aggregator;

/* Adds the aggregates' fields to the intake, which must have no others. Both outlive it. */
struct aggregator *aggregator_new(struct intake *intake, const struct aggregates *aggregates);
void aggregator_free(struct aggregator *aggregator);

bool aggregator_take(struct aggregator *aggregator, struct rows *rows);

/* Ends a period, so that it can be read. Sets the unit of each aggregate, and whether any is
 * approximate. */
bool aggregator_close(struct aggregator *aggregator, int period, enum hint *hints,
                      bool *is_approximate);

/* Sets a result for each aggregate; they last until the period is cleared. In a period with no
 * groups, NO_KEY gives those of no records. */
bool aggregator_read(struct aggregator *aggregator, int period, uint32_t group,
                     struct value *results);

void aggregator_clear(struct aggregator *aggregator, int period);

#endif
