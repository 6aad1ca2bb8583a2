/* Cuts bytes into rows of cells, with libcsv, and keeps count of lines. */
#ifndef TK_READ_CSV_SPLITTER_H
#define TK_READ_CSV_SPLITTER_H

#include <csv.h>

#include "base/buffer.h"

enum { CSV_ROW_LIMIT = 4 << 20, CSV_COLUMN_LIMIT = 16384 };

/* A NUL follows the text. */
struct csv_cell {
    const char *text;
    size_t size;
};

/* An empty line has no cells. */
struct csv_row {
    struct csv_cell *cells;
    size_t count;
    uint64_t line; /* where it begins */
};

/* Returning false, with an error set, stops the splitting. */
typedef bool csv_row_taker(void *context, const struct csv_row *row);

struct splitter {
    csv_row_taker *take;
    void *context;

    struct csv_parser parser;
    struct csv_row row;
    size_t capacity;
    struct buffer text;
    bool after_return, failed;
};

/* With `trims`, spaces outside quotes are not part of a cell. */
void splitter_init(struct splitter *splitter, char separator, bool trims, csv_row_taker *take,
                   void *context);
/* After a failure, `row.line` is the place. Give it pieces well under CSV_ROW_LIMIT. */
bool splitter_add(struct splitter *splitter, const char *bytes, size_t size);
/* Takes a last row that has no line end. */
bool splitter_finish(struct splitter *splitter);
void splitter_free(struct splitter *splitter);

/* Without spaces and tabs at either end; no NUL need follow it. */
struct csv_cell csv_trim(struct csv_cell cell);

#endif
