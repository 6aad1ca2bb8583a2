/* A borrowed piece of text, and the small steps from which the parsers of text are made. */
#ifndef TK_READ_SPAN_H
#define TK_READ_SPAN_H

#include "stream/value.h"

struct span {
    const char *at, *end;
};

static inline struct span span_of(const char *text)
{
    return (struct span){text, text + strlen(text)};
}

static inline size_t span_size(struct span span)
{
    return (size_t)(span.end - span.at);
}

static inline bool span_is_empty(struct span span)
{
    return span.at == span.end;
}

static inline struct value span_value(struct span span)
{
    return value_string(span.at, span_size(span));
}

static inline bool span_equal(struct span a, struct span b)
{
    return span_size(a) == span_size(b) && memcmp(a.at, b.at, span_size(a)) == 0;
}

static inline bool span_is(struct span span, const char *text)
{
    return span_equal(span, span_of(text));
}

static inline bool span_begins(struct span span, const char *text)
{
    return span_size(span) >= strlen(text) && memcmp(span.at, text, strlen(text)) == 0;
}

static inline bool span_ends(struct span span, const char *text)
{
    size_t size = strlen(text);
    return span_size(span) >= size && memcmp(span.end - size, text, size) == 0;
}

/* NULL if it is not there. */
static inline const char *span_find(struct span span, const char *text)
{
    return memmem(span.at, span_size(span), text, strlen(text));
}

/* These take the text off the front or the back, if it is there. */
static inline bool span_take(struct span *span, const char *text)
{
    bool found = span_begins(*span, text);
    span->at += found ? strlen(text) : 0;
    return found;
}

static inline bool span_take_back(struct span *span, const char *text)
{
    bool found = span_ends(*span, text);
    span->end -= found ? strlen(text) : 0;
    return found;
}

/* These take off the longest run of bytes that pass the test, and return it. */
static inline struct span span_take_all(struct span *span, bool (*test)(char))
{
    const char *start = span->at;
    while (span->at < span->end && test(*span->at))
        span->at++;
    return (struct span){start, span->at};
}

static inline struct span span_take_all_back(struct span *span, bool (*test)(char))
{
    const char *end = span->end;
    while (span->end > span->at && test(span->end[-1]))
        span->end--;
    return (struct span){span->end, end};
}

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool is_not_blank(char c)
{
    return !is_blank(c);
}

static inline bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

static inline bool is_not_newline(char c)
{
    return c != '\n';
}

static inline bool is_dash(char c)
{
    return c == '-';
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_hex_digit(char c)
{
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}

static inline bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool is_word_part(char c)
{
    return is_letter(c) || is_digit(c) || c == '_';
}

static inline struct span span_trim(struct span span)
{
    span_take_all(&span, is_blank);
    span_take_all_back(&span, is_blank);
    return span;
}

/* The next run without blanks; empty at the end. */
static inline struct span span_take_token(struct span *span)
{
    span_take_all(span, is_blank);
    return span_take_all(span, is_not_blank);
}

#endif
