/* Describes a stream at its end: for people, or as bare names for scripts. */
#ifndef TK_INFO_INFO_H
#define TK_INFO_INFO_H

#include "stream/stage.h"

enum info_form { INFO_REPORT, INFO_EVENTS, INFO_FIELDS };

struct stage *info_new(struct output *output, enum info_form form) RETURNS_NONNULL;

#endif
