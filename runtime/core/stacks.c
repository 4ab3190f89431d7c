#include "runtime/core/stacks.h"

#include "base/text.h"
#include "runtime/attach/unwind.h"
#include "runtime/core/index.h"
#include "runtime/core/python.h"
#include "runtime/core/runtime.h"
#include "runtime/core/settings.h"
#include "runtime/core/thread.h"
#include "survey/survey.h"

enum {
    DEEPEST_WALK = 48,
    /* More frames are kept than reports show, because some will turn out to belong to a binding, or
     * to stdio, that was linked statically. */
    FRAMES_KEPT = 7,
    FRAMES_KEPT_OF_POSIX = 12,
};

struct call_stack no_stack;

/* Holds the stacks by the keys of native_stack(), and the ids whose frames are in the spool. */
static struct index known;

void stacks_after_fork(void)
{
    memset(&known, 0, sizeof known);
    python_after_fork();
}

union cell module_in_spool(const struct module *module)
{
    return runtime_shared_text(module->path);
}

uint64_t stack_record(struct frame_row *frames, size_t count)
{
    uint64_t id = 0;
    for (const struct frame_row *frame = frames; frame < frames + count; frame++)
        id = hash_text(hash_text(hash_pair(id, frame->address), spool_string(frame->module)),
                       spool_string(frame->function));
    if (count && (frames->library.offset || frames->wrapper.offset))
        id = hash_text(hash_text(id, spool_string(frames->library)), spool_string(frames->wrapper));
    for (size_t i = 0; i < count && !index_get(&known, id); i++) {
        frames[i].stack = id;
        frames[i].depth = i;
        spool_add(TABLE_FRAME, &frames[i]);
    }
    index_set(&known, id, &no_stack);
    return id;
}

/* The bits of a module's `kind_for_stacks`. */
enum {
    IS_CLASSIFIED = 1 << 0,
    IS_OF_THE_SYSTEM = 1 << 1,
    IS_OF_A_LAYER = 1 << 2, /* or of its bindings, or of a library that is built on it */
};

/* Matching a soname takes longer than unwinding a frame, so it is done once for each module.
 * Threads that do it together all store the same byte. */
static unsigned kind_of(const struct module *module)
{
    if (module->kind_for_stacks)
        return module->kind_for_stacks;
    uint8_t kind = IS_CLASSIFIED;
    if (is_c_library(module->soname) ||
        matches_any("ld-linux* libioledger.* libdarshan.* lib?san.*", ' ', module->soname))
        kind |= IS_OF_THE_SYSTEM;
    EACH_LAYER(layer) {
        const char *sonames = detectors[layer]->family_sonames;
        if (sonames && matches_any(sonames, ' ', module->soname))
            kind |= IS_OF_A_LAYER;
    }
    ((struct module *)module)->kind_for_stacks = kind;
    return kind;
}

static bool is_of_the_system(const struct module *module)
{
    return kind_of(module) & IS_OF_THE_SYSTEM;
}

/* Whether the module only passes the program's calls on. */
static bool is_intermediary(const struct module *module)
{
    if (module->is_program)
        return false;
    return settings.unwinds || (kind_of(module) & (IS_OF_THE_SYSTEM | IS_OF_A_LAYER));
}

static bool is_a_wrapper(const struct module *module)
{
    EACH_LAYER(layer) {
        const char *sonames = detectors[layer]->wrapper_sonames;
        if (sonames && matches_any(sonames, ' ', module->soname))
            return true;
    }
    return false;
}

/* The state of one walk up the stack. */
struct walk {
    struct frame frame;
    struct frame last_of_libraries; /* the outermost library frame that is not the system's */
    struct frame_row kept[FRAMES_KEPT_OF_POSIX];
    size_t kept_count;
    const word *slots[DEEPEST_WALK];
    size_t slot_count;
    size_t slots_to_system; /* up to the return from the outermost frame that is not the system's */
    bool began_with_program;
};

static void keep(struct walk *walk, const struct frame *frame)
{
    walk->kept[walk->kept_count++] = (struct frame_row){
        .module = frame->module ? module_in_spool(frame->module) : (union cell){0},
        .address = frame->module ? frame->address - frame->module->bias : 0};
    const struct module *called = walk->last_of_libraries.module;
    if (walk->kept_count == 1 && called && is_a_wrapper(called))
        walk->kept->wrapper = runtime_shared_text(called->soname);
}

/* Whether a frame may be the program's own. One of generated code, which has no module, counts
 * only if it made the call itself. */
static bool is_worth_keeping(const struct walk *walk, const struct frame *frame)
{
    if (!frame->module)
        return walk->slot_count == 0;
    return !is_intermediary(frame->module);
}

/* Walks outwards until `wanted` of the program's own frames are kept, or the stack ends. */
static void walk_out(struct walk *walk, size_t wanted)
{
    for (enum step_result result = STEP_TAKEN; result == STEP_TAKEN;) {
        struct frame frame = walk->frame;
        result = unwind_step(&walk->frame);
        if (frame.module)
            python_look_in(frame.module);
        if (result == STEP_PAST_FIRST)
            walk->began_with_program = frame.module && frame.module->is_program;
        else if (is_worth_keeping(walk, &frame))
            keep(walk, &frame);
        else if (frame.module && !is_of_the_system(frame.module))
            walk->last_of_libraries = frame;
        if (result == STEP_PAST_FIRST && walk->kept_count)
            walk->slot_count = walk->slots_to_system;
        else if (!frame.module || !is_of_the_system(frame.module))
            walk->slots_to_system = walk->slot_count + 1;
        if (walk->kept_count == wanted || walk->slot_count == DEEPEST_WALK)
            return;
        if (result == STEP_TAKEN)
            walk->slots[walk->slot_count++] = walk->frame.slot;
    }
}

static __attribute__((noinline)) struct call_stack *unwind(const struct arguments *arguments,
                                                           enum layer layer)
{
    struct walk walk = {0};
    unwind_begin(&walk.frame);
    while (walk.frame.stack_pointer <= (word)arguments && unwind_step(&walk.frame) == STEP_TAKEN)
        continue;
    if (*walk.frame.slot != arguments->return_address)
        walk.frame = (struct frame){.address = arguments->return_address,
                                    .module = module_at(arguments->return_address)};
    struct frame caller = walk.frame;
    walk_out(&walk, layer == LAYER_POSIX ? FRAMES_KEPT_OF_POSIX : FRAMES_KEPT);
    if (!walk.kept_count && walk.began_with_program)
        walk.kept[walk.kept_count++].function = runtime_shared_text("(at exit)");
    else if (!walk.kept_count)
        keep(&walk, walk.last_of_libraries.module ? &walk.last_of_libraries : &caller);

    struct call_stack *stack =
        runtime_allocate(sizeof *stack + walk.slot_count * sizeof *stack->slots);
    if (!stack)
        return &no_stack;
    *stack = (struct call_stack){arguments,
                                 arguments->return_address,
                                 stack_record(walk.kept, walk.kept_count),
                                 &no_stack,
                                 walk.slot_count ? walk.slots[walk.slot_count - 1]
                                                 : &arguments->return_address,
                                 walk.slot_count};
    for (size_t i = 0; i < walk.slot_count; i++) {
        stack->slots[i].place = walk.slots[i];
        stack->slots[i].value = *walk.slots[i];
    }
    return stack;
}

size_t slots_unchanged(const struct call_stack *stack, struct stack_bounds own)
{
    bool is_own = lies_within(stack, own);
    word readable_page = (word)stack->arguments / SMALLEST_PAGE_SIZE;
    for (size_t i = 0; i < stack->count; i++) {
        const word *place = stack->slots[i].place;
        if (!is_own && (word)place / SMALLEST_PAGE_SIZE != readable_page && !sys_is_readable(place))
            return i;
        readable_page = (word)place / SMALLEST_PAGE_SIZE;
        if (*place != stack->slots[i].value)
            return i;
    }
    return stack->count;
}

/* Finds the call's stack among the known ones, or else unwinds it.
 *
 * The stacks of one depth and caller form a tree in the index. A child's key is made from its
 * parent's key, the first slot in which the two differ, and the child's value in that slot. Where
 * frames vary in size, that slot may hold no return address at all, and the value is left out. */
static const struct call_stack *native_stack(const struct arguments *arguments, enum layer layer,
                                             struct stack_bounds own)
{
    uint64_t key = hash_pair((word)arguments, arguments->return_address);
    uint64_t key_by_slot = key;
    const word *differing_slot = NULL;
    for (const struct call_stack *stack = index_get(&known, key); stack;) {
        size_t same = slots_unchanged(stack, own);
        if (same == stack->count)
            return stack;
        differing_slot = stack->slots[same].place;
        key_by_slot = hash_pair(key, same);
        key = hash_pair(key_by_slot, lies_within(stack, own) || sys_is_readable(differing_slot)
                                         ? *differing_slot
                                         : 0);
        stack = index_get(&known, key);
        if (stack)
            continue;
        stack = index_get(&known, key_by_slot);
        if (stack)
            key = key_by_slot;
    }
    struct call_stack *stack = runtime_has_room() ? unwind(arguments, layer) : &no_stack;
    bool has_slot = false;
    for (size_t i = 0; i < stack->count; i++)
        has_slot |= stack->slots[i].place == differing_slot;
    if (stack != &no_stack)
        index_set(&known, has_slot ? key : key_by_slot, stack);
    return stack;
}

const struct call_stack *stack_of_call(const struct call_stack *last,
                                       const struct arguments *arguments, enum layer layer)
{
    const struct call_stack *stack = python_stack();
    if (stack)
        return stack;
    struct stack_bounds own =
        this_thread.state ? this_thread.state->stack : (struct stack_bounds){0};
    if (!last)
        last = &no_stack;
    if (is_stack_of(last, arguments, own))
        return last;
    if (last->arguments && is_stack_of(last->successor, arguments, own))
        return last->successor;
    const struct call_stack *native = native_stack(arguments, layer, own);
    /* Unwinding may have come upon an interpreter. */
    stack = python_stack();
    if (stack)
        return stack;
    if (last->arguments)
        ((struct call_stack *)last)->successor = native;
    return native;
}
