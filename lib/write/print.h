/* What the text forms of a stream share: their options, their columns and how a value reads. */
#ifndef TK_WRITE_PRINT_H
#define TK_WRITE_PRINT_H

#include "base/text.h"
#include "stream/stage.h"

enum print_form { PRINT_READABLE, PRINT_CSV, PRINT_TSV, PRINT_JSON };

struct print_options {
    enum print_form form;
    struct list fields; /* empty for all */
    bool seconds, verbatim;
    const char *fill;  /* for absent cells; may be NULL */
    const char *split; /* the folder of one file an event; may be NULL */
};

/* The most fields that print_order gives. */
enum { PRINTED_LIMIT = FIELD_LIMIT + 2 };

/* A type's fields in the order in which they print: the envelope first, with `_event` and `_trace`,
 * unless it is a table. Returns how many. */
size_t print_order(const struct type *type, const struct field *fields[PRINTED_LIMIT]);

/* Where an envelope field prints among its kind, from 0; -1 for any other name. */
int print_rank(const char *name);

/* Whatever the case. False for a NULL path. */
bool path_ends_with(const char *path, const char *suffix);

/* A last column of CSV, which says "ticks" in the rows that count them; tk-read takes it off again.
 */
#define CLOCK_COLUMN "_clock"

bool type_counts_ticks(const struct type *type);

/* For a printer's `declare`: fails if `seconds` would have to print ticks of this type. */
bool print_check_clock(const struct print_options *options, const struct type *type);

/* Appends a value for people: escaped for a terminal, with units by its hint. */
void print_readably(struct buffer *out, struct value value, unsigned hint);

/* Appends a value as value_format does, but times and durations as seconds. */
void print_in_seconds(struct buffer *out, struct value value, unsigned hint);

#endif
