#include "stream/names.h"

#include <fnmatch.h>

#include "base/error.h"
#include "stream/loss.h"

/* Seen names serve only for suggestions. */
enum { SEEN_CAP = 8192, SHOWN = 16 };

bool event_matches(const char *pattern, const char *event)
{
    if (strcmp(pattern, event) == 0)
        return true;
    if (strcmp(event, LOST_EVENT) == 0)
        return false;
    const char *colon = strchr(pattern, ':');
    return fnmatch(pattern, event, 0) == 0 || (colon && strcmp(colon + 1, event) == 0);
}

bool event_is_listed(const struct list *patterns, const char *event)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (event_matches(patterns->items[i], event))
            return true;
    return !patterns->count && strcmp(event, LOST_EVENT) != 0;
}

static void want(struct list *list, const char *name)
{
    if (!list_has(list, name))
        list_add(list, name, strlen(name));
}

void names_want_field(struct names *names, const char *field)
{
    if (strcmp(field, "_event") != 0 && strcmp(field, "_trace") != 0)
        want(&names->wanted_fields, field);
}

void names_want_word(struct names *names, const char *field)
{
    names_want_field(names, field);
    want(&names->words, field);
}

void names_want_event(struct names *names, const char *pattern)
{
    want(&names->wanted_events, pattern);
}

static bool has(const struct map *set, const char *name)
{
    return map_find(set, name, strlen(name));
}

static void add(struct map *set, const char *name)
{
    if (set->count < SEEN_CAP)
        map_put(set, name, strlen(name), NULL);
}

void names_see_event(struct names *names, const char *event)
{
    if (names->found_events.count == names->wanted_events.count)
        return;
    add(&names->events, event);
    for (size_t i = 0; i < names->wanted_events.count; i++)
        if (event_matches(names->wanted_events.items[i], event))
            add(&names->found_events, names->wanted_events.items[i]);
}

void names_see_type(struct names *names, const struct type *type)
{
    names_see_event(names, type->event);
    if (names->filled_fields.count == names->wanted_fields.count)
        return;
    if (type->flags & TYPE_MARKER && !list_has(&names->wanted_events, type->event))
        return;
    for (size_t i = 0; i < type->field_count; i++)
        add(&names->fields, type->fields[i].name);
    for (size_t i = 0; i < names->wanted_fields.count; i++) {
        const char *name = names->wanted_fields.items[i];
        const struct field *field = type_column(type, name).field;
        if (field)
            add(&names->found_fields, name);
        if (field && field->storage != STORAGE_ABSENT)
            add(&names->filled_fields, name);
        else if ((field || is_envelope_name(name)) && type_has_values(type))
            add(&names->empty_fields, name);
    }
}

/* Sets the error to the complaint, and what the user may have meant. */
static void complain(const char *complaint, const char *name, const struct map *seen)
{
    struct nearest nearest = {.name = name};
    struct buffer text = {0};
    for (const void *each = map_first(seen); each; each = map_next(each))
        nearest_offer(&nearest, map_key(seen, each, NULL));
    if (nearest_describe(&nearest, &text)) {
        error_store("%s '%s'; did you mean %s?", complaint, name, buffer_text(&text));
    } else {
        size_t count = 0;
        for (const void *each = map_first(seen); each && count < SHOWN; each = map_next(each))
            buffer_format(&text, "%s%s", count++ ? ", " : "", map_key(seen, each, NULL));
        error_store("%s '%s'; the input has %s%s", complaint, name,
                    count ? buffer_text(&text) : "no events",
                    seen->count > count ? " and more, which tk-info lists" : "");
    }
    buffer_free(&text);
}

bool names_is_untold(const struct names *names, const char *field)
{
    return has(&names->empty_fields, field) && !has(&names->filled_fields, field);
}

static bool check(const struct names *names, bool so_far)
{
    for (size_t i = 0; i < names->wanted_events.count; i++) {
        const char *pattern = names->wanted_events.items[i];
        if (has(&names->found_events, pattern) || strcmp(pattern, LOST_EVENT) == 0)
            continue;
        complain(so_far ? "so far no event matches" : "no event matches", pattern, &names->events);
        report_warning("%s", error_text());
    }
    for (size_t i = 0; i < names->wanted_fields.count; i++) {
        const char *field = names->wanted_fields.items[i];
        bool is_found = has(&names->found_fields, field);
        bool is_empty = names_is_untold(names, field);
        if (is_found ? is_empty && !so_far : is_envelope_name(field))
            report_warning("no record has %s: the trace does not tell it", field);
        if (is_found || is_envelope_name(field))
            continue;
        complain(so_far ? "so far no record has the field" : "no record has the field", field,
                 &names->fields);
        if (list_has(&names->words, field))
            error_store("%s (a string goes in quotes: \"%s\")", error_text(), field);
        if (!so_far)
            return false;
        report_warning("%s", error_text());
    }
    return true;
}

bool names_check(const struct names *names)
{
    return check(names, false);
}

void names_warn(const struct names *names)
{
    check(names, true);
}

void names_free(struct names *names)
{
    list_free(&names->wanted_fields);
    list_free(&names->wanted_events);
    list_free(&names->words);
    map_free(&names->fields);
    map_free(&names->events);
    map_free(&names->found_fields);
    map_free(&names->found_events);
    map_free(&names->filled_fields);
    map_free(&names->empty_fields);
}
