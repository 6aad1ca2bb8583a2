#include "write/delimited.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/number.h"
#include "stream/type_cache.h"
#include "write/cell.h"

/* A plan is as wide as the header, so those of many types are not all kept. */
enum { PLANS_CAP = 16 << 20 };

/* Most cells are numbers below this or strings of at most this size, whose text is ready. */
enum { SMALL_NUMBERS = 10000, SHORT_TEXT = 32 };

/* A string's note is 1 + its size if it is short and needs no change, or else one of these. */
enum { LONG = SHORT_TEXT + 2, SPECIAL };

enum piece_kind { PIECE_INT, PIECE_STRING, PIECE_OTHER, PIECE_END };

/* The text that is the same in every row of the type, up to a cell that is not; then that cell. */
struct row_piece {
    char start[SHORT_TEXT]; /* of the text */
    enum piece_kind kind;
    size_t text_at, text_size;
    struct field field; /* the column's, a load nearer */
    struct column column;
};

struct row_plan {
    struct buffer text;
    size_t room; /* for a row whose strings are short, and that has no other cell */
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
    struct string_memo sizes;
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
        struct row_piece piece = {
            "", kind_of(csv, column), start, text.size - start, *column.field, column};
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
    csv->plans_size += text.size + pieces.size;
    struct row_plan *plan = type_cache_add(&csv->plans, record->type, sizeof *plan + pieces.size);
    plan->text = text;
    memcpy(plan->pieces, pieces.data, pieces.size);
    plan->room = text.size;
    for (size_t i = 0; i < pieces.size / sizeof end; i++, plan->room += SHORT_TEXT + NUMBER_ROOM)
        memcpy(plan->pieces[i].start, text.data + plan->pieces[i].text_at, SHORT_TEXT);
    buffer_free(&pieces);
    return plan;
}

/* Any cell, at `at` in the output. Returns its end, with the plan's room after that. */
static NEVER_INLINE char *put_any(struct delimited *csv, char *at, const struct row_plan *plan,
                                  const struct row_piece *piece, struct record record)
{
    struct buffer *out = &csv->output->buffer;
    struct value value = record_column(&record, piece->column);
    out->size = (size_t)(at - out->data);
    if (piece->kind == PIECE_STRING) {
        uint16_t id = record_string_id(&record, &piece->field);
        uint32_t note = csv->sizes.notes[id];
        if (!note)
            note = string_memo_set(&csv->sizes, id,
                                   !cell_is_plain(csv->style, value.bytes, value.size)
                                       ? SPECIAL
                                       : MIN(value.size + 1, LONG));
        if (note != SPECIAL) {
            buffer_add(out, value.bytes, value.size);
            return buffer_room(out, plan->room);
        }
    }
    add_cell(csv, out, value, piece->field.hint);
    return buffer_room(out, plan->room);
}

static ALWAYS_INLINE char *put_number(char *at, int64_t x)
{
    /* Shared by all printers, which one thread runs. */
    static struct small_number {
        char digits[7];
        uint8_t size; /* 0 until it is needed */
    } numbers[SMALL_NUMBERS];
    if ((uint64_t)x >= SMALL_NUMBERS)
        return put_int(at, x);
    struct small_number *small = &numbers[x];
    if (UNLIKELY(!small->size)) {
        small->size = (uint8_t)(put_int(at, x) - at);
        memcpy(small->digits, at, sizeof small->digits);
    }
    size_t size = small->size;
    memcpy(at, small, sizeof *small);
    return at + size;
}

/* Short texts go as one copy of fixed size; both sides have PADDING. */
static ALWAYS_INLINE void add_row(struct delimited *csv, const struct row_plan *plan,
                                  struct record record)
{
    struct buffer *out = &csv->output->buffer;
    const uint32_t *sizes = csv->sizes.notes;
    char *at = buffer_room(out, plan->room);
    for (const struct row_piece *piece = plan->pieces;; piece++) {
        memcpy(at, piece->start, SHORT_TEXT);
        if (UNLIKELY(piece->text_size > SHORT_TEXT))
            memcpy(at, plan->text.data + piece->text_at, piece->text_size);
        at += piece->text_size;
        if (piece->kind == PIECE_INT) {
            at = put_number(at, record_int(&record, &piece->field));
            continue;
        }
        if (piece->kind == PIECE_END)
            break;
        uint16_t id = record_string_id(&record, &piece->field);
        if (LIKELY(piece->kind == PIECE_STRING && sizes[id] - 1 <= SHORT_TEXT)) {
            memcpy(at, string_table_get(record.strings, id).bytes, SHORT_TEXT);
            at += sizes[id] - 1;
        } else {
            at = put_any(csv, at, plan, piece, record);
        }
    }
    out->size = (size_t)(at - out->data);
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
    string_memo_get(&csv->sizes, rows->strings, 0); /* which makes the notes those of this table */
    for (struct record record; rows_next(rows, &record);) {
        if (record.type->flags & TYPE_MARKER)
            continue;
        const struct row_plan *plan = type_cache_get(&csv->plans, record.type);
        add_row(csv, plan ? plan : make_plan(csv, &record), record);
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
    string_memo_free(&csv->sizes);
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
