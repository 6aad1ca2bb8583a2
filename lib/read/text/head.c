#include "read/text/head.h"

#include "base/hash.h"
#include "base/number.h"
#include "read/payload/fields.h"

/* The longest head. With it, a long line that is no event is given up quickly. */
enum { HEAD_LIMIT = 512, COMM_COLUMN = 16, LATENCY_COMM_COLUMN = 8 };

const struct short_text head_context_names[HEAD_CONTEXT_COUNT] = {
    {"task", 4}, {"softirq", 7}, {"hardirq", 7}, {"nmi", 3}};

/* Takes up to 19 digits, which always fit. */
static uint64_t take_digits(struct span *text)
{
    uint64_t x = 0;
    const char *at = text->at, *end = at + MIN(span_size(*text), 19);
    for (; at < end && is_digit(*at); at++)
        x = x * 10 + (uint64_t)(*at - '0');
    text->at = at;
    return x;
}

bool scaled_decimal(struct span text, int64_t scale, int64_t *x)
{
    const char *start = text.at;
    uint64_t whole = take_digits(&text);
    if (text.at == start || whole > INT64_MAX || __builtin_mul_overflow((int64_t)whole, scale, x))
        return false;
    if (!span_take(&text, "."))
        return span_is_empty(text);
    for (size_t places = span_size(text); places && scale; places--)
        scale /= 10;
    uint64_t fraction = take_digits(&text);
    return scale && span_is_empty(text) &&
           !__builtin_add_overflow(*x, (int64_t)fraction * scale, x);
}

static bool small_number(struct span digits, int64_t limit, int32_t *x)
{
    int64_t number;
    if (!scaled_decimal(digits, 1, &number) || number >= limit)
        return false;
    *x = (int32_t)number;
    return true;
}

bool head_set_cpu(struct head *head, struct span digits)
{
    int32_t cpu;
    if (!small_number(digits, TEXT_CPU_LIMIT, &cpu))
        return false;
    head->cpu = (uint16_t)cpu;
    head->traits |= HEAD_HAS_CPU;
    return true;
}

static bool set_tgid(struct head *head, struct span digits)
{
    bool fits = small_number(digits, INT32_MAX, &head->tgid);
    head->traits |= fits ? HEAD_HAS_TGID : 0;
    return fits;
}

bool head_set_task(struct line *line, struct span comm, struct span pid)
{
    if (!small_number(pid, INT32_MAX, &line->head.pid))
        return false;
    span_take_all(&comm, is_blank);
    line->comm = comm;
    line->head.traits |= HEAD_HAS_PID | (span_is(comm, "<...>") ? 0 : HEAD_HAS_COMM);
    return true;
}

static bool is_flag(char c)
{
    return is_letter(c) || is_digit(c) || c == '.';
}

static enum head_context context_of(char flag)
{
    return flag == 's'            ? IN_SOFTIRQ
           : (flag | 0x20) == 'h' ? IN_HARDIRQ
           : (flag | 0x20) == 'z' ? IN_NMI
                                  : IN_TASK;
}

static uint8_t depth_of(char flag)
{
    return (uint8_t)(is_digit(flag)       ? flag - '0'
                     : is_hex_digit(flag) ? (flag | 0x20) - 'a' + 10
                                          : 0);
}

bool head_set_flags(struct head *head, struct span flags)
{
    struct span rest = flags;
    size_t size = span_size(span_take_all(&rest, is_flag));
    if (size < 4 || size > 8 || !span_is_empty(rest) || !strchr(".dDbX", *flags.at))
        return false;
    /* Older real-time kernels have one more letter, for a lazy reschedule, before the context. */
    const char *flag = flags.at;
    bool may_be_lazy = size >= 5 && !context_of(flag[2]) && !is_hex_digit(flag[3]);
    bool is_lazy = may_be_lazy && (size > 5 || flag[2] != '.' || flag[3] != '.');
    head->context = (uint8_t)context_of(flag[2 + is_lazy]);
    head->irqs_off = (*flag | 0x20) == 'd';
    head->preempt_count = depth_of(flag[3 + is_lazy]);
    head->lazy_preempt_count = depth_of(flag[3 + may_be_lazy]);
    head->traits |= HEAD_HAS_FLAGS | HEAD_HAS_DEPTH;
    return true;
}

/* `-0x2d`: the kernel's own bits, without the depth. */
static void take_raw_flags(struct span *text, struct head *head)
{
    enum { IRQS_OFF = 0x01, HARDIRQ = 0x08, SOFTIRQ = 0x10, NMI = 0x40 };
    struct span rest = *text, digits = span_take_all_back(&rest, is_hex_digit);
    if (span_size(digits) - 1 > 1 || !span_take_back(&rest, "-0x"))
        return;
    uint64_t bits = text_to_hex(digits).u;
    head->context = bits & NMI       ? IN_NMI
                    : bits & HARDIRQ ? IN_HARDIRQ
                    : bits & SOFTIRQ ? IN_SOFTIRQ
                                     : IN_TASK;
    head->irqs_off = bits & IRQS_OFF;
    head->traits |= HEAD_HAS_FLAGS;
    *text = rest;
}

/* trace-cmd gives a count of ticks 12 columns, so a large one touches its five flags. This is where
 * such a count begins, or else the start of the text. */
static const char *end_of_flags(struct span text)
{
    enum { FLAG_COUNT = 5, TICKS_COLUMN = 12 };
    struct span rest = text, word = span_take_all_back(&rest, is_flag);
    span_take_all(&word, is_digit);
    return span_size(word) >= FLAG_COUNT + TICKS_COLUMN ? word.at + FLAG_COUNT : text.at;
}

/* The parts are taken from the back, since only the task's name can hold anything. */
static bool take_time(struct span *text, struct line *line)
{
    struct span rest = {end_of_flags(*text), text->end};
    bool relative = span_size(rest) > 3 && span_ends((struct span){rest.at, rest.end - 1}, "us");
    rest.end -= relative ? 3 : 0;
    struct span time = line->fraction = span_take_all_back(&rest, is_digit);
    int64_t scale = line->unit = relative ? 1000 : 1;
    if (span_is_empty(time))
        return false;
    if (!relative && span_take_back(&rest, ".")) {
        time.at = span_take_all_back(&rest, is_digit).at;
        scale = NS_PER_SECOND;
        for (size_t digits = span_size(line->fraction); digits < 9; digits++)
            line->unit *= 10;
    }
    text->end = rest.end;
    line->head.traits |= HEAD_HAS_TS;
    return scaled_decimal(time, scale, &line->head.ts);
}

static void take_tgid(struct span *text, struct head *head)
{
    struct span rest = *text;
    if (!span_take_back(&rest, ")"))
        return;
    struct span digits = span_take_all_back(&rest, is_digit);
    span_take_all_back(&rest, span_is_empty(digits) ? is_dash : is_blank);
    if (!span_take_back(&rest, "("))
        return;
    set_tgid(head, digits);
    span_take_all_back(&rest, is_blank);
    *text = rest;
}

/* trace-cmd puts `instance: ` before the task's column. A name with ": " in it fits that column. */
static struct span take_instance(struct span text, size_t column, struct line *line)
{
    struct span rest = text, first = span_take_token(&rest);
    bool padded = span_size(span_take_all(&rest, is_blank)) > 1;
    bool apart = span_size(text) > column || (padded && span_size(text) != column);
    if (!apart || !span_ends(first, ":") || span_is_empty(rest))
        return text;
    line->instance = first;
    return rest;
}

uint16_t head_ring(unsigned cpu, struct span instance)
{
    if (span_is_empty(instance))
        return (uint16_t)cpu;
    uint32_t first = hash_bytes(instance.at, span_size(instance));
    return (uint16_t)(FIRST_INSTANCE_RING + (first + cpu) % (TEXT_CPU_LIMIT - FIRST_INSTANCE_RING));
}

/* Takes a number off the back; -1 is an empty one. False if there is none. */
static bool take_id(struct span *text, struct span *id)
{
    *id = span_take_all_back(text, is_digit);
    if (!span_is(*id, "1") || !span_take_back(text, "-"))
        return !span_is_empty(*id);
    id->at = id->end;
    return true;
}

bool head_set_perf_task(struct span text, struct line *line)
{
    struct span tid, pid = {0};
    if (!take_id(&text, &tid) || (span_take_back(&text, "/") && !take_id(&text, &pid)) ||
        span_is_empty(span_take_all_back(&text, is_blank)) || span_is_empty(text) ||
        (!span_is_empty(pid) && !set_tgid(&line->head, pid)) ||
        (!span_is_empty(tid) && !head_set_task(line, text, tid)))
        return false;
    /* A thread whose name perf has not seen is called :tid. */
    struct span name = line->comm = span_trim(text);
    bool is_unnamed = span_take(&name, ":") && (span_equal(name, tid) || span_is(name, "-1"));
    line->head.traits &= (uint16_t)~HEAD_HAS_COMM;
    line->head.traits |= is_unnamed ? HEAD_IS_PERF : HEAD_IS_PERF | HEAD_HAS_COMM;
    return true;
}

static bool take_task(struct span text, struct line *line, size_t column)
{
    /* ftrace pads a pid of 1, so this is perf's -1. */
    bool is_gone = span_ends(text, " -1 ") || span_ends(text, "/-1 ");
    span_take_all_back(&text, is_blank);
    take_tgid(&text, &line->head);
    struct span whole = text, pid = span_take_all_back(&text, is_digit);
    bool may_be_perf = !(line->head.traits & (HEAD_HAS_FLAGS | HEAD_HAS_TGID));
    if (!span_take_back(&text, "-") ||
        (may_be_perf && (is_gone || span_begins(span_trim(text), ":-1 "))))
        return may_be_perf && head_set_perf_task(whole, line);
    if (!(line->head.traits & HEAD_HAS_CPU) ||
        !head_set_task(line, take_instance(text, column, line), pid))
        return false;
    if (column == LATENCY_COMM_COLUMN && span_size(line->comm) == column)
        line->head.traits |= HEAD_COMM_IS_CUT;
    return true;
}

bool head_take_cpu(struct span *text, struct head *head)
{
    struct span rest = *text;
    if (!span_take_back(&rest, "]"))
        return false;
    struct span digits = span_take_all_back(&rest, is_digit);
    bool found = span_take_back(&rest, "[") && head_set_cpu(head, digits);
    *text = found ? rest : *text;
    return found;
}

/* What perf script -F +misc prints, such as K for a sample in the kernel. */
static bool is_perf_mode(struct span flags)
{
    return span_size(flags) == 1 && strchr("KUHGg", *flags.at);
}

static bool parse_backwards(struct span text, struct line *line)
{
    if (!take_time(&text, line))
        return false;
    if (!span_is_empty(span_take_all_back(&text, is_blank)))
        take_raw_flags(&text, &line->head);
    struct span rest = text, flags = span_take_all_back(&rest, is_flag);
    struct span cpu = span_take_all(&flags, is_digit);
    if (!span_is_empty(flags) && !(span_is_empty(cpu) && is_perf_mode(flags)) &&
        !head_set_flags(&line->head, flags))
        return false;
    if (span_is_empty(cpu)) {
        span_take_all_back(&rest, is_blank);
        return head_take_cpu(&rest, &line->head) && take_task(rest, line, COMM_COLUMN);
    }
    if (line->head.traits & HEAD_HAS_FLAGS)
        return head_set_cpu(&line->head, cpu) && take_task(rest, line, LATENCY_COMM_COLUMN);
    /* perf leaves the CPU out unless it was recorded. Little else tells such a line from prose. */
    size_t places = line->fraction.at[-1] == '.' ? span_size(line->fraction) : 0;
    return (places == 6 || places == 9) && head_set_perf_task(text, line);
}

bool head_parse(struct span text, struct line *line)
{
    text = without_line_start(text);
    if (span_begins(text, "#"))
        return false;
    const char *end = text.at + MIN(span_size(text), HEAD_LIMIT);
    for (const char *colon = text.at; (colon = memchr(colon, ':', (size_t)(end - colon)));
         colon++) {
        if (colon + 1 < text.end && !is_blank(colon[1]))
            continue;
        *line = (struct line){.comm = {text.at, text.at}, .body = {colon + 1, text.end}};
        if (parse_backwards((struct span){text.at, colon}, line))
            return true;
    }
    return false;
}

void head_envelope(const struct head *head, struct span comm, struct value *envelope)
{
    unsigned traits = head->traits;
    bool flags = traits & HEAD_HAS_FLAGS;
    envelope[ENVELOPE_TS] = traits & HEAD_HAS_TS ? value_int(head->ts) : NO_VALUE;
    envelope[ENVELOPE_CPU] = traits & HEAD_HAS_CPU ? value_int(head->cpu) : NO_VALUE;
    envelope[ENVELOPE_PID] = traits & HEAD_HAS_PID ? value_int(head->pid) : NO_VALUE;
    envelope[ENVELOPE_TGID] = traits & HEAD_HAS_TGID ? value_int(head->tgid) : NO_VALUE;
    envelope[ENVELOPE_COMM] = traits & HEAD_HAS_COMM ? span_value(comm) : NO_VALUE;
    envelope[ENVELOPE_CONTEXT] =
        flags ? span_value(short_text_span(&head_context_names[head->context])) : NO_VALUE;
    envelope[ENVELOPE_IRQS_OFF] = flags ? value_int(head->irqs_off) : NO_VALUE;
    envelope[ENVELOPE_PREEMPT_COUNT] =
        traits & HEAD_HAS_DEPTH ? value_int(head->preempt_count) : NO_VALUE;
}
