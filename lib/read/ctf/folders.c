#include "read/ctf/folders.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/map.h"
#include "base/mem.h"

enum { FOLDER_LIMIT = 100000, FILE_LIMIT = 65536 };

struct folder_search {
    struct ctf_folders *found;
    struct map folders; /* real paths, in the order of their discovery */
};

static bool discover(struct folder_search *search, const char *path)
{
    char *real = realpath(path, NULL);
    if (!real)
        return error_errno("%s", path);
    map_put(&search->folders, real, strlen(real), NULL);
    free(real);
    return true;
}

static bool starts_with_packet(const char *path)
{
    char magic[4];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = fd >= 0 && read(fd, magic, sizeof magic) == sizeof magic;
    if (fd >= 0)
        close(fd);
    return is_read && (load_u32(magic) == CTF_PACKET_MAGIC ||
                       load_u32(magic) == __builtin_bswap32(CTF_PACKET_MAGIC));
}

static bool visit(struct folder_search *search, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0)
        return error_errno("%s", folder);
    bool ok = true, is_trace = false;
    struct list files = {0};
    uint64_t size = 0;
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
                list_add(&files, path, strlen(path));
                size += (uint64_t)status.st_size;
            }
        }
        free(path);
        free(entries[i]);
    }
    free(entries);
    struct ctf_folders *found = search->found;
    if (!is_trace) {
        if (!found->orphan && files.count && starts_with_packet(files.items[0]))
            found->orphan = mem_string(folder);
        list_free(&files);
        return ok;
    }
    GROW(found->items, found->capacity, found->count + 1);
    found->items[found->count++] = (struct ctf_folder){mem_string(folder), files};
    found->file_count += files.count;
    found->size += size;
    return ok;
}

bool ctf_find_folders(const char *root, struct ctf_folders *found)
{
    struct folder_search search = {found, MAP_OF(char)};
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
        if (ok && found->file_count > FILE_LIMIT)
            ok = error_set("%s: more than the limit of %d stream files; name a folder below it, or "
                           "move some away",
                           root, FILE_LIMIT);
    }
    map_free(&search.folders);
    if (ok && !found->count)
        return error_set("%s: a folder with no CTF trace in or below it (no file is called "
                         "'metadata'); for other formats, name the files",
                         root);
    return ok;
}

void ctf_folders_free(struct ctf_folders *folders)
{
    for (size_t i = 0; i < folders->count; i++) {
        free(folders->items[i].path);
        list_free(&folders->items[i].files);
    }
    free(folders->items);
    free(folders->orphan);
}
