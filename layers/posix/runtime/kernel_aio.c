/* Wrappers for the system calls of kernel AIO, which libaio makes. queues.h has the method.
 *
 * A context is the address of its ring of completions. Each completion has the address of its
 * request's struct iocb, which serves as the tag. */
#include "layers/posix/runtime/posix.h"
#include "layers/posix/runtime/queues.h"

#include <linux/aio_abi.h>
#include <sys/uio.h>

#define RING_MAGIC 0xa10a10a1

/* The kernel's struct aio_ring, which no header has. libaio and fio read it too. */
struct kernel_ring {
    uint32_t id, slots, head, tail;
    uint32_t magic, compatible_features, incompatible_features, header_size;
    struct io_event events[];
};

struct aio_context {
    struct queue queue;
    const struct kernel_ring *ring;
    uint32_t next_slot;
};

static bool count_completions(struct queue *queue, bool may_be_gone, uint32_t *count)
{
    const struct aio_context *context = (struct aio_context *)queue;
    const struct kernel_ring *ring = context->ring;
    if (!ring || (may_be_gone && !sys_is_readable(ring)) || ring->magic != RING_MAGIC ||
        ring->incompatible_features)
        return false;
    uint32_t tail = __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE);
    *count = (tail + ring->slots - context->next_slot) % ring->slots;
    return true;
}

static struct completion take_completion(struct queue *queue)
{
    struct aio_context *context = (struct aio_context *)queue;
    const struct io_event *event = &context->ring->events[context->next_slot];
    context->next_slot = (context->next_slot + 1) % context->ring->slots;
    return (struct completion){event->obj, event->res};
}

static const struct queue_kind kernel_aio = {PROCESS_KERNEL_AIO, count_completions,
                                             take_completion};

word posix_aio_set_up(struct hook *hook, struct arguments *arguments)
{
    word result = forward(hook, arguments);
    if ((int)result != 0 || !thread_current())
        return result;
    const struct kernel_ring *ring = *(const struct kernel_ring **)pointer_argument(arguments, 2);
    struct aio_context *context =
        (struct aio_context *)queue_open(&kernel_aio, (word)ring, (unsigned)argument(arguments, 1));
    /* Some sandboxes give a context that is no address. */
    if (context && sys_is_readable(ring))
        context->ring = ring;
    return result;
}

word posix_aio_destroy(struct hook *hook, struct arguments *arguments)
{
    struct queue *queue = thread_current() ? queue_find(&kernel_aio, argument(arguments, 1)) : NULL;
    if (queue)
        queue_close(queue, hook, arguments);
    return proceed(hook);
}

static struct queued_request describe(const struct iocb *block, struct address_test *test)
{
    struct queued_request request = {(word)block, REQUEST_OTHER,
                                     .offset = (uint64_t)block->aio_offset, block->aio_nbytes};
    unsigned command = block->aio_lio_opcode;
    if (command == IOCB_CMD_PREAD || command == IOCB_CMD_PREADV)
        request.kind = REQUEST_READ;
    else if (command == IOCB_CMD_PWRITE || command == IOCB_CMD_PWRITEV)
        request.kind = REQUEST_WRITE;
    else if (command == IOCB_CMD_FSYNC || command == IOCB_CMD_FDSYNC)
        request.kind = REQUEST_SYNC;
    else
        return request;
    request.open = descriptor_use((int)block->aio_fildes);
    if (command == IOCB_CMD_PREADV || command == IOCB_CMD_PWRITEV)
        request.size = size_of_vector(test, block->aio_buf, block->aio_nbytes);
    if (block->aio_rw_flags & RWF_APPEND)
        request.offset = UNKNOWN;
    return request;
}

/* Posts the requests up to the first that cannot be read, where the kernel will stop too. Returns
 * their number. */
static long post_all(struct queue *queue, struct thread_state *thread,
                     const struct iocb *const *blocks, long count)
{
    struct address_test tests[2] = {{0}, {0}};
    long posted = 0;
    while (posted < count && can_read(&tests[0], (word)&blocks[posted], sizeof(word)) &&
           can_read(&tests[1], (word)blocks[posted], sizeof **blocks))
        queue_post(queue, thread, describe(blocks[posted++], &tests[1]));
    return posted;
}

word posix_aio_submit(struct hook *hook, struct arguments *arguments)
{
    struct thread_state *thread = thread_current();
    if (!thread)
        return forward(hook, arguments);
    struct queue *queue = queue_find(&kernel_aio, argument(arguments, 1));
    const struct iocb *const *blocks = pointer_argument(arguments, 3);
    long posted = 0;
    thread->operations++;
    if (queue_take(queue)) {
        posted = post_all(queue, thread, blocks, (long)argument(arguments, 2));
        queue_release(queue);
    }
    struct timed_call timed;
    long accepted =
        (long)forward_timed(&timed, thread, LAYER_POSIX, hook, arguments, file_pool(POOL_NO_FILE));
    if (accepted > posted)
        queues_flag(&kernel_aio);
    if (queue_take(queue)) {
        while (posted > GREATER(accepted, 0))
            queue_withdraw(queue, (word)blocks[--posted]);
        queue_count(queue, &timed, false);
        queue_release(queue);
    }
    return (word)accepted;
}

word posix_aio_wait(struct hook *hook, struct arguments *arguments)
{
    struct thread_state *thread = thread_current();
    if (!thread)
        return forward(hook, arguments);
    struct timed_call timed;
    word result =
        forward_timed(&timed, thread, LAYER_POSIX, hook, arguments, file_pool(POOL_NO_FILE));
    struct queue *queue = queue_find(&kernel_aio, argument(arguments, 1));
    if (queue_take(queue)) {
        queue_count(queue, &timed, false);
        queue_release(queue);
    }
    return result;
}

/* Wraps libaio's io_submit, to notice if its system call passed no hook. */
word posix_notice_kernel_aio(struct hook *hook, struct arguments *arguments)
{
    const struct thread_state *thread = thread_current();
    uint64_t operations = thread ? thread->operations : 0;
    word result = forward(hook, arguments);
    if (thread && (int)result > 0 && thread->operations == operations)
        queues_flag(&kernel_aio);
    return result;
}
