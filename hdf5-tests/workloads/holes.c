/* Each scenario moves HOLE bytes of the file "hole" past the profiler. */
#include "workload.h"

#include <libaio.h>
#include <liburing.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum {
    HOLE = 64 << 10
};

static long bare_call(long call, long fd, long size)
{
    __asm__ volatile("syscall"
                     : "+a"(call)
                     : "D"(fd), "S"(buffer), "d"(size)
                     : "rcx", "r11", "memory");
    return call;
}

static void syscall_function(void)
{
    REQUIRE(syscall(SYS_write, create("hole"), buffer, HOLE) == HOLE);
}

static void bare_write(void)
{
    REQUIRE(bare_call(SYS_write, create("hole"), HOLE) == HOLE);
}

static void bare_read(void)
{
    make_file("hole", HOLE);
    REQUIRE(bare_call(SYS_read, open("hole", O_RDONLY), HOLE) == HOLE);
}

static void mapped(void)
{
    int fd = create("hole");
    REQUIRE(ftruncate(fd, HOLE) == 0);
    memset(mmap(NULL, HOLE, PROT_WRITE, MAP_SHARED, fd, 0), 1, HOLE);
}

static void kernel_aio(void)
{
    io_context_t context = NULL;
    struct iocb request;
    io_prep_pwrite(&request, create("hole"), buffer, HOLE, 0);
    REQUIRE(io_setup(1, &context) == 0 && io_submit(context, 1, (struct iocb *[]){&request}) == 1);
    REQUIRE(io_getevents(context, 1, 1, &(struct io_event){0}, NULL) == 1);
}

static void ring(void)
{
    struct io_uring queue;
    struct io_uring_cqe *completion = NULL;
    if (io_uring_queue_init(1, &queue, 0) != 0)
        exit(77);
    io_uring_prep_write(io_uring_get_sqe(&queue), create("hole"), buffer, HOLE, 0);
    REQUIRE(io_uring_submit(&queue) == 1 && io_uring_wait_cqe(&queue, &completion) == 0);
}

int main(int count, char **words)
{
    (void)count;
    return play(words, (struct scenario[]){SCENARIO(syscall_function),
                                           SCENARIO(bare_write),
                                           SCENARIO(bare_read),
                                           SCENARIO(mapped),
                                           SCENARIO(kernel_aio),
                                           SCENARIO(ring),
                                           {0}});
}
