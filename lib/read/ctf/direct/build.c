#include "read/ctf/direct/build.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { ALIGNMENT_LIMIT = 1 << 30 };

void ctf_refuse(struct ctf_metadata *metadata, const char *format, ...)
{
    if (metadata->refusal)
        return;
    char text[ERROR_SIZE / 4];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    metadata->refusal = ctf_keep_text(&metadata->trace, text);
}

bool ctf_spend(struct ctf_metadata *metadata, size_t amount)
{
    if (amount > metadata->budget)
        ctf_refuse(metadata, "too many fields");
    metadata->budget -= MIN(amount, metadata->budget);
    return !metadata->refusal;
}

struct ctf_field *ctf_build_copy(struct ctf_metadata *metadata, const struct ctf_field *field)
{
    struct ctf_field *copy = ctf_keep(&metadata->trace, field, sizeof *field), **end = &copy->child;
    copy->next = copy->child = NULL;
    for (field = field->child; ctf_spend(metadata, 1) && field; field = field->next) {
        *end = ctf_build_copy(metadata, field);
        end = &(*end)->next;
    }
    return copy;
}

void ctf_build_align(struct ctf_metadata *metadata, struct ctf_field *field, uint64_t bits)
{
    if (!bits || bits & (bits - 1) || bits > ALIGNMENT_LIMIT)
        ctf_refuse(metadata, "an alignment of %" PRIu64, bits);
    field->encoding.alignment = MAX(field->encoding.alignment, (uint32_t)bits);
}

void ctf_build_width(struct ctf_metadata *metadata, struct ctf_field *field, uint64_t bits)
{
    if (field->kind == CTF_FLOAT ? bits != 32 && bits != 64 : !bits || bits > 64)
        ctf_refuse(metadata, "a number of %" PRIu64 " bits", bits);
    field->encoding.bits = (uint8_t)bits;
}

void ctf_build_range(struct ctf_metadata *metadata, const struct ctf_range **list, uint64_t low,
                     uint64_t high, const char *label)
{
    struct ctf_range range = {*list, low, high - low, label};
    if (low > high && (int64_t)low > (int64_t)high)
        ctf_refuse(metadata, "a range that ends before it begins");
    if (ctf_spend(metadata, 1))
        *list = ctf_keep(&metadata->trace, &range, sizeof range);
}

void ctf_build_clock(struct ctf_metadata *metadata, uint64_t frequency, int64_t seconds,
                     uint64_t cycles)
{
    if (metadata->clock.frequency)
        ctf_refuse(metadata, "a second clock");
    else if (!frequency || !ctf_clock_init(&metadata->clock, frequency, seconds, cycles))
        ctf_refuse(metadata, "a clock that is out of range");
}

/* LTTng-UST may declare events before their stream class. */
static struct ctf_channel *channel_of(struct ctf_metadata *metadata, uint64_t id)
{
    struct ctf_channel *channel = int_map_put(&metadata->channels, (int64_t)id);
    channel->classes.value_size = sizeof(struct ctf_class);
    return channel;
}

void ctf_build_channel(struct ctf_metadata *metadata, uint64_t id, struct ctf_channel declared)
{
    struct ctf_channel *channel = channel_of(metadata, id);
    if (channel->packet_context)
        ctf_refuse(metadata, "two stream classes with one id");
    declared.classes = channel->classes;
    *channel = declared;
}

void ctf_build_class(struct ctf_metadata *metadata, uint64_t channel_id, uint64_t id,
                     struct ctf_class class)
{
    struct int_map *classes = &channel_of(metadata, channel_id)->classes;
    if (int_map_find(classes, (int64_t)id))
        ctf_refuse(metadata, "two event classes with one id");
    class.trace = &metadata->trace;
    *(struct ctf_class *)int_map_put(classes, (int64_t)id) = class;
    metadata->class_count++;
}
