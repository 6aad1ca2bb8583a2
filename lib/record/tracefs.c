#include "record/tracefs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/error.h"
#include "base/mem.h"

const struct tracefs proc_folder = {(char[]){"/proc"}}, run_folder = {(char[]){"/run"}};

static int open_file(const struct tracefs *folder, const char *file, int flags)
{
    char *path = mem_format("%s/%s", folder->path, file);
    int fd = open(path, flags | O_CLOEXEC), failure = errno;
    if (fd < 0)
        error_store_errno("cannot open %s", path);
    free(path);
    errno = failure;
    return fd;
}

int tracefs_open(const struct tracefs *folder, const char *file)
{
    return open_file(folder, file, O_RDONLY | O_NONBLOCK);
}

bool tracefs_read(const struct tracefs *folder, const char *file, struct buffer *text)
{
    enum { READ_SIZE = 4096 };
    int fd = tracefs_open(folder, file);
    ssize_t got = fd < 0 ? -1 : 0;
    text->size = 0;
    while (fd >= 0 && (got = read(fd, buffer_room(text, READ_SIZE), READ_SIZE)) > 0)
        text->size += (size_t)got;
    if (fd >= 0 && got < 0)
        error_store_errno("cannot read %s/%s", folder->path, file);
    if (fd >= 0)
        close(fd);
    buffer_text(text);
    return !got;
}

bool tracefs_write(const struct tracefs *folder, const char *file, const char *text)
{
    int fd = open_file(folder, file, O_WRONLY);
    if (fd < 0)
        return false;
    bool ok = write(fd, text, strlen(text)) >= 0 ||
              error_errno("cannot write %s to %s/%s", text, folder->path, file);
    close(fd);
    return ok;
}

bool tracefs_has(const struct tracefs *folder, const char *file)
{
    char *path = mem_format("%s/%s", folder->path, file);
    bool has = access(path, F_OK) == 0;
    free(path);
    return has;
}

bool tracefs_contains(const struct tracefs *folder, const char *file, const char *text)
{
    struct buffer content = {0};
    bool contains = tracefs_read(folder, file, &content) && strstr(content.data, text);
    buffer_free(&content);
    return contains;
}

void tracefs_list(const struct tracefs *folder, const char *file, const char *prefix,
                  struct list *names)
{
    char *path = mem_format("%s/%s", folder->path, file);
    DIR *entries = opendir(path);
    free(path);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (*entry->d_name != '.' && strncmp(entry->d_name, prefix, strlen(prefix)) == 0)
            list_add(names, entry->d_name, strlen(entry->d_name));
    closedir(entries);
}

int tracefs_lock(const struct tracefs *folder, const char *file)
{
    int lock = tracefs_open(folder, file);
    if (lock < 0 || TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) == 0)
        return lock;
    error_store_errno("cannot lock %s/%s", folder->path, file);
    close(lock);
    return -1;
}

void tracefs_unlock(int lock)
{
    /* Closing would not be enough while a child has a copy. */
    flock(lock, LOCK_UN);
    close(lock);
}

/* A folder that we may not look into counts as mounted, so that the error is about permission. */
static bool is_mounted(const char *path)
{
    struct statfs system;
    if (statfs(path, &system) != 0)
        return errno == EACCES;
    return system.f_type == TRACEFS_MAGIC || system.f_type == DEBUGFS_MAGIC;
}

bool tracefs_find(struct tracefs *top, const char *path)
{
    static const char usual[] = "/sys/kernel/tracing", old[] = "/sys/kernel/debug/tracing";
    top->path = mem_string(path ? path : !is_mounted(usual) && is_mounted(old) ? old : usual);
    if (!is_mounted(top->path)) {
        if (!path && access(usual, F_OK) != 0 && access("/sys/kernel", F_OK) == 0)
            return error_set("this kernel has no tracefs; boot one built with CONFIG_FTRACE");
        return error_set("tracefs is not mounted at %s; run 'mount -t tracefs nodev %s', or name "
                         "its folder with --tracefs",
                         top->path, usual);
    }
    int fd = open_file(top, "tracing_on", O_WRONLY);
    if (fd >= 0)
        return close(fd) == 0;
    if (errno == EACCES)
        return error_set("no permission to use %s; run this as root, as with sudo", top->path);
    /* A kernel that was locked down from its start leaves tracefs empty. */
    if (errno == EPERM || (errno == ENOENT && !path))
        return error_set("the kernel is locked down, which forbids tracing; boot it without "
                         "lockdown=confidentiality");
    return false;
}

void tracefs_free(struct tracefs *folder)
{
    free(folder->path);
}
