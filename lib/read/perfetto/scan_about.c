/* What a trace says about itself: its benchmark, what its recorder lost, and packets of kinds that
 * are not read. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "read/perfetto/scan.h"

enum { UNREAD_KIND_LIMIT = 256, CHROME_EVENTS = 5, CHROME_METADATA = 2, FINAL_FLUSH_FAILED = 2 };

/* Fields of TracePacket, as number:name. Those of the first list only describe the recording. */
static const char descriptions[] =
    "4:inode_file_map 33:trace_config 36:synchronization_marker 46:trigger 47:packages_list "
    "51:chrome_metadata 64:deobfuscation_mapping 67:cpu_info 69:service_event "
    "70:initial_display_state 72:extension_descriptor 78:ui_state 82:translation_table "
    "83:android_game_intervention_list 86:android_system_property 89:trace_uuid "
    "90:track_event_range_of_interest 107:remote_clock_sync 109:chrome_trigger "
    "113:clone_snapshot_trigger 123:user_list 124:trace_provenance 126:trace_attributes "
    "127:android_aflags 128:gpu_info 130:interrupt_info 131:art_process_metadata "
    "134:concurrent_session_event ";
static const char others[] =
    "5:chrome_events 37:profile_packet 49:perfetto_metatrace 53:gpu_render_stage_event "
    "56:heap_graph 57:graphics_frame_event 61:module_symbols 62:vulkan_memory_event 63:gpu_log "
    "65:vulkan_api_event 68:smaps_packet 73:memory_tracker_snapshot 74:streaming_allocation "
    "75:streaming_free 77:android_energy_estimation_breakdown 84:statsd_atom 88:network_packet "
    "91:entity_state_residency 92:network_packet_bundle 93:surfaceflinger_layers_snapshot "
    "94:surfaceflinger_transactions 95:etw_events 96:shell_transition 97:shell_handler_mappings "
    "99:v8_js_code 100:v8_internal_code 101:v8_wasm_code 102:v8_reg_exp_code 103:v8_code_move "
    "104:protolog_message 105:protolog_viewer_config 110:pixel_modem_events "
    "111:pixel_modem_token_database 112:winscope_extensions 114:bluetooth_trace_event "
    "115:kernel_wakelock_data 116:app_wakelock_bundle 117:generic_kernel_task_state_event "
    "118:generic_kernel_cpu_freq_event 119:cpu_per_uid_data 120:generic_kernel_task_rename_event "
    "121:evdev_event 122:generic_kernel_process_tree 125:protovms 129:generic_gpu_frequency_event "
    "132:journald_event 135:stack_sample ";

/* Where its name begins, or NULL. */
static const char *find_kind(const char *list, uint32_t number)
{
    for (char *colon; *list; list = strchr(colon, ' ') + 1)
        if (strtoul(list, &colon, 10) == number)
            return colon + 1;
    return NULL;
}

static bool holds_data(const ProtobufCMessageUnknownField *packet)
{
    if (packet->tag != CHROME_EVENTS)
        return packet->len && !find_kind(descriptions, packet->tag);
    struct cursor cursor = cursor_of_bytes((ProtobufCBinaryData){packet->len, packet->data});
    for (struct wire_field field; wire_next(&cursor, &field);)
        if (field.number != CHROME_METADATA)
            return true;
    return false;
}

static void count_unread(struct scan *scan, const ProtobufCMessageUnknownField *packet)
{
    char number[16] = "other", name[96], text[160];
    const char *kind = find_kind(descriptions, packet->tag);
    if (!kind && !(kind = find_kind(others, packet->tag))) {
        kind = number;
        if (scan->feed->counters->map.count < UNREAD_KIND_LIMIT)
            snprintf(number, sizeof number, "%" PRIu32, packet->tag);
    }
    int size = (int)strcspn(kind, " ");
    bool warns = holds_data(packet);
    snprintf(name, sizeof name, "perfetto_%s_%.*s", warns ? "unread" : "unused", size, kind);
    snprintf(text, sizeof text,
             warns ? "packets skipped because tk does not read their kind, %.*s"
                   : "packets of kind %.*s, which hold no events",
             size, kind);
    if (warns)
        scan_skip(scan, &(struct counter_kind){name, text, true});
    else
        counters_add(scan->feed->counters, &(struct counter_kind){name, text, false}, 1);
}

static void put_benchmark(struct scan *scan, const Pf__Benchmark *benchmark)
{
    struct buffer *tags = &scan->scratch;
    tags->size = 0;
    for (size_t i = 0; i < benchmark->n_story_tags && tags->size < STRING_LIMIT - NAME_LIMIT - 4;
         i++)
        buffer_add_sized(tags, benchmark->story_tags[i].data,
                         MIN(benchmark->story_tags[i].len, NAME_LIMIT));
    struct buffer *item = scan_begin_record(scan, SORTED_RECORD, value_text(BENCHMARK_EVENT),
                                            (struct record_head){.stamp = {0, INT64_MIN}});
    const ProtobufCMessageDescriptor *message = &pf__benchmark__descriptor;
    for (size_t i = 0; i < message->n_fields; i++) {
        bool is_list = message->fields[i].label == PROTOBUF_C_LABEL_REPEATED && tags->size;
        item_add_field(item, message->fields[i].name,
                       is_list ? value_bytes(VALUE_STRING_ARRAY, tags->data, tags->size)
                               : message_get(&benchmark->base, message->fields[i].name));
    }
    scan_end(scan, false);
}

/* They are totals since the recording began, so each report replaces the one before. */
static void take_trace_stats(struct scan *scan, const Pf__TraceStats *stats)
{
    struct recorder_losses *losses = &scan->recorder_losses;
    *losses =
        (struct recorder_losses){.damaged = stats->invalid_packets,
                                 .unflushed = stats->final_flush_outcome == FINAL_FLUSH_FAILED};
    for (size_t i = 0; i < stats->n_buffer_stats; i++) {
        const Pf__BufferStats *buffer = stats->buffer_stats[i];
        losses->overwritten += buffer->chunks_overwritten;
        losses->discarded += buffer->chunks_discarded;
        losses->damaged += buffer->patches_failed + buffer->abi_violations;
        losses->dropped += buffer->trace_writer_packet_loss;
    }
}

void scan_about(struct scan *scan, const Pf__Packet *packet)
{
    if (packet->chrome_benchmark_metadata)
        put_benchmark(scan, packet->chrome_benchmark_metadata);
    for (size_t i = 0; i < scan->aside->n_lacks; i++) {
        const Pf__Interned *lack = scan->aside->lacks[i];
        struct buffer *item = scan_begin(scan, SORTED_LACK, (struct stamp){0, INT64_MIN});
        varint_add(item, (uint8_t)lack->iid);
        buffer_add(item, lack->text.data, MIN(lack->text.len, NAME_LIMIT));
        buffer_add_byte(item, '\0');
        scan_end(scan, false);
    }
    if (packet->trace_stats)
        take_trace_stats(scan, packet->trace_stats);
    for (size_t i = 0; i < packet->base.n_unknown_fields; i++)
        count_unread(scan, &packet->base.unknown_fields[i]);
}

void scan_count_recorder_losses(struct scan *scan)
{
    const struct recorder_losses *losses = &scan->recorder_losses;
    const struct {
        uint64_t count;
        struct counter_kind kind;
    } counts[] = {
        {losses->overwritten,
         {"perfetto_chunks_overwritten",
          "chunks of events that the recorder's ring buffer overwrote", true}},
        {losses->discarded,
         {"perfetto_chunks_discarded", "chunks of events that the recorder had no room for", true}},
        {losses->damaged,
         {"perfetto_chunks_damaged", "chunks or packets that the recorder found damaged", true}},
        {losses->dropped,
         {"perfetto_packets_dropped", "times that a recorded program had to drop packets", true}},
        {losses->unflushed,
         {"perfetto_flush_failed",
          "recordings that ended before every program had handed over its last events", true}},
    };
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        counters_add_at(scan->feed->counters, &counts[i].kind, counts[i].count, "%s", scan->name);
}
