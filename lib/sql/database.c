#include "sql/database.h"

#include <pthread.h>

#include "base/error.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/mem.h"
#include "base/number.h"

static void configure(void)
{
    /* Otherwise all threads take one lock for each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    if (!(sqlite3_temp_directory = sqlite3_mprintf("%s", file_scratch_folder())))
        mem_exhausted();
}

static int is_interrupted(void *context)
{
    (void)context;
    return interrupt_seen();
}

void database_configure(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, configure);
}

sqlite3 *database_open(void)
{
    database_configure();
    sqlite3 *database;
    /* The file is made only when the cache overflows, so this fails only for want of memory. */
    if (sqlite3_open_v2("", &database,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL) ||
        sqlite3_exec(database, "pragma cache_size = -4096", NULL, NULL, NULL))
        mem_exhausted();
    sqlite3_progress_handler(database, STEPS_BETWEEN_CHECKS, is_interrupted, NULL);
    return database;
}

int database_checked(int code)
{
    if (code == SQLITE_NOMEM)
        mem_exhausted();
    return code;
}

bool database_fail(sqlite3 *database)
{
    int code = database_checked(sqlite3_errcode(database));
    if (code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN)
        return error_set("cannot write %s: %s", file_scratch_name(), sqlite3_errmsg(database));
    return error_set("%s", sqlite3_errmsg(database));
}

int database_pass_error(char **message)
{
    sqlite3_free(*message);
    *message = sqlite3_mprintf("%s", error_text());
    return SQLITE_ERROR;
}

void database_add_function(sqlite3 *database, const char *name, int argument_count,
                           void (*call)(sqlite3_context *, int, sqlite3_value **), void *context)
{
    database_checked(sqlite3_create_function(database, name, argument_count,
                                             SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS,
                                             context, call, NULL, NULL));
}

struct value database_value(sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    switch (type) {
    case SQLITE_NULL:
        return NO_VALUE;
    case SQLITE_INTEGER:
        return value_int(sqlite3_value_int64(value));
    case SQLITE_FLOAT:
        return value_float(sqlite3_value_double(value));
    default: {
        const char *bytes = sqlite3_value_blob(value);
        size_t size = (size_t)sqlite3_value_bytes(value);
        if (!bytes && size)
            mem_exhausted();
        uint64_t x;
        if (type == SQLITE_BLOB && size == WIDE_DIGITS && parse_uint(bytes, size, &x) &&
            x > INT64_MAX)
            return value_uint(x);
        return value_string(bytes ? bytes : "", size);
    }
    }
}

static const char *spell_wide(char digits[WIDE_DIGITS], uint64_t x)
{
    for (size_t i = WIDE_DIGITS; i--; x /= 10)
        digits[i] = (char)('0' + x % 10);
    return digits;
}

void database_give_wide(sqlite3_context *context, uint64_t x)
{
    char digits[WIDE_DIGITS];
    sqlite3_result_blob(context, spell_wide(digits, x), WIDE_DIGITS, SQLITE_TRANSIENT);
}

void database_bind(sqlite3_stmt *statement, int number, struct value value)
{
    char digits[WIDE_DIGITS];
    if (value.kind == VALUE_INT)
        sqlite3_bind_int64(statement, number, value.i);
    else if (value.kind == VALUE_UINT)
        database_checked(sqlite3_bind_blob(statement, number, spell_wide(digits, value.u),
                                           WIDE_DIGITS, SQLITE_TRANSIENT));
    else if (value.kind == VALUE_FLOAT)
        sqlite3_bind_double(statement, number, value.f);
    else if (value.kind == VALUE_STRING)
        database_checked(sqlite3_bind_text(statement, number, value.size ? value.bytes : "",
                                           (int)value.size, SQLITE_TRANSIENT));
    else
        sqlite3_bind_null(statement, number);
}
