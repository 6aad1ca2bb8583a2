/* Finds the CTF traces in and below a folder. */
#ifndef TK_READ_CTF_FOLDERS_H
#define TK_READ_CTF_FOLDERS_H

#include "base/text.h"

struct ctf_folders {
    struct list paths; /* of the folders that hold a `metadata` file: absolute, in a fixed order */
    size_t file_count; /* of stream files in them; there are no more streams than this */
    uint64_t size;     /* of those files */
};

/* It follows symbolic links, but enters no folder twice. Finding no trace is an error. The caller
 * frees `paths` either way. */
bool ctf_find_folders(const char *root, struct ctf_folders *found);

#endif
