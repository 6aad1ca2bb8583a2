/* Records from text that programs and kernels wrote into a trace: markers and trace_printk. Every
 * format that holds such text puts it through here, so that they all give the same records.
 *
 * An envelope's `_ts` is the trace's own time, or absent. Each put applies -e and the window by
 * itself: call it for every such event whatever -e says, since the text may name the event, and do
 * not call feed_wants, feed_observe or feed_admit as well. */
#ifndef TK_READ_PAYLOAD_PAYLOAD_H
#define TK_READ_PAYLOAD_PAYLOAD_H

#include "read/feed.h"
#include "read/payload/fields.h"

#define MARKER_EVENT "tracing_mark_write"

struct payloads;

/* The feed outlives it. */
struct payloads *payloads_new(struct feed *feed) RETURNS_NONNULL;
/* Accepts NULL. */
void payloads_free(struct payloads *payloads);

/* Text written to trace_marker; a NUL ends it, and newlines at its end are dropped. It becomes
 * `tracing_mark_write` with `buf` and the atrace fields, or for `word: k=v` an event `word`. */
void payloads_put_marker(struct payloads *payloads, const struct value envelope[ENVELOPE_COUNT],
                         const char *text, size_t size);

/* The formatted text of a trace_printk. Unless it is `word: ...` or in atrace form, it becomes
 * `event` (bprint, bputs or print) with `ip`, the caller's name or address, and `buf`. If `ip` is
 * the name tracing_mark_write, it is a marker. */
void payloads_put_printk(struct payloads *payloads, const struct value envelope[ENVELOPE_COUNT],
                         const char *event, struct value ip, const char *text, size_t size);

/* Any event, with fields that the caller has made. Those hinted as times are in the trace's own
 * time. The name has at most PAYLOAD_NAME_LIMIT bytes and no NUL. */
void payloads_put(struct payloads *payloads, const struct value envelope[ENVELOPE_COUNT],
                  struct span event, const struct fields *fields);

/* Whether -e takes the event, for a caller that can spare itself making the fields. */
bool payloads_want(struct payloads *payloads, struct span event);

/* A new shape for the envelope and these fields. A name that is taken gets _2, _3 and so on. */
struct shape *payload_shape(const char *event, const char *trace,
                            const struct fields *fields) RETURNS_NONNULL;

/* Takes `word: ` off the front of a text, and returns the word; empty if it is not there. */
struct span payload_take_word(struct span *text);

#endif
