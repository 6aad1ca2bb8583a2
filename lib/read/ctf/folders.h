/* Finds the CTF traces in and below a folder. */
#ifndef TK_READ_CTF_FOLDERS_H
#define TK_READ_CTF_FOLDERS_H

#include "base/text.h"

/* Of stream files. There are no more streams than files. */
struct ctf_amount {
    size_t file_count;
    uint64_t size;
};

static inline void ctf_amount_add(struct ctf_amount *sum, struct ctf_amount more)
{
    sum->file_count += more.file_count;
    sum->size += more.size;
}

struct ctf_folders {
    struct list paths; /* of the folders that hold a `metadata` file: absolute, in a fixed order */
    struct ctf_amount *amounts; /* in each of them */
    size_t capacity;
    struct ctf_amount total;
};

/* It follows symbolic links, but enters no folder twice. Finding no trace is an error. Free the
 * result either way. */
bool ctf_find_folders(const char *root, struct ctf_folders *found);
void ctf_folders_free(struct ctf_folders *folders);

#endif
