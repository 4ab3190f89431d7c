/* Each scenario maps the file "data", which has LENGTH bytes, and touches a known part of it. */
#include "timing.h"
#include "workload.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    LENGTH = 64 << 20,
    PAGE = 4096,
};

static volatile char *map(size_t length)
{
    int fd = open("data", O_RDWR);
    void *memory = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    REQUIRE(memory != MAP_FAILED && close(fd) == 0);
    return memory;
}

static void touch(const volatile char *memory, size_t length)
{
    for (size_t at = 0; at < length; at += PAGE)
        (void)memory[at];
}

static void unmapped(void)
{
    volatile char *memory = map(LENGTH);
    touch(memory, LENGTH / 4);
    REQUIRE(munmap((void *)memory, LENGTH) == 0);
}

static void left_mapped(void)
{
    touch(map(LENGTH), LENGTH / 4);
}

static void dropped_early(void)
{
    volatile char *memory = map(LENGTH);
    touch(memory, LENGTH / 4);
    REQUIRE(madvise((void *)memory, LENGTH / 8, MADV_DONTNEED) == 0);
    REQUIRE(munmap((void *)(memory + LENGTH / 8), LENGTH / 8) == 0);
}

/* Asks for huge pages, and prints how many KiB of them the kernel has granted. It drops a whole one
 * with any of its parts. */
static char *touch_a_quarter_in_huge_pages(void)
{
    int fd = open("data", O_RDWR);
    REQUIRE(fsync(fd) == 0 && posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0 && close(fd) == 0);
    char *memory = (char *)map(LENGTH);
    madvise(memory, LENGTH, MADV_HUGEPAGE);
    touch(memory, LENGTH / 4);
    char summary[4096] = "";
    fd = open("/proc/self/smaps_rollup", O_RDONLY);
    REQUIRE(read(fd, summary, sizeof summary - 1) > 0 && close(fd) == 0);
    const char *line = strstr(summary, "FilePmdMapped:");
    printf("huge_kib=%ld\n", line ? strtol(strchr(line, ' '), NULL, 10) : 0);
    return memory;
}

static void huge_pages_dropped_in_part(void)
{
    char *memory = touch_a_quarter_in_huge_pages();
    uint64_t seed = 1;
    for (int drop = 0; drop < 200; drop++)
        REQUIRE(madvise(memory + draw(&seed, LENGTH / 4 / PAGE) * PAGE, PAGE, MADV_DONTNEED) == 0);
}

static void huge_pages_advised_in_part(void)
{
    char *memory = touch_a_quarter_in_huge_pages();
    for (size_t at = PAGE; at < LENGTH / 4; at += 1 << 20)
        REQUIRE(posix_madvise(memory + at, PAGE, POSIX_MADV_RANDOM) == 0);
}

static void huge_pages_protected_in_part(void)
{
    char *memory = touch_a_quarter_in_huge_pages();
    for (size_t at = PAGE; at < LENGTH / 4; at += 1 << 20)
        REQUIRE(mprotect(memory + at, PAGE, PROT_READ) == 0);
}

static void huge_pages_locked_in_part(void)
{
    char *memory = touch_a_quarter_in_huge_pages();
    for (size_t at = PAGE; at < LENGTH / 4; at += 1 << 20)
        REQUIRE(mlock(memory + at, PAGE) == 0 && munlock(memory + at, PAGE) == 0);
}

static void huge_pages_unmapped_in_part(void)
{
    char *memory = touch_a_quarter_in_huge_pages();
    for (size_t at = PAGE; at < LENGTH / 4; at += 1 << 20)
        REQUIRE(munmap(memory + at, PAGE) == 0);
}

/* Plays the part of a kernel that is short of memory. It drops the pages by a call that no hook
 * sees, and counts them in the file "vmstat", which the test has put in the place of the kernel's.
 */
static void reclaimed(void)
{
    volatile char *memory = map(LENGTH);
    touch(memory, LENGTH / 4);
    REQUIRE(unseen_call(SYS_madvise, (long)memory, LENGTH / 4, MADV_DONTNEED, 0) == 0);
    FILE *counts = fopen("vmstat", "w");
    REQUIRE(counts && fprintf(counts, "pgfault 1\npgscan_direct %d\n", LENGTH / 4 / PAGE) > 0);
    REQUIRE(fclose(counts) == 0);
    usleep(10 * 1000);
}

/* Maps four windows in turn, and unmaps each in three pieces. */
static void in_pieces(void)
{
    for (int window = 0; window < 4; window++) {
        char *memory = (char *)map(LENGTH / 16);
        touch(memory, LENGTH / 16);
        REQUIRE(munmap(memory + PAGE, PAGE) == 0 && munmap(memory, PAGE) == 0);
        REQUIRE(munmap(memory + (size_t)2 * PAGE, LENGTH / 16 - 2 * PAGE) == 0);
    }
}

static void truncated(void)
{
    touch(map(LENGTH / 4), LENGTH / 4);
    REQUIRE(truncate("data", 0) == 0);
}

static void hole_punched(void)
{
    touch(map(LENGTH / 4), LENGTH / 4);
    int fd = open("data", O_RDWR);
    REQUIRE(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, LENGTH / 8) == 0);
}

/* Stores to a quarter of a sparse file, whose size and blocks are then made as they were. */
static void stored_and_cut(void)
{
    int fd = open("data", O_RDWR | O_TRUNC);
    REQUIRE(ftruncate(fd, LENGTH) == 0);
    memset((char *)map(LENGTH), 1, LENGTH / 4);
    REQUIRE(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, LENGTH / 8) == 0);
    REQUIRE(ftruncate(fd, LENGTH / 8) == 0 && ftruncate(fd, LENGTH) == 0);
}

static void stored_and_emptied(void)
{
    int fd = open("data", O_RDWR | O_TRUNC);
    char *memory = (char *)map(LENGTH / 4);
    REQUIRE(ftruncate(fd, LENGTH / 4) == 0);
    memset(memory, 1, LENGTH / 4);
    REQUIRE(open("data", O_RDWR | O_TRUNC) >= 0);
}

/* Makes the file anew, at its old size, while it is mapped for reading. */
static void rewritten(void)
{
    void *memory = mmap(NULL, LENGTH / 4, PROT_READ, MAP_SHARED, open("data", O_RDONLY), 0);
    REQUIRE(memory != MAP_FAILED);
    touch(memory, LENGTH / 4);
    usleep(20 * 1000); /* a file's time may move only with the kernel's tick */
    int fd = open("data", O_RDWR | O_TRUNC);
    REQUIRE(posix_fallocate(fd, 0, LENGTH) == 0);
}

/* Maps a huge, sparse file for each of 50 samples. */
static void for_each_sample(void)
{
    const size_t huge = (size_t)64 << 30;
    REQUIRE(truncate("data", (off_t)huge) == 0);
    for (int sample = 0; sample < 50; sample++) {
        volatile char *memory = map(huge);
        touch(memory, PAGE);
        REQUIRE(munmap((void *)memory, huge) == 0);
    }
}

/* Stores to a quarter of LENGTH, in a sparse file that is mapped with much room to grow. */
static void with_room(void)
{
    const size_t huge = (size_t)64 << 30;
    REQUIRE(truncate("data", (off_t)huge) == 0);
    memset((char *)map(huge), 1, LENGTH / 4);
}

static void grown(void)
{
    touch(mremap((void *)map(PAGE), PAGE, LENGTH, MREMAP_MAYMOVE), LENGTH / 4);
}

/* Writes ten bytes by a call, and syncs the whole mapping or, with an option, its first page. */
static void synced(void)
{
    void *memory = (void *)map(LENGTH);
    REQUIRE(pwrite(open("data", O_WRONLY), "0123456789", 10, LENGTH / 2) == 10);
    REQUIRE(msync(memory, options[0] ? PAGE : LENGTH, MS_SYNC) == 0);
}

static void in_a_child(void)
{
    volatile char *memory = map(LENGTH);
    if (!fork()) {
        touch(memory, LENGTH / 4);
        exit(0);
    }
    REQUIRE(wait(NULL) > 0);
}

static void killed(void)
{
    left_mapped();
    raise(SIGKILL);
}

static void *compute(void *unused)
{
    for (volatile unsigned long turn = 0; !unused;)
        turn++;
    return unused;
}

/* Reads all of it from storage, a page at a time, and then sleeps. Prints the time of the first.
 * With an option, another thread computes meanwhile. */
static void from_storage(void)
{
    pthread_t thread;
    REQUIRE(!options[0] || pthread_create(&thread, NULL, compute, NULL) == 0);
    int fd = open("data", O_RDONLY);
    REQUIRE(fsync(fd) == 0 && posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0);
    volatile char *memory = map(LENGTH);
    REQUIRE(madvise((void *)memory, LENGTH, MADV_RANDOM) == 0);
    double start = now();
    touch(memory, LENGTH);
    printf("faults=%f\n", (now() - start) / 1e9);
    REQUIRE(munmap((void *)memory, LENGTH) == 0);
    usleep(200 * 1000);
}

/* Reads all of it from storage, with read-ahead. Prints the time that this was off the processor.
 */
static void read_ahead(void)
{
    int fd = open("data", O_RDONLY);
    REQUIRE(fsync(fd) == 0 && posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0);
    volatile char *memory = map(LENGTH);
    clock_t computed = clock();
    double start = now();
    touch(memory, LENGTH);
    double off = (now() - start) / 1e9 - (double)(clock() - computed) / CLOCKS_PER_SEC;
    REQUIRE(munmap((void *)memory, LENGTH) == 0);
    printf("off=%f\n", off > 0 ? off : 0);
}

/* Reads a sixteenth of it from storage, with read-ahead, and sleeps while it is still mapped. */
static void then_asleep(void)
{
    int fd = open("data", O_RDONLY);
    REQUIRE(truncate("data", LENGTH / 16) == 0);
    REQUIRE(fsync(fd) == 0 && posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0);
    volatile char *memory = map(LENGTH / 16);
    touch(memory, LENGTH / 16);
    struct rusage usage;
    REQUIRE(getrusage(RUSAGE_SELF, &usage) == 0);
    printf("major_faults=%ld\n", usage.ru_majflt);
    sleep(1);
}

static void map_and_unmap(void)
{
    volatile char *memory = map(1 << 20);
    touch(memory, PAGE);
    REQUIRE(munmap((void *)memory, 1 << 20) == 0);
}

/* For the benchmark: prints the nanoseconds that a mapping of 1 MiB takes, with its open. */
static void timed(void)
{
    make_file("data", 1 << 20);
    batches = 30;
    printf("%.1f\n", least(map_and_unmap));
}

int main(int count, char **words)
{
    (void)count;
    return play(words, (struct scenario[]){SCENARIO(unmapped),
                                           SCENARIO(left_mapped),
                                           SCENARIO(dropped_early),
                                           SCENARIO(reclaimed),
                                           SCENARIO(in_pieces),
                                           SCENARIO(huge_pages_dropped_in_part),
                                           SCENARIO(huge_pages_advised_in_part),
                                           SCENARIO(huge_pages_protected_in_part),
                                           SCENARIO(huge_pages_locked_in_part),
                                           SCENARIO(huge_pages_unmapped_in_part),
                                           SCENARIO(truncated),
                                           SCENARIO(hole_punched),
                                           SCENARIO(rewritten),
                                           SCENARIO(stored_and_cut),
                                           SCENARIO(stored_and_emptied),
                                           SCENARIO(for_each_sample),
                                           SCENARIO(with_room),
                                           SCENARIO(grown),
                                           SCENARIO(synced),
                                           SCENARIO(in_a_child),
                                           SCENARIO(killed),
                                           SCENARIO(from_storage),
                                           SCENARIO(read_ahead),
                                           SCENARIO(then_asleep),
                                           SCENARIO(timed),
                                           {0}});
}
