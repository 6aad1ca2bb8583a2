/* Lines from standard input: on a terminal with editing, history and completion of names. */
#ifndef TK_SQL_PROMPT_H
#define TK_SQL_PROMPT_H

#include "sql/batch.h"

enum prompt_outcome { PROMPT_LINE, PROMPT_INTERRUPTED, PROMPT_END, PROMPT_FAILED };

struct prompt;

/* Tab completes `words`, which ends with NULL, and the batch's tables and fields. NULL on failure.
 */
struct prompt *prompt_open(const struct sql_batch *batch, const char *const *words);
void prompt_close(struct prompt *prompt);

/* Replaces `command` with the next line, and those that a last backslash joins to it. `continues`
 * chooses the prompt. */
enum prompt_outcome prompt_read(struct prompt *prompt, struct buffer *command, bool continues);

/* Whether more input is there, or comes within a moment. */
bool prompt_has_more(const struct prompt *prompt);

/* False, with an error, if a command may not be that long. */
bool prompt_check_size(size_t size);

/* Adds to a terminal's history. */
void prompt_remember(const struct prompt *prompt, const char *command);

#endif
