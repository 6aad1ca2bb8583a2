#include "read/ctf/folders.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/map.h"
#include "base/mem.h"

/* Files are counted, since the library takes minutes to tell how many streams so many make. */
enum { FOLDER_LIMIT = 100000, FILE_LIMIT = 65536 };

struct search {
    struct ctf_folders *found;
    struct map folders; /* real paths, in the order of their discovery */
};

static bool discover(struct search *search, const char *path)
{
    char *real = realpath(path, NULL);
    if (!real)
        return error_errno("%s", path);
    map_put(&search->folders, real, strlen(real), NULL);
    free(real);
    return true;
}

/* The stream files are those that libbabeltrace2 takes: regular, not empty and not hidden. */
static bool visit(struct search *search, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0)
        return error_errno("%s", folder);
    bool ok = true, is_trace = false;
    struct ctf_amount amount = {0};
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path = mem_format("%s/%s", folder, name);
        struct stat status;
        if (ok && strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && stat(path, &status) == 0) {
            if (S_ISDIR(status.st_mode)) {
                ok = discover(search, path);
            } else if (S_ISREG(status.st_mode) && strcmp(name, "metadata") == 0) {
                is_trace = true;
            } else if (S_ISREG(status.st_mode) && status.st_size && name[0] != '.') {
                ctf_amount_add(&amount, (struct ctf_amount){1, (uint64_t)status.st_size});
            }
        }
        free(path);
        free(entries[i]);
    }
    free(entries);
    if (is_trace) {
        struct ctf_folders *found = search->found;
        GROW(found->amounts, found->capacity, found->paths.count + 1);
        found->amounts[found->paths.count] = amount;
        list_add(&found->paths, folder, strlen(folder));
        ctf_amount_add(&found->total, amount);
    }
    return ok;
}

bool ctf_find_folders(const char *root, struct ctf_folders *found)
{
    struct search search = {found, MAP_OF(char)};
    *found = (struct ctf_folders){0};
    bool ok = discover(&search, root);
    for (char *each = map_first(&search.folders); ok && each; each = map_next(each)) {
        if (search.folders.count > FOLDER_LIMIT)
            ok = error_set("%s: more than the limit of %d folders below it; name the folder of "
                           "the CTF trace itself",
                           root, FOLDER_LIMIT);
        else if (interrupt_seen())
            ok = error_set("%s: interrupted", root);
        else
            ok = visit(&search, map_key(&search.folders, each, NULL));
        if (ok && found->total.file_count > FILE_LIMIT)
            ok = error_set("%s: more than the limit of %d stream files; name a folder below it, or "
                           "move some away",
                           root, FILE_LIMIT);
    }
    map_free(&search.folders);
    if (ok && !found->paths.count)
        return error_set("%s: a folder with no CTF trace in or below it (no file is called "
                         "'metadata'); for other formats, name the files",
                         root);
    return ok;
}

void ctf_folders_free(struct ctf_folders *folders)
{
    list_free(&folders->paths);
    free(folders->amounts);
}
