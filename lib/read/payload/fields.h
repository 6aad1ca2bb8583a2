/* The text of an event as typed fields, for events that nobody has described: `k=v`, and the few
 * other ways in which kernels print names and values. */
#ifndef TK_READ_PAYLOAD_FIELDS_H
#define TK_READ_PAYLOAD_FIELDS_H

#include "read/span.h"
#include "stream/format.h"
#include "stream/value.h"

/* A payload with more fields is kept whole in `text`. A longer word is not taken for a name. */
enum { PAYLOAD_FIELD_LIMIT = 256, PAYLOAD_NAME_LIMIT = 128 };

/* What else could have stood in a value's place without changing how the payload is split. */
enum field_form {
    FORM_OTHER,   /* nothing is promised */
    FORM_INTEGER, /* any integer */
    FORM_TEXT,    /* any text with no `=`, and no space or comma at its ends; it is typed */
    FORM_WORD,    /* the same with no space at all */
    FORM_NAME,    /* like FORM_TEXT, but always a string; it does not begin ARRAY[ */
};

struct text_field {
    struct span name, text; /* `text` is what the value was read from */
    struct value value;
    enum hint hint;
    enum field_form form;
};

/* Borrows from the text. Zero it once; fields_clear makes it ready for each payload. */
struct fields {
    size_t count;
    struct text_field items[PAYLOAD_FIELD_LIMIT];
    struct buffer arrays;
};

/* `size` is that of the text that the fields will come from. */
void fields_clear(struct fields *fields, size_t size);
void fields_free(struct fields *fields);

/* Adds a field of FORM_OTHER. There must be room. */
struct text_field *fields_add(struct fields *fields, struct span name, struct value value);
/* Adds a field whose type its text tells: an integer, an array or a string. */
struct text_field *fields_add_typed(struct fields *fields, struct span name, struct span text);
/* Adds a field that is a string whatever it looks like. */
struct text_field *fields_add_name(struct fields *fields, struct span name, struct span text);
/* NULL if there is none. */
struct text_field *fields_find(struct fields *fields, const char *name);

/* Replaces the fields with those of a payload. */
void fields_parse(struct fields *fields, struct span payload);

/* Decimal with an optional minus sign, or hexadecimal after 0x; absent unless that is all of it. */
struct value text_to_integer(struct span text);
/* Hexadecimal, with or without 0x. */
struct value text_to_hex(struct span text);
/* Octal, which must begin with 0. */
struct value text_to_octal(struct span text);

/* Whether fields_add_typed would make a string of all of it, under any name. */
bool text_is_plain(struct span text);

/* Whether the text begins with `key=`. */
bool text_begins_with_key(struct span text);

#endif
