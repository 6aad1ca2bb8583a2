/* The small files of tracefs. Errors name the cure where there is one. */
#ifndef TK_RECORD_TRACEFS_H
#define TK_RECORD_TRACEFS_H

#include "base/text.h"

/* The top folder of tracefs, or that of an instance. */
struct tracefs {
    char *path;
};

/* Finds the top folder at `path` or, if that is NULL, where it is usually mounted. It fails unless
 * this process may trace. Free it even then. */
bool tracefs_find(struct tracefs *top, const char *path);
void tracefs_free(struct tracefs *folder);

/* Each `file` is a path below the folder. */

/* For reading without blocking. -1 on failure. */
int tracefs_open(const struct tracefs *folder, const char *file);
/* Replaces `text` with the file's, and a NUL after it. */
bool tracefs_read(const struct tracefs *folder, const char *file, struct buffer *text);
bool tracefs_write(const struct tracefs *folder, const char *file, const char *text);
bool tracefs_has(const struct tracefs *folder, const char *file);
/* False too if it cannot be read. */
bool tracefs_contains(const struct tracefs *folder, const char *file, const char *text);
/* Adds the names in a folder that begin with `prefix`; none if it cannot be read. */
void tracefs_list(const struct tracefs *folder, const char *file, const char *prefix,
                  struct list *names);

/* Waits for a lock on the file, which only recorders heed. Returns what to unlock, or -1. */
int tracefs_lock(const struct tracefs *folder, const char *file);
void tracefs_unlock(int lock);

/* The same calls serve for /proc and /run. */
extern const struct tracefs proc_folder, run_folder;

#endif
