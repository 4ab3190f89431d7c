/* What programs do with the loader. */
#include "workload.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

static atomic_bool is_loaded;

static void *load(void *name)
{
    REQUIRE(dlopen(name, RTLD_NOW) != NULL);
    is_loaded = true;
    return NULL;
}

/* Children look a symbol up while a thread of their parent loads the library options[0]. */
static void fork_while_loading(void)
{
    pthread_t thread;
    int status = 0;
    REQUIRE(pthread_create(&thread, NULL, load, options[0]) == 0);
    for (int i = 0; i < 200 && !is_loaded; i++) {
        if (fork() == 0) {
            alarm(5);
            _exit(dlsym(RTLD_DEFAULT, "getpid") == NULL);
        }
        usleep(300);
    }
    REQUIRE(pthread_join(thread, NULL) == 0);
    while (wait(&status) > 0)
        REQUIRE(status == 0);
}

static long resident_pages(void)
{
    char line[128] = "";
    int fd = open("/proc/self/statm", O_RDONLY);
    REQUIRE(read(fd, line, sizeof line - 1) > 0 && close(fd) == 0);
    return number(strchr(line, ' '));
}

/* Loads and unloads options[0], and prints the pages that the last 5,000 times cost. */
static void reload(void)
{
    long before = 0;
    for (int i = 0; i < 6000; i++) {
        before = i == 1000 ? resident_pages() : before;
        void *library = dlopen(options[0], RTLD_NOW);
        REQUIRE(library && dlsym(library, "zlibVersion") && dlclose(library) == 0);
    }
    printf("%ld\n", resident_pages() - before);
}

int main(int count, char **words)
{
    (void)count;
    return play(words, (struct scenario[]){SCENARIO(fork_while_loading), SCENARIO(reload), {0}});
}
