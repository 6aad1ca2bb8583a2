#include "perfetto/frames.h"

enum { JANK_TYPE = 3, PRESENT_TYPE, PREDICTION_TYPE, JANK_SEVERITY };

const char *const frame_fields[FRAME_FIELD_COUNT] = {
    "token",           "display_token", "layer",          "jank_type",      "present_type",
    "prediction_type", "jank_severity", "on_time_finish", "gpu_composition"};

static const char *const words[FRAME_FIELD_COUNT][6] = {
    [PRESENT_TYPE] = {"Unspecified Present", "On-time Present", "Late Present", "Early Present",
                      "Dropped Frame", "Unknown Present"},
    [PREDICTION_TYPE] = {"Unspecified Prediction", "Valid Prediction", "Expired Prediction",
                         "Unknown Prediction"},
    [JANK_SEVERITY] = {"Unknown", "None", "Partial", "Full"},
};

/* In the order in which trace_processor joins them. */
static const struct {
    uint32_t bit;
    const char *name;
} janks[] = {
    {0x2, "SurfaceFlinger Scheduling"},
    {0x4, "Prediction Error"},
    {0x8, "Display HAL"},
    {0x10, "SurfaceFlinger CPU Deadline Missed"},
    {0x20, "SurfaceFlinger GPU Deadline Missed"},
    {0x40, "App Deadline Missed"},
    {0x1000, "App Resynced Jitter"},
    {0x80, "Buffer Stuffing"},
    {0x100, "Unknown Jank"},
    {0x200, "SurfaceFlinger Stuffing"},
    {0x400, "Dropped Frame"},
    {0x800, "Non Animating"},
    {0x2000, "Display not ON"},
    {0x4000, "ModeChange in progress"},
    {0x8000, "PowerModeChange in progress"},
};

static struct value jank_text(uint32_t bits, struct buffer *text)
{
    text->size = 0;
    for (size_t i = 0; i < COUNT_OF(janks); i++)
        if (bits & janks[i].bit)
            buffer_format(text, "%s%s", text->size ? ", " : "", janks[i].name);
    return value_text(text->size ? buffer_text(text) : bits == 1 ? "None" : "Unspecified");
}

static uint32_t jank_bits(struct value text)
{
    uint32_t bits = value_is(text, "None");
    for (size_t i = 0; i < COUNT_OF(janks); i++)
        if (memmem(text.bytes, text.size, janks[i].name, strlen(janks[i].name)))
            bits |= janks[i].bit;
    return bits;
}

struct value frame_get(const ProtobufCMessage *frame, size_t field, struct buffer *text)
{
    struct value value = message_get(frame, frame_fields[field]);
    if (value.kind && field == JANK_TYPE)
        return jank_text((uint32_t)value.u, text);
    if (value.kind && words[field][0])
        return value_text(words[field][value.u < COUNT_OF(*words) ? value.u : 0]);
    return value;
}

bool frame_set(ProtobufCMessage *frame, size_t field, struct value value)
{
    if (field == JANK_TYPE && value.kind == VALUE_STRING &&
        (jank_bits(value) || value_is(value, "Unspecified")))
        value = value_int(jank_bits(value));
    for (size_t i = 0; i < COUNT_OF(*words) && words[field][i]; i++)
        if (value_is(value, words[field][i]))
            value = value_int((int64_t)i);
    return !value.kind || message_set(frame, frame_fields[field], value);
}
