/* Gathers the shell's lines into commands. SQL may run over several lines, up to a semicolon.
 * Without one a line still ends its command, unless it is plainly unfinished, or a line that begins
 * no new command follows at once, as in a paste or a pipe. */
#ifndef TK_SQL_COMMAND_H
#define TK_SQL_COMMAND_H

#include "sql/prompt.h"

/* Those that take SQL come first. */
enum shell_verb {
    VERB_HISTOGRAM,
    VERB_VHISTOGRAM,
    VERB_COUNT,
    VERB_SELECT, /* any plain SQL */
    VERB_TABLES,
    VERB_SCHEMA,
    VERB_ROWS,
    VERB_HELP,
    VERB_QUIT,
    VERB_CLOSE,
    VERB_EXIT
};

/* By enum shell_verb; ends with NULL. */
extern const char *const shell_verbs[];

/* Takes the verb off a command. A dot may come first, as in sqlite3. */
enum shell_verb command_take_verb(char **command);

struct command_reader {
    struct prompt *prompt;
    struct buffer line;
    bool is_ahead; /* `line` and `outcome` are of the next command */
    enum prompt_outcome outcome;
};

/* Takes over the prompt. */
void command_reader_init(struct command_reader *reader, struct prompt *prompt);
void command_reader_free(struct command_reader *reader);

/* Replaces `command` with the next one. */
enum prompt_outcome command_read(struct command_reader *reader, struct buffer *command);

#endif
