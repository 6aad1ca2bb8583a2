#include "read/payload/payload.h"

#include <stdlib.h>

#include "base/mem.h"
#include "read/payload/atrace.h"

/* Past either, all that is remembered is forgotten, and learnt again as it comes. */
enum { PAYLOAD_EVENT_CAP = 8192, SHAPE_FIELD_CAP = 65536 };

struct payload_event {
    bool wanted;
    struct shape **latest; /* in `shapes` */
};

struct payloads {
    struct feed *feed;
    struct map events; /* name to struct payload_event */
    struct map shapes; /* the event's name and its fields' names and hints, to struct shape * */
    size_t shape_fields;
    struct buffer key;
    struct shape *marker;
    struct fields fields;
    struct value values[ENVELOPE_COUNT + PAYLOAD_FIELD_LIMIT];
};

struct payloads *payloads_new(struct feed *feed)
{
    struct payloads *payloads = NEW(struct payloads);
    payloads->feed = feed;
    payloads->events = MAP_OF(struct payload_event);
    payloads->shapes = MAP_OF(struct shape *);
    return payloads;
}

static void forget(struct payloads *payloads)
{
    for (struct shape **shape = map_first(&payloads->shapes); shape; shape = map_next(shape))
        shape_free(*shape);
    map_free(&payloads->shapes);
    map_free(&payloads->events);
    payloads->shape_fields = 0;
}

void payloads_free(struct payloads *payloads)
{
    if (!payloads)
        return;
    forget(payloads);
    shape_free(payloads->marker);
    fields_free(&payloads->fields);
    buffer_free(&payloads->key);
    free(payloads);
}

static struct payload_event *find_event(struct payloads *payloads, struct span name)
{
    if (payloads->events.count >= PAYLOAD_EVENT_CAP || payloads->shape_fields >= SHAPE_FIELD_CAP)
        forget(payloads);
    bool added;
    struct payload_event *event = map_put(&payloads->events, name.at, span_size(name), &added);
    if (added)
        event->wanted = feed_wants(payloads->feed, map_key(&payloads->events, event, NULL));
    return event;
}

bool payloads_want(struct payloads *payloads, struct span event)
{
    return find_event(payloads, event)->wanted;
}

struct shape *payload_shape(const char *event, const char *trace, const struct fields *fields)
{
    struct shape *shape = shape_new_event(event, trace);
    struct buffer name = {0};
    for (const struct text_field *field = fields->items; field < fields->items + fields->count;
         field++) {
        name.size = 0;
        buffer_add(&name, field->name.at, span_size(field->name));
        for (int number = 2;
             is_envelope_name(buffer_text(&name)) || shape_find(shape, buffer_text(&name)) >= 0;
             number++) {
            name.size = span_size(field->name);
            buffer_format(&name, "_%d", number);
        }
        shape_add(shape, buffer_text(&name), field->hint);
    }
    buffer_free(&name);
    return shape;
}

static struct shape *find_shape(struct payloads *payloads, struct payload_event *event,
                                struct span name, const struct fields *fields)
{
    struct buffer *key = &payloads->key;
    key->size = 0;
    buffer_add(key, name.at, span_size(name));
    for (size_t i = 0; i < fields->count; i++) {
        buffer_add_byte(key, (int)fields->items[i].hint);
        buffer_add(key, fields->items[i].name.at, span_size(fields->items[i].name));
    }
    size_t size = 0;
    const char *latest = event->latest ? map_key(&payloads->shapes, event->latest, &size) : NULL;
    if (!latest || size != key->size || memcmp(latest, key->data, size) != 0)
        event->latest = map_put(&payloads->shapes, key->data, key->size, NULL);
    if (!*event->latest) {
        *event->latest =
            payload_shape(map_key(&payloads->events, event, NULL), payloads->feed->trace, fields);
        payloads->shape_fields += shape_count(*event->latest);
    }
    return *event->latest;
}

/* If the record is to be written, this leaves its envelope in `values`. */
static bool admit(struct payloads *payloads, const struct value *envelope, bool wanted)
{
    struct value *ts = &payloads->values[ENVELOPE_TS];
    if (!wanted) {
        if (envelope[ENVELOPE_TS].kind)
            feed_observe(payloads->feed, envelope[ENVELOPE_TS].i);
        return false;
    }
    memcpy(payloads->values, envelope, ENVELOPE_COUNT * sizeof *envelope);
    return ts->kind ? feed_admit(payloads->feed, &ts->i) : feed_admit_untimed(payloads->feed);
}

static void write_fields(struct payloads *payloads, struct payload_event *event, struct span name,
                         const struct fields *fields)
{
    for (size_t i = 0; i < fields->count; i++) {
        struct value value = fields->items[i].value;
        if (fields->items[i].hint == HINT_TIME && value.kind == VALUE_INT)
            value.i = feed_time(payloads->feed, value.i);
        payloads->values[ENVELOPE_COUNT + i] = value;
    }
    shape_put(find_shape(payloads, event, name, fields), payloads->feed->writer, payloads->values);
}

/* For a record outside the window, so that later stages still know the names. */
static void declare_fields(struct payloads *payloads, struct payload_event *event, struct span name,
                           const struct fields *fields)
{
    shape_declare_once(find_shape(payloads, event, name, fields), payloads->feed->writer);
}

void payloads_put(struct payloads *payloads, const struct value envelope[ENVELOPE_COUNT],
                  struct span event, const struct fields *fields)
{
    struct payload_event *known = find_event(payloads, event);
    if (admit(payloads, envelope, known->wanted))
        write_fields(payloads, known, event, fields);
    else if (known->wanted)
        declare_fields(payloads, known, event, fields);
}

struct span payload_take_word(struct span *text)
{
    struct span rest = *text, word = span_take_all(&rest, is_word_part);
    if (span_is_empty(word) || span_size(word) > PAYLOAD_NAME_LIMIT || !is_letter(*word.at) ||
        !span_take(&rest, ": "))
        return (struct span){text->at, text->at};
    *text = rest;
    return word;
}

static void put_plain_marker(struct payloads *payloads, const struct value *envelope,
                             struct span text)
{
    bool wanted = payloads_want(payloads, span_of(MARKER_EVENT));
    bool admitted = admit(payloads, envelope, wanted);
    if (!wanted)
        return;
    if (!payloads->marker) {
        payloads->marker = shape_new_event(MARKER_EVENT, payloads->feed->trace);
        shape_add(payloads->marker, "buf", HINT_NONE);
        for (size_t i = 0; i < ATRACE_COUNT; i++)
            shape_add(payloads->marker, atrace_names[i], HINT_NONE);
    }
    if (!admitted) {
        shape_declare_once(payloads->marker, payloads->feed->writer);
        return;
    }
    payloads->values[ENVELOPE_COUNT] = span_value(text);
    atrace_parse(text, &payloads->values[ENVELOPE_COUNT + 1]);
    shape_put(payloads->marker, payloads->feed->writer, payloads->values);
}

/* False if the text does not name its event. */
static bool put_named(struct payloads *payloads, const struct value *envelope, struct span text)
{
    struct span word = payload_take_word(&text);
    if (span_is_empty(word))
        return false;
    if (span_is(word, MARKER_EVENT)) {
        put_plain_marker(payloads, envelope, text);
        return true;
    }
    struct payload_event *event = find_event(payloads, word);
    if (admit(payloads, envelope, event->wanted)) {
        fields_parse(&payloads->fields, text);
        write_fields(payloads, event, word, &payloads->fields);
    } else if (event->wanted && !event->latest) {
        fields_parse(&payloads->fields, text);
        declare_fields(payloads, event, word, &payloads->fields);
    }
    return true;
}

static struct span written_text(const char *text, size_t size)
{
    struct span span = size ? (struct span){text, text + strnlen(text, size)} : span_of("");
    span_take_all_back(&span, is_line_end);
    return span;
}

void payloads_put_marker(struct payloads *payloads, const struct value envelope[ENVELOPE_COUNT],
                         const char *text, size_t size)
{
    struct span buf = written_text(text, size);
    if (!put_named(payloads, envelope, buf))
        put_plain_marker(payloads, envelope, buf);
}

void payloads_put_printk(struct payloads *payloads, const struct value envelope[ENVELOPE_COUNT],
                         const char *event, struct value ip, const char *text, size_t size)
{
    struct span buf = written_text(text, size);
    struct value atrace[ATRACE_COUNT];
    if (put_named(payloads, envelope, buf))
        return;
    if (value_is(ip, MARKER_EVENT) || (atrace_parse(buf, atrace) && atrace[ATRACE_TGID].kind)) {
        put_plain_marker(payloads, envelope, buf);
        return;
    }
    fields_clear(&payloads->fields, 0);
    fields_add(&payloads->fields, span_of("ip"), ip)->hint =
        value_is_number(ip) ? HINT_HEX : HINT_NONE;
    fields_add(&payloads->fields, span_of("buf"), span_value(buf));
    payloads_put(payloads, envelope, span_of(event), &payloads->fields);
}
