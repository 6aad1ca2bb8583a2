#include "read/path_list.h"

#include "base/error.h"
#include "base/input.h"
#include "read/span.h"
#include "stream/format.h"

enum { PATH_LIMIT = 1000000, LIST_SIZE_LIMIT = 256 << 20 };

bool read_path_list(const char *file, struct list *paths)
{
    struct input *input = input_open(file);
    bool ok = input;
    while (ok && (ok = input_need(input, NAME_LIMIT)) && input_available(input)) {
        if (!input_offset(input) &&
            strncmp(input->at, "\ufeff", MIN(input_available(input), 3)) == 0)
            input->at += MIN(input_available(input), 3);
        size_t size = MIN(input_available(input), NAME_LIMIT);
        const char *newline = memchr(input->at, '\n', size);
        size_t length = newline ? (size_t)(newline - input->at) : size;
        size_t kept = length - (length && input->at[length - 1] == '\r');
        if (memchr(input->at, '\0', length))
            ok = error_set("%s: not a list of paths, one a line, in UTF-8", input->name);
        else if (length == NAME_LIMIT)
            ok = error_set(
                "%s: not a list of paths, one a line: a line is past the limit of %d bytes",
                input->name, NAME_LIMIT - 1);
        else if (paths->count >= PATH_LIMIT || input_offset(input) > LIST_SIZE_LIMIT)
            ok = error_set("%s: the list is past the limit of %d paths or of %d MiB", input->name,
                           PATH_LIMIT, LIST_SIZE_LIMIT >> 20);
        else if (!span_is_empty(span_trim((struct span){input->at, input->at + kept})))
            list_add(paths, input->at, kept);
        input->at += length + (newline != NULL);
    }
    if (ok && !paths->count)
        ok = error_set("%s: the list names no traces", input->name);
    input_close(input);
    return ok;
}
