#include "read/unreadable/unreadable.h"

#include <ctype.h>

#include "base/error.h"
#include "read/magic.h"

enum { TAR_MAGIC_AT = 257, TAR_MAGIC_END = TAR_MAGIC_AT + 5, UTF16_SAMPLE = 16 };

#define PIPE_IN(kind, command) kind "; pipe it in, as in '" command " FILE | tk-read'"
#define UNPACK(kind, command) kind "; unpack it with '" command "' and name the trace inside"
#define SPREADSHEET(kind) "an " kind " spreadsheet; save the sheet as CSV in UTF-8"
#define UTF16_LE PIPE_IN("UTF-16 text", "iconv -f UTF-16LE -t UTF-8")
#define UTF16_BE PIPE_IN("UTF-16 text", "iconv -f UTF-16BE -t UTF-8")
#define UTF16 PIPE_IN("UTF-16 text", "iconv -f UTF-16 -t UTF-8")

static const struct {
    const char *magic, *advice;
} signatures[] = {
    {"\x04\x22\x4d\x18", PIPE_IN("lz4-compressed data", "lz4 -dc")},
    {"\x02\x21\x4c\x18", PIPE_IN("lz4-compressed data", "lz4 -dc")},
    {"7z\xbc\xaf\x27\x1c", UNPACK("a 7z archive", "7z x")},
    {"\xd0\xcf\x11\xe0", SPREADSHEET("xls")},
    {"\xff\xfe", UTF16},
    {"\xfe\xff", UTF16},
};

static bool holds(const char *head, size_t size, const char *text)
{
    return memmem(head, size, text, strlen(text));
}

/* Plain characters in every other byte, and zeros between them. */
static bool is_utf16(const char *head, size_t size, size_t first)
{
    size_t letters = 0;
    size = MIN(size, UTF16_SAMPLE) & ~(size_t)1;
    for (size_t i = 0; i < size; i += 2) {
        if (head[i + !first] ||
            !(isprint((uint8_t)head[i + first]) || isspace(head[i + first] & 0x7f)))
            return false;
        letters += head[i + first] != '\n';
    }
    return letters > 1;
}

/* An object, or an array of them. A Perfetto trace begins with a newline, so that is not skipped.
 */
static enum probe probe_json(const char *head, size_t size)
{
    size_t at = probe_magic(head, size, "\ufeff") == PROBE_YES ? 3 : 0;
    for (const char *wanted = at < size && head[at] == '[' ? "[{\"" : "{\""; *wanted; wanted++) {
        if (at == size || head[at] != *wanted)
            return at == size ? PROBE_UNSURE : PROBE_NO;
        for (at++; at < size && isspace((uint8_t)head[at]);)
            at++;
    }
    return PROBE_YES;
}

static const char *advise_on_json(const char *head, size_t size)
{
    if (holds(head, size, "\"systemTraceEvents\""))
        return "a Chrome JSON trace; for its ftrace text, use 'jq -r .systemTraceEvents FILE | "
               "tk-read'";
    if (holds(head, size, "\"traceEvents\"") || holds(head, size, "\"ph\""))
        return "a Chrome JSON trace; record in Perfetto's protobuf format instead";
    return "JSON; convert it to CSV, as in 'mlr --ijson --ocsv cat FILE | tk-read'";
}

/* NULL if it is none of them, or not yet known to be. */
static const char *advise(const char *head, size_t size, bool *unsure)
{
    if (probe_magic(head, size, ZIP_MAGIC) == PROBE_YES) {
        if (holds(head, size, "xl/work") || holds(head, size, "[Content_Types].xml"))
            return SPREADSHEET("xlsx");
        if (holds(head, size, "opendocument.spreadsheet"))
            return SPREADSHEET("ods");
    }
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        enum probe answer = probe_magic(head, size, signatures[i].magic);
        if (answer == PROBE_YES)
            return signatures[i].advice;
        *unsure |= answer == PROBE_UNSURE;
    }
    /* A task's name might begin as bzip2 does, so the first block's magic must follow the level. */
    if (probe_magic(head, size, "BZh") != PROBE_NO) {
        enum probe block = size > 4 ? probe_magic(head + 4, size - 4, "1AY&SY") : PROBE_UNSURE;
        if (block == PROBE_YES)
            return PIPE_IN("bzip2-compressed data", "bzip2 -dc");
        *unsure |= block == PROBE_UNSURE;
    }
    bool is_binary = memchr(head, '\0', MIN(size, TAR_MAGIC_AT));
    if (is_binary && size >= TAR_MAGIC_END && memcmp(head + TAR_MAGIC_AT, "ustar", 5) == 0)
        return UNPACK("a tar archive", "tar xf");
    if (is_utf16(head, size, 0) || is_utf16(head, size, 1))
        return *head ? UTF16_LE : UTF16_BE;
    enum probe json = probe_json(head, size);
    *unsure |= json == PROBE_UNSURE || (is_binary && size < TAR_MAGIC_END);
    return json == PROBE_YES ? advise_on_json(head, size) : NULL;
}

static enum probe probe(const char *head, size_t size, bool whole)
{
    bool unsure = false;
    (void)whole;
    return advise(head, size, &unsure) ? PROBE_YES : unsure ? PROBE_UNSURE : PROBE_NO;
}

static struct input *refuse(struct input *input, struct counters *counters)
{
    bool unsure = false;
    (void)counters;
    error_store("%s: tk cannot read %s", input->name,
                advise(input->at, MIN(input_available(input), PROBE_SIZE), &unsure));
    return NULL;
}

/* As a wrapper, it is looked for even when --format names another. */
const struct format unreadable_format = {.probe = probe, .unwrap = refuse};
