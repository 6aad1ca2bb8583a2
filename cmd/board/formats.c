/* The formats of a board build, in the place of lib/read/formats.c: those that need only libc. The
 * others are recognised well enough to say that they were left out. */
#include "base/error.h"
#include "read/atrace/atrace.h"
#include "read/stored/stored.h"
#include "read/systrace/systrace.h"
#include "read/text/text.h"
#include "read/unreadable/unreadable.h"

static const struct {
    const char *magic, *name;
} magics[] = {
    {"\x17\x08\x44tracing", "trace.dat"},
    {"\x1f\x8b", "gzip"},
    {"\x78\x9c", "zlib"},
    {"\x28\xb5\x2f\xfd", "zstd"},
};

static void say_left_out(const char *place, const char *format)
{
    error_store("%s: the reader for %s was left out of this build; read it with a full tk", place,
                format);
}

static enum probe probe_packed(const char *head, size_t size, bool whole)
{
    enum probe answer = PROBE_NO;
    (void)whole;
    for (size_t i = 0; i < COUNT_OF(magics) && answer == PROBE_NO; i++)
        answer = probe_magic(head, size, magics[i].magic);
    return answer;
}

static bool is_perfetto(const char *head, size_t size)
{
    return *head == '\n' && memchr(head, '\0', size);
}

static enum probe probe_rest(const char *head, size_t size, bool whole)
{
    (void)whole;
    bool is_table = memchr(head, ',', size) || memchr(head, '\t', size) || memchr(head, ';', size);
    return is_perfetto(head, size) || is_table ? PROBE_YES : PROBE_NO;
}

static struct source *refuse(struct input *input, struct feed *feed)
{
    const char *name = is_perfetto(input->at, input_available(input)) ? "Perfetto traces"
                                                                      : "CSV, which this may be,";
    (void)feed;
    for (size_t i = 0; i < COUNT_OF(magics); i++)
        if (probe_magic(input->at, input_available(input), magics[i].magic) == PROBE_YES)
            name = magics[i].name;
    say_left_out(input->name, name);
    return NULL;
}

static struct source *refuse_folder(const char *path, struct feed *feed)
{
    (void)feed;
    say_left_out(path, "CTF folders");
    return NULL;
}

static const struct format packed = {.probe = probe_packed, .open = refuse};
static const struct format rest = {
    .probe = probe_rest, .open = refuse, .open_folder = refuse_folder};

const struct format *const formats[] = {
    &stored_format, &packed, &unreadable_format, &systrace_format, &atrace_format, &ftrace_format,
    &rest,          NULL,
};
