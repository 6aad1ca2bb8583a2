#include "sql/catalog.h"

#include <sqlite3.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "sql/syntax.h"
#include "write/print.h"

struct sql_table *sql_catalog_table(struct sql_catalog *catalog, const char *event,
                                    enum sql_analysis analysis)
{
    char *key = mem_format("%c%s", analysis ? 'r' : 'e', event);
    bool added;
    catalog->tables.value_size = sizeof(struct sql_table);
    struct sql_table *table = map_put(&catalog->tables, key, strlen(key), &added);
    if (added)
        *table = (struct sql_table){.event = map_key(&catalog->tables, table, NULL) + 1,
                                    .analysis = analysis,
                                    .rank = catalog->tables.count,
                                    .fields = MAP_OF(struct sql_field)};
    free(key);
    return table;
}

/* Roughly the memory that a field takes, without its name. */
enum { FIELD_SIZE = 128 };

static struct sql_field *put_field(struct sql_table *table, const char *name)
{
    bool added;
    struct sql_field *field = map_put(&table->fields, name, strlen(name), &added);
    if (added)
        field->rank = table->fields.count;
    return field;
}

struct sql_field *sql_catalog_field(struct sql_catalog *catalog, struct sql_table *table,
                                    const char *name)
{
    size_t before = table->fields.count;
    struct sql_field *field = put_field(table, name);
    if (table->fields.count > before)
        catalog->field_bytes += FIELD_SIZE + strlen(name);
    /* `_event` and `_trace` are still to come. */
    if (table->fields.count > SQL_COLUMN_LIMIT - 2 && !catalog->too_wide)
        catalog->too_wide = table;
    return field;
}

bool sql_catalog_check_size(const struct sql_catalog *catalog)
{
    if (catalog->tables.count > SQL_TABLE_LIMIT)
        return error_set("more than the limit of %d tables; keep fewer events with tk-read -e",
                         SQL_TABLE_LIMIT);
    if (catalog->too_wide)
        return error_set(
            "event %.80s has more than the limit of %d fields; keep fewer with tk-select -f",
            catalog->too_wide->event, SQL_COLUMN_LIMIT - 2);
    return catalog->field_bytes <= SQL_FIELD_BYTES_LIMIT ||
           error_set("the fields of all tables take more than the limit of %d MiB; keep fewer "
                     "events with tk-read -e",
                     SQL_FIELD_BYTES_LIMIT >> 20);
}

static void merge_fields(struct sql_catalog *catalog, struct sql_table *table,
                         const struct sql_table *more, uint64_t base)
{
    for (const struct sql_field *from = map_first(&more->fields); from; from = map_next(from)) {
        size_t before = table->fields.count;
        struct sql_field *to =
            sql_catalog_field(catalog, table, map_key(&more->fields, from, NULL));
        if (table->fields.count > before || base + from->rank < to->rank)
            to->rank = base + from->rank;
        to->kinds |= from->kinds;
        to->hints |= from->hints;
        to->filled += from->filled;
        to->strings += from->strings;
        to->decimals += from->decimals;
        to->is_wide |= from->is_wide;
        table->has_wide |= from->is_wide;
        to->length = MAX(to->length, from->length);
    }
}

void sql_catalog_merge(struct sql_catalog *catalog, const struct sql_catalog *more, size_t position,
                       struct row_tally *tally)
{
    uint64_t base = ((uint64_t)position + 1) << 32;
    *tally = (struct row_tally){.entries = mem_alloc(more->tables.count, sizeof *tally->entries)};
    for (const struct sql_table *from = map_first(&more->tables); from; from = map_next(from)) {
        size_t before = catalog->tables.count;
        struct sql_table *to = sql_catalog_table(catalog, from->event, from->analysis);
        if (catalog->tables.count > before || base + from->rank < to->rank)
            to->rank = base + from->rank;
        to->rows += from->rows;
        to->traces += from->rows > 0;
        merge_fields(catalog, to, from, base);
        tally->entries[tally->count++] = (struct tally_entry){to, from->rows, from->is_left_out};
        tally->rows += from->rows;
    }
}

const struct tally_entry *tally_find(const struct row_tally *tally, const struct sql_table *table)
{
    for (size_t i = 0; i < tally->count; i++)
        if (tally->entries[i].table == table)
            return &tally->entries[i];
    return NULL;
}

static int compare_ranks(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int tables_by_rank(const void *a, const void *b)
{
    return compare_ranks((*(struct sql_table *const *)a)->rank,
                         (*(struct sql_table *const *)b)->rank);
}

static int tables_by_name(const void *a, const void *b)
{
    return strcmp((*(struct sql_table *const *)a)->name, (*(struct sql_table *const *)b)->name);
}

struct sql_table **sql_catalog_name_tables(struct sql_catalog *catalog)
{
    size_t count = 0;
    struct sql_table **tables = mem_alloc(catalog->tables.count, sizeof *tables);
    for (struct sql_table *table = map_first(&catalog->tables); table; table = map_next(table))
        tables[count++] = table;
    qsort(tables, count, sizeof *tables, tables_by_rank);
    struct map taken = {0};
    /* Or SQLite's own table would answer for the event. */
    for (const char *const *own = sql_own_tables; *own; own++)
        sql_claim_name(&taken, *own);
    for (size_t i = 0; i < count; i++)
        if (sql_claim_name(&taken, tables[i]->event))
            tables[i]->name = mem_string(tables[i]->event);
    for (size_t i = 0; i < count; i++) {
        if (tables[i]->name)
            continue;
        tables[i]->name = sql_claim_other_name(&taken, tables[i]->event);
        report_warning("the event %s is the table %s, since another table has its name",
                       tables[i]->event, tables[i]->name);
    }
    map_free(&taken);
    qsort(tables, count, sizeof *tables, tables_by_name);
    return tables;
}

struct ranked_field {
    const char *name;
    const struct sql_field *field;
};

static uint64_t column_rank(const struct ranked_field *each)
{
    int envelope = print_rank(each->name);
    return envelope >= 0 ? (uint64_t)envelope : ENVELOPE_COUNT + 2 + each->field->rank;
}

static int fields_by_rank(const void *a, const void *b)
{
    return compare_ranks(column_rank(a), column_rank(b));
}

/* Such fields are never read as decimals, so a task or a slice called 1.10 keeps that name. */
static bool holds_names(const char *field)
{
    static const char *const patterns[] = {"%comm", "%name", "%process", "buf", "msg", "tag"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (sqlite3_strlike(patterns[i], field, 0) == 0)
            return true;
    return false;
}

static struct sql_column column_for(const struct sql_table *table, struct ranked_field each)
{
    const struct sql_field *field = each.field;
    bool implied = strcmp(each.name, "_event") == 0 || strcmp(each.name, "_trace") == 0;
    struct sql_column column = {
        .field = each.name,
        .is_hidden = implied || (is_envelope_name(each.name) && table->rows && !field->filled),
        .is_never_null = field->filled == table->rows && field->kinds == 1U << VALUE_INT,
        .kinds = implied ? 1U << VALUE_STRING : field->kinds,
    };
    column.sorts_as_int = column.is_never_null && !field->is_wide && !implied;
    if (field->decimals && !holds_names(each.name)) {
        column.form = FORM_DECIMAL;
        column.kinds |= 1U << VALUE_FLOAT;
        column.kinds &= field->decimals == field->strings ? ~(1U << VALUE_STRING) : ~0U;
    }
    for (unsigned hint = 0; hint < HINT_COUNT; hint++)
        if (field->hints == 1U << hint)
            column.hint = (enum hint)hint;
    return column;
}

static unsigned element_kinds(unsigned kinds)
{
    return (kinds & (1U << VALUE_INT_ARRAY | 1U << VALUE_UINT_ARRAY) ? 1U << VALUE_INT : 0) |
           (kinds & 1U << VALUE_FLOAT_ARRAY ? 1U << VALUE_FLOAT : 0) |
           (kinds & 1U << VALUE_STRING_ARRAY ? 1U << VALUE_STRING : 0);
}

static void add_elements(struct sql_table *table, size_t *capacity, struct ranked_field array,
                         struct map *taken)
{
    for (size_t i = 0;
         i < MIN(array.field->length, SQL_ELEMENT_LIMIT) && table->column_count < SQL_COLUMN_LIMIT;
         i++) {
        struct sql_column element = {.name = mem_format("%s%zu", array.name, i),
                                     .field = array.name,
                                     .index = i,
                                     .is_element = true,
                                     .is_hidden = true,
                                     .kinds = element_kinds(array.field->kinds)};
        if (!sql_claim_name(taken, element.name)) {
            free(element.name);
            continue;
        }
        GROW(table->columns, *capacity, table->column_count + 1);
        table->columns[table->column_count++] = element;
    }
}

static bool holds_integers(const struct sql_table *table, const char *name)
{
    const struct sql_field *field = map_find(&table->fields, name, strlen(name));
    return field && !field->is_wide && !(field->kinds & ~(1U << VALUE_INT));
}

/* A join can search by the hidden column `start+dur`, as it cannot by that sum. */
static void add_end(struct sql_table *table, size_t *capacity, const char *start, struct map *taken)
{
    char *name = mem_format("%s+dur", start);
    if (table->column_count == SQL_COLUMN_LIMIT || !holds_integers(table, start) ||
        !holds_integers(table, "dur") || !sql_claim_name(taken, name)) {
        free(name);
        return;
    }
    GROW(table->columns, *capacity, table->column_count + 1);
    table->columns[table->column_count++] = (struct sql_column){.name = name,
                                                                .field = start,
                                                                .is_hidden = true,
                                                                .kinds = 1U << VALUE_INT,
                                                                .form = FORM_END};
}

void sql_catalog_fix_columns(struct sql_table *table)
{
    if (table->columns)
        return;
    put_field(table, "_event");
    put_field(table, "_trace");
    size_t count = 0, capacity = 0;
    struct ranked_field *fields = mem_alloc(table->fields.count, sizeof *fields);
    for (const struct sql_field *each = map_first(&table->fields); each; each = map_next(each))
        fields[count++] = (struct ranked_field){map_key(&table->fields, each, NULL), each};
    qsort(fields, count, sizeof *fields, fields_by_rank);

    struct map taken = {0};
    struct sql_column *columns = GROW(table->columns, capacity, count);
    table->column_count = count;
    for (size_t i = 0; i < count; i++) {
        columns[i] = column_for(table, fields[i]);
        columns[i].is_hidden &= count > 2; /* or `select *` would have no column */
        if (sql_claim_name(&taken, fields[i].name))
            columns[i].name = mem_string(fields[i].name);
    }
    for (size_t i = 0; i < count; i++) {
        if (columns[i].name)
            continue;
        columns[i].name = sql_claim_other_name(&taken, fields[i].name);
        report_warning("in %s, the field %s is the column %s, since SQL ignores case", table->name,
                       fields[i].name, columns[i].name);
    }
    add_end(table, &capacity, "start", &taken);
    add_end(table, &capacity, "ts", &taken);
    for (size_t i = 0; i < count; i++)
        add_elements(table, &capacity, fields[i], &taken);
    map_free(&taken);
    free(fields);
}

bool sql_catalog_check_clocks(const struct sql_catalog *catalog, bool *counts_ticks)
{
    unsigned hints = 0;
    for (struct sql_table *table = map_first(&catalog->tables); table; table = map_next(table)) {
        const struct sql_field *ts = map_find(&table->fields, "_ts", strlen("_ts"));
        hints |= ts && table->rows ? ts->hints : 0;
    }
    *counts_ticks = hints & 1U << HINT_TICK;
    return !*counts_ticks || !(hints & 1U << HINT_TIME) ||
           error_set("some traces count nanoseconds, and in others " TICKS_CURE);
}

void sql_catalog_clear_table(struct sql_table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        free(table->columns[i].name);
    free(table->columns);
    map_free(&table->fields);
    table->columns = NULL;
    table->rows = table->traces = table->column_count = 0;
}

void sql_catalog_free(struct sql_catalog *catalog)
{
    for (struct sql_table *table = map_first(&catalog->tables); table; table = map_next(table)) {
        sql_catalog_clear_table(table);
        free(table->name);
    }
    map_free(&catalog->tables);
}
