#include "write/delimited.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/number.h"
#include "stream/type_cache.h"
#include "write/cell.h"

/* A plan is as wide as the header, so those of many types are not all kept. */
enum { PLANS_CAP = 4 << 20 };

enum piece_kind { PIECE_INT, PIECE_STRING, PIECE_OTHER, PIECE_END };

/* The text that is the same in every row of the type, up to a cell that is not; then that cell. */
struct row_piece {
    enum piece_kind kind;
    size_t text_at, text_size;
    struct column column;
};

struct row_plan {
    struct buffer text;
    struct row_piece pieces[];
};

struct delimited {
    struct stage stage;
    struct output *output;
    const struct print_options *options;
    const struct list *header;
    struct cell_style style;
    bool header_written;
    struct type_cache plans;
    size_t plans_size;
    struct string_memo plainness;
    struct buffer scratch;
};

static void add_cell(struct delimited *csv, struct buffer *out, struct value value, unsigned hint)
{
    const char *fill = csv->options->fill;
    struct cell_style style = csv->style;
    if (value_is_number(value)) {
        print_in_seconds(out, value, csv->options->seconds ? hint : HINT_NONE);
    } else if (value.kind == VALUE_STRING) {
        cell_add(out, style, value.bytes, value.size);
    } else if (value.kind) {
        csv->scratch.size = 0;
        value_format(&csv->scratch, value);
        cell_add(out, style, csv->scratch.data, csv->scratch.size);
    } else if (fill) {
        style.verbatim = true; /* the user's own, and often -1 */
        cell_add(out, style, fill, strlen(fill));
    }
}

static void release(void *entry)
{
    buffer_free(&((struct row_plan *)entry)->text);
}

static enum piece_kind kind_of(const struct delimited *csv, struct column column)
{
    const struct field *field = column.field;
    if (field->storage == STORAGE_STRING)
        return PIECE_STRING;
    bool scaled = csv->options->seconds && hint_is_temporal(field->hint);
    return storage_is_int(field->storage) && field->storage != STORAGE_U64 && !scaled ? PIECE_INT
                                                                                      : PIECE_OTHER;
}

static struct row_plan *make_plan(struct delimited *csv, const struct record *record)
{
    const struct list *header = csv->header;
    struct buffer text = {0}, pieces = {0};
    size_t start = 0;
    for (size_t i = 0; i < header->count; i++) {
        struct column column = type_column(record->type, header->items[i]);
        if (i)
            buffer_add_byte(&text, csv->style.separator);
        if (!column.field || !column.field->mask) {
            bool is_clock =
                strcmp(header->items[i], CLOCK_COLUMN) == 0 && type_counts_ticks(record->type);
            add_cell(csv, &text, is_clock ? value_text("ticks") : record_column(record, column),
                     HINT_NONE);
            continue;
        }
        struct row_piece piece = {kind_of(csv, column), start, text.size - start, column};
        buffer_add(&pieces, &piece, sizeof piece);
        start = text.size;
    }
    buffer_add_byte(&text, '\n');
    struct row_piece end = {.kind = PIECE_END, .text_at = start, .text_size = text.size - start};
    buffer_add(&pieces, &end, sizeof end);
    if (csv->plans_size > PLANS_CAP) {
        type_cache_free(&csv->plans);
        csv->plans_size = 0;
    }
    csv->plans_size += text.size;
    struct row_plan *plan = type_cache_add(&csv->plans, record->type, sizeof *plan + pieces.size);
    plan->text = text;
    memcpy(plan->pieces, pieces.data, pieces.size);
    buffer_free(&pieces);
    return plan;
}

/* Short runs go as one fixed-size copy; both sides have PADDING. */
static inline char *add_padded(struct buffer *out, const char *text, size_t size, size_t then)
{
    char *at = buffer_room(out, size + then);
    memcpy(at, text, 32);
    if (UNLIKELY(size > 32))
        memcpy(at + 32, text + 32, size - 32);
    out->size += size;
    return at + size;
}

static inline void add_string(struct delimited *csv, struct buffer *out,
                              const struct record *record, const struct field *field)
{
    enum { UNKNOWN, PLAIN, SPECIAL };
    uint16_t id = record_string_id(record, field);
    struct value text = string_table_get(record->strings, id);
    uint32_t note = string_memo_get(&csv->plainness, record->strings, id);
    if (UNLIKELY(note == UNKNOWN))
        note = string_memo_set(&csv->plainness, id,
                               cell_is_plain(csv->style, text.bytes, text.size) ? PLAIN : SPECIAL);
    if (note == PLAIN)
        add_padded(out, text.bytes, text.size, 0);
    else
        cell_add(out, csv->style, text.bytes, text.size);
}

static inline void add_row(struct delimited *csv, const struct row_plan *plan,
                           const struct record *record)
{
    struct buffer *out = &csv->output->buffer;
    for (const struct row_piece *piece = plan->pieces;; piece++) {
        char *at = add_padded(out, plan->text.data + piece->text_at, piece->text_size, NUMBER_ROOM);
        const struct field *field = piece->column.field;
        if (piece->kind == PIECE_INT)
            out->size += (size_t)(put_int(at, record_int(record, field)) - at);
        else if (piece->kind == PIECE_STRING)
            add_string(csv, out, record, field);
        else if (piece->kind == PIECE_OTHER)
            add_cell(csv, out, record_column(record, piece->column), field->hint);
        else
            return;
    }
}

static bool write_header(struct stage *stage)
{
    struct delimited *csv = (struct delimited *)stage;
    for (size_t i = 0; !csv->header_written && i < csv->header->count; i++) {
        add_cell(csv, &csv->output->buffer, value_text(csv->header->items[i]), HINT_NONE);
        buffer_add_byte(&csv->output->buffer,
                        i + 1 < csv->header->count ? csv->style.separator : '\n');
    }
    return csv->header_written = true;
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct delimited *csv = (struct delimited *)stage;
    write_header(stage);
    for (struct record record; rows_next(rows, &record);) {
        if (record.type->flags & TYPE_MARKER)
            continue;
        const struct row_plan *plan = type_cache_get(&csv->plans, record.type);
        add_row(csv, plan ? plan : make_plan(csv, &record), &record);
        if (!output_drain(csv->output))
            return false;
    }
    return true;
}

static bool declare(struct stage *stage, const struct type *type)
{
    return print_check_clock(((struct delimited *)stage)->options, type);
}

static void close_delimited(struct stage *stage)
{
    struct delimited *csv = (struct delimited *)stage;
    type_cache_free(&csv->plans);
    string_memo_free(&csv->plainness);
    buffer_free(&csv->scratch);
    free(csv);
}

struct stage *delimited_new(struct output *output, const struct print_options *options,
                            const struct list *header)
{
    struct delimited *csv = NEW(struct delimited);
    *csv = (struct delimited){
        .stage = {.declare = declare,
                  .take = take,
                  .finish = write_header,
                  .close = close_delimited},
        .output = output,
        .options = options,
        .header = header,
        .style = {options->form == PRINT_TSV ? '\t' : ',', options->verbatim, output->is_terminal},
        .plans = {.release = release},
    };
    return &csv->stage;
}
