/* Lost events: the `_lost` marker, and the one warning about them. */
#ifndef TK_STREAM_LOSS_H
#define TK_STREAM_LOSS_H

#include "base/counters.h"
#include "stream/shape.h"

#define LOST_EVENT "_lost"

/* Any of these may be absent. */
struct loss {
    struct value ts, cpu, count, since, until;
};

/* With `as_data` it is an ordinary record and no marker. */
void loss_put(struct writer *writer, const char *trace, const struct loss *loss, bool as_data);
void loss_declare(struct writer *writer, const char *trace, bool as_data);

/* True of a `_lost` type, marker or not. */
bool type_is_loss(const struct type *type);
struct loss loss_read(const struct record *record);

void loss_count(struct counters *counters, const char *trace, const struct loss *loss);
void loss_uncount(struct counters *counters);
/* Warns if the counters hold any loss. Damage leaves gaps too, of unknown size, and makes the
 * reading fail; so with `has_failed` such gaps are not blamed on the recorder. */
void loss_warn(const struct counters *counters, bool has_failed);

#endif
