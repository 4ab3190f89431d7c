#include "runtime/core/python.h"

#include "base/sys.h"
#include "base/text.h"
#include "runtime/attach/module.h"
#include "runtime/core/index.h"
#include "runtime/core/runtime.h"
#include "runtime/core/thread.h"
#include "survey/python_layout.h"

#include <limits.h>

enum {
    DEEPEST_WALK = 100,
    FRAMES_KEPT = 4,
};

static struct {
    const struct python_layout *layout; /* set last; NULL until a known interpreter is found */
    const struct module *module;
    word bias;
    word code_type;
    unsigned long minor_version;
    word (*this_threads_state)(void);
    int (*is_finalizing)(void);
    int (*line_at)(word code, int offset);
} python;

/* Code is freed when a module has run or a function is defined again, and other code may get its
 * address. So a stack that is found by its addresses is checked against the code of its frames. */
struct python_stack {
    const struct call_stack *stack;
    uint64_t signature; /* a hash of the code of the frames that are kept */
    uint8_t count;
    uint8_t depths[FRAMES_KEPT];
    bool is_a_librarys; /* it has no frame of the user's, as in a pool's worker */
    union cell library;
    const struct frame_row *frames; /* kept only once the first thread has waited with this stack */
};

/* Where the first thread last began to wait. It is still there while the word at `place`, which is
 * the position in the user's innermost frame, has this value. */
static struct waiting {
    const struct python_stack *stack;
    word place;
    word value;
} waiting;

/* The stacks that have been seen, by the hash of their frames. */
static struct index known;

void python_after_fork(void)
{
    memset(&known, 0, sizeof known);
    waiting = (struct waiting){0};
}

/* The 11 of Python 3.11. Before that version, only the exported functions tell. 0 if too old. */
static unsigned long minor_version(const struct module *module)
{
    const unsigned long *version = (const unsigned long *)module_find(module, "Py_Version");
    if (version)
        return (*version >> 16) - (3 << 8);
    if (module_find(module, "Py_NewRef"))
        return 10;
    if (module_find(module, "PyFrame_GetCode"))
        return 9;
    return 0;
}

static const struct python_layout *layout_of(const struct module *module)
{
    unsigned long minor = minor_version(module);
    /* Objects have another header without the interpreter's lock, or with traced references. */
    bool is_special = module_find(module, "_Py_DecRefShared") ||
                      (minor <= 12 && module_find(module, "_Py_ForgetReference"));
    return is_special ? NULL : python_layout_of(minor);
}

static bool has_interpreter(void)
{
    return __atomic_load_n(&python.layout, __ATOMIC_ACQUIRE) && python.module->is_loaded &&
           python.module->bias == python.bias;
}

void python_look_in(const struct module *module)
{
    if (has_interpreter())
        return;
    word this_threads_state = module_find(module, "PyGILState_GetThisThreadState");
    if (!this_threads_state)
        return;
    const struct python_layout *layout = layout_of(module);
    word is_finalizing = module_find(module, "Py_IsFinalizing");
    if (!is_finalizing)
        is_finalizing = module_find(module, "_Py_IsFinalizing");
    /* A program that embeds the interpreter may have been given its own copy. */
    word code_type = module_find(modules, "PyCode_Type");
    python.code_type = code_type ? code_type : module_find(module, "PyCode_Type");
    python.this_threads_state = (word(*)(void))this_threads_state;
    python.is_finalizing = (int (*)(void))is_finalizing;
    python.line_at = (int (*)(word, int))module_find(module, "PyCode_Addr2Line");
    python.minor_version = minor_version(module);
    python.module = module;
    python.bias = module->bias;
    if (!layout || !python.is_finalizing || !python.line_at || !python.code_type) {
        layout = NULL;
        set_flags(&runtime.process->flags, PROCESS_UNKNOWN_PYTHON);
    }
    __atomic_store_n(&python.layout, layout, __ATOMIC_RELEASE);
}

static word field(word object, size_t offset)
{
    word value = 0;
    __builtin_memcpy(&value, (const char *)object + offset, sizeof value);
    return value;
}

/* The frame's code object, or 0 for the frames that stand between the interpreter and C. */
static word code_of(word frame)
{
    word code = field(frame, python.layout->code) & ~(word)REFERENCE_TAG;
    return code && field(code, OBJECT_TYPE) == python.code_type ? code : 0;
}

static int offset_in(word code, word frame)
{
    const struct python_layout *layout = python.layout;
    word place = field(frame, layout->place);
    return layout->place_unit ? (int)place * layout->place_unit
                              : (int)(place - code - layout->instructions);
}

/* Appends one character in UTF-8. */
static void add_character(struct text *text, uint32_t character)
{
    enum {
        FIRST_ESCAPED_BYTE = 0xdc80 /* how Python keeps the bytes of a name that are not UTF-8 */
    };
    char bytes[4] = {(char)character};
    unsigned more = 0; /* the bytes after the first */
    if (character >= 0x80 && character - FIRST_ESCAPED_BYTE >= 0x80)
        more = 1U + (character >= 0x800) + (character >= 0x10000);
    for (unsigned i = more; i > 0; i--, character >>= 6)
        bytes[i] = (char)(0x80 | (character & 0x3f));
    if (more)
        bytes[0] = (char)(0xff80U >> more | character);
    text_add_bytes(text, bytes, more + 1);
}

static void add_string(struct text *text, word string)
{
    word state = field(string, STRING_STATE);
    size_t width = state >> STATE_WIDTH_SHIFT & 7;
    const char *data = (const char *)string +
                       (state & STATE_ASCII ? python.layout->ascii_data : python.layout->wide_data);
    if (!(state & STATE_COMPACT))
        return;
    if (state & STATE_ASCII) {
        text_add_bytes(text, data, field(string, OBJECT_LENGTH));
        return;
    }
    for (size_t i = 0; i < field(string, OBJECT_LENGTH); i++) {
        uint32_t character = 0;
        memcpy(&character, data + i * width, LESSER(width, sizeof character));
        add_character(text, character);
    }
}

/* Who wrote a Python source file, from the farthest from the user to the nearest. */
enum author {
    BY_A_LIBRARY,   /* a module of Python's own, or a package that does I/O for others */
    BY_THE_PACKAGE, /* any other installed package, or the script that starts one */
    BY_THE_USER,
};

static enum author author_of(const char *path)
{
    /* Most frames of an import are these. */
    if (starts_with(path, "<frozen"))
        return BY_A_LIBRARY;
    const char *package = strstr(path, "-packages/");
    if (package) {
        bool does_io_for_others =
            matches_any("h5*/* netCDF4/* pnetcdf/* xarray/* numpy/* scipy/* mpi4py/* pandas/* "
                        "tables/* zarr/* dask/* fsspec/*",
                        ' ', strchr(package, '/') + 1);
        return does_io_for_others ? BY_A_LIBRARY : BY_THE_PACKAGE;
    }
    if (matches_any("*/lib/python3*/* */lib64/python3*/* <__*", ' ', path))
        return BY_A_LIBRARY;
    return strstr(path, "/bin/") && !ends_with(path, ".py") ? BY_THE_PACKAGE : BY_THE_USER;
}

/* Notes in `call` which package a frame belongs to, as the walk goes outwards. The outermost is the
 * one that the user called. NumPy and dask only pass a call on, and Zarr has cures of its own under
 * any caller. */
static void note_package(struct frame_row *call, const char *path, word code)
{
    const char *directory = strstr(path, "-packages/");
    if (!directory || same_text(spool_string(call->library), "zarr"))
        return;
    const char *package = strchr(directory, '/') + 1;
    if (starts_with(package, "dask/") || (starts_with(package, "numpy/") && call->library.offset))
        return;
    char buffer[96];
    struct text text = TEXT_IN(buffer);
    text_add_bytes(&text, package, strcspn(package, "/."));
    if (author_of(path) != BY_A_LIBRARY) {
        call->wrapper = runtime_shared_text(buffer);
        return;
    }
    /* Advice asks only for xarray's function. Any more would split one line into several stacks. */
    if (starts_with(package, "xarray/")) {
        TEXT_ADD(&text, ".");
        add_string(&text, field(code, python.layout->name));
    }
    call->library = runtime_shared_text(buffer);
    call->wrapper.offset = 0;
}

/* Fills in the innermost frames of the author who is nearest to the user, and their depths. */
static __attribute__((noinline)) void choose_frames(word frame, struct python_stack *stack,
                                                    struct frame_row kept[FRAMES_KEPT])
{
    char buffer[PATH_MAX / 2];
    size_t count = 0;
    enum author nearest = BY_A_LIBRARY;
    struct frame_row passed = {0}; /* the packages of all frames so far */
    struct frame_row called = {0}; /* those of the frames inside the kept ones */
    for (int depth = 0; frame && depth < DEEPEST_WALK;
         depth++, frame = field(frame, python.layout->previous)) {
        word code = code_of(frame);
        int line = code ? python.line_at(code, offset_in(code, frame)) : 0;
        if (line <= 0)
            continue;
        struct text text = TEXT_IN(buffer);
        add_string(&text, field(code, python.layout->file));
        enum author author = author_of(buffer);
        if (author > nearest) {
            nearest = author;
            count = 0;
            called = passed;
        }
        if (nearest != BY_THE_USER)
            note_package(&passed, buffer, code);
        if (author != nearest || count == FRAMES_KEPT)
            continue;
        stack->depths[count] = (uint8_t)depth;
        struct frame_row *row = &kept[count++];
        *row = (struct frame_row){.module = runtime_shared_text(buffer), .address = (uint64_t)line};
        TEXT_ADD(&text, ":");
        text_add_number(&text, (uint64_t)line);
        row->source = runtime_shared_text(buffer);
        text = TEXT_IN(buffer);
        add_string(&text, field(code, python.layout->name));
        row->function = runtime_shared_text(buffer);
    }
    stack->count = (uint8_t)count;
    stack->is_a_librarys = nearest == BY_A_LIBRARY;
    kept->library = stack->is_a_librarys ? passed.library : called.library;
    kept->wrapper = called.wrapper;
}

/* The sum of the last eight bytes of a string's or a line table's contents, and its length. */
static uint64_t tail_of(word object, size_t contents)
{
    size_t length = field(object, OBJECT_LENGTH);
    return field(object, contents + length - 8) + length;
}

/* A hash that tells a code object from another that later gets the same address. */
static uint64_t signature_of(word code)
{
    const struct python_layout *layout = python.layout;
    word file = field(code, layout->file);
    word lines = field(code, layout->lines);
    uint64_t place = tail_of(file, layout->ascii_data) + (uint32_t)field(code, layout->first_line);
    uint64_t names = tail_of(file, layout->ascii_data - 8U) +
                     3 * tail_of(field(code, layout->name), layout->ascii_data);
    uint64_t table = field(lines, BYTES_DATA - 8 + LESSER(field(lines, OBJECT_LENGTH), (word)8)) +
                     3 * tail_of(lines, BYTES_DATA);
    return hash_pair(place, names * UINT64_C(0x9e3779b97f4a7c15) + table);
}

static uint64_t signature_at(const struct python_stack *stack, const word *codes, int depth)
{
    uint64_t signature = 0;
    for (size_t i = 0; i < stack->count; i++) {
        word code = stack->depths[i] < depth ? codes[stack->depths[i]] : 0;
        signature = 3 * signature + (code ? signature_of(code) : 0);
    }
    return signature;
}

/* Finds or records the stack whose addresses have the hash `key`. A stack that has reused another's
 * addresses is stored under a key that also includes its own signature. NULL if there is no memory.
 */
static struct python_stack *find_stack(uint64_t key, word first, const word *codes, int depth)
{
    for (;;) {
        struct python_stack *found = index_get(&known, key);
        if (!found)
            break;
        uint64_t signature = signature_at(found, codes, depth);
        if (signature == found->signature)
            return found;
        key = hash_pair(key, signature);
    }
    struct python_stack *added = runtime_has_room() ? runtime_allocate(sizeof *added) : NULL;
    struct call_stack *stack = added ? runtime_allocate(sizeof *stack) : NULL;
    if (!stack)
        return NULL;
    struct frame_row kept[FRAMES_KEPT] = {0};
    choose_frames(first, added, kept);
    stack->id = added->count ? stack_record(kept, added->count) : 0;
    added->stack = stack->id ? stack : NULL;
    added->library = kept->library;
    added->signature = signature_at(added, codes, depth);
    index_set(&known, key, added);
    return added;
}

/* Tells the collector where this thread's frames are, so that it can sample them. */
static void publish_state(word state)
{
    struct thread_row *row = this_thread.state ? this_thread.state->waits.row : NULL;
    if (!row || row->python_state == state)
        return;
    row->python_version = python.minor_version;
    row->python_code_type = python.code_type;
    __atomic_store_n(&row->python_state, state, __ATOMIC_RELEASE);
}

/* The calling thread's innermost frame, or 0. */
static word innermost_frame(void)
{
    /* While it shuts down, the interpreter frees the frames of the threads that are still
     * running. */
    if (!has_interpreter() || python.is_finalizing())
        return 0;
    word state = python.this_threads_state();
    if (!state)
        return 0;
    publish_state(state);
    const struct python_layout *layout = python.layout;
    word first = field(state, (size_t)layout->thread_frame);
    return first && layout->inner_frame >= 0 ? field(first, (size_t)layout->inner_frame) : first;
}

static struct python_stack *stack_from(word first)
{
    uint64_t hash = 0;
    word codes[DEEPEST_WALK];
    int depth = 0;
    for (word frame = first; frame && depth < DEEPEST_WALK;
         frame = field(frame, python.layout->previous)) {
        word code = code_of(frame);
        codes[depth++] = code;
        if (code)
            hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15) +
                   (code ^ (word)offset_in(code, frame) << 44);
    }
    return find_stack(hash_pair(hash, 0), first, codes, depth);
}

void python_note_waiting(void)
{
    word frame = innermost_frame();
    struct python_stack *stack = frame ? stack_from(frame) : NULL;
    if (!stack || !stack->stack || stack->is_a_librarys)
        return;
    if (!stack->frames) {
        struct frame_row *frames = runtime_allocate(FRAMES_KEPT * sizeof *frames);
        if (!frames)
            return;
        choose_frames(frame, &(struct python_stack){0}, frames);
        stack->frames = frames;
    }
    for (unsigned depth = 0; frame && depth < stack->depths[0]; depth++)
        frame = field(frame, python.layout->previous);
    if (!frame)
        return;
    __atomic_store_n(&waiting.stack, NULL, __ATOMIC_SEQ_CST);
    __atomic_store_n(&waiting.place, frame + python.layout->place, __ATOMIC_SEQ_CST);
    __atomic_store_n(&waiting.value, field(frame, python.layout->place), __ATOMIC_SEQ_CST);
    __atomic_store_n(&waiting.stack, stack, __ATOMIC_SEQ_CST);
}

/* The stack with which the first thread waits, or NULL if it has gone on. */
static const struct python_stack *waiting_stack(void)
{
    const struct python_stack *stack = __atomic_load_n(&waiting.stack, __ATOMIC_SEQ_CST);
    /* Before Python 3.11 the position is an int, and after it a pointer, whose low half will do.
     * The frame may be unmapped at any moment. */
    bool is_there = stack && sys_compare_memory(
                                 __atomic_load_n(&waiting.place, __ATOMIC_SEQ_CST),
                                 (uint32_t)__atomic_load_n(&waiting.value, __ATOMIC_SEQ_CST)) == 0;
    return is_there && stack == __atomic_load_n(&waiting.stack, __ATOMIC_SEQ_CST) ? stack : NULL;
}

/* A stack with the frames of the waiting thread. That may be waiting for something else than this
 * worker, so the function's name says no more than is known. */
static const struct call_stack *stack_on_behalf(const struct python_stack *worker,
                                                const struct python_stack *waiter)
{
    uint64_t key = hash_pair((word)waiter, worker->library.offset);
    struct call_stack *stack = index_get(&known, key);
    if (stack)
        return stack;
    stack = runtime_has_room() ? runtime_allocate(sizeof *stack) : NULL;
    if (!stack)
        return worker->stack;
    struct frame_row frames[FRAMES_KEPT];
    memcpy(frames, waiter->frames, sizeof frames);
    if (!frames->library.offset || same_text(spool_string(worker->library), "zarr"))
        frames->library = worker->library;
    char buffer[256];
    struct text name = TEXT_IN(buffer);
    TEXT_ADD(&name, "a worker, with the main thread in ", spool_string(frames->function));
    frames->function = runtime_shared_text(buffer);
    stack->id = stack_record(frames, waiter->count);
    index_set(&known, key, stack);
    return stack;
}

const struct call_stack *python_stack(void)
{
    word first = innermost_frame();
    if (!first)
        return NULL;
    const struct python_stack *stack = stack_from(first);
    if (!stack)
        return &no_stack;
    const struct python_stack *waiter = stack->is_a_librarys ? waiting_stack() : NULL;
    return waiter ? stack_on_behalf(stack, waiter) : stack->stack;
}
