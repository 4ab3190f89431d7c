/* A runtime that miscounts on purpose, to show what the validator catches. It is linked from the
 * normal runtime's objects and this file, and is no part of any installation.
 *
 * PLANTED_FAULT="KIND LAYER SEED" spoils one in a hundred of that layer's data calls, drawn at
 * random. At POSIX these are the calls on files named *.data. The program's own call is always
 * made once, as it was given.
 *
 *   drop      the wrapper never sees the call
 *   double    the wrapper sees the call twice, as if the function were hooked twice
 *   misfile   the wrapper sees the handle that the layer used before, in place of the call's own
 *
 * Each fault adds a byte to the file that PLANTED_FAULT_LOG names, if it is set. */
#include "base/text.h"
#include "layers/posix/runtime/descriptors.h"
#include "runtime/attach/hooks.h"
#include "runtime/core/thread.h"

#include <fcntl.h>

enum {
    ONE_IN = 100
};

enum fault {
    NO_FAULT,
    DROP,
    DOUBLE,
    MISFILE
};

static const char *const data_calls[LAYERS] = {
    [LAYER_POSIX] = "read write pread* pwrite* readv writev __read __write __pread* __pwrite*",
    [LAYER_MPIIO] = "*MPI_File_*read* *MPI_File_*write*",
    [LAYER_HDF5] = "H5Dread H5Dwrite",
    [LAYER_PNETCDF] = "ncmpi_*get_var* ncmpi_*put_var*",
    [LAYER_NETCDF] = "nc_get_var* nc_put_var*",
};

static struct {
    bool is_read;
    enum fault fault;
    enum layer layer;
    uint64_t random;
    char log[256];
    word handles[2]; /* the last two that differ, the latest first */
} plan;

/* Each hook as the runtime made it. */
static struct hook originals[MOST_HOOKS];

/* The call that is being spoilt on this thread. */
static _Thread_local struct spoilt {
    struct hook *hook;
    word handle;
} spoilt __attribute__((tls_model("initial-exec")));

static const char *variable(const char *environment, size_t length, const char *prefix)
{
    for (const char *entry = environment; entry < environment + length;
         entry += strlen(entry) + 1) {
        if (starts_with(entry, prefix))
            return entry + strlen(prefix);
    }
    return "";
}

/* The runtime starts before libc has an environment. Hooks are made before the kernel's counts are
 * first read, so this reading is in neither count. */
static void read_plan(void)
{
    static char environment[1 << 16];
    size_t length = sys_read_file("/proc/self/environ", environment, sizeof environment);
    const char *words = variable(environment, length, "PLANTED_FAULT=");
    struct text log = TEXT_IN(plan.log);
    TEXT_ADD(&log, variable(environment, length, "PLANTED_FAULT_LOG="));
    plan.is_read = true;
    if (starts_with(words, "drop "))
        plan.fault = DROP;
    else if (starts_with(words, "double "))
        plan.fault = DOUBLE;
    else if (starts_with(words, "misfile "))
        plan.fault = MISFILE;
    else
        return;
    words = next_item(words, ' ');
    EACH_LAYER(layer) {
        if (starts_with(words, layer_key(layer)))
            plan.layer = layer;
    }
    parse_number(next_item(words, ' '), &plan.random);
}

/* Extends the log by a byte. A write would show in the kernel's counts. */
static void note_fault(void)
{
    long fd = SYS(openat, AT_FDCWD, plan.log, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    if (fd < 0)
        return;
    SYS(ftruncate, fd, SYS(lseek, fd, 0, SEEK_END) + 1);
    SYS(close, fd);
}

static word call_wrapper(struct hook *hook, struct arguments *arguments)
{
    if (hook->gate != gate_direct)
        return hook->wrapper(hook, arguments);
    const word *a = arguments->registers;
    double bits = 0;
    __builtin_memcpy(&bits, &hook, sizeof bits);
    return AS_DIRECT(hook->wrapper)(a[0], a[1], a[2], a[3], a[4], a[5], bits);
}

/* Stands in for the real function, under a wrapper that is being deceived. */
static word finish_spoilt_call(word a, word b, word c, word d, word e, word f, word g, word h,
                               word i, word j, word k, word l)
{
    struct spoilt call = spoilt;
    struct arguments arguments = {.frame_pointer = 1};
    const word words[] = {call.handle, b, c, d, e, f, g, h, i, j, k, l};
    (void)a;
    arguments.return_address = (word)__builtin_return_address(0);
    for (unsigned position = 1; position <= COUNT_OF(words); position++)
        *argument_at(&arguments, position) = words[position - 1];
    if (plan.fault == MISFILE)
        return forward_long(call.hook, &arguments);
    /* The second wrapper does not know that it is inside the first. */
    struct context *context = &thread_current()->inside[plan.layer];
    struct context outer = *context;
    context->arguments = NULL;
    word result = call_wrapper(call.hook, &arguments);
    *context = outer;
    return result;
}

static bool is_chosen(const struct hook *hook, const struct arguments *arguments)
{
    const struct thread_state *thread = thread_current();
    if (!thread || hook->name == NAMES)
        return false;
    const char *name = catalog[hook->name].name;
    if (!matches_any(data_calls[plan.layer], ' ', name) || strstr(name, "_end"))
        return false;
    /* What a library calls for itself is not counted in any case. */
    if (plan.layer != LAYER_POSIX && thread_is_inside(thread, plan.layer, arguments))
        return false;
    word handle = arguments->registers[0];
    if (plan.layer == LAYER_POSIX) {
        const struct descriptor *descriptor = descriptor_known((int)handle);
        if (!descriptor || !matches_any("*.data", ' ', spool_string(descriptor->file->row->path)))
            return false;
    }
    if (plan.layer == LAYER_POSIX || plan.layer >= LAYER_PNETCDF)
        handle = (unsigned)handle;
    if (handle != plan.handles[0]) {
        plan.handles[1] = plan.handles[0];
        plan.handles[0] = handle;
    }
    plan.random++;
    if (plan.fault == MISFILE && !plan.handles[1])
        return false;
    return hash_pair(plan.random, runtime.process->rank) % ONE_IN == 0;
}

static word spoil(struct hook *planted, struct arguments *arguments)
{
    struct hook *hook = &originals[planted - hooks];
    hook->real = planted->real;
    hook->name = planted->name;
    if (!is_chosen(hook, arguments))
        return call_wrapper(hook, arguments);
    note_fault();
    if (plan.fault == DROP)
        return hook->gate == gate_direct ? forward(hook, arguments) : forward_long(hook, arguments);
    struct hook deceived = *hook;
    deceived.real = (function *)(void (*)(void))finish_spoilt_call;
    spoilt = (struct spoilt){hook, arguments->registers[0]};
    if (plan.fault == MISFILE)
        arguments->registers[0] = plan.handles[1];
    return call_wrapper(&deceived, arguments);
}

static word spoil_directly(word a, word b, word c, word d, word e, word f, double bits)
{
    struct arguments arguments = {{a, b, c, d, e, f}};
    struct hook *hook = NULL;
    __builtin_memcpy(&hook, &bits, sizeof bits);
    return spoil(hook, &arguments);
}

/* The linker's --wrap sends the runtime's calls of hook_create() here. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__typeof__(hook_create) __real_hook_create, __wrap_hook_create;

struct hook *__wrap_hook_create(struct library *library, row_copier *copy_row, enum name name,
                                unsigned flags, word address)
{
    struct hook *hook = __real_hook_create(library, copy_row, name, flags, address);
    if (!plan.is_read)
        read_plan();
    if (!hook || !plan.fault || !library || library->group != plan.layer || (flags & BEFORE))
        return hook;
    originals[hook - hooks] = *hook;
    hook->wrapper = hook->gate == gate_direct ? AS_WRAPPER(spoil_directly) : spoil;
    return hook;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
