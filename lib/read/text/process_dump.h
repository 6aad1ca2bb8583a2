/* The output of ps that a systrace page has before its events: a table of processes, then one of
 * threads. It gives what Perfetto's lists of processes give. */
#ifndef TK_READ_TEXT_PROCESS_DUMP_H
#define TK_READ_TEXT_PROCESS_DUMP_H

#include "read/text/reader.h"

/* The line that begins the list of processes in a systrace page. */
#define PROCESS_DUMP_TITLE "PROCESS DUMP"

/* True if the line is of such a dump. */
bool process_dump_read(struct text_reader *reader, struct span text);

/* Adds `next_tgid` and `next_process` to the fields of a sched_switch, as far as they are known. */
void process_dump_add_fields(struct text_reader *reader);

#endif
