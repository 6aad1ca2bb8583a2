#include "join/side.h"

#include "base/error.h"

static bool add_trimmed(struct list *list, const char *start, const char *end)
{
    while (start < end && *start == ' ')
        start++;
    while (start < end && end[-1] == ' ')
        end--;
    list_add(list, start, (size_t)(end - start));
    return start < end && !memchr(start, '=', (size_t)(end - start));
}

bool name_pairs_parse(struct name_pairs *pairs, const struct list *items)
{
    for (size_t i = 0; i < items->count; i++) {
        const char *item = items->items[i], *end = item + strlen(item), *sign = strchr(item, '=');
        if (!add_trimmed(&pairs->left, item, sign ? sign : end) ||
            !add_trimmed(&pairs->right, sign ? sign + 1 : item, end))
            return error_set("'%s' is neither NAME nor NAME=NAME", item);
    }
    return true;
}

void side_want(struct side *side, struct names *input, const struct list *fields)
{
    for (size_t i = 0; i < fields->count; i++) {
        if (input)
            names_want_field(input, fields->items[i]);
        /* One warning about the envelope is enough. */
        if (!input || !is_envelope_name(fields->items[i]))
            names_want_field(&side->names, fields->items[i]);
    }
}

void side_bind(struct side *side, const struct type *type, struct key *key)
{
    side->seen |= !(type->flags & TYPE_LEAD_IN);
    names_see_type(&side->names, type);
    *key = (struct key){side->keys->count, .is_declared = true};
    for (size_t i = 0; i < key->count; i++) {
        key->columns[i] = type_column(type, side->keys->items[i]);
        key->is_declared &= key->columns[i].field != NULL;
    }
}

/* The fields by which a lead-in keeps an event's records. Events that are not here set a value. */
static const struct kept_by {
    const char *events;
    enum lead_in_use use;
    const char *fields[6];
} kept_by[] = {
    {"sched_switch", LEAD_IN_COMPLETE, {"_cpu", "prev_pid", "next_pid", "prev_tid", "next_tid"}},
    {"*cpu_frequency*", LEAD_IN_COMPLETE, {"cpu_id"}},
    {"*cpu_idle", LEAD_IN_COMPLETE, {"cpu_id", "_cpu"}},
    {"tracing_mark_write", LEAD_IN_COMPLETE, {"name"}},
    {"track_event", LEAD_IN_COMPLETE, {"name", "track_name"}},
    {"sched_*", LEAD_IN_PARTIAL, {"pid", "tid"}},
    {"*_entry", LEAD_IN_PARTIAL, {"_cpu", "_pid"}},
    {"*_stack", LEAD_IN_PARTIAL, {"_pid"}},
    {"binder_*", LEAD_IN_PARTIAL, {"debug_id"}},
};

enum lead_in_use side_judge_lead_in(const struct side *side, const char *event)
{
    for (const struct kept_by *each = kept_by; each < kept_by + COUNT_OF(kept_by); each++) {
        if (!event_matches(each->events, event))
            continue;
        for (const char *const *field = each->fields; *field; field++)
            if (list_has(side->keys, *field))
                return each->use;
        return !side->keys->count && each->use == LEAD_IN_COMPLETE ? each->use : LEAD_IN_USELESS;
    }
    return LEAD_IN_COMPLETE;
}

bool side_check(const struct side *side, const char *title)
{
    return !side->seen || names_check(&side->names) || error_wrap("%s", title);
}

void side_free(struct side *side)
{
    names_free(&side->names);
}

static void pack_array(struct buffer *out, struct value array)
{
    buffer_add_byte(out, VALUE_INT_ARRAY);
    for (struct value element; value_shift(&array, &element);)
        value_pack(out, value_canonical(element));
    value_pack(out, NO_VALUE);
}

bool key_pack(const struct key *key, const struct record *record, struct buffer *out)
{
    out->size = 0;
    for (size_t i = 0; i < key->count; i++) {
        struct value value = record_column(record, key->columns[i]);
        if (value.kind == VALUE_ABSENT)
            return false;
        if (value_is_array(value))
            pack_array(out, value);
        else
            value_pack(out, value_canonical(value));
    }
    return true;
}
