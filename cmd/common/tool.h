/* What every command does around its own work: signals, -o, the end frame, warnings and the exit
 * status. A main is usually
 *
 *     struct arguments arguments = tool_start(&command, argc, argv);
 *     return tool_run(make_stage(tool_writer()), arguments.operands, arguments.count);
 *
 * Find wrong usage before asking for the output. */
#ifndef TK_CMD_COMMON_TOOL_H
#define TK_CMD_COMMON_TOOL_H

#include "base/options.h"
#include "stream/stage.h"

/* For a command's `writes_stream`. */
extern const bool always;

struct arguments tool_start(const struct command *command, int argc, char **argv);

/* Exits with a usage error if -o would replace this input, "-" for standard input, with something
 * of another kind. tool_run does it for its files. */
void tool_spare(const char *path);

/* Whether an operand is "-" or names a file, and whether standard input is a pipe or a file. */
bool tool_is_file(const char *text);
bool tool_is_piped(void);

/* Exits with a usage error if a file stands in place of the first operand, which --help calls
 * `name`. A file may happen to have a field's name, so only if there is no input otherwise. */
void tool_check_order(const struct arguments *arguments, const char *name);

/* For wrong usage that has been reported: tells the next stage why, and exits with 2. */
_Noreturn void tool_refuse(const char *message);

/* Standard output or -o, opened at the first call. Exits if that fails. */
struct output *tool_output(void) RETURNS_NONNULL;

/* A stream on that output; on a terminal it is printed readably. */
struct writer *tool_writer(void) RETURNS_NONNULL;

/* Passes on all that has been written. */
struct idle_hook tool_flusher(void);

/* Feeds the files, or standard input, to the stage; then closes it and ends as tool_end does. */
int tool_run(struct stage *stage, char **files, size_t count);

/* Gives the warnings of `own` and, unless `ok`, the current error; ends the stream with the
 * counters of both; and closes the output. Returns the exit status, or dies by SIGINT. Either set
 * of counters may be NULL. */
int tool_end(bool ok, enum status status, const struct counters *own,
             const struct counters *upstream);

/* Ends with the current error, for a failure before there is a stage. */
int tool_fail(void);

/* What -j means when it is not given. */
int64_t tool_default_jobs(void);

#endif
