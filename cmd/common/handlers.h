/* What a command does on a signal, or when memory runs out. Every death here first removes the
 * temporary files of its outputs. */
#ifndef TK_CMD_COMMON_HANDLERS_H
#define TK_CMD_COMMON_HANDLERS_H

#include <stdbool.h>

/* The first Ctrl-C then only sets the flag of base/interrupt.h, and the second kills. A closed pipe
 * and a file past its limit become errors from write. */
bool handlers_catch_signals(void);

/* While set, the first Ctrl-C kills too. Use it when no input is being read that it could end. */
void handlers_set_impatient(bool impatient);

/* Both are safe in a signal handler. */
_Noreturn void handlers_die_by(int number);
_Noreturn void handlers_die_of_exhaustion(void);

#endif
