#include "read/csv/dialect.h"

#include <ctype.h>

#include "read/csv/meaning.h"
#include "read/csv/numeral.h"

enum { SAMPLE_ROWS = 24 };

/* What matters of a row that is not blank. */
struct outline {
    uint64_t line;
    size_t width, filled, numbers, identifiers;
    bool padded, after_blank;
    bool is_remark;    /* # a comment, or sep=; */
    bool is_unnamable; /* it holds what no header does */
    bool lacks_first;  /* as above the index that pandas writes */
    bool has_envelope, has_known_name;
};

/* The first rows as one separator splits them. */
struct sample {
    char separator, mark;
    struct outline rows[SAMPLE_ROWS];
    size_t count, header;
    size_t agreeing; /* rows from the header on that are as wide as it is */
    bool after_blank, is_broken;
};

static bool is_identifier(struct csv_cell cell)
{
    for (size_t i = 0; i < cell.size; i++)
        if (!isalnum((uint8_t)cell.text[i]) && cell.text[i] != '_')
            return false;
    return !isdigit((uint8_t)*cell.text);
}

static bool has_control(struct csv_cell cell)
{
    for (size_t i = 0; i < cell.size; i++)
        if ((uint8_t)cell.text[i] < ' ' && !isspace((uint8_t)cell.text[i]))
            return true;
    return false;
}

static void outline_cell(struct sample *sample, struct outline *row, struct csv_cell raw)
{
    struct csv_cell cell = csv_trim(raw);
    struct numeral numeral = numeral_scan(cell);
    if (!cell.size)
        return;
    row->filled++;
    row->padded |= cell.size < raw.size;
    row->numbers += numeral_is_number(numeral);
    row->is_unnamable |= has_control(cell);
    if (is_identifier(raw)) {
        row->identifiers++;
        row->has_envelope |= is_envelope_name(raw.text);
        row->has_known_name |= strstr(raw.text, "comm") ? column_holds_names(raw.text)
                                                        : column_time_hint(raw.text) != HINT_NONE;
    }
    if (!sample->mark && numeral_is_number(numeral) && !numeral.may_be_grouped)
        sample->mark = numeral.mark;
}

static bool outline_row(void *context, const struct csv_row *row)
{
    struct sample *sample = context;
    struct outline outline = {row->line, row->count, .after_blank = sample->after_blank};
    for (size_t i = 0; i < row->count; i++)
        outline_cell(sample, &outline, row->cells[i]);
    if ((sample->after_blank = !outline.filled))
        return true;
    const char *first = csv_trim(row->cells[0]).text;
    outline.is_remark = strncmp(first, "# ", 2) == 0 || strncmp(first, "sep=", 4) == 0;
    outline.is_unnamable |= *first == '{' || *first == '<';
    outline.lacks_first = !*first && outline.filled + 1 == outline.width;
    sample->rows[sample->count++] = outline;
    return sample->count < SAMPLE_ROWS;
}

/* A title is a lone cell, or far fewer cells than a row of names below it. */
static bool is_title(const struct sample *sample, size_t index)
{
    const struct outline *row = &sample->rows[index];
    if (row->has_envelope && row->filled > 1)
        return false;
    if (row->filled == 1 && !row->lacks_first)
        return true;
    if (row->is_remark && index + 1 < sample->count)
        return row[1].is_remark || !row[1].numbers;
    for (const struct outline *later = row + 1; later < sample->rows + sample->count; later++) {
        size_t filled = row->filled + row->lacks_first;
        if (!later->numbers && later->filled > filled &&
            (later->after_blank || later->filled >= 2 * filled))
            return true;
    }
    return false;
}

static void take_sample(struct sample *sample, char separator, const char *head, size_t size,
                        bool ended)
{
    struct splitter splitter;
    *sample = (struct sample){.separator = separator};
    splitter_init(&splitter, separator, false, outline_row, sample);
    bool ok = splitter_add(&splitter, head, size) && (!ended || splitter_finish(&splitter));
    sample->is_broken = !ok && sample->count < SAMPLE_ROWS;
    splitter_free(&splitter);
    while (sample->header < sample->count && is_title(sample, sample->header))
        sample->header++;
    for (size_t i = sample->header; i < sample->count; i++)
        sample->agreeing += sample->rows[i].width == sample->rows[sample->header].width;
}

static bool is_better(const struct sample *a, const struct sample *b)
{
    if (!a->agreeing || !b->agreeing)
        return a->agreeing;
    const struct outline *x = &a->rows[a->header], *y = &b->rows[b->header];
    return x->has_envelope != y->has_envelope ? x->has_envelope
           : a->agreeing != b->agreeing       ? a->agreeing > b->agreeing
           : x->numbers != y->numbers         ? x->numbers < y->numbers
                                              : x->width > y->width;
}

static bool is_evident_table(const struct sample *sample)
{
    if (!sample->agreeing)
        return false;
    const struct outline *header = &sample->rows[sample->header];
    size_t rows = sample->count - sample->header;
    if (header->is_unnamable || sample->rows[0].is_unnamable)
        return false;
    /* Prose has commas too, but seldom as many in each line, and spaces after them. */
    return (header->identifiers == header->width && !sample->header) || header->has_envelope ||
           (sample->agreeing > MAX(sample->header / 4, 1) && 3 * sample->agreeing >= 2 * rows);
}

static bool is_one_column(const struct sample *sample)
{
    for (size_t i = 0; i < sample->count; i++)
        if (sample->rows[i].width > 1)
            return false;
    return sample->count && !sample->is_broken;
}

/* Any list of words looks like a table of one column. So it counts as one only under one of tk's
 * field names, or if it has numbers below a name. */
static bool is_evident_column(const struct sample *sample)
{
    size_t numbers = 0;
    for (size_t i = 0; i < sample->count; i++)
        numbers += sample->rows[i].numbers;
    const struct outline *header = sample->rows;
    return is_one_column(sample) && header->identifiers &&
           (header->has_envelope || header->has_known_name ||
            (numbers && numbers + 1 == sample->count));
}

/* tk-print never writes semicolons, so under a bare name they are part of the cells. */
static bool is_demanded_column(const struct sample *sample, const struct sample *best)
{
    return is_one_column(sample) &&
           (!is_evident_table(best) || (best->separator == ';' && best->header == 1 &&
                                        sample->rows[0].identifiers && !best->rows[1].after_blank));
}

static enum probe settle(struct csv_dialect *dialect, const struct sample *sample, size_t header)
{
    dialect->separator = sample->separator;
    dialect->mark = sample->mark;
    header = header < sample->count ? header : 0;
    dialect->header_line = MAX(sample->rows[header].line, 1);
    dialect->padded = sample->rows[header].padded;
    return PROBE_YES;
}

enum probe dialect_find(struct csv_dialect *dialect, const char *head, size_t size, bool ended,
                        enum dialect_demand demand)
{
    const char *separators = demand == DIALECT_TABS ? "\t" : ",\t;";
    struct sample samples[3], *best = samples;
    size_t count = strlen(separators);
    bool whole = ended || size >= PROBE_SIZE, enough = true;
    *dialect = (struct csv_dialect){.skip = size >= 3 && memcmp(head, "\ufeff", 3) == 0 ? 3 : 0};
    for (struct sample *sample = samples; sample < samples + count; sample++) {
        take_sample(sample, separators[sample - samples], head + dialect->skip,
                    size - dialect->skip, ended);
        /* tk's own output may be live, so it must not wait for more rows. */
        if (sample->count && sample->rows[0].has_envelope && sample->rows[0].filled > 1 &&
            sample->separator != ';')
            return settle(dialect, sample, 0);
        enough &= sample->is_broken || sample->count == SAMPLE_ROWS;
        best = is_better(sample, best) ? sample : best;
    }
    if (!whole && !enough)
        return PROBE_UNSURE;
    for (const struct sample *sample = samples; sample < samples + MIN(count, 2); sample++)
        if (is_evident_column(sample) || (demand && is_demanded_column(sample, best)))
            return settle(dialect, sample, 0);
    return demand || is_evident_table(best) ? settle(dialect, best, best->header) : PROBE_NO;
}
