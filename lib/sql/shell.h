/* The shell of tk-sql: commands from a terminal or a pipe. */
#ifndef TK_SQL_SHELL_H
#define TK_SQL_SHELL_H

#include "sql/answer.h"

/* Runs `first`, if it has statements, then commands until `quit` or the end of the input. A command
 * that fails is reported and the shell goes on. False if the output or the input fails, or if a
 * command failed that did not come from a terminal. */
bool shell_run(struct session *session, const struct list *first);

#endif
