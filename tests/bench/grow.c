/* grow text|pages|ctf|perf COPIES FILE [ID=LAYOUT]...: writes a piece of a little-endian trace
 * several times over, each copy later than the last and with other pids and task names. It is
 * scale.py's helper.
 *
 * A layout spells an event's bytes: `.` any byte, `p` a pid, `n` a task's name of 16 bytes, `s` a
 * string, `l` a byte that counts the 32-bit numbers after it. */
#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"

/* inputs.py has the same steps. That of time leaves the low bits alone, which are all that most
 * events hold. */
enum { PID_STEP = 5000, TIME_STEP_BITS = 40, TEXT_STEP_SECONDS = 1000 };
enum { PAGE = 4096, NAME_SIZE = 16, ID_LIMIT = 1 << 16 };

static const char *layouts[ID_LIMIT];
static unsigned copy;

static uint32_t new_pid(uint32_t pid)
{
    return (int32_t)pid > 0 ? pid + copy * PID_STEP : pid;
}

static char new_initial(const char *name)
{
    bool stays = !copy || !isalpha((unsigned char)*name) || memcmp(name, "swapper/", 8) == 0;
    return (char)(stays ? *name : 'A' + (int)copy);
}

static void delay(char *time)
{
    store_u64(time, load_u64(time) + ((uint64_t)copy << TIME_STEP_BITS));
}

/* Returns the end of the event. */
static char *patch(char *at, uint32_t id)
{
    if (id >= ID_LIMIT || !layouts[id])
        errx(1, "event %u has no layout", id);
    for (const char *item = layouts[id]; *item; item++) {
        if (*item == '.') {
            at++;
        } else if (*item == 'p') {
            store_u32(at, new_pid(load_u32(at)));
            at += 4;
        } else if (*item == 'n') {
            *at = new_initial(at);
            at += NAME_SIZE;
        } else {
            at += 1 + (*item == 's' ? strlen(at) : (size_t)(unsigned char)*at * 4);
        }
    }
    return at;
}

static void patch_pages(char *page, const char *end)
{
    enum { DISCARDED = 29, TIME_EXTEND, TIME_STAMP, DELTA_BITS = 27 };
    for (; page < end; page += PAGE) {
        delay(page);
        for (char *at = page + 16, *stop = at + load_u32(page + 8) % PAGE; at < stop;) {
            size_t kind = load_u32(at) % 32;
            uint32_t word = load_u32(at + 4);
            char *data = at + (kind ? 4 : 8);
            if (kind < DISCARDED)
                patch(data, load_u16(data));
            if (kind == TIME_STAMP)
                store_u32(data, word + (copy << (TIME_STEP_BITS - DELTA_BITS)));
            at += 4 + (kind >= TIME_EXTEND ? 4 : kind && kind != DISCARDED ? kind * 4 : word);
        }
    }
}

/* A stream of LTTng's kernel tracer, with large event headers. */
static void patch_packets(char *packet, const char *end)
{
    enum { BEGIN = 32, END = 40, CONTENT_BITS = 48, BITS = 56, NUMBER = 64, EVENTS = 84 };
    static uint64_t number;
    for (; packet < end; packet += load_u64(packet + BITS) / 8) {
        delay(packet + BEGIN);
        delay(packet + END);
        store_u64(packet + NUMBER, number++);
        for (char *at = packet + EVENTS; at < packet + load_u64(packet + CONTENT_BITS) / 8;) {
            if (load_u16(at) == UINT16_MAX) {
                delay(at + 6);
                at = patch(at + 14, load_u32(at + 2));
            } else {
                at = patch(at + 6, load_u16(at));
            }
        }
    }
}

static void patch_pids(char *at, size_t count)
{
    for (; count--; at += 4)
        store_u32(at, new_pid(load_u32(at)));
}

/* The records of `perf sched record`. */
static void patch_records(char *at, const char *end)
{
    enum { COMM = 3, EXIT = 4, FORK = 7, SAMPLE = 9, PERFS_OWN = 64 };
    enum { PIDS = 24, TIME = 32, RAW = 60, TIME_FROM_END = 24 };
    for (; at < end; at += load_u16(at + 6)) {
        uint32_t type = load_u32(at);
        if (type == SAMPLE) {
            patch_pids(at + PIDS, 2);
            delay(at + TIME);
            patch(at + RAW, load_u16(at + RAW));
        } else if (type < PERFS_OWN) {
            patch_pids(at + 8, type == FORK || type == EXIT ? 4 : type == COMM ? 2 : 0);
            delay(at + load_u16(at + 6) - TIME_FROM_END);
        }
    }
}

/* Pads on the left, or on the right if `width` is negative. */
static void add_number(struct buffer *out, uint32_t x, ptrdiff_t width)
{
    char digits[10], *at = digits + sizeof digits;
    do
        *--at = (char)('0' + x % 10);
    while (x /= 10);
    ptrdiff_t size = digits + sizeof digits - at;
    for (ptrdiff_t i = size; i < width; i++)
        buffer_add_byte(out, ' ');
    buffer_add(out, at, (size_t)size);
    for (ptrdiff_t i = size; i < -width; i++)
        buffer_add_byte(out, ' ');
}

static uint32_t take_number(const char **at)
{
    uint32_t x = 0;
    while (**at == ' ')
        ++*at;
    while (**at >= '0' && **at <= '9')
        x = x * 10 + (uint32_t)(*(*at)++ - '0');
    return x;
}

static void add_up_to(struct buffer *out, const char **at, const char *end)
{
    buffer_add(out, *at, (size_t)(end - *at));
    *at = end;
}

/* A line of `trace-cmd report`: NAME-PID [CPU] SECONDS.FRACTION: EVENT: KEY=VALUE... */
static void add_line(struct buffer *out, const char *at, const char *bracket, const char *end)
{
    const char *pid = memrchr(at, '-', (size_t)(bracket - at));
    add_up_to(out, &at, at + strspn(at, " "));
    buffer_add_byte(out, new_initial(at++));
    add_up_to(out, &at, pid + 1);
    add_number(out, new_pid(take_number(&at)), -5);
    at = bracket - 1;
    add_up_to(out, &at, bracket + strlen("[000] "));
    add_number(out, take_number(&at) + copy * TEXT_STEP_SECONDS, 5);
    for (const char *sign; (sign = memchr(at, '=', (size_t)(end - at)));) {
        add_up_to(out, &at, sign + 1);
        if (memcmp(sign - 3, "pid", 3) == 0)
            add_number(out, new_pid(take_number(&at)), 0);
        else if (memcmp(sign - 4, "comm", 4) == 0)
            buffer_add_byte(out, new_initial(at++));
    }
    add_up_to(out, &at, end);
}

static void add_lines(struct buffer *out, const char *line, const char *end)
{
    for (const char *last; (last = memchr(line, '\n', (size_t)(end - line))); line = last + 1) {
        const char *bracket = memmem(line, (size_t)(last - line), " [0", 3);
        if (bracket)
            add_line(out, line, bracket + 1, last + 1);
        else if (!copy)
            add_up_to(out, &line, last + 1);
    }
}

int main(int argc, char **argv)
{
    if (argc < 4)
        errx(2, "usage: grow text|pages|ctf|perf COPIES FILE [ID=LAYOUT]...");
    for (int i = 4; i < argc; i++) {
        const char *at = argv[i];
        uint32_t id = take_number(&at);
        layouts[id % ID_LIMIT] = at + 1;
    }
    FILE *file = fopen(argv[3], "rb");
    if (!file)
        err(1, "%s", argv[3]);
    struct buffer in = {0}, out = {0};
    for (size_t got; (got = fread(buffer_room(&in, 1 << 20), 1, 1 << 20, file));)
        in.size += got;
    fclose(file);

    for (copy = 0; copy < strtoul(argv[2], NULL, 10); copy++) {
        out.size = 0;
        if (strcmp(argv[1], "text") == 0) {
            add_lines(&out, in.data, in.data + in.size);
        } else {
            buffer_add(&out, in.data, in.size);
            (strcmp(argv[1], "ctf") == 0    ? patch_packets
             : strcmp(argv[1], "perf") == 0 ? patch_records
                                            : patch_pages)(out.data, out.data + out.size);
        }
        if (fwrite(out.data, 1, out.size, stdout) != out.size || fflush(stdout))
            err(1, "standard output");
    }
    buffer_free(&in);
    buffer_free(&out);
    return 0;
}
