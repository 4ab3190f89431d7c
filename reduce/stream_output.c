#include "reduce/stream_output.h"

#include "base/output.h"
#include "base/sys.h"
#include "base/text.h"

#include <unistd.h>

bool goes_to_a_stream(const struct destination *destination, const struct log *log)
{
    struct stat status;
    if (destination_is_directory(destination) || !is_stream(destination->target))
        return false;
    return lstat(destination->target, &status) != 0 || !S_ISFIFO(status.st_mode) ||
           nanoseconds_of(status.st_ctim) < log->processes.items[0].row.started;
}

/* Opens a FIFO once it has a reader, or gives up after two seconds. A collector blocks all signals,
 * so nothing could end a longer wait. */
static int await_reader(const char *path)
{
    enum {
        PAUSE_MICROSECONDS = 10 * 1000,
        PAUSES = 200,
    };
    int fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    for (int i = 0; fd < 0 && errno == ENXIO && i < PAUSES; i++) {
        usleep(PAUSE_MICROSECONDS);
        fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    }
    return fd;
}

struct publication publish_to_stream(const struct publisher *publisher, const struct log *log,
                                     struct error *error)
{
    const char *target = publisher->destination.target;
    if (descriptor_named(target) >= 0 && !publisher->has_users_descriptors) {
        describe_error(
            error, "cannot write the log to %s: only an `ioledger run` outside the launcher can",
            target);
        return (struct publication){false};
    }
    struct stat status;
    bool is_fifo =
        descriptor_named(target) < 0 && stat(target, &status) == 0 && S_ISFIFO(status.st_mode);
    int fifo = is_fifo ? await_reader(target) : -1;
    if (is_fifo && fifo < 0) {
        describe_error(error, "cannot write the log to %s: %s", target,
                       errno == ENXIO ? "nothing reads that FIFO" : strerror(errno));
        return (struct publication){false};
    }
    bool is_written = log_write(log, target, error);
    if (is_fifo)
        close(fifo);
    return (struct publication){is_written, is_written ? copy_text(target) : NULL};
}
