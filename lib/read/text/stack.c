#include "read/text/stack.h"

#include <stdlib.h>

#include "base/mem.h"
#include "read/text/held.h"
#include "read/text/perf.h"

/* Frames past it are counted as lines that are not events. */
enum { STACK_SIZE_LIMIT = 1 << 20 };

struct text_stack {
    const char *event; /* NULL unless one is open */
    struct held held;
    int64_t count;
    struct buffer frames;
    struct fields fields;
};

struct text_stack *stack_new(void)
{
    return NEW(struct text_stack);
}

void stack_free(struct text_stack *stack)
{
    buffer_free(&stack->frames);
    free(stack);
}

static void begin(struct text_reader *reader, const struct line *line, const char *event)
{
    struct text_stack *stack = reader->stack;
    reader_arrive(reader, &line->head);
    held_keep(&stack->held, reader, line);
    stack->event = event;
    stack->count = 0;
    stack->frames.size = 0;
    reader->waiting = true;
}

bool stack_read_title(struct text_reader *reader, const struct line *line, struct span body)
{
    bool is_user = span_is(body, "<user stack trace>");
    if (!is_user && !span_is(body, "<stack trace>"))
        return false;
    begin(reader, line, is_user ? "user_stack" : "kernel_stack");
    return true;
}

bool stack_read_event(struct text_reader *reader, const struct line *line, struct span event,
                      struct span payload)
{
    bool is_user = span_is(event, "user_stack");
    if ((!is_user && !span_is(event, "kernel_stack")) || text_begins_with_key(payload))
        return false;
    begin(reader, line, is_user ? "user_stack" : "kernel_stack");
    stack_read_frame(reader, payload);
    return true;
}

static void begin_call_chain(struct text_reader *reader)
{
    struct span comm = short_text_span(&reader->previous_comm);
    if (span_is_empty(comm) && reader->long_comm.size)
        comm =
            (struct span){reader->long_comm.data, reader->long_comm.data + reader->long_comm.size};
    begin(reader, &(struct line){.head = reader->previous, .comm = comm}, "callchain");
}

bool stack_read_frame(struct text_reader *reader, struct span text)
{
    struct text_stack *stack = reader->stack;
    struct span frame = span_trim(text);
    if (reader->previous.traits & HEAD_IS_PERF) {
        struct perf_address address;
        struct line line;
        if (perf_is_source_line(text))
            return true;
        /* A task's name may be a hexadecimal number too. */
        if (frame.at == text.at || !perf_parse_address(frame, &address) ||
            (!(reader->previous.traits & HEAD_HAS_TS) && perf_parse_untimed(text, true, &line)))
            return false;
        frame = span_is_empty(address.symbol) ? address.digits : address.symbol;
        if (!stack->event)
            begin_call_chain(reader);
    } else if (stack->event && span_take(&frame, "=>")) {
        /* trace-cmd adds the address. */
        frame = span_trim(frame);
        text_take_remark(&frame);
    } else {
        return false;
    }
    if (stack->frames.size + span_size(frame) > STACK_SIZE_LIMIT)
        return false;
    buffer_add_sized(&stack->frames, frame.at, span_size(frame));
    stack->count++;
    return true;
}

void stack_settle(struct text_reader *reader)
{
    struct text_stack *stack = reader->stack;
    if (!stack->event)
        return;
    stack->fields.count = 0;
    fields_add(&stack->fields, span_of("size"), value_int(stack->count));
    fields_add(&stack->fields, span_of("caller"),
               value_bytes(VALUE_STRING_ARRAY, stack->frames.data, stack->frames.size));
    held_put(&stack->held, reader, stack->event, &stack->fields);
    stack->event = NULL;
}
