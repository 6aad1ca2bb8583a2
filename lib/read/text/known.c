#include "read/text/known.h"

/* A format is literal text and these, each of which takes the next of its names:
 *
 *     %d  an integer                %w  a word, typed as in k=v
 *     %x  hexadecimal               %n  a name: any short text, and always a string
 *     %a  hexadecimal, with commas between them, as an array */
#define SWITCH "prev_comm prev_pid prev_prio prev_state next_comm next_pid next_prio"
#define WAKE "comm pid prio target_cpu"
#define OLD_WAKE "comm pid prio success target_cpu"

static const struct known_event known_events[] = {
    {"sched_switch",
     {{"prev_comm=%n prev_pid=%d prev_prio=%d prev_state=%w ==> next_comm=%n next_pid=%d "
       "next_prio=%d",
       SWITCH},
      {"prev_comm=%n prev_pid=%d prev_prio=%d prev_state=%w next_comm=%n next_pid=%d next_prio=%d",
       SWITCH},
      {"%n:%d [%d] %w ==> %n:%d [%d]", SWITCH}},
     true},
    {"sched_waking sched_wakeup sched_wakeup_new",
     {{"comm=%n pid=%d prio=%d target_cpu=%d", WAKE},
      {"comm=%n pid=%d prio=%d success=%d target_cpu=%d", OLD_WAKE},
      {"%n:%d [%d] CPU:%d", WAKE},
      {"%n:%d [%d] success=%d CPU:%d", OLD_WAKE},
      {"%n:%d [%d]<CANT FIND FIELD success> CPU:%d", WAKE}},
     true},
    {"sched_migrate_task",
     {{"comm=%n pid=%d prio=%d orig_cpu=%d dest_cpu=%d", "comm pid prio orig_cpu dest_cpu"}},
     true},
    {"sched_process_exit sched_process_free sched_process_wait sched_wait_task",
     {{"comm=%n pid=%d prio=%d", "comm pid prio"},
      {"comm=%n pid=%d prio=%d group_dead=%w", "comm pid prio group_dead"}},
     true},
    {"sched_process_fork",
     {{"comm=%n pid=%d child_comm=%n child_pid=%d", "comm pid child_comm child_pid"},
      {"parent_comm=%n parent_pid=%d child_comm=%n child_pid=%d",
       "parent_comm parent_pid child_comm child_pid"}},
     true},
    {"sched_stat_*",
     {{"comm=%n pid=%d runtime=%d [ns] vruntime=%d [ns]", "comm pid runtime vruntime"},
      {"comm=%n pid=%d runtime=%d [ns]", "comm pid runtime"},
      {"comm=%n pid=%d delay=%d [ns]", "comm pid delay"}},
     false},
    {"task_newtask",
     {{"pid=%d comm=%n clone_flags=%x oom_score_adj=%d", "pid comm clone_flags oom_score_adj"}},
     false},
    {"task_rename",
     {{"pid=%d oldcomm=%n newcomm=%n oom_score_adj=%d", "pid oldcomm newcomm oom_score_adj"}},
     false},
    {"irq_handler_entry", {{"irq=%d name=%n", "irq name"}}, true},
    {"softirq_entry softirq_exit softirq_raise",
     {{"vec=%d [action=%w]", "vec action"}, {"vec=%d", "vec"}},
     true},
    {"ipi_entry ipi_exit", {{"(%n)", "reason"}}, false},
    {"ipi_raise", {{"target_mask=%n (%n)", "target_cpus reason"}}, false},
    {"clock_set_rate clock_enable clock_disable power_domain_target",
     {{"name=%n state=%d cpu_id=%d", "name state cpu_id"},
      {"%n state=%d cpu_id=%d", "name state cpu_id"}},
     true},
    {"clk_set_rate clk_set_rate_complete", {{"%w %d", "name rate"}}, false},
    {"clk_enable* clk_disable* clk_prepare* clk_unprepare*", {{"%w", "name"}}, false},
    {"suspend_resume", {{"%n[%d] %w", "action val start"}}, false},
    {"workqueue_execute_start workqueue_execute_end workqueue_activate_work",
     {{"work struct %x: function %n", "work function"},
      {"work struct %x function=%n", "work function"},
      {"work struct %x", "work"}},
     false},
    {"workqueue_queue_work",
     {{"work struct=%x function=%n workqueue=%n req_cpu=%d cpu=%d",
       "work function workqueue req_cpu cpu"}},
     false},
    {"block_rq_issue block_rq_insert block_rq_merge block_io_start block_io_done",
     {{"%w %w %d (%n) %d + %d [%n]", "dev rwbs bytes cmd sector nr_sector comm"},
      {"%w %w %d (%n) %d + %d %w [%n]", "dev rwbs bytes cmd sector nr_sector ioprio comm"}},
     false},
    {"block_rq_complete block_rq_requeue block_rq_error",
     {{"%w %w (%n) %d + %d [%d]", "dev rwbs cmd sector nr_sector error"},
      {"%w %w (%n) %d + %d %w [%d]", "dev rwbs cmd sector nr_sector ioprio error"}},
     false},
    {"block_bio_queue block_bio_backmerge block_bio_frontmerge block_getrq",
     {{"%w %w %d + %d [%n]", "dev rwbs sector nr_sector comm"}},
     false},
    {"block_bio_complete", {{"%w %w %d + %d [%d]", "dev rwbs sector nr_sector error"}}, false},
    {"sys_enter", {{"NR %d (%a)", "id args"}}, false},
    {"sys_exit", {{"NR %d = %d", "id ret"}}, false},
    {"function",
     {{"ip=%n parent_ip=%n", "ip parent_ip"}, {"%n <-- %n", "ip parent_ip"}, {"%w", "ip"}},
     false},
    {"funcgraph_entry", {{"--> %n (%d)", "func depth"}, {"func=%n depth=%d", "func depth"}}, false},
    {"funcgraph_exit",
     /* What the kernel's print format calls the overrun is the depth again. */
     {{"<-- %n (%d) (start: %x  end: %x) over: %d", "func depth calltime rettime"},
      {"func=%n depth=%d overrun=%d calltime=%x rettime=%x", "func depth overrun calltime rettime"},
      {"func=%n calltime=%x rettime=%x overrun=%d depth=%d",
       "func calltime rettime overrun depth"}},
     false},
};

/* It bounds the search for where a name ends. */
enum { KNOWN_NAME_LIMIT = 255, HOLE_LIMIT = 8 };

bool event_is_among(struct span event, const char *list)
{
    for (struct span names = span_of(list); !span_is_empty(names);) {
        struct span name = span_take_token(&names), start = event;
        if (span_take_back(&name, "*"))
            start.end = start.at + MIN(span_size(start), span_size(name));
        if (span_equal(name, start))
            return true;
    }
    return false;
}

const struct known_event *known_event_find(struct span event)
{
    for (size_t i = 0; i < COUNT_OF(known_events); i++)
        if (event_is_among(event, known_events[i].events))
            return &known_events[i];
    return NULL;
}

static bool is_list_part(char c)
{
    return is_hex_digit(c) || c == ',' || c == ' ';
}

static bool is_number_part(char c)
{
    return is_hex_digit(c) || c == 'x' || c == '-';
}

static bool fits(char kind, struct span text)
{
    return kind == 'd'   ? text_to_integer(text).kind && !text_is_plain(text)
           : kind == 'x' ? text_to_hex(text).kind
           : kind == 'w' ? !span_is_empty(text) && !memchr(text.at, '=', span_size(text))
                         : true;
}

/* Each name and word is as short as lets the rest match. */
static bool match(const char *format, struct span text, struct span *holes)
{
    for (; *format && *format != '%'; format++, text.at++)
        if (span_is_empty(text) || *text.at != *format)
            return false;
    if (!*format)
        return span_is_empty(text);
    char kind = format[1];
    struct span most = {text.at, text.at + MIN(span_size(text), KNOWN_NAME_LIMIT)};
    if (kind != 'n')
        most = span_take_all(&most, kind == 'w'   ? is_not_blank
                                    : kind == 'a' ? is_list_part
                                                  : is_number_part);
    for (const char *end = kind == 'n' || kind == 'w' ? most.at : most.end; end <= most.end;
         end++) {
        *holes = (struct span){text.at, end};
        if ((end < text.end ? *end == format[2] : !format[2]) && fits(kind, *holes) &&
            match(format + 2, (struct span){end, text.end}, holes + 1))
            return true;
    }
    return false;
}

static struct value hex_array(struct span text, struct buffer *store)
{
    size_t start = store->size;
    while (!span_is_empty(text)) {
        struct span digits = span_take_token(&text);
        span_take_back(&digits, ",");
        buffer_add_u64(store, text_to_hex(digits).u);
    }
    return value_bytes(VALUE_UINT_ARRAY, store->data + start, store->size - start);
}

static void add_field(struct fields *fields, char kind, struct span name, struct span text)
{
    if (kind == 'w') {
        struct text_field *field = fields_add_typed(fields, name, text);
        field->form = field->form == FORM_TEXT ? FORM_WORD : field->form;
        return;
    }
    if (kind == 'n') {
        fields_add_name(fields, name, text);
        return;
    }
    struct text_field *field = fields_add(fields, name, NO_VALUE);
    field->text = text;
    if (kind == 'd') {
        field->value = text_to_integer(text);
        field->form = FORM_INTEGER;
        field->hint = span_begins(text, "0x") ? HINT_HEX : HINT_NONE;
    } else {
        field->value = kind == 'x' ? text_to_hex(text) : hex_array(text, &fields->arrays);
        field->hint = HINT_HEX;
    }
}

bool known_event_parse(const struct known_event *known, struct span payload, struct fields *fields)
{
    struct span holes[HOLE_LIMIT];
    const struct known_layout *layout = known->layouts;
    payload = span_trim(payload);
    while (layout->format && !match(layout->format, payload, holes))
        layout++;
    if (!layout->format)
        return false;
    fields_clear(fields, span_size(payload));
    struct span names = span_of(layout->names);
    for (const char *hole = layout->format; !span_is_empty(names) && (hole = strchr(hole, '%'));
         hole++)
        add_field(fields, hole[1], span_take_token(&names), holes[fields->count]);
    return true;
}
