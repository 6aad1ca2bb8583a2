/* Perfetto's protobuf traces: ftrace bundles and track events. Packets are in no order of time, so
 * the whole input is scanned before the first record comes out. */
#ifndef TK_READ_PERFETTO_PERFETTO_H
#define TK_READ_PERFETTO_PERFETTO_H

#include "read/source.h"

extern const struct format perfetto_format;

#endif
