#include "sql/prompt.h"

#include <ctype.h>
#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/mem.h"
#include "sql/library.h"

enum { HISTORY_SIZE = 1000, COMMAND_LIMIT = 16 << 20, NEXT_LINE_WAIT_MS = 50 };

struct prompt {
    const struct sql_batch *batch;
    const char *const *words;
    struct list library_names;
    bool continues;
    bool is_abandoned;   /* the line being edited, by Ctrl-C */
    struct input *input; /* when it is no terminal */
    EditLine *editor;
    HistoryW *history;
    char *history_path; /* may be NULL */
};

static struct prompt *prompt_of(EditLine *editor)
{
    void *prompt;
    el_get(editor, EL_CLIENTDATA, &prompt);
    return prompt;
}

static const char *prompt_text(EditLine *editor)
{
    return prompt_of(editor)->continues ? "   ...> " : "tk-sql> ";
}

static bool is_word_byte(char byte)
{
    return byte == '_' || ((uint8_t)byte < 0x80 && isalnum((uint8_t)byte));
}

struct completion {
    const char *typed;
    size_t size;
    struct list matches;
};

/* Only plain words are offered, which are safe on a terminal and in SQL. */
static void offer(struct completion *completion, const char *word)
{
    size_t size = 0;
    while (is_word_byte(word[size]))
        size++;
    if (!word[size] && strncmp(word, completion->typed, completion->size) == 0 &&
        !list_has(&completion->matches, word))
        list_add(&completion->matches, word, size);
}

static void find_matches(const struct prompt *prompt, struct completion *completion, bool is_first)
{
    for (const char *const *word = prompt->words; is_first && *word; word++)
        offer(completion, *word);
    for (size_t i = 0; !is_first && i < prompt->library_names.count; i++)
        offer(completion, prompt->library_names.items[i]);
    for (size_t i = 0; !is_first && i < prompt->batch->table_count; i++) {
        const struct sql_table *table = prompt->batch->tables[i];
        if (!prompt->batch->is_perfetto)
            offer(completion, table->name);
        else if (table->analysis < ANALYSIS_THREADS)
            continue;
        for (const void *each = map_first(&table->fields); completion->size && each;
             each = map_next(each))
            offer(completion, map_key(&table->fields, each, NULL));
    }
}

static unsigned char complete(EditLine *editor, wint_t key)
{
    (void)key;
    const LineInfo *line = el_line(editor);
    const char *start = line->cursor;
    while (start > line->buffer && is_word_byte(start[-1]))
        start--;
    struct completion completion = {start, (size_t)(line->cursor - start), {0}};
    const struct list *matches = &completion.matches;
    find_matches(prompt_of(editor), &completion, start == line->buffer);
    if (!matches->count)
        return CC_ERROR;
    size_t common = strlen(matches->items[0]);
    for (size_t i = 1; i < matches->count; i++)
        while (strncmp(matches->items[0], matches->items[i], common) != 0)
            common--;
    bool lists = common == completion.size && matches->count > 1;
    for (size_t i = 0; lists && i < matches->count; i++)
        fprintf(stderr, "%s%s%s", i ? "  " : "\n", matches->items[i],
                i + 1 == matches->count ? "\n" : "");
    matches->items[0][common] = '\0';
    el_insertstr(editor, matches->items[0] + completion.size);
    list_free(&completion.matches);
    return lists ? CC_REDISPLAY : CC_REFRESH;
}

static unsigned char abandon(EditLine *editor, wint_t key)
{
    (void)key;
    prompt_of(editor)->is_abandoned = true;
    return CC_EOF;
}

/* As a signal, Ctrl-C would be missed unless it came while libedit was inside read(). */
static void read_ctrl_c_as_a_key(EditLine *editor)
{
    el_wset(editor, EL_ADDFN, L"abandon", L"Abandon the line", abandon);
    el_set(editor, EL_BIND, "^C", "abandon", NULL);
    el_set(editor, EL_BIND, "-a", "^C", "abandon", NULL); /* vi's command mode */
    /* "intr=" disables the key now, and "-intr" whenever libedit rereads the terminal's
     * settings. */
    el_set(editor, EL_SETTY, "-d", "-intr", "intr=", NULL);
}

static void open_editor(struct prompt *prompt)
{
    const char *home = getenv("HOME");
    HistEventW event;
    setlocale(LC_CTYPE, "");
    if (!(prompt->editor = el_init("tk-sql", stdin, stderr, stderr)) ||
        !(prompt->history = history_winit()))
        mem_exhausted();
    history_w(prompt->history, &event, H_SETSIZE, HISTORY_SIZE);
    history_w(prompt->history, &event, H_SETUNIQUE, 1);
    prompt->history_path = home && *home ? mem_format("%s/.tk-sql_history", home) : NULL;
    if (prompt->history_path)
        history_w(prompt->history, &event, H_LOAD, prompt->history_path);
    el_set(prompt->editor, EL_CLIENTDATA, prompt);
    el_set(prompt->editor, EL_PROMPT, prompt_text);
    el_set(prompt->editor, EL_EDITOR, "emacs");
    el_set(prompt->editor, EL_SIGNAL, 1);
    el_wset(prompt->editor, EL_HIST, history_w, prompt->history);
    /* The narrow call would copy these names, and never free them. */
    el_wset(prompt->editor, EL_ADDFN, L"complete", L"Complete a name", complete);
    el_set(prompt->editor, EL_BIND, "^I", "complete", NULL);
    el_set(prompt->editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(prompt->editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(prompt->editor, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
    el_source(prompt->editor, NULL);
    /* Last, since a change of mode in .editrc resets the keys. */
    read_ctrl_c_as_a_key(prompt->editor);
}

struct prompt *prompt_open(const struct sql_batch *batch, const char *const *words)
{
    struct prompt *prompt = NEW(struct prompt);
    *prompt = (struct prompt){.batch = batch, .words = words};
    if (isatty(STDIN_FILENO)) {
        struct sql_library library = {0};
        if (batch->is_perfetto && library_add(&library, "perfetto/", "tables", "file"))
            library_list(&library, &prompt->library_names);
        library_free(&library);
        open_editor(prompt);
    } else if ((prompt->input = input_open("-"))) {
        prompt->input->stops_on_interrupt = true;
    } else {
        free(prompt);
        return NULL;
    }
    return prompt;
}

void prompt_close(struct prompt *prompt)
{
    if (prompt->editor) {
        el_end(prompt->editor);
        history_wend(prompt->history);
    }
    input_close(prompt->input);
    list_free(&prompt->library_names);
    free(prompt->history_path);
    free(prompt);
}

static enum prompt_outcome read_edited(struct prompt *prompt, struct buffer *command)
{
    int size;
    const char *line;
    prompt->is_abandoned = false;
    do
        line = el_gets(prompt->editor, &size);
    while (!line && size < 0 && errno == EINTR && !interrupt_seen());
    /* If a whole line was read, ignore any signal: it was meant for the query before. */
    if (!line) {
        bool interrupted = prompt->is_abandoned || (size < 0 && interrupt_seen());
        fputs("\n", stderr);
        return interrupted ? PROMPT_INTERRUPTED : PROMPT_END;
    }
    buffer_add_text(command, line);
    return PROMPT_LINE;
}

bool prompt_check_size(size_t size)
{
    return size <= COMMAND_LIMIT ||
           error_set("standard input: a command is past the limit of %d MiB", COMMAND_LIMIT >> 20);
}

bool prompt_has_more(const struct prompt *prompt)
{
    struct pollfd keyboard = {.fd = STDIN_FILENO, .events = POLLIN};
    return (prompt->input && input_available(prompt->input)) ||
           poll(&keyboard, 1, NEXT_LINE_WAIT_MS) > 0;
}

static enum prompt_outcome read_piped(struct input *input, struct buffer *command)
{
    size_t before = command->size;
    for (const char *newline = NULL; !newline;) {
        if (!input_need(input, 1))
            return PROMPT_FAILED;
        size_t size = input_available(input);
        if (input->interrupted)
            return PROMPT_INTERRUPTED;
        if (!size)
            return command->size > before ? PROMPT_LINE : PROMPT_END;
        if ((newline = memchr(input->at, '\n', size)))
            size = (size_t)(newline + 1 - input->at);
        bool is_text =
            !memchr(input->at, '\0', size) || error_set("standard input: not commands in UTF-8");
        if (!is_text || !prompt_check_size(command->size + size))
            return PROMPT_FAILED;
        buffer_add(command, input->at, size);
        input->at += size;
    }
    return PROMPT_LINE;
}

/* Saved at once, so that a shell that is killed loses nothing. */
void prompt_remember(const struct prompt *prompt, const char *command)
{
    HistEventW event;
    if (!prompt->editor)
        return;
    wchar_t *wide = mem_alloc(strlen(command) + 1, sizeof *wide);
    if (mbstowcs(wide, command, strlen(command)) != (size_t)-1)
        history_w(prompt->history, &event, H_ENTER, wide);
    free(wide);
    if (prompt->history_path)
        history_w(prompt->history, &event, H_SAVE, prompt->history_path);
}

enum prompt_outcome prompt_read(struct prompt *prompt, struct buffer *command, bool continues)
{
    enum prompt_outcome outcome;
    command->size = 0;
    for (prompt->continues = continues;; prompt->continues = true) {
        outcome =
            prompt->editor ? read_edited(prompt, command) : read_piped(prompt->input, command);
        if (outcome != PROMPT_LINE)
            break;
        while (command->size && strchr("\r\n", command->data[command->size - 1]))
            command->size--;
        if (!command->size || command->data[command->size - 1] != '\\')
            break;
        command->data[command->size - 1] = '\n';
    }
    if (outcome == PROMPT_INTERRUPTED && prompt->input)
        prompt->input->ended = prompt->input->interrupted = false;
    return outcome == PROMPT_END && prompt->input && command->size ? PROMPT_LINE : outcome;
}
