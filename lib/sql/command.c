#include "sql/command.h"

#include <sqlite3.h>

#include "sql/tokens.h"

#define SPACE " \t\r\n"

const char *const shell_verbs[] = {"histogram", "vhistogram", "count", "select", "tables", "schema",
                                   "rows",      "help",       "quit",  "close",  "exit",   NULL};

enum shell_verb command_take_verb(char **command)
{
    char *word = *command + strspn(*command, SPACE);
    word += *word == '.';
    size_t size = strcspn(word, SPACE ";");
    for (size_t i = 0; shell_verbs[i]; i++) {
        if (i == VERB_SELECT || size != strlen(shell_verbs[i]) ||
            sqlite3_strnicmp(word, shell_verbs[i], (int)size) != 0)
            continue;
        *command = word + size + strspn(word + size, SPACE ";");
        return (enum shell_verb)i;
    }
    return VERB_SELECT;
}

/* How far the SQL of a command has come. */
struct sql_progress {
    size_t scanned; /* bytes of the command */
    int64_t depth;
    char quote;          /* what must come to close a string, a name or a comment; else 0 */
    bool has_begun;      /* the latest statement has a token */
    bool awaits_query;   /* it began with WITH or INSERT */
    bool awaits_operand; /* its last token cannot be the last */
    bool is_trigger;
};

static void scan_token(struct sql_progress *progress, const struct sql_token *token)
{
    progress->depth += sql_is(token, "(") - sql_is(token, ")");
    if (!progress->has_begun)
        progress->awaits_query = sql_is(token, "with insert replace");
    else if (!progress->depth && sql_is(token, "select values update delete"))
        progress->awaits_query = false;
    progress->is_trigger |= sql_is(token, "trigger");
    progress->awaits_operand =
        sql_is(token, "explain plan") ||
        ((token->kind == SQL_SYMBOL || token->kind == SQL_WORD) && !sql_is_name(token) &&
         !sql_is(token, ") ; asc desc isnull notnull"));
    progress->has_begun = !sql_is(token, ";");
    if (!progress->has_begun)
        progress->depth = progress->awaits_query = 0;
}

static void scan_more(struct sql_progress *progress, const char *command)
{
    struct sql_token token = sql_first_token(command + progress->scanned);
    for (; token.kind && token.kind != SQL_UNCLOSED; token = sql_first_token(token.at + token.size))
        scan_token(progress, &token);
    progress->scanned = (size_t)(token.at - command);
    progress->quote = *token.at == '[' ? ']' : *token.at;
}

static bool is_in_trigger(const struct sql_progress *progress, struct buffer *command, size_t start)
{
    if (!progress->is_trigger)
        return false;
    buffer_add_text(command, "\n;");
    bool is_complete = sqlite3_complete(buffer_text(command) + start);
    command->size -= 2;
    return !is_complete;
}

static bool begins_command(char *line, bool is_unfinished)
{
    char *rest = line;
    enum shell_verb verb = command_take_verb(&rest);
    struct sql_token token = sql_first_token(rest);
    if (verb == VERB_SELECT)
        return !is_unfinished &&
               sql_is(&token, "select with values create drop insert update delete replace pragma "
                              "explain include begin commit rollback savepoint release alter "
                              "analyze vacuum reindex attach detach");
    /* In unfinished SQL the verb may really be a column called count, or a window's ROWS. */
    if (verb < VERB_SELECT)
        return !is_unfinished || sql_is(&token, "select with");
    return !is_unfinished ||
           (!strchr(SPACE, *line) && !sql_first_token(token.at + token.size).kind);
}

static enum prompt_outcome read_rest(struct command_reader *reader, struct buffer *command,
                                     size_t start)
{
    struct sql_progress progress = {.scanned = start};
    for (struct buffer *line = &reader->line;; buffer_add(command, line->data, line->size)) {
        /* A long string is not scanned again for each of its lines. */
        if (!progress.quote || strchr(buffer_text(line), progress.quote))
            scan_more(&progress, buffer_text(command));
        bool is_unfinished = progress.quote || progress.depth > 0 || progress.awaits_query ||
                             progress.awaits_operand || is_in_trigger(&progress, command, start);
        if (!is_unfinished && (!progress.has_begun || !prompt_has_more(reader->prompt)))
            return PROMPT_LINE;
        reader->outcome = prompt_read(reader->prompt, line, true);
        reader->is_ahead =
            reader->outcome == PROMPT_END || (reader->outcome == PROMPT_LINE && !progress.quote &&
                                              begins_command(buffer_text(line), is_unfinished));
        if (reader->is_ahead || reader->outcome != PROMPT_LINE)
            return reader->is_ahead ? PROMPT_LINE : reader->outcome;
        if (!prompt_check_size(command->size + line->size))
            return PROMPT_FAILED;
        buffer_add_byte(command, '\n');
    }
}

enum prompt_outcome command_read(struct command_reader *reader, struct buffer *command)
{
    enum prompt_outcome outcome =
        reader->is_ahead ? reader->outcome : prompt_read(reader->prompt, &reader->line, false);
    reader->is_ahead = false;
    command->size = 0;
    buffer_add(command, reader->line.data, reader->line.size);
    char *rest = buffer_text(command);
    if (outcome == PROMPT_LINE && command_take_verb(&rest) <= VERB_SELECT)
        outcome = read_rest(reader, command, (size_t)(rest - command->data));
    if (outcome == PROMPT_LINE && command->size)
        prompt_remember(reader->prompt, buffer_text(command));
    return outcome;
}

void command_reader_init(struct command_reader *reader, struct prompt *prompt)
{
    *reader = (struct command_reader){.prompt = prompt};
}

void command_reader_free(struct command_reader *reader)
{
    prompt_close(reader->prompt);
    buffer_free(&reader->line);
}
