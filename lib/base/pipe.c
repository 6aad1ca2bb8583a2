#include "base/pipe.h"

#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "base/compiler.h"

/* The ring is one huge page, which short output and small writes would not repay. */
enum { RING_SIZE = 2 << 20, LEAST_TOTAL = 1 << 20, LEAST_SIZE = 32 * 1024 };

/* The one byte that is locked, which nothing else has a reason to lock. */
static struct flock promise(short type)
{
    return (struct flock){.l_type = type, .l_start = 0x746b6c6b, .l_len = 1};
}

void pipe_promise_to_copy(int fd)
{
    struct flock lock = promise(F_RDLCK);
    fcntl(fd, F_SETLK, &lock);
}

/* Whether all that has left the pipe went to one reader, whose promise still holds. */
static bool is_promised(struct pipe_ring *ring, int fd)
{
    struct flock lock = promise(F_WRLCK);
    bool is_held = fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK && lock.l_pid > 0;
    int holder = is_held ? lock.l_pid : 0;
    ring->reader = !ring->reader || ring->reader == holder ? holder : -1;
    return ring->reader > 0;
}

static bool has_memory(struct pipe_ring *ring)
{
    if (ring->bytes)
        return true;
    /* Not from malloc, which would use it again while the pipe still has its last bytes. */
    void *bytes = mmap(NULL, RING_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return false;
    madvise(ring->bytes = bytes, RING_SIZE, MADV_HUGEPAGE);
    return true;
}

size_t pipe_lend(struct pipe_ring *ring, int fd, const void *bytes, size_t size)
{
    int unread;
    ring->offered += size;
    if (size < LEAST_SIZE || ring->offered < LEAST_TOTAL + size || ring->reader < 0 ||
        ioctl(fd, FIONREAD, &unread) != 0 || !is_promised(ring, fd) ||
        size + (size_t)unread > RING_SIZE || !has_memory(ring))
        return 0;
    size_t done = 0;
    while (done < size) {
        struct iovec part = {ring->bytes + ring->at, MIN(size - done, RING_SIZE - ring->at)};
        memcpy(part.iov_base, (const char *)bytes + done, part.iov_len);
        for (ssize_t sent; part.iov_len; part.iov_len -= (size_t)sent) {
            if ((sent = vmsplice(fd, &part, 1, 0)) <= 0)
                return done;
            part.iov_base = (char *)part.iov_base + sent;
            ring->at = (ring->at + (size_t)sent) % RING_SIZE;
            done += (size_t)sent;
        }
    }
    return done;
}

void pipe_ring_free(struct pipe_ring *ring)
{
    if (ring->bytes)
        munmap(ring->bytes, RING_SIZE);
}
