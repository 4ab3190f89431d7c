/* Loads each library that it is given, privately, and writes 8000 bytes through it by dlsym to
 * N.h5. The word "unload" closes the one before. */
#include "workload.h"

#include <dlfcn.h>

typedef int64_t function(int64_t, ...);

static void *library;

static function *find(const char *name)
{
    void *address = dlsym(library, name);
    REQUIRE(address != NULL);
    return (function *)address;
}

int main(int count, char **words)
{
    enum {
        TRUNCATE = 2
    };
    char name[32];
    for (int i = 1; i < count; i++) {
        if (strcmp(words[i], "unload") == 0) {
            find("H5close")(0);
            REQUIRE(dlclose(library) == 0);
            continue;
        }
        REQUIRE((library = dlopen(words[i], RTLD_LAZY | RTLD_LOCAL)) != NULL);
        snprintf(name, sizeof name, "%d.h5", i);
        int64_t file = find("H5Fcreate")((int64_t)name, TRUNCATE, 0L, 0L);
        int64_t type = *(int64_t *)dlsym(library, "H5T_NATIVE_DOUBLE_g");
        int64_t space = find("H5Screate_simple")(1, (uint64_t[]){1000}, NULL);
        int64_t dataset = find("H5Dcreate2")(file, "d", type, space, 0L, 0L, 0L);
        REQUIRE((int)find("H5Dwrite")(dataset, type, 0L, 0L, 0L, buffer) >= 0);
        REQUIRE((int)find("H5Dclose")(dataset) >= 0 && (int)find("H5Fclose")(file) >= 0);
    }
    return 0;
}
