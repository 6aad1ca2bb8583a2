#include "base/interrupt.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/error.h"

static atomic_bool seen;
static int wake_fd = -1;

bool interrupt_setup(void)
{
    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return wake_fd >= 0 || error_errno("cannot prepare for signals");
}

void interrupt_raise(void)
{
    int saved = errno;
    seen = true;
    eventfd_write(wake_fd, 1);
    errno = saved;
}

bool interrupt_seen(void)
{
    return seen;
}

void interrupt_clear(void)
{
    eventfd_t count;
    eventfd_read(wake_fd, &count);
    seen = false;
}

int interrupt_fd(void)
{
    return wake_fd;
}
