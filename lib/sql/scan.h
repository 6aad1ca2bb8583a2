/* The rows of one table in one trace, in the order of its stream, with values as SQL has them. */
#ifndef TK_SQL_SCAN_H
#define TK_SQL_SCAN_H

#include "sql/batch.h"
#include "stream/type_cache.h"

struct sql_scan {
    uint64_t number; /* of the current row, from 1 */
    bool ended;

    struct table_part part;
    struct input *input;
    struct decoder decoder;
    struct type_cache bindings;
    struct record record;
    const struct column *columns; /* of the record's type, by the table's column */
    struct buffer text;
};

/* Stands before the first row. */
void scan_open(struct sql_scan *scan, const struct table_part *part);
/* Accepts a zeroed scan, and leaves one. */
void scan_close(struct sql_scan *scan);

bool scan_seek(struct sql_scan *scan);

/* Moves to the next row, or sets `ended`. False on an error. */
static inline bool scan_next(struct sql_scan *scan)
{
    struct rows *rows = &scan->decoder.rows;
    const struct type *type = scan->record.type;
    /* The usual case in a result: the frame has another row, and of the same type. */
    if (!type || (size_t)(rows->end - rows->at) < type->row_size || load_u16(rows->at) != type->id)
        return scan_seek(scan);
    scan->record.row = rows->at;
    rows->at += type->row_size;
    scan->number++;
    return true;
}

struct value scan_convert(struct sql_scan *scan, size_t column, struct value value);

/* Never an array: that comes as JSON text, which lasts until the next call. */
static inline struct value scan_value(struct sql_scan *scan, size_t column)
{
    struct value value = record_column(&scan->record, scan->columns[column]);
    return UNLIKELY(value_is_array(value) || scan->part.table->columns[column].form)
               ? scan_convert(scan, column, value)
               : value;
}

#endif
