/* The fields of `frame` records, to and from the messages of Android's frame timeline. They have
 * the messages' names, and enumerations have the words that trace_processor gives them. */
#ifndef TK_PERFETTO_FRAMES_H
#define TK_PERFETTO_FRAMES_H

#include "perfetto/schema.h"

/* After `kind`, in the record's order. */
enum { FRAME_FIELD_COUNT = 9 };
extern const char *const frame_fields[FRAME_FIELD_COUNT];

/* The message is a DisplayFrame or a SurfaceFrame. Absent if it lacks the field. The value borrows
 * from the message or from `text`. */
struct value frame_get(const ProtobufCMessage *frame, size_t field, struct buffer *text);

/* False if the message cannot hold the value. It borrows the value's bytes. */
bool frame_set(ProtobufCMessage *frame, size_t field, struct value value);

#endif
