/* What a recording says of its events. A file has that in its header and in sections after its
 * records; the form for a pipe has it in records of perf's own, which come first. */
#ifndef TK_READ_PERF_HEADER_H
#define TK_READ_PERF_HEADER_H

#include "base/input.h"
#include "read/perf/records.h"
#include "read/tracepoint/catalogue.h"

enum { PERF_SECTION_LIMIT = 128 << 20 };

struct perf_header {
    const char *name; /* of the file */
    struct perf_layout layout;
    /* Where the records lie in a file. `end` is UINT64_MAX if they run to the end of the input. */
    uint64_t start, end;
    bool is_pipe_form;
    bool is_of_some_tasks; /* rather than of all that ran on its CPUs */
    bool has_more_files;   /* data.0 and so on, from perf record --threads */

    struct traced_kernel kernel;
    struct catalogue catalogue;
    struct buffer tracing_data;
    struct span tables[2]; /* by enum kernel_table */

    char *failure; /* the first error, held back until all readable events have been given */
};

/* Fills a zeroed header, which must then stay where it is. The form for a pipe is left at its first
 * record; any other is made seekable. Free the header even on failure. */
bool perf_header_read(struct perf_header *header, struct input *input);
void perf_header_free(struct perf_header *header);

/* Learns from a whole record of perf's own. It fails without naming the file, as does the next. */
bool perf_header_take(struct perf_header *header, uint32_t type, struct cursor body);
/* Once `tracing_data` has been filled. */
bool perf_header_take_formats(struct perf_header *header);

/* Keeps the current error as the failure, unless there is one. */
void perf_fail_later(struct perf_header *header);

#endif
