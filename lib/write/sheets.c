#include "write/sheets.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "stream/copier.h"
#include "stream/spool.h"
#include "write/delimited.h"
#include "write/header.h"
#include "write/json.h"

/* The spool is read once for each batch of files, which keeps few of them open. */
enum { BATCH = 64, SHEET_LIMIT = 10000 };

/* One output: that of an event with --split, else the only one. */
struct sheet {
    struct header header;
    struct list names;
    struct output *output;
    struct stage *printer;
};

struct array_column {
    const struct field *field;
    struct header_column *column;
    size_t length;
};

struct sheet_binding {
    size_t array_count;
    struct array_column arrays[];
};

struct sheets {
    struct stage stage;
    struct output *output;
    const struct print_options *options;
    struct spool spool;
    struct copier copier;
    struct type_cache bindings;
    struct map by_event;
    struct header declared; /* the header of an empty result */
    struct map spare;       /* the names of columns that come after those of the records */
};

static const char *sheet_key(const struct sheets *sheets, const struct type *type)
{
    return sheets->options->split ? type->event : "";
}

static struct sheet_binding *bind(struct sheets *sheets, const struct type *type)
{
    const char *key = sheet_key(sheets, type);
    struct sheet *sheet = map_put(&sheets->by_event, key, strlen(key), NULL);
    if (sheets->by_event.count > SHEET_LIMIT) {
        error_store("more than the limit of %d events to split by", SHEET_LIMIT);
        return NULL;
    }
    if (type_counts_ticks(type))
        map_put(&sheets->spare, CLOCK_COLUMN, strlen(CLOCK_COLUMN), NULL);
    bool surveyed = !sheets->options->fields.count && sheets->options->form != PRINT_JSON;
    if (surveyed && !header_add_type(&sheet->header, type))
        return NULL;
    struct sheet_binding *binding = type_cache_add(
        &sheets->bindings, type, sizeof *binding + type->field_count * sizeof(struct array_column));
    for (size_t i = 0; surveyed && i < type->field_count; i++)
        if (storage_is_array(type->fields[i].storage))
            binding->arrays[binding->array_count++] =
                (struct array_column){.field = &type->fields[i],
                                      .column = header_column(&sheet->header, &type->fields[i])};
    return binding;
}

/* An element whose column name means something else in its own record would be lost. */
static bool lengthen(struct array_column *array, const struct type *type, size_t length)
{
    for (bool clash = false; array->length < MIN(length, COLUMN_LIMIT + 1); array->length++) {
        char *name = mem_format("%s%zu", array->field->name, array->length);
        if ((clash = type_column(type, name).field != array->field))
            error_store("in event %s, the column %s would hold two fields; use --json, or -f",
                        type->event, name);
        free(name);
        if (clash)
            return false;
    }
    array->column->length = MAX(array->column->length, length);
    return true;
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct sheets *sheets = (struct sheets *)stage;
    if (!sheets->spool.output && !spool_open(&sheets->spool))
        return false;
    sheets->copier.writer = sheets->spool.writer;
    for (struct record record; rows_next(rows, &record);) {
        if (record.type->flags & TYPE_MARKER)
            continue;
        struct sheet_binding *binding = type_cache_get(&sheets->bindings, record.type);
        if (!binding && !(binding = bind(sheets, record.type)))
            return false;
        for (struct array_column *array = binding->arrays;
             array < binding->arrays + binding->array_count; array++) {
            size_t length = value_length(record_value(&record, array->field));
            if (length > array->length && !lengthen(array, record.type, length))
                return false;
        }
        copier_put(&sheets->copier, &record);
    }
    return writer_ok(sheets->spool.writer);
}

static bool declare(struct stage *stage, const struct type *type)
{
    struct sheets *sheets = (struct sheets *)stage;
    /* Too many columns are an error only if this header is used; header_names then says so. */
    if (!(type->flags & TYPE_MARKER) && sheets->declared.columns.count <= COLUMN_LIMIT)
        header_add_type(&sheets->declared, type);
    bool spare = !sheets->options->split && strcmp(type->event, SPARE_COLUMNS_EVENT) == 0;
    for (size_t i = 0; spare && i < type->field_count && sheets->spare.count <= COLUMN_LIMIT; i++)
        map_put(&sheets->spare, type->fields[i].name, strlen(type->fields[i].name), NULL);
    return print_check_clock(sheets->options, type);
}

/* Whatever bytes an event's name holds, its file is a visible one, directly in the folder. */
static struct output *open_file(const struct print_options *options, const char *event)
{
    struct buffer path = {0};
    buffer_format(&path, "%s/", options->split);
    for (const char *at = event; *at; at++) {
        if (isalnum((uint8_t)*at) || strchr(at == event ? "_" : "_-.:+", *at))
            buffer_add_byte(&path, *at);
        else
            buffer_format(&path, "%%%02X", (uint8_t)*at);
    }
    buffer_format(&path, "%s.%s", *event ? "" : "%",
                  options->form == PRINT_JSON  ? "jsonl"
                  : options->form == PRINT_TSV ? "tsv"
                                               : "csv");
    struct output *output = output_open(buffer_text(&path));
    buffer_free(&path);
    return output;
}

static bool open_sheet(struct sheets *sheets, struct sheet *sheet)
{
    const struct print_options *options = sheets->options;
    if (!header_names(&sheet->header, &sheets->spare, &sheet->names))
        return false;
    sheet->output = options->split ? open_file(options, map_key(&sheets->by_event, sheet, NULL))
                                   : sheets->output;
    if (!sheet->output)
        return false;
    const struct list *header = options->fields.count ? &options->fields : &sheet->names;
    sheet->printer = options->form == PRINT_JSON ? json_new(sheet->output, options)
                                                 : delimited_new(sheet->output, options, header);
    return true;
}

static bool seal_sheet(const struct sheets *sheets, struct sheet *sheet, bool ok)
{
    ok = ok && stage_finish(sheet->printer, true);
    stage_close(sheet->printer);
    sheet->printer = NULL;
    return ok && (!sheets->options->split || output_seal(sheet->output));
}

/* Hands each spooled row to its event's printer, if that is open. */
struct router {
    struct stage stage;
    struct sheets *sheets;
    struct type_cache targets;
};

static bool route(struct stage *stage, struct rows *rows)
{
    struct router *router = (struct router *)stage;
    for (struct record record; rows_next(rows, &record);) {
        struct sheet **sheet = type_cache_get(&router->targets, record.type);
        if (!sheet) {
            sheet = type_cache_add(&router->targets, record.type, sizeof *sheet);
            *sheet =
                map_find(&router->sheets->by_event, record.type->event, strlen(record.type->event));
        }
        struct rows one = {record.row, rows->at, rows->sizes, rows->types, rows->strings};
        if ((*sheet)->printer && !(*sheet)->printer->take((*sheet)->printer, &one))
            return false;
    }
    return true;
}

static bool write_batch(struct sheets *sheets, struct sheet **next)
{
    struct router router = {.stage.take = route, .sheets = sheets};
    struct sheet *first = *next;
    bool ok = true;
    for (int i = 0; ok && *next && i < BATCH; i++, *next = map_next(*next))
        ok = open_sheet(sheets, *next);
    if (ok && sheets->spool.output)
        ok = spool_replay(&sheets->spool, sheets->options->split ? &router.stage : first->printer);
    for (struct sheet *sheet = first; sheet != *next; sheet = map_next(sheet))
        ok = seal_sheet(sheets, sheet, ok);
    type_cache_free(&router.targets);
    stage_close(&router.stage);
    return ok;
}

static bool write_all(struct stage *stage)
{
    struct sheets *sheets = (struct sheets *)stage;
    for (struct sheet *next = map_first(&sheets->by_event); next;)
        if (!write_batch(sheets, &next))
            return false;
    return true;
}

/* No file takes its place until all are written. */
static bool write_folder(struct sheets *sheets)
{
    bool ok = output_begin_folder(sheets->options->split) && write_all(&sheets->stage);
    for (struct sheet *sheet = map_first(&sheets->by_event); sheet; sheet = map_next(sheet))
        if (sheet->output)
            ok = output_close(sheet->output, ok) && ok;
    output_end_folder(ok);
    return ok;
}

static bool finish(struct stage *stage)
{
    struct sheets *sheets = (struct sheets *)stage;
    if (sheets->options->split)
        return stage->status == STATUS_INTERRUPTED || write_folder(sheets);
    if (!sheets->by_event.count) {
        ((struct sheet *)map_put(&sheets->by_event, "", 0, NULL))->header = sheets->declared;
        sheets->declared = (struct header){0};
    }
    return write_all(stage);
}

static void close_sheets(struct stage *stage)
{
    struct sheets *sheets = (struct sheets *)stage;
    for (struct sheet *sheet = map_first(&sheets->by_event); sheet; sheet = map_next(sheet)) {
        header_free(&sheet->header);
        list_free(&sheet->names);
    }
    map_free(&sheets->by_event);
    header_free(&sheets->declared);
    map_free(&sheets->spare);
    type_cache_free(&sheets->bindings);
    copier_free(&sheets->copier);
    spool_close(&sheets->spool);
    free(sheets);
}

struct stage *sheets_new(struct output *output, const struct print_options *options)
{
    struct sheets *sheets = NEW(struct sheets);
    /* Files appear whole or not at all, so only standard output gets what came before a failure. */
    sheets->stage = (struct stage){.declare = declare,
                                   .take = take,
                                   .finish = finish,
                                   .salvage = options->split ? NULL : write_all,
                                   .close = close_sheets};
    sheets->output = output;
    sheets->options = options;
    sheets->by_event = MAP_OF(struct sheet);
    return &sheets->stage;
}
