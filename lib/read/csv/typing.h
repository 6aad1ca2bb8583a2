/* Cells to values. Where a cell can be read in two ways, that is an error or a warning. */
#ifndef TK_READ_CSV_TYPING_H
#define TK_READ_CSV_TYPING_H

#include "base/counters.h"
#include "read/csv/splitter.h"
#include "stream/format.h"
#include "stream/value.h"

/* Of a whole table. */
struct typing {
    struct counters *counters;
    const char *file;
    uint64_t line;
    bool allows_comma; /* as a decimal mark */
    char mark;         /* the decimal mark, once it is known */
    /* tk-print wrote it, so whatever is not spelt as tk-print spells a number was a string. */
    bool is_export;
    bool in_seconds;        /* `_ts` is */
    bool has_large_time;    /* some `_ts` is 1000 or more */
    bool has_real_fraction; /* some `_ts` is not merely an integer with .0 after it */
};

enum time_unit { UNIT_UNKNOWN, UNIT_NANOSECONDS, UNIT_SECONDS };

/* One column, as one event uses it. */
struct column_typing {
    const char *name;
    bool holds_names, is_envelope;
    enum hint time_hint; /* what the name suggests */
    bool is_sure;        /* of that */

    enum hint hint; /* of the latest value */
    enum time_unit unit;
    bool had_number, had_text;
};

/* `is_result` is what event_is_result says. It borrows the name. */
struct column_typing typing_column(const char *name, bool is_result);

/* The cell without the ' that keeps a spreadsheet from running it. */
struct csv_cell typing_unguard(struct csv_cell cell);

/* For a cell that is not empty. The value borrows from it. An error names the column. */
bool typing_value(struct typing *typing, struct column_typing *column, struct csv_cell cell,
                  struct value *value);
/* The same for `_ts`, which comes first in each row. */
bool typing_stamp(struct typing *typing, struct column_typing *column, struct csv_cell cell,
                  int64_t *ts);
/* After the last row. False, with an error, if the unit of `_ts` is in doubt. */
bool typing_finish(const struct typing *typing);

#endif
