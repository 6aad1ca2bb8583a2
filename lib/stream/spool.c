#include "stream/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"

bool spool_open(struct spool *spool)
{
    int fd = file_scratch();
    if (fd < 0)
        return false;
    spool->output = output_from_fd(fd, file_scratch_name());
    spool->writer = writer_new(sink_to_output(spool->output));
    return true;
}

bool spool_seal(struct spool *spool)
{
    bool ok = !spool->writer || writer_end(spool->writer, STATUS_OK, NULL, NULL);
    writer_free(spool->writer);
    spool->writer = NULL;
    return ok;
}

struct input *spool_input(struct spool *spool)
{
    if (!spool_seal(spool))
        return NULL;
    lseek(spool->output->fd, 0, SEEK_SET);
    int fd = fcntl(spool->output->fd, F_DUPFD_CLOEXEC, 0);
    if (fd >= 0)
        return input_from_fd(fd, spool->output->name);
    error_store_errno("cannot read %s", spool->output->name);
    return NULL;
}

bool spool_replay(struct spool *spool, struct stage *stage)
{
    struct input *input = spool_input(spool);
    bool ok = input && stage_read(stage, input, (struct idle_hook){0});
    input_close(input);
    return ok;
}

void spool_close(struct spool *spool)
{
    writer_free(spool->writer);
    if (spool->output)
        output_close(spool->output, false);
    *spool = (struct spool){0};
}
