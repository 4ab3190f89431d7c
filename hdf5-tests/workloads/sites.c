/* Calls from known lines, which the tests find by the words in their comments. */
#include "workload.h"

#include <hdf5.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <ucontext.h>

#define APART __attribute__((noinline))

static int fd;

static APART void save(size_t size)
{
    REQUIRE(write(fd, buffer, size) == (ssize_t)size); /* in the wrapper */
}

/* Calls that differ only in where the wrapper was called from, in an order that defies guessing. */
static APART void wrapped(void)
{
    fd = open("data", O_WRONLY | O_CREAT, 0644); /* the open */
    for (unsigned i = 0; i < 3000; i++) {
        if (i * i % 7 == 1)
            save(1); /* ones */
        if (i % 3 == 0)
            save(10); /* tens */
        save(100);    /* hundreds */
    }
    REQUIRE(fsync(fd) == 0); /* the sync */
    REQUIRE(close(fd) == 0); /* the close */
}

static inline __attribute__((always_inline)) void save_inline(void)
{
    REQUIRE(write(fd, buffer, 5) == 5); /* inlined */
}

static APART void inlined(void)
{
    fd = create("data");
    save_inline(); /* inlines it */
}

static APART void save_from_array(size_t size)
{
    char bytes[size];
    memset(bytes, (int)size, size);
    REQUIRE(write(fd, bytes, 1) == 1);
}

static APART void through_array(size_t size)
{
    volatile char bytes[size];
    bytes[0] = 1;
    save_from_array(4096 - size); /* through an array */
    REQUIRE(bytes[0] == 1);
}

/* Every call has one depth, and the frames in between have many sizes. */
static APART void varying_frames(void)
{
    fd = create("data");
    for (size_t i = 0; i < 1000; i++) {
        through_array(16 + i % 200 * 16); /* first of two */
        through_array(16 + i % 100 * 32); /* second of two */
    }
}

static APART void streamed(void)
{
    FILE *stream = fopen("data", "w"); /* fopen */
    for (int i = 0; i < 10000; i++)
        fprintf(stream, "%9d\n", i); /* fprintf */
    fclose(stream);                  /* fclose */
    fputs("never closed", fopen("left", "w"));
}

static void on_signal(int number)
{
    save((size_t)number); /* in a handler */
}

static void coroutine(void)
{
    save(7); /* in a coroutine */
}

static APART void odd_stacks(void)
{
    enum {
        SIZE = 1 << 16
    };
    char *stack = mmap(NULL, 2 * (size_t)SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(stack, SIZE, PROT_READ | PROT_WRITE) == 0);
    fd = create("data");
    ucontext_t here;
    ucontext_t there;
    getcontext(&there);
    there.uc_stack = (stack_t){stack, 0, SIZE};
    there.uc_link = &here;
    makecontext(&there, coroutine, 0);
    swapcontext(&here, &there);
    sigaltstack(&there.uc_stack, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
}

static APART void failures(void)
{
    REQUIRE(open("data", O_RDONLY) < 0);
    fd = create("data");
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20});
    REQUIRE(pwrite(fd, buffer, 1, 2 << 20) < 0); /* too large */
    REQUIRE(open("nowhere/out", O_WRONLY | O_CREAT, 0644) < 0);
    REQUIRE(H5Fopen("absent.h5", H5F_ACC_RDONLY, H5P_DEFAULT) < 0);
    hid_t file = H5Fcreate("data.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    for (int i = 0; i < 2; i++)
        REQUIRE(H5Dopen2(file, i ? "one" : "other", H5P_DEFAULT) < 0); /* no such dataset */
    REQUIRE(H5Fclose(file) >= 0);
}

static herr_t linger(hid_t group, const char *name, const H5L_info_t *info, void *visits)
{
    REQUIRE(info->type == H5L_TYPE_HARD && H5Dclose(H5Dopen2(group, name, H5P_DEFAULT)) >= 0);
    nanosleep(&(struct timespec){0, 100000000}, NULL);
    return ++*(int *)visits == 3 ? 42 : 0;
}

static APART void datasets(void)
{
    hid_t file = H5Fcreate("data.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT); /* H5Fcreate */
    hid_t space = H5Screate_simple(1, (hsize_t[]){1000}, NULL);
    for (char name[] = "a"; *name < 'f'; ++*name) {
        hid_t set = H5Dcreate2(file, name, H5T_NATIVE_INT, space, 0, 0, 0);
        for (hsize_t i = 0; i < 100; i++)
            H5Sselect_hyperslab(space, i ? H5S_SELECT_OR : H5S_SELECT_SET, (hsize_t[]){3 * i}, NULL,
                                (hsize_t[]){1}, NULL);
        REQUIRE(H5Dwrite(set, H5T_NATIVE_INT, space, space, 0, buffer) >= 0); /* five sets */
        REQUIRE(H5Dclose(set) >= 0);
    }
    H5Sselect_elements(H5Screate_simple(1, (hsize_t[]){9}, NULL), H5S_SELECT_SET, 1,
                       (hsize_t[]){1});
    int visits = 0;
    REQUIRE(H5Literate(file, H5_INDEX_NAME, H5_ITER_INC, NULL, linger, &visits) == 42);
    REQUIRE(visits == 3 && H5Fclose(file) >= 0);
}

int main(int count, char **words)
{
    (void)count;
    return play(words, (struct scenario[]){SCENARIO(wrapped),
                                           SCENARIO(inlined),
                                           SCENARIO(varying_frames),
                                           SCENARIO(streamed),
                                           SCENARIO(odd_stacks),
                                           SCENARIO(failures),
                                           SCENARIO(datasets),
                                           {0}});
}
