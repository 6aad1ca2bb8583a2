/* How the text of a cell is spelt, if it is a number at all. */
#ifndef TK_READ_CSV_NUMERAL_H
#define TK_READ_CSV_NUMERAL_H

#include "read/csv/splitter.h"
#include "stream/value.h"

enum numeral_kind {
    NUMERAL_NONE,
    NUMERAL_INTEGER,
    NUMERAL_HEX,
    NUMERAL_FRACTION, /* 1.5 or 1,5 */
    NUMERAL_FLOAT,    /* 1.5e3, 1e-05, nan, inf */
    /* Text that a number would not give back: 007, +44, 1 000, 1e5, or too many digits. */
    NUMERAL_LOOKALIKE,
};

struct numeral {
    enum numeral_kind kind;
    char mark;           /* the decimal mark, or 0 */
    size_t places;       /* digits after it */
    bool may_be_grouped; /* as in 1.234, where the mark may set off thousands */
    struct value integer;
};

/* A byte that is no digit must follow the cell. */
struct numeral numeral_scan(struct csv_cell cell);

static inline bool numeral_is_number(struct numeral numeral)
{
    return numeral.kind != NUMERAL_NONE && numeral.kind != NUMERAL_LOOKALIKE;
}

/* Of a number. Absent if a float cannot hold its digits; 12.0 is an integer. */
struct value numeral_value(struct numeral numeral, struct csv_cell cell);

/* A fraction as seconds, exactly. False, with an error, if it is no whole number of ns. */
bool numeral_seconds(struct csv_cell cell, int64_t *ns);

#endif
