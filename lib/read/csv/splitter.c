#include "read/csv/splitter.h"

#include "base/error.h"
#include "base/mem.h"

enum { OPTIONS = CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL, CELL_BLOCK_SIZE = 64 * 1024 };

static int is_never_space(unsigned char byte)
{
    (void)byte;
    return 0;
}

static void *resize(void *memory, size_t size)
{
    return mem_resize(memory, size, 1);
}

void splitter_init(struct splitter *splitter, char separator, bool trims, csv_row_taker *take,
                   void *context)
{
    *splitter = (struct splitter){.take = take, .context = context, .row.line = 1};
    csv_init(&splitter->parser, OPTIONS);
    csv_set_delim(&splitter->parser, (unsigned char)separator);
    csv_set_blk_size(&splitter->parser, CELL_BLOCK_SIZE);
    csv_set_realloc_func(&splitter->parser, resize);
    if (!trims)
        csv_set_space_func(&splitter->parser, is_never_space);
}

static void end_cell(void *text, size_t size, void *context)
{
    struct splitter *splitter = context;
    struct csv_row *row = &splitter->row;
    if (UNLIKELY(splitter->failed))
        return;
    if (UNLIKELY(row->count == splitter->capacity)) {
        if (row->count >= CSV_COLUMN_LIMIT) {
            splitter->failed = !error_set("more than the limit of %d columns", CSV_COLUMN_LIMIT);
            return;
        }
        GROW(row->cells, splitter->capacity, row->count + 1);
    }
    row->cells[row->count++].size = size;
    char *copy = buffer_extend(&splitter->text, size + 1);
    if (size)
        memcpy(copy, text, size);
    copy[size] = '\0';
}

static void end_row(int terminator, void *context)
{
    struct splitter *splitter = context;
    struct csv_row *row = &splitter->row;
    bool ends_crlf = splitter->after_return && terminator == '\n' && !row->count;
    splitter->after_return = terminator == '\r';
    if (ends_crlf || splitter->failed)
        return;
    const char *start = buffer_text(&splitter->text), *end = start;
    for (size_t i = 0; i < row->count; end += row->cells[i++].size + 1)
        row->cells[i].text = end;
    if ((splitter->failed = !splitter->take(splitter->context, row)))
        return;
    row->line++;
    for (const char *at = start; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        row->line++;
    row->count = splitter->text.size = 0;
}

bool splitter_add(struct splitter *splitter, const char *bytes, size_t size)
{
    struct csv_parser *parser = &splitter->parser;
    for (size_t done = 0; done < size && !splitter->failed;) {
        done += csv_parse(parser, bytes + done, size - done, end_cell, end_row, splitter);
        if (done == size || splitter->failed)
            break;
        if (parser->quoted)
            return error_set("text follows a closing quote; write a quote inside quotes as \"\"");
        /* A quote in the middle of a bare cell, as in 5" disk, can only be meant as itself. */
        csv_set_opts(parser, OPTIONS & ~CSV_STRICT);
        done += csv_parse(parser, bytes + done, 1, end_cell, end_row, splitter);
        csv_set_opts(parser, OPTIONS);
    }
    if (!splitter->failed && splitter->text.size + parser->entry_pos > CSV_ROW_LIMIT)
        return error_set("a row is longer than the limit of %d MiB%s", CSV_ROW_LIMIT >> 20,
                         parser->quoted ? "; is a closing quote missing?" : "");
    return !splitter->failed;
}

bool splitter_finish(struct splitter *splitter)
{
    if (csv_fini(&splitter->parser, end_cell, end_row, splitter) != 0)
        return error_set("a quote is never closed; is the file cut short?");
    return !splitter->failed;
}

void splitter_free(struct splitter *splitter)
{
    csv_free(&splitter->parser);
    buffer_free(&splitter->text);
    free(splitter->row.cells);
}

struct csv_cell csv_trim(struct csv_cell cell)
{
    while (cell.size && (*cell.text == ' ' || *cell.text == '\t'))
        cell = (struct csv_cell){cell.text + 1, cell.size - 1};
    while (cell.size && (cell.text[cell.size - 1] == ' ' || cell.text[cell.size - 1] == '\t'))
        cell.size--;
    return cell;
}
