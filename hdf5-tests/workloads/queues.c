/* Reads and writes through io_uring, kernel AIO and syscall(). Unless it says otherwise, a scenario
 * writes BLOCKS blocks to "a", in order, and half as many to "b", and reads "a" back. */
#include "timing.h"
#include "workload.h"

#include <libaio.h>
#include <liburing.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    BLOCK = 4096,
    BLOCKS = 64,
    DEPTH = 8,
    NO_RINGS = 77, /* the exit status where io_uring is not allowed */
};

static struct io_uring ring;
static io_context_t context;
static int files[2];

static void start_ring(unsigned flags)
{
    files[0] = create("a");
    files[1] = create("b");
    if (io_uring_queue_init(2 * DEPTH, &ring, flags) != 0)
        exit(NO_RINGS);
}

static struct io_uring_sqe *queue_block(bool writes, int fd, long block, uint64_t tag)
{
    struct io_uring_sqe *entry = io_uring_get_sqe(&ring);
    if (writes)
        io_uring_prep_write(entry, fd, buffer, BLOCK, (uint64_t)block * BLOCK);
    else
        io_uring_prep_read(entry, fd, buffer, BLOCK, (uint64_t)block * BLOCK);
    io_uring_sqe_set_data64(entry, tag);
    return entry;
}

static void complete(int count, int expected)
{
    struct io_uring_cqe *completion = NULL;
    /* A polling thread may take some entries before liburing has counted them. */
    int submitted = io_uring_submit(&ring);
    REQUIRE(submitted == count || (submitted >= 0 && (ring.flags & IORING_SETUP_SQPOLL)));
    for (int i = 0; i < count; i++) {
        REQUIRE(io_uring_wait_cqe(&ring, &completion) == 0 && completion->res == expected);
        io_uring_cqe_seen(&ring, completion);
    }
}

/* `tag_step` is 0 to give all requests the same tag. */
static void through_ring(const int names[2], unsigned flags, uint64_t tag_step)
{
    uint64_t tag = 0;
    for (long block = 0; block < BLOCKS; block++) {
        queue_block(true, names[0], block, tag += tag_step)->flags = (uint8_t)flags;
        if (block % 2)
            queue_block(true, names[1], block / 2, tag += tag_step)->flags = (uint8_t)flags;
        if (block % DEPTH == DEPTH - 1)
            complete(DEPTH + DEPTH / 2, BLOCK);
    }
    for (long block = 0; block < BLOCKS; block++) {
        queue_block(false, names[0], block, tag += tag_step)->flags = (uint8_t)flags;
        if (block % DEPTH == DEPTH - 1)
            complete(DEPTH, BLOCK);
    }
}

static void plain_ring(void)
{
    start_ring(0);
    through_ring(files, IOSQE_ASYNC, 1);
    io_uring_queue_exit(&ring);
}

static void same_tags(void)
{
    start_ring(0);
    through_ring(files, 0, 0);
}

/* The descriptors are closed, and their numbers used again, while the ring has the files. */
static void registered(void)
{
    start_ring(0);
    REQUIRE(io_uring_register_files(&ring, (int[]){-1, files[0]}, 2) == 0);
    REQUIRE(io_uring_register_files_update(&ring, 0, &files[1], 1) == 1);
    io_uring_register_ring_fd(&ring);
    REQUIRE(close(files[0]) == 0 && create("untouched") == files[0]);
    through_ring((int[]){1, 0}, IOSQE_FIXED_FILE, 1);
    io_uring_queue_exit(&ring);
}

static void polled(void)
{
    start_ring(IORING_SETUP_SQPOLL);
    through_ring(files, 0, 1);
    io_uring_queue_exit(&ring);
}

/* One write, whose completion is taken without any call, and a sync. Then a write that fails. */
static void peeked_and_failed(void)
{
    struct io_uring_cqe *completion = NULL;
    start_ring(0);
    queue_block(true, files[0], 0, 1)->flags = IOSQE_ASYNC;
    REQUIRE(io_uring_submit(&ring) == 1);
    while (!io_uring_cq_ready(&ring))
        usleep(1000);
    io_uring_cqe_seen(&ring, io_uring_peek_cqe(&ring, &completion) == 0 ? completion : NULL);
    io_uring_prep_fsync(io_uring_get_sqe(&ring), files[0], 0);
    complete(1, 0);
    queue_block(true, open("b", O_RDONLY), 0, 2);
    complete(1, -EBADF);
}

/* A read of a pipe and then one of "a" have the same tag and size, and the pipe gives less. */
static void mistakable(void)
{
    int ends[2];
    struct io_uring_cqe *completion = NULL;
    start_ring(0);
    put(files[0], BLOCK);
    REQUIRE(pipe(ends) == 0);
    queue_block(false, ends[0], 0, 0);
    queue_block(false, files[0], 0, 0);
    REQUIRE(io_uring_submit_and_wait(&ring, 1) == 2);
    put(ends[1], 5);
    REQUIRE(io_uring_wait_cqe_nr(&ring, &completion, 2) == 0);
}

/* One call waits for a read of "a" and for a timer of a fifth of a second. */
static void waits_for_a_timer(void)
{
    struct __kernel_timespec time = {.tv_nsec = 200L * 1000 * 1000};
    struct io_uring_cqe *completion = NULL;
    start_ring(0);
    put(files[0], BLOCK);
    io_uring_prep_timeout(queue_block(false, -1, 0, 1), &time, 0, 0);
    queue_block(false, files[0], 0, 2);
    REQUIRE(io_uring_submit_and_wait(&ring, 2) == 2);
    REQUIRE(io_uring_wait_cqe_nr(&ring, &completion, 2) == 0);
}

static void on_names(void)
{
    start_ring(0);
    REQUIRE(mkdir("tree", 0755) == 0);
    for (int i = 0; i < BLOCKS; i++) {
        io_uring_prep_mkdirat(io_uring_get_sqe(&ring), AT_FDCWD, "tree/leaf", 0755);
        complete(1, 0);
        io_uring_prep_unlinkat(io_uring_get_sqe(&ring), AT_FDCWD, "tree/leaf", AT_REMOVEDIR);
        complete(1, 0);
    }
}

/* The ring waits a fifth of a second for a pipe, and that is no time of any file's. */
static void waits_for_a_pipe(void)
{
    int ends[2];
    start_ring(0);
    queue_block(true, files[0], 0, 1);
    complete(1, BLOCK);
    REQUIRE(pipe(ends) == 0);
    if (!fork()) {
        usleep(200 * 1000);
        put(ends[1], BLOCK);
        _exit(0);
    }
    queue_block(false, ends[0], 0, 2);
    complete(1, BLOCK);
    REQUIRE(wait(NULL) > 0);
}

static void submit_and_wait(bool writes, int fd, long first)
{
    struct iocb blocks[DEPTH];
    struct iocb *list[DEPTH];
    struct io_event events[DEPTH];
    struct iovec halves[] = {{buffer, BLOCK / 2}, {buffer, BLOCK / 2}};
    for (long i = 0; i < DEPTH; i++) {
        list[i] = &blocks[i];
        if (writes)
            io_prep_pwritev(list[i], fd, halves, 2, (first + i) * BLOCK);
        else
            io_prep_pread(list[i], fd, buffer, BLOCK, (first + i) * BLOCK);
    }
    REQUIRE(io_submit(context, DEPTH, list) == DEPTH);
    REQUIRE(io_getevents(context, DEPTH, DEPTH, events, NULL) == DEPTH);
}

static void kernel_aio(void)
{
    int a = create("a");
    int b = create("b");
    REQUIRE(io_setup(DEPTH, &context) == 0);
    REQUIRE(io_submit(context, 1, (struct iocb **)BLOCK) == -EFAULT);
    REQUIRE(io_submit(context, 1, (struct iocb *[]){(struct iocb *)BLOCK}) == -EFAULT);
    struct iocb refused;
    io_prep_pwrite(&refused, open("a", O_RDONLY), buffer, BLOCK, 0);
    REQUIRE(io_submit(context, 1, (struct iocb *[]){&refused}) == -EBADF);
    for (long block = 0; block < BLOCKS; block += DEPTH) {
        submit_and_wait(true, a, block);
        if (block < BLOCKS / 2)
            submit_and_wait(true, b, block);
    }
    for (long block = 0; block < BLOCKS; block += DEPTH)
        submit_and_wait(false, a, block);
    REQUIRE(io_destroy(context) == 0);
}

static void by_number(void)
{
    long a = syscall(SYS_openat, AT_FDCWD, "a", O_CREAT | O_RDWR, 0644);
    int b = create("b");
    struct iovec whole = {buffer, BLOCK};
    for (long block = 0; block < BLOCKS; block++) {
        REQUIRE(syscall(SYS_write, a, buffer, BLOCK) == BLOCK);
        REQUIRE(syscall(SYS_pread64, a, buffer, BLOCK, block * BLOCK) == BLOCK);
        if (block % 2)
            REQUIRE(syscall(SYS_pwritev2, b, &whole, 1, block / 2 * BLOCK, 0, 0) == BLOCK);
    }
    REQUIRE(syscall(SYS_close, a) == 0);
    REQUIRE(syscall(SYS_close, a) == -1 && errno == EBADF);
}

static void read_by_ring(void)
{
    queue_block(false, files[0], 0, 1);
    complete(1, BLOCK);
}

static void read_by_aio(void)
{
    struct iocb block;
    io_prep_pread(&block, files[0], buffer, BLOCK, 0);
    REQUIRE(io_submit(context, 1, (struct iocb *[]){&block}) == 1);
    REQUIRE(io_getevents(context, 1, 1, &(struct io_event){0}, NULL) == 1);
}

static void read_by_number(void)
{
    REQUIRE(syscall(SYS_pread64, files[0], buffer, SIZE, 0) == SIZE);
}

/* For the benchmark: prints the nanoseconds of one read, by the way that the option names. */
static void timed(void)
{
    start_ring(0);
    put(files[0], BLOCK);
    REQUIRE(io_setup(DEPTH, &context) == 0);
    void (*call)(void) = strcmp(options[0], "aio") == 0 ? read_by_aio : read_by_number;
    printf("%.1f\n", least(strcmp(options[0], "ring") == 0 ? read_by_ring : call));
}

int main(int count, char **words)
{
    (void)count;
    return play(words, (struct scenario[]){SCENARIO(plain_ring),
                                           SCENARIO(same_tags),
                                           SCENARIO(registered),
                                           SCENARIO(polled),
                                           SCENARIO(peeked_and_failed),
                                           SCENARIO(mistakable),
                                           SCENARIO(waits_for_a_timer),
                                           SCENARIO(on_names),
                                           SCENARIO(waits_for_a_pipe),
                                           SCENARIO(kernel_aio),
                                           SCENARIO(by_number),
                                           SCENARIO(timed),
                                           {0}});
}
