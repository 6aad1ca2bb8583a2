/* One table of options a command. It drives parsing, --help and the shell completions. */
#ifndef TK_BASE_OPTIONS_H
#define TK_BASE_OPTIONS_H

#include "base/text.h"

struct optional_time {
    bool given;
    int64_t ns;
};

/* Exactly one target is set, and says how the argument is read. */
struct option_spec {
    const char *name; /* without the dashes */
    char letter;      /* or 0 */
    /* What --help calls the argument. Completions offer files for FILE, folders for DIR, and the
     * input's names for FIELD, FIELDS, KEYS, EVENT and EVENTS. For `choice` it is "a|b|c". */
    const char *argument;
    const char *help;

    bool *flag;
    const char **text;
    struct list *list;     /* comma-separated, and may be repeated */
    struct list *repeated; /* one item each time it is given */
    int64_t *number;       /* from `least` to `most`; a `most` of 0 means no limit */
    struct optional_time *time;
    int64_t *period; /* a time above zero, in ns */
    int *choice;     /* the index of the word */

    int64_t least, most;
};

/* The names of time options that were given in a way which suits only one kind of clock, or NULL.
 */
struct time_options {
    const char *with_unit;
    const char *bare; /* and too small for nanoseconds to have been meant */
};

struct command {
    const char *name;                  /* tk-hist */
    const char *operands;              /* FIELD [FILE...] */
    const char *summary;               /* one sentence */
    const char *examples;              /* one command a line */
    const struct option_spec *options; /* ends with {0}; -h, --version, -q and -o are added */
    void (*print_features)(void);      /* adds to --version; may be NULL */
    const bool *writes_stream;         /* points to true if its output is one; may be NULL */
    const char *suffixes; /* of traces that it can write, and so replace, as in ".csv .tsv" */
};

struct arguments {
    char **operands;
    size_t count;
    const char *output_path; /* or NULL */
    struct time_options times;
};

/* Fills the targets. Exits with 0 after --help, --version or --describe (the table as lines of
 * tab-separated name, letter, argument and help, after one line of operands), and with 2 on wrong
 * usage. */
struct arguments options_parse(const struct command *command, int argc, char **argv);

/* The handler is called with the message of a usage error, before the exit. */
void options_on_misuse(void (*handler)(const char *message));

/* Prints the message and where to find help, and exits with 2. */
_Noreturn void usage_error(const char *format, ...) PRINTF_LIKE(1);

#endif
