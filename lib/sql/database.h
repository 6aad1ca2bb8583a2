/* What every use of SQLite here shares. */
#ifndef TK_SQL_DATABASE_H
#define TK_SQL_DATABASE_H

#include <sqlite3.h>

#include "stream/value.h"

enum { STEPS_BETWEEN_CHECKS = 10000 }; /* for Ctrl-C, in SQLite's own instructions */

/* Before SQLite opens any database; database_open calls it. */
void database_configure(void);

/* An empty database for one thread, which spills to nameless files in the scratch folder and stops
 * its statements on Ctrl-C. */
sqlite3 *database_open(void) RETURNS_NONNULL;

/* Sets the error from the database's, and returns false. */
bool database_fail(sqlite3 *database);

/* For a virtual table's method: hands SQLite the current error, and returns its code. */
int database_pass_error(char **message);

/* Does not return if the code says that memory ran out; else returns it. */
int database_checked(int code);

/* A scalar function whose value depends on its arguments alone. */
void database_add_function(sqlite3 *database, const char *name, int argument_count,
                           void (*call)(sqlite3_context *, int, sqlite3_value **), void *context);

/* SQLite has no unsigned integers, so a number past 2^63 becomes a blob of this many decimal
 * digits. Such blobs sort after all integers and correctly among themselves, and no affinity
 * converts them. */
enum { WIDE_DIGITS = 20 };

/* Text and other blobs are borrowed strings. */
struct value database_value(sqlite3_value *value);

void database_give_wide(sqlite3_context *context, uint64_t x);

/* For anything but an array. */
static inline void database_give(sqlite3_context *context, struct value value)
{
    if (value.kind == VALUE_INT)
        sqlite3_result_int64(context, value.i);
    else if (value.kind == VALUE_UINT)
        database_give_wide(context, value.u);
    else if (value.kind == VALUE_FLOAT)
        sqlite3_result_double(context, value.f);
    else if (value.kind == VALUE_STRING)
        sqlite3_result_text(context, value.size ? value.bytes : "", (int)value.size,
                            SQLITE_TRANSIENT);
}

/* The same for a parameter. */
void database_bind(sqlite3_stmt *statement, int number, struct value value);

#endif
