#include "tools/injecting/loading.h"

#include "base/sys.h"
#include "base/text.h"
#include "survey/injection.h"
#include "survey/unwind_index.h"

#define CALL(tracee, name, ...) tracee_call(tracee, SYS_##name, (const uint64_t[6]){__VA_ARGS__})

enum {
    PAGE = SMALLEST_PAGE_SIZE,
    WORD = sizeof(uint64_t),
    LOWEST_ADDRESS = 1 << 16,
    ROOM_FOR_TRAMPOLINES = 512 << 10, /* which the runtime will map just below the program */
    MOST_AUXILIARY_ENTRIES = 256,
    ADDED_SEGMENTS = 2,
};

/* One block of the program's memory has the runtime, and behind it what is made for the program. */
struct loading {
    struct tracee *tracee;
    const struct static_program *program;
    const struct injected_runtime *runtime;
    uint64_t bias; /* the program's */
    uint64_t auxiliary_vector;
    uint64_t base; /* of the block, and so the runtime's bias */
    uint64_t size;
    uint64_t next_free;     /* in the block */
    uint64_t added_storage; /* what the thread-local storage is longer by */
    int64_t storage_offset; /* of the runtime's variables, from the thread pointer */
    bool has_failed;
};

static uint64_t read_word(struct loading *loading, uint64_t address)
{
    uint64_t value = 0;
    loading->has_failed |= !tracee_read(loading->tracee, address, &value, WORD);
    return value;
}

static void write_bytes(struct loading *loading, uint64_t address, const void *bytes, size_t size)
{
    loading->has_failed =
        loading->has_failed || !tracee_write(loading->tracee, address, bytes, size);
}

static void write_word(struct loading *loading, uint64_t address, uint64_t value)
{
    write_bytes(loading, address, &value, WORD);
}

/* Copies the bytes to a new page of the block, and returns their address. */
static uint64_t add_to_block(struct loading *loading, byte_array bytes)
{
    uint64_t address = loading->next_free;
    write_bytes(loading, address, bytes.items, bytes.count);
    loading->next_free += round_up(bytes.count, PAGE);
    free(bytes.items);
    return address;
}

/* The stack begins with the number of arguments, the arguments and the environment. */
static uint64_t find_auxiliary_vector(struct loading *loading)
{
    uint64_t at = loading->tracee->stack_pointer;
    at += (read_word(loading, at) + 2) * WORD;
    while (read_word(loading, at))
        at += WORD;
    return at + WORD;
}

/* The address of an auxiliary value. */
static uint64_t auxiliary_value(struct loading *loading, uint64_t type)
{
    uint64_t at = loading->auxiliary_vector;
    for (int i = 0; i < MOST_AUXILIARY_ENTRIES; i++, at += sizeof(Elf64_auxv_t)) {
        if (read_word(loading, at) == type)
            return at + WORD;
    }
    loading->has_failed = true;
    return 0;
}

/* The variables lie below the thread pointer, at offsets that are fixed in the program's code. So
 * the runtime's go in front of them. */
static void place_variables(struct loading *loading)
{
    const Elf64_Phdr *theirs = elf_segment(loading->program->elf, PT_TLS);
    const Elf64_Phdr *ours = elf_segment(&loading->runtime->elf, PT_TLS);
    uint64_t alignment = GREATER(theirs->p_align, 1);
    uint64_t their_size = round_up(theirs->p_memsz, alignment);
    uint64_t distance = round_up(their_size + ours->p_memsz, ours->p_align);
    loading->storage_offset = -(int64_t)distance;
    loading->added_storage = round_up(distance - their_size, alignment);
}

static uint64_t end_of(const struct elf *elf)
{
    uint64_t end = 0;
    for (const Elf64_Phdr *each = elf->segments; each < elf->segments + elf->segment_count; each++)
        end = each->p_type == PT_LOAD ? GREATER(end, each->p_vaddr + each->p_memsz) : end;
    return round_up(end, PAGE);
}

/* The block goes just below the program, where the index can reach both and the heap does not grow.
 */
static bool map_block(struct loading *loading)
{
    uint64_t start = loading->bias + elf_segment(loading->program->elf, PT_LOAD)->p_vaddr;
    for (uint64_t gap = loading->size + ROOM_FOR_TRAMPOLINES;
         gap < JUMP_REACH / 2 && start >= gap + LOWEST_ADDRESS; gap *= 2) {
        uint64_t wanted = (start - gap) / PAGE * PAGE;
        long given = CALL(loading->tracee, mmap, wanted, loading->size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX);
        loading->base = (uint64_t)given;
        if (given < 0 || loading->base == wanted)
            return given >= 0;
        CALL(loading->tracee, munmap, loading->base, loading->size);
    }
    return false;
}

/* `data` is a copy of the runtime's writable segment, in which all its relocations are. */
static void relocate(struct loading *loading, const Elf64_Phdr *segment, uint8_t *data)
{
    const struct elf *elf = &loading->runtime->elf;
    struct span table = elf_section(elf, ".rela.dyn");
    struct elf_symbols symbols = elf_symbols(elf, SHT_DYNSYM);
    for (size_t i = 0; i < table.size / sizeof(Elf64_Rela); i++) {
        const Elf64_Rela *relocation = (const Elf64_Rela *)table.bytes + i;
        size_t number = ELF64_R_SYM(relocation->r_info);
        uint64_t place = relocation->r_offset - segment->p_vaddr;
        if (number >= symbols.count || place > segment->p_filesz - WORD) {
            loading->has_failed = true;
            return;
        }
        uint64_t value = symbols.items[number].st_value + (uint64_t)relocation->r_addend;
        if (ELF64_R_TYPE(relocation->r_info) == R_X86_64_TPOFF64)
            value += (uint64_t)loading->storage_offset;
        else if (!number || symbols.items[number].st_shndx != SHN_UNDEF)
            value += loading->base;
        memcpy(data + place, &value, WORD);
    }
}

static void load_segment(struct loading *loading, const Elf64_Phdr *segment, uint64_t fd)
{
    if (segment->p_flags & PF_W) {
        byte_array data = {0};
        struct span contents = elf_at(&loading->runtime->elf, segment->p_vaddr);
        append_bytes(&data, contents.bytes, contents.size);
        if (data.count == segment->p_filesz)
            relocate(loading, segment, data.items);
        loading->has_failed |= data.count != segment->p_filesz;
        write_bytes(loading, loading->base + segment->p_vaddr, data.items, data.count);
        free(data.items);
        return;
    }
    uint64_t skipped = segment->p_vaddr % PAGE;
    loading->has_failed |=
        CALL(loading->tracee, mmap, loading->base + segment->p_vaddr - skipped,
             segment->p_memsz + skipped, PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0),
             MAP_PRIVATE | MAP_FIXED, fd, segment->p_offset - skipped) < 0;
}

static void load_segments(struct loading *loading)
{
    const struct injected_runtime *runtime = loading->runtime;
    byte_array path = {0};
    append_bytes(&path, runtime->path, strlen(runtime->path) + 1);
    long fd =
        CALL(loading->tracee, openat, (uint64_t)AT_FDCWD, add_to_block(loading, path), O_RDONLY);
    if (fd < 0) {
        loading->has_failed = true;
        return;
    }
    for (size_t i = 0; i < runtime->elf.segment_count; i++) {
        if (runtime->elf.segments[i].p_type == PT_LOAD)
            load_segment(loading, &runtime->elf.segments[i], (uint64_t)fd);
    }
    CALL(loading->tracee, close, (uint64_t)fd);
}

/* The first values of all thread-local variables. The runtime's are zeros. */
static Elf64_Phdr make_variables(struct loading *loading)
{
    const struct static_program *program = loading->program;
    Elf64_Phdr segment = *elf_segment(program->elf, PT_TLS);
    size_t size = loading->added_storage + segment.p_filesz;
    byte_array image = {allocate(size, 1), size};
    uint8_t *theirs = image.items + loading->added_storage;
    if (segment.p_filesz)
        memcpy(theirs, elf_at(program->elf, segment.p_vaddr).bytes, segment.p_filesz);
    EACH(word, program->thread_local_words)
        memcpy(theirs + (word->place - segment.p_vaddr), &(uint64_t){loading->bias + word->value},
               WORD);
    segment.p_vaddr = add_to_block(loading, image) - loading->bias;
    segment.p_filesz += loading->added_storage;
    segment.p_memsz += loading->added_storage;
    return segment;
}

static Elf64_Phdr make_index(struct loading *loading, unwind_entries entries)
{
    size_t size = unwind_index_size(entries.count);
    uint64_t address = add_to_block(loading, make_unwind_index(entries, loading->next_free));
    return (Elf64_Phdr){PT_GNU_EH_FRAME,  PF_R, .p_vaddr = address - loading->bias,
                        .p_filesz = size, size, sizeof(uint32_t)};
}

static Elf64_Phdr runtimes_code(const struct loading *loading)
{
    const struct elf *elf = &loading->runtime->elf;
    Elf64_Phdr code = {PT_NULL};
    for (size_t i = 0; i < elf->segment_count; i++) {
        if (elf->segments[i].p_type == PT_LOAD && (elf->segments[i].p_flags & PF_X))
            code = elf->segments[i];
    }
    code.p_vaddr += loading->base - loading->bias;
    return code;
}

/* Returns the address of the new table. A copy of the file's header is in front of it, where some
 * code looks for that. */
static uint64_t make_segments(struct loading *loading, unwind_entries entries)
{
    const struct elf *elf = loading->program->elf;
    Elf64_Phdr variables = make_variables(loading);
    Elf64_Phdr added[ADDED_SEGMENTS] = {make_index(loading, entries), runtimes_code(loading)};
    byte_array table = {0};
    append_bytes(&table, elf->header, sizeof *elf->header);
    for (size_t i = 0; i < elf->segment_count; i++) {
        Elf64_Phdr segment = elf->segments[i].p_type == PT_TLS ? variables : elf->segments[i];
        if (segment.p_type == PT_GNU_EH_FRAME)
            segment.p_type = PT_NULL;
        if (segment.p_type == PT_PHDR)
            segment.p_vaddr = loading->next_free + sizeof *elf->header - loading->bias;
        append_bytes(&table, &segment, sizeof segment);
    }
    append_bytes(&table, added, sizeof added);
    return add_to_block(loading, table) + sizeof *elf->header;
}

static void hand_over(struct loading *loading, uint64_t segments)
{
    const struct static_program *program = loading->program;
    uint64_t address = loading->base + loading->runtime->elf.header->e_entry;
    uint64_t start = read_word(loading, address + offsetof(struct handover, start));
    size_t count = program->elf->segment_count + ADDED_SEGMENTS;
    struct handover handover = {
        (void (*)(int, char **, char **))start,
        (void (*)(int, char **, char **))(loading->bias + program->constructor.value),
        (const Elf64_auxv_t *)loading->auxiliary_vector,
        program->errno_offset,
        loading->bias,
        (const Elf64_Phdr *)segments,
        count - 1};
    TEXT_SET(handover.command, loading->runtime->command);
    write_bytes(loading, address, &handover, sizeof handover);
    uint64_t table_at = auxiliary_value(loading, AT_PHDR);
    uint64_t count_at = auxiliary_value(loading, AT_PHNUM);
    write_word(loading, table_at, segments);
    write_word(loading, count_at, count);
    write_word(loading, loading->bias + program->constructor.value_at, start - loading->bias);
}

void load_runtime(struct tracee *tracee, const struct static_program *program,
                  const struct injected_runtime *runtime)
{
    const struct elf *elf = program->elf;
    struct loading loading = {tracee, program, runtime};
    loading.auxiliary_vector = find_auxiliary_vector(&loading);
    loading.bias = read_word(&loading, auxiliary_value(&loading, AT_ENTRY)) - elf->header->e_entry;
    struct span text = elf_section(elf, ".text");
    const uint8_t *instruction = memmem(text.bytes, text.size, "\x0f\x05", 2);
    if (loading.has_failed || !instruction)
        return;
    tracee->call_instruction = loading.bias + elf_address_of(elf, instruction);
    place_variables(&loading);

    /* The runtime's entries are listed first only to be counted, since its place depends on that.
     */
    unwind_entries entries = {0};
    list_unwind_entries(&entries, elf, loading.bias);
    size_t programs_own = entries.count;
    list_unwind_entries(&entries, &runtime->elf, 0);
    loading.size = end_of(&runtime->elf) + round_up(strlen(runtime->path) + 1, PAGE) +
                   round_up(loading.added_storage + elf_segment(elf, PT_TLS)->p_filesz, PAGE) +
                   round_up(unwind_index_size(entries.count), PAGE) +
                   round_up((elf->segment_count + ADDED_SEGMENTS + 2) * sizeof(Elf64_Phdr), PAGE);
    if (map_block(&loading)) {
        entries.count = programs_own;
        list_unwind_entries(&entries, &runtime->elf, loading.base);
        loading.next_free = loading.base + end_of(&runtime->elf);
        load_segments(&loading);
        hand_over(&loading, make_segments(&loading, entries));
    }
    free(entries.items);
}
