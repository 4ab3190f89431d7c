/* Every way to use a file at the POSIX layer. */
#include "workload.h"

#include <aio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>

/* Seven writes and seven reads of 100 bytes, a seek, a stat, two syncs and one failure. */
static void every_call(void)
{
    int fd = create("calls");
    struct iovec pieces[] = {{buffer, 40}, {buffer, 60}};
    put(fd, 100);
    REQUIRE(writev(fd, pieces, 2) == 100);
    REQUIRE(pwrite(fd, buffer, 100, 200) == 100 && pwrite64(fd, buffer, 100, 300) == 100);
    REQUIRE(pwritev(fd, pieces, 2, 400) == 100 && pwritev2(fd, pieces, 2, 600, 0) == 100);
    REQUIRE(pwrite(fd, buffer, 100, 500) == 100);
    REQUIRE(lseek(fd, 0, SEEK_SET) == 0 && read(fd, buffer, 100) == 100 &&
            readv(fd, pieces, 2) == 100);
    REQUIRE(pread(fd, buffer, 100, 200) == 100 && pread64(fd, buffer, 100, 300) == 100);
    REQUIRE(preadv(fd, pieces, 2, 400) == 100 && preadv2(fd, pieces, 2, 500, 0) == 100);
    REQUIRE(pread(fd, buffer, 5000, 600) == 100);
    REQUIRE(pread(fd, buffer, 100, -5) == -1 && errno == EINVAL);
    struct stat status;
    REQUIRE(fstat(fd, &status) == 0 && fsync(fd) == 0 && fdatasync(fd) == 0 && close(fd) == 0);
    REQUIRE(open("nowhere", O_RDONLY) == -1 && errno == ENOENT);
}

static void streams(void)
{
    FILE *stream = fopen("stream", "w+");
    for (int i = 0; i < 1000; i++)
        fprintf(stream, "%9d\n", i);
    for (int i = 0; i < 500; i++)
        putc_unlocked('x', stream);
    rewind(stream);
    REQUIRE(fread(buffer, 1, sizeof buffer, stream) == 10500 && fclose(stream) == 0);
}

static void asynchronous(void)
{
    struct aiocb request = {.aio_fildes = create("aio"), .aio_buf = buffer, .aio_nbytes = 3000};
    for (int writes = 1; writes >= 0; writes--) {
        REQUIRE((writes ? aio_write : aio_read)(&request) == 0);
        while (aio_error(&request) == EINPROGRESS)
            aio_suspend((const struct aiocb *[]){&request}, 1, NULL);
        REQUIRE(aio_return(&request) == 3000);
    }
}

static void copies(void)
{
    int ends[2];
    make_file("source", 6000);
    int source = open("source", O_RDONLY);
    int target = create("target");
    REQUIRE(copy_file_range(source, NULL, target, NULL, 1000, 0) == 1000);
    REQUIRE(sendfile(target, source, NULL, 2000) == 2000);
    REQUIRE(pipe(ends) == 0 && splice(source, NULL, ends[1], NULL, 3000, 0) == 3000);
    REQUIRE(splice(ends[0], NULL, target, NULL, 3000, 0) == 3000);
}

static void descriptors(void)
{
    int first = create("duplicated");
    int second = dup(first);
    put(first, 10);
    put(second, 20);
    REQUIRE(close(first) == 0 && create("reused") == first);
    put(first, 7);
    put(second, 30);
    REQUIRE(dup2(second, first) == first);
    put(first, 40);
    put(fcntl(first, F_DUPFD, 300), 50);
    int ends[2];
    REQUIRE(close(first) == 0 && pipe(ends) == 0 && close(second) == 0);
    put(ends[1], 99);
    put(open("reused", O_WRONLY | O_APPEND), 8);
}

/* Writes 10 bytes through each of five descriptors that share a position. The oldest is closed
 * after each write, and its number is given to another file. */
static void shared_position(void)
{
    int all[] = {200, 150, 400, 100, 300};
    int first = create("shared");
    REQUIRE(dup2(first, all[0]) == all[0] && close(first) == 0);
    for (size_t i = 1; i < 5; i++)
        REQUIRE(dup2(all[i - 1], all[i]) == all[i]);
    for (size_t i = 0; i < 5; i++) {
        put(all[i], 10);
        REQUIRE(dup2(create("other"), all[i]) == all[i]);
        put(all[i], 1000);
    }
}

static void names(void)
{
    REQUIRE(mkdir("a", 0755) == 0 && mkdir("b", 0755) == 0 && symlink("a/one", "link") == 0);
    make_file("a/one", 1);
    put(open("link", O_WRONLY), 2);
    put(openat(open("b", O_RDONLY | O_DIRECTORY), "../a/one", O_WRONLY), 4);
    REQUIRE(chdir("a") == 0);
    put(open("one", O_WRONLY), 8);
    REQUIRE(chdir("../b") == 0);
    make_file("one", 16);
    REQUIRE(chdir("..") == 0 && rename("b", "c") == 0);

    int fd = create("draft");
    put(fd, 32);
    REQUIRE(rename("draft", "final") == 0);
    put(fd, 64);
    make_file("draft", 128);
    make_file("short-lived", 256);
    REQUIRE(unlink("short-lived") == 0);
    make_file("successor", 512);
}

static void unnamed(void)
{
    char link[64];
    int fd = open(".", O_TMPFILE | O_WRONLY, 0644);
    put(fd, 1024);
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    REQUIRE(linkat(AT_FDCWD, link, AT_FDCWD, "linked", AT_SYMLINK_FOLLOW) == 0);
    put(fd, 1);
}

static void many_files(void)
{
    char name[32];
    for (long i = 0; i < number(options[0]); i++) {
        snprintf(name, sizeof name, "file-%ld", i);
        make_file(name, 10);
        REQUIRE(!options[1] || unlink(name) == 0);
    }
}

static void rewritten(void)
{
    for (long i = 0; i < number(options[0]); i++) {
        make_file("draft", 10);
        REQUIRE(rename("draft", "checkpoint") == 0);
    }
}

static void slow_read(void)
{
    int fd = open(options[0], O_RDONLY);
    REQUIRE(read(fd, buffer, 1) == 1);
}

int main(int count, char **words)
{
    (void)count;
    return play(words, (struct scenario[]){SCENARIO(every_call),
                                           SCENARIO(streams),
                                           SCENARIO(asynchronous),
                                           SCENARIO(copies),
                                           SCENARIO(descriptors),
                                           SCENARIO(shared_position),
                                           SCENARIO(names),
                                           SCENARIO(unnamed),
                                           SCENARIO(many_files),
                                           SCENARIO(rewritten),
                                           SCENARIO(slow_read),
                                           {0}});
}
