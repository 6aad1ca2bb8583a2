#include "read/ctf/worker/stream.h"

#include <stdlib.h>

#include "base/mem.h"
#include "read/ctf/direct/load.h"
#include "read/ctf/direct/stream.h"

bool library_stream_open(struct library_stream *stream, struct ctf_graph *graph, size_t port,
                         struct ctf_events *events)
{
    *stream = (struct library_stream){.events = events, .iterator = ctf_graph_iterate(graph, port)};
    return stream->iterator;
}

void library_stream_close(struct library_stream *stream)
{
    if (stream->event)
        stream->taken--;
    while (stream->taken < stream->batch_size)
        bt_message_put_ref(stream->batch[stream->taken++]);
    bt_message_iterator_put_ref(stream->iterator);
    stream->iterator = NULL;
    stream->event = NULL;
}

/* The library's own conversion goes through a double, unless the clock runs at 1 GHz. */
static bool read_time(const struct library_stream *stream, const bt_clock_snapshot *snapshot,
                      struct value *time)
{
    *time = ctf_clock_time(stream->clock, bt_clock_snapshot_get_value(snapshot));
    return ctf_time_fits(*time);
}

static bool begin_stream(struct library_stream *stream, const bt_stream *begun)
{
    const bt_clock_class *clock =
        bt_stream_class_borrow_default_clock_class_const(bt_stream_borrow_class_const(begun));
    const char *name = bt_stream_get_name(begun);
    stream->trace = ctf_events_trace(stream->events, begun);
    stream->name = ctf_keep_text(stream->trace, name ? name : "");
    if (!clock)
        return true;
    int64_t seconds;
    uint64_t cycles;
    bt_clock_class_get_offset(clock, &seconds, &cycles);
    return ctf_clock_init(&stream->clock, bt_clock_class_get_frequency(clock), seconds, cycles);
}

/* Messages about losses come just before a packet begins, and wait for it to tell the CPU. */
static struct loss *add_loss(struct library_stream *stream)
{
    stream->loss_count = MIN(stream->loss_count + 1, PACKET_LOSS_LIMIT);
    struct loss *loss = &stream->losses[stream->loss_count - 1];
    *loss = (struct loss){.ts = stream->latest};
    return loss;
}

static bool read_gap(const struct library_stream *stream, struct loss *loss,
                     const bt_clock_snapshot *since, const bt_clock_snapshot *until)
{
    bool ok = read_time(stream, since, &loss->since) && read_time(stream, until, &loss->until);
    loss->ts = loss->since;
    return ok;
}

static bool lose_events(struct library_stream *stream, const bt_message *message)
{
    struct loss *loss = add_loss(stream);
    uint64_t count;
    /* It is the difference of two counters, which is huge if the counter went down. */
    if (bt_message_discarded_events_get_count(message, &count) && count <= INT64_MAX)
        loss->count = value_uint(count);
    const bt_stream *from = bt_message_discarded_events_borrow_stream_const(message);
    return !bt_stream_class_discarded_events_have_default_clock_snapshots(
               bt_stream_borrow_class_const(from)) ||
           read_gap(
               stream, loss,
               bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(message),
               bt_message_discarded_events_borrow_end_default_clock_snapshot_const(message));
}

static bool lose_packets(struct library_stream *stream, const bt_message *message)
{
    struct loss *loss = add_loss(stream);
    uint64_t count;
    if (bt_message_discarded_packets_get_count(message, &count) && count <= INT64_MAX)
        ctf_records_count_lost_packets(stream->events->records, count);
    const bt_stream *from = bt_message_discarded_packets_borrow_stream_const(message);
    return !bt_stream_class_discarded_packets_have_default_clock_snapshots(
               bt_stream_borrow_class_const(from)) ||
           read_gap(
               stream, loss,
               bt_message_discarded_packets_borrow_beginning_default_clock_snapshot_const(message),
               bt_message_discarded_packets_borrow_end_default_clock_snapshot_const(message));
}

static struct value cpu_of(const bt_packet *packet)
{
    const bt_field *context = bt_packet_borrow_context_field_const(packet);
    const bt_field *cpu =
        context ? bt_field_structure_borrow_member_field_by_name_const(context, "cpu_id") : NULL;
    bt_field_class_type type = cpu ? bt_field_get_class_type(cpu) : BT_FIELD_CLASS_TYPE_STRING;
    return type == BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER
               ? value_uint(bt_field_integer_unsigned_get_value(cpu))
           : type == BT_FIELD_CLASS_TYPE_SIGNED_INTEGER
               ? value_int(bt_field_integer_signed_get_value(cpu))
               : NO_VALUE;
}

/* From version 2.1 the library says nothing of events that were lost in a stream's first packet,
 * and it hides their counter. So that packet's header is read directly, where it can be. */
static void find_first_loss(struct library_stream *stream)
{
    static struct ctf_decoder decoder;
    static struct ctf_metadata *metadata;
    static char *loaded;
    const char *slash = strrchr(stream->name, '/');
    char *folder = mem_copy(stream->name, slash ? (size_t)(slash - stream->name) : 0);
    if (!loaded || strcmp(loaded, folder) != 0) {
        ctf_metadata_free(metadata);
        metadata = ctf_metadata_load(folder);
    }
    free(loaded);
    loaded = folder;
    struct ctf_file file;
    struct loss loss;
    if (metadata && !metadata->refusal && ctf_file_open(&file, stream->name, metadata, &decoder) &&
        ctf_packet_first_loss(&file.first, &loss))
        *add_loss(stream) = loss;
}

static bool begin_first_packet(struct library_stream *stream, const bt_message *message)
{
    const bt_packet *packet = bt_message_packet_beginning_borrow_packet_const(message);
    const bt_stream_class *class =
        bt_stream_borrow_class_const(bt_packet_borrow_stream_const(packet));
    struct value time = NO_VALUE;
    stream->has_packet = true;
    if (bt_stream_class_packets_have_beginning_default_clock_snapshot(class) &&
        !read_time(stream, bt_message_packet_beginning_borrow_default_clock_snapshot_const(message),
                   &time))
        return false;
    ctf_records_add_stream(stream->events->records, stream->trace, stream->name,
                           bt_stream_class_get_id(class), cpu_of(packet), time);
    if (!stream->loss_count && bt_stream_class_supports_discarded_events(class))
        find_first_loss(stream);
    return true;
}

static bool begin_packet(struct library_stream *stream, const bt_message *message)
{
    if (!stream->has_packet && !begin_first_packet(stream, message))
        return false;
    for (size_t i = 0; i < stream->loss_count; i++)
        stream->losses[i].cpu = cpu_of(bt_message_packet_beginning_borrow_packet_const(message));
    stream->loss_state = stream->loss_count ? LOSSES_PLACED : LOSSES_GATHERING;
    return true;
}

/* Older LTTng ends a packet just after the next one's first event. A marker must not be what
 * makes time step back. */
static void release_losses(struct library_stream *stream, const bt_message *next)
{
    struct value time;
    stream->loss_state = LOSSES_READY;
    if (!stream->clock.frequency || bt_message_get_type(next) != BT_MESSAGE_TYPE_EVENT ||
        !read_time(stream, bt_message_event_borrow_default_clock_snapshot_const(next), &time))
        return;
    for (struct loss *loss = stream->losses; loss < stream->losses + stream->loss_count; loss++)
        if (loss->ts.kind)
            loss->ts.i = MIN(loss->ts.i, time.i);
}

static bool take_other(struct library_stream *stream, const bt_message *message)
{
    switch (bt_message_get_type(message)) {
    case BT_MESSAGE_TYPE_STREAM_BEGINNING:
        return begin_stream(stream, bt_message_stream_beginning_borrow_stream_const(message));
    case BT_MESSAGE_TYPE_PACKET_BEGINNING:
        return begin_packet(stream, message);
    case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
        return lose_events(stream, message);
    case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
        return lose_packets(stream, message);
    default:
        return true;
    }
}

static enum step next_batch(struct library_stream *stream)
{
    stream->taken = 0;
    bt_message_iterator_next_status status =
        bt_message_iterator_next(stream->iterator, &stream->batch, &stream->batch_size);
    if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK)
        return STEP_MORE;
    stream->batch_size = 0;
    if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_END)
        return STEP_DONE;
    ctf_library_error(NULL);
    return STEP_FAILED;
}

static enum step take_event(struct library_stream *stream, const bt_message *message)
{
    stream->event = bt_message_event_borrow_event_const(message);
    if (stream->clock.frequency &&
        !read_time(stream, bt_message_event_borrow_default_clock_snapshot_const(message),
                   &stream->ts))
        return STEP_FAILED;
    stream->latest = stream->ts;
    return STEP_MORE;
}

enum step library_stream_advance(struct library_stream *stream)
{
    if (LIKELY(stream->event)) {
        bt_message_put_ref(stream->batch[stream->taken - 1]);
        stream->event = NULL;
    } else if (stream->loss_state == LOSSES_READY) {
        memmove(stream->losses, stream->losses + 1, --stream->loss_count * sizeof *stream->losses);
        stream->loss_state = stream->loss_count ? LOSSES_READY : LOSSES_GATHERING;
    }
    while (LIKELY(stream->loss_state != LOSSES_READY)) {
        enum step step = stream->taken < stream->batch_size ? STEP_MORE : next_batch(stream);
        if (step != STEP_MORE)
            return step;
        if (UNLIKELY(stream->loss_state == LOSSES_PLACED)) {
            release_losses(stream, stream->batch[stream->taken]);
            break;
        }
        const bt_message *message = stream->batch[stream->taken++];
        if (LIKELY(bt_message_get_type(message) == BT_MESSAGE_TYPE_EVENT))
            return take_event(stream, message);
        bool ok = take_other(stream, message);
        bt_message_put_ref(message);
        if (!ok)
            return STEP_FAILED;
    }
    stream->ts = stream->losses[0].ts;
    return STEP_MORE;
}
