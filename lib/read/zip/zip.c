#include "read/zip/zip.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <minizip/unzip.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "read/magic.h"
#include "read/span.h"

enum { ZIP_IS_ENCRYPTED = 1, ZIP_STORED = 0, ZIP_NAME_ROOM = 1024 };

#define UNPACK_IT "unpack it with 'unzip' and name the trace inside"

/* minizip opens a file by whatever stands for its name, which here is the input. */
static voidpf open_archive(voidpf context, const void *name, int mode)
{
    const struct input *input = name;
    (void)context;
    (void)mode;
    int fd = fcntl(input->fd, F_DUPFD_CLOEXEC, 0);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "rb");
    if (!file && fd >= 0)
        close(fd);
    return file;
}

static bool fail(const struct input *input)
{
    return error_set("%s: the zip archive is damaged, or cut short at offset %" PRIu64 "; copy the "
                     "file again, or get what it still holds with 'zcat < FILE | tk-read'",
                     input->name, input->size);
}

/* Folders, and what a Mac adds to every archive, are no members. */
static bool is_member(struct span name)
{
    return !span_ends(name, "/") && !span_begins(name, "__MACOSX/") &&
           !span_ends(name, ".DS_Store");
}

static bool open_member(unzFile archive, const struct input *input)
{
    unz_file_info64 entry, member = {0};
    unz64_file_pos place;
    size_t count = 0;
    int result = unzGoToFirstFile(archive);
    for (; result == UNZ_OK && count < 2; result = unzGoToNextFile(archive)) {
        char name[ZIP_NAME_ROOM] = "";
        if (unzGetCurrentFileInfo64(archive, &entry, name, sizeof name - 1, NULL, 0, NULL, 0) !=
            UNZ_OK)
            return fail(input);
        if (is_member(span_of(name)) && !count++) {
            member = entry;
            unzGetFilePos64(archive, &place);
        }
    }
    if (result != UNZ_OK && result != UNZ_END_OF_LIST_OF_FILE)
        return fail(input);
    if (count != 1)
        return error_set("%s: a zip archive with %s", input->name,
                         count ? "several files; " UNPACK_IT : "no file in it");
    if (member.flag & ZIP_IS_ENCRYPTED ||
        (member.compression_method != ZIP_STORED && member.compression_method != Z_DEFLATED))
        return error_set(
            "%s: a zip archive that is encrypted or not packed with deflate; " UNPACK_IT,
            input->name);
    return (unzGoToFilePos64(archive, &place) == UNZ_OK && unzOpenCurrentFile(archive) == UNZ_OK) ||
           fail(input);
}

static ssize_t pull(struct input *input, char *into, size_t room)
{
    int got = unzReadCurrentFile(input->state, into, (unsigned)MIN(room, INT_MAX));
    if (got > 0)
        return got;
    /* Closing it checks its CRC, but only if all of it has come. */
    if (got == 0 && unzeof(input->state) == 1 && unzCloseCurrentFile(input->state) == UNZ_OK)
        return 0;
    error_store("%s: the zip archive is damaged before offset %" PRIu64
                " of the file in it; copy it "
                "again",
                input->name, input->fetched);
    return -1;
}

static void close_archive(struct input *input)
{
    unzClose(input->state);
}

static struct input *unwrap(struct input *input, struct counters *counters)
{
    static const struct input_layer layer = {pull, close_archive};
    zlib_filefunc64_def calls;
    (void)counters;
    /* The list of members is at the end. */
    if (!input_make_seekable(input))
        return NULL;
    fill_fopen64_filefunc(&calls);
    calls.zopen64_file = open_archive;
    unzFile archive = unzOpen2_64(input, &calls);
    if (!(archive ? open_member(archive, input) : fail(input))) {
        unzClose(archive);
        return NULL;
    }
    /* The layer does not read through the input, which so counts as consumed. */
    input->at = input->end;
    input->fetched = input->size;
    return input_over(input, &layer, archive);
}

const struct format zip_format = {.name = "zip", .probe = probe_zip, .unwrap = unwrap};
