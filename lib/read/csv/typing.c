#include "read/csv/typing.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/number.h"
#include "read/csv/meaning.h"
#include "read/csv/numeral.h"
#include "stream/type.h"

enum { SHOWN = 40, SECONDS_PLACES = 9 };

#define QUOTED(cell) (int)MIN((cell).size, SHOWN), (cell).text

static const struct counter_kind lookalikes = {
    "csv_numbers_as_text",
    "cells kept as text because a number might not mean the same, as with 007, 1e5 or 1,000", true};
static const struct counter_kind mixed = {"csv_mixed_columns",
                                          "columns that hold both numbers and text", true};
static const struct counter_kind padded = {
    "csv_padded_text", "cells whose text begins or ends with a space, which is kept", true};

struct column_typing typing_column(const char *name, bool is_result)
{
    return (struct column_typing){name, column_holds_names(name), is_envelope_name(name),
                                  column_time_hint(name), .is_sure = is_result};
}

struct csv_cell typing_unguard(struct csv_cell cell)
{
    bool guarded =
        cell.size > 1 && *cell.text == '\'' && cell.text[1] && strchr("=+-@\t\r", cell.text[1]);
    return (struct csv_cell){cell.text + guarded, cell.size - guarded};
}

static void count(const struct typing *typing, const struct counter_kind *kind,
                  const struct column_typing *column, struct csv_cell cell)
{
    counters_add_at(typing->counters, kind, 1, "%s:%" PRIu64 ", '%.*s' in column %s", typing->file,
                    typing->line, QUOTED(cell), column->name);
}

/* Only a table with semicolons comes from where commas are decimal and points set off thousands. */
static bool check_mark(struct typing *typing, const struct column_typing *column,
                       struct csv_cell cell, struct numeral *numeral)
{
    if (!numeral->mark || !numeral_is_number(*numeral))
        return true;
    if (typing->allows_comma && numeral->may_be_grouped && numeral->mark != typing->mark)
        return error_set("in column %s, the '%c' of '%.*s' may be a decimal mark or set off "
                         "thousands; save the table without thousands marks, or with commas "
                         "between its cells",
                         column->name, numeral->mark, QUOTED(cell));
    if (typing->allows_comma && !typing->mark)
        typing->mark = numeral->mark;
    if (!typing->allows_comma && numeral->mark == ',')
        numeral->kind = NUMERAL_LOOKALIKE;
    return true;
}

/* A spreadsheet saves 2.000000000 as 2, which must not pass for 2 ns. */
static bool check_unit(struct column_typing *column, struct csv_cell cell, enum time_unit unit)
{
    if (column->unit && column->unit != unit)
        return error_set("column %s mixes seconds, which have a fraction, with other numbers, at "
                         "'%.*s'; give every time nine places, or all as integer nanoseconds",
                         column->name, QUOTED(cell));
    column->unit = unit;
    return true;
}

static bool read_seconds(struct column_typing *column, struct csv_cell cell, int64_t *ns)
{
    return check_unit(column, cell, UNIT_SECONDS) &&
           (numeral_seconds(cell, ns) || error_wrap("column %s", column->name));
}

bool typing_stamp(struct typing *typing, struct column_typing *column, struct csv_cell cell,
                  int64_t *ts)
{
    cell = csv_trim(cell);
    struct numeral numeral = numeral_scan(cell);
    if (numeral.integer.kind == VALUE_INT) {
        *ts = numeral.integer.i;
        return !*ts || check_unit(column, cell, UNIT_NANOSECONDS);
    }
    if (!check_mark(typing, column, cell, &numeral))
        return false;
    if (numeral.kind == NUMERAL_FRACTION) {
        typing->in_seconds = true;
        typing->has_real_fraction |= numeral.places > 1 || cell.text[cell.size - 1] != '0';
        typing->has_large_time |= cell.size - numeral.places > strlen("999.");
        return read_seconds(column, cell, ts);
    }
    return (!numeral.kind && parse_time(cell.text, cell.size, ts)) ||
           error_set("'%.*s' in column _ts is not a time; give integer nanoseconds, seconds with a "
                     "fraction, or a unit as in 250us",
                     QUOTED(cell));
}

/* Nine places are how tk-print --seconds writes a time, whatever the column is called. */
static bool is_seconds(const struct typing *typing, const struct column_typing *column,
                       struct numeral numeral)
{
    if (numeral.kind != NUMERAL_FRACTION)
        return false;
    if (column->is_sure && column->time_hint && typing->in_seconds)
        return true;
    return numeral.places == SECONDS_PLACES && column->unit != UNIT_NANOSECONDS &&
           (column->time_hint || (typing->is_export && typing->in_seconds));
}

static bool prints_back(struct value number, struct csv_cell cell)
{
    char text[NUMBER_ROOM];
    return number.kind == VALUE_FLOAT && (size_t)(put_float(text, number.f) - text) == cell.size &&
           memcmp(text, cell.text, cell.size) == 0;
}

/* Leaves the value absent if the cell is to stay text. */
static bool read_number(struct typing *typing, struct column_typing *column, struct csv_cell cell,
                        struct value *value)
{
    bool exact = typing->is_export && !column->is_envelope;
    cell = exact ? cell : csv_trim(cell);
    struct numeral numeral = numeral_scan(cell);
    if (!check_mark(typing, column, cell, &numeral))
        return false;
    if (is_seconds(typing, column, numeral)) {
        column->hint = column->time_hint ? column->time_hint : HINT_DURATION;
        *value = value_int(0);
        return read_seconds(column, cell, &value->i);
    }
    struct value number = numeral_is_number(numeral) ? numeral_value(numeral, cell) : NO_VALUE;
    if (exact && numeral.kind != NUMERAL_INTEGER && !prints_back(number, cell))
        number = NO_VALUE;
    if (!number.kind) {
        if (exact ? numeral.mark == '.' : numeral.kind != NUMERAL_NONE)
            count(typing, &lookalikes, column, cell);
        return true;
    }
    *value = number;
    if (numeral.kind == NUMERAL_HEX)
        column->hint = HINT_HEX;
    else if (column->is_sure && numeral.kind == NUMERAL_INTEGER)
        column->hint = column->time_hint;
    return !number.u || check_unit(column, cell, UNIT_NANOSECONDS);
}

bool typing_value(struct typing *typing, struct column_typing *column, struct csv_cell cell,
                  struct value *value)
{
    *value = NO_VALUE;
    if (!column->holds_names && !read_number(typing, column, cell, value))
        return false;
    bool *had = value->kind ? &column->had_number : &column->had_text;
    if (!*had && (column->had_number || column->had_text) && !typing->is_export)
        count(typing, &mixed, column, cell);
    *had = true;
    if (!value->kind) {
        if (!typing->is_export && (*cell.text == ' ' || cell.text[cell.size - 1] == ' '))
            count(typing, &padded, column, cell);
        cell = typing_unguard(cell);
        *value = value_string(cell.text, cell.size);
    }
    return true;
}

/* pandas writes integers with .0 once their column has an empty cell. */
bool typing_finish(const struct typing *typing)
{
    return !typing->has_large_time || typing->has_real_fraction ||
           error_set(
               "%s: all times in column _ts end in .0, so they may be seconds or nanoseconds; "
               "write nanoseconds with no point, or seconds as in 1000s",
               typing->file);
}
