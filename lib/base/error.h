/* Errors and warnings.
 *
 * A function that fails returns false or NULL and leaves a message in its thread's error slot.
 * Callers add their context with error_wrap; only the command prints it. A message names the file,
 * the place and the cure, and starts in lower case. It may quote trace text: printing escapes it.
 */
#ifndef TK_BASE_ERROR_H
#define TK_BASE_ERROR_H

#include <stdbool.h>

#include "base/compiler.h"

enum { ERROR_SIZE = 1024 };

void error_store(const char *format, ...) PRINTF_LIKE(1);
void error_store_errno(const char *format, ...) PRINTF_LIKE(1);
void error_store_context(const char *format, ...) PRINTF_LIKE(1);

static inline bool error_false(void)
{
    return false;
}

/* All three are false, for `return error_set(...)`; as macros, so that the analyser sees it. */
#define error_set(...) (error_store(__VA_ARGS__), error_false())
/* Appends ": " and the text of errno. */
#define error_errno(...) (error_store_errno(__VA_ARGS__), error_false())
/* Puts this text and ": " before the current message. */
#define error_wrap(...) (error_store_context(__VA_ARGS__), error_false())

/* This thread's latest message. */
const char *error_text(void);

/* Sets the name that messages start with, and whether warnings are shown. */
void report_setup(const char *program, bool quiet);
const char *report_program(void);
bool report_is_quiet(void);

/* One line on standard error, with control characters escaped. */
void report_error(const char *format, ...) PRINTF_LIKE(1);
void report_warning(const char *format, ...) PRINTF_LIKE(1);

/* A line of progress that the next one, or any message, replaces; NULL erases it. It is shown only
 * when standard error is a terminal. */
void report_progress(const char *text);

#endif
