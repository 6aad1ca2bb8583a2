/* The formats of a board build, in the place of lib/read/formats.c: those that need only libc. The
 * others are recognised well enough to say that they were left out. */
#include "base/error.h"
#include "read/atrace/atrace.h"
#include "read/magic.h"
#include "read/stored/stored.h"
#include "read/systrace/systrace.h"
#include "read/text/text.h"
#include "read/unreadable/unreadable.h"

static enum probe guess_perfetto(const char *head, size_t size, bool whole)
{
    (void)whole;
    return *head == '\n' && memchr(head, '\0', size) ? PROBE_YES : PROBE_NO;
}

static enum probe guess_table(const char *head, size_t size, bool whole)
{
    (void)whole;
    bool is_table = memchr(head, ',', size) || memchr(head, '\t', size) || memchr(head, ';', size);
    return is_table ? PROBE_YES : PROBE_NO;
}

static struct source *refuse(const char *place, const char *format)
{
    error_store("%s: the reader for %s was left out of this build; read it with a full tk", place,
                format);
    return NULL;
}

#define LEFT_OUT(id, its_probe, words)                                                             \
    static struct source *refuse_##id(struct input *input, struct feed *feed)                      \
    {                                                                                              \
        (void)feed;                                                                                \
        return refuse(input->name, words);                                                         \
    }                                                                                              \
    static const struct format id = {.probe = (its_probe), .open = refuse_##id}

LEFT_OUT(gzip, probe_gzip, "gzip");
LEFT_OUT(zlib, probe_zlib, "zlib");
LEFT_OUT(zstd, probe_zstd, "zstd");
LEFT_OUT(xz, probe_xz, "xz");
LEFT_OUT(zip, probe_zip, "zip");
LEFT_OUT(dat, probe_dat, "trace.dat");
LEFT_OUT(perf, probe_perf, "perf.data");
LEFT_OUT(perfetto, guess_perfetto, "Perfetto traces");
LEFT_OUT(table, guess_table, "CSV, which this may be,");

static struct source *refuse_folder(const char *path, struct feed *feed)
{
    (void)feed;
    return refuse(path, "CTF folders");
}

static const struct format ctf = {.open_folder = refuse_folder};

/* The guesses come last. */
const struct format *const formats[] = {
    &stored_format,
    &gzip,
    &zlib,
    &zstd,
    &dat,
    &perf,
    &ctf,
    &unreadable_format,
    &xz,
    &zip,
    &systrace_format,
    &atrace_format,
    &ftrace_format,
    &perfetto,
    &table,
    NULL,
};
