#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/escape.h"

static _Thread_local char message[ERROR_SIZE];
static const char *program_name = "tk";
static bool warnings_hidden;
static bool progress_shown;

/* Formats into a buffer of its own first, because an argument may be the current message. */
static void store(const char *cause, const char *format, va_list arguments)
{
    char text[ERROR_SIZE];
    vsnprintf(text, sizeof text, format, arguments);
    size_t used = strlen(text);
    if (cause && used + 3 < sizeof text)
        snprintf(text + used, sizeof text - used, ": %.*s", (int)(sizeof text - used - 3), cause);
    memcpy(message, text, strlen(text) + 1);
}

static void print(const char *label, const char *format, va_list arguments)
{
    char text[ERROR_SIZE];
    vsnprintf(text, sizeof text, format, arguments);
    struct buffer line = {0};
    buffer_format(&line, "%s: %s", program_name, label);
    text_escape(&line, text, strlen(text));
    buffer_add_byte(&line, '\n');
    report_progress(NULL);
    /* One write, so that the stages of a pipeline do not mix their lines. */
    fwrite(line.data, 1, line.size, stderr);
    buffer_free(&line);
}

#define WITH_ARGUMENTS(function, first)                                                            \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        function(first, format, arguments);                                                        \
        va_end(arguments);                                                                         \
    } while (0)

void error_store(const char *format, ...)
{
    WITH_ARGUMENTS(store, NULL);
}

void error_store_errno(const char *format, ...)
{
    WITH_ARGUMENTS(store, strerror(errno));
}

void error_store_context(const char *format, ...)
{
    WITH_ARGUMENTS(store, message);
}

const char *error_text(void)
{
    return message;
}

void report_setup(const char *program, bool quiet)
{
    program_name = program;
    warnings_hidden = quiet;
}

const char *report_program(void)
{
    return program_name;
}

bool report_is_quiet(void)
{
    return warnings_hidden;
}

void report_error(const char *format, ...)
{
    WITH_ARGUMENTS(print, "");
}

void report_warning(const char *format, ...)
{
    if (!warnings_hidden)
        WITH_ARGUMENTS(print, "warning: ");
}

void report_progress(const char *text)
{
    if (text ? warnings_hidden || !isatty(STDERR_FILENO) : !progress_shown)
        return;
    struct buffer line = {0};
    buffer_add_text(&line, "\r\033[K");
    if (text) {
        buffer_format(&line, "%s: ", program_name);
        text_escape(&line, text, strlen(text));
        /* Back to the margin, so that another stage's output overwrites the line. */
        buffer_add_byte(&line, '\r');
    }
    fwrite(line.data, 1, line.size, stderr);
    buffer_free(&line);
    progress_shown = text != NULL;
}
