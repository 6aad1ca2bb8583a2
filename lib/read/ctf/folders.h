/* Finds the CTF traces in and below a folder. */
#ifndef TK_READ_CTF_FOLDERS_H
#define TK_READ_CTF_FOLDERS_H

#include "base/text.h"

#define CTF_PACKET_MAGIC UINT32_C(0xc1fc1fc1)

/* Those that hold a `metadata` file. Paths are absolute, and in a fixed order. */
struct ctf_folders {
    struct ctf_folder {
        char *path;
        struct list files; /* of its streams: regular, not empty and not hidden */
    } * items;
    size_t count, capacity;
    size_t file_count; /* of all of them */
    uint64_t size;
    char *orphan; /* another folder, which has streams but no metadata; NULL if none does */
};

/* It follows symbolic links, but enters no folder twice. Finding no trace is an error. Free the
 * result either way. */
bool ctf_find_folders(const char *root, struct ctf_folders *found);
void ctf_folders_free(struct ctf_folders *folders);

#endif
