#include "planner/code.h"

#include "base/sys.h"
#include "base/text.h"
#include "planner/decoder.h"
#include "survey/unwind_index.h"

enum {
    LONGEST_TEXT = 512,
    MOST_FRAGMENTS = 4,
    NEIGHBOURS = 6,
    SHORTEST_TABLE = 40,
    WORD = sizeof(uint64_t),
};

static bool is_code(const struct code *code, uint64_t address)
{
    return address - code->start < code->end - code->start;
}

/* The string at this address, or NULL if there is no printable one of at least three characters. */
static const char *text_at(const struct code *code, uint64_t address)
{
    struct span rest = is_code(code, address) ? (struct span){0} : elf_at(code->elf, address);
    size_t length = 0;
    for (rest.size = LESSER(rest.size, (size_t)LONGEST_TEXT); length < rest.size; length++) {
        if ((rest.bytes[length] < ' ' || rest.bytes[length] > '~') && rest.bytes[length] != '\n')
            break;
    }
    if (length <= 2 || length == rest.size || rest.bytes[length])
        return NULL;
    return (const char *)rest.bytes;
}

struct skimming {
    struct code *code;
    bool (*wanted)(const char *text);
};

static void note_address(void *data, uint64_t place, uint64_t address)
{
    const struct skimming *skimming = data;
    const char *text = text_at(skimming->code, address);
    if (text && skimming->wanted(text))
        APPEND(skimming->code->references, (struct reference){place, text});
}

static struct decoder decoder_for(const struct code *code, struct function_bounds bounds)
{
    struct span bytes = elf_at(code->elf, bounds.address);
    return (struct decoder){{bytes.bytes, LESSER(bytes.size, bounds.size)}, bounds.address};
}

static void make_own_index(struct code *code)
{
    unwind_entries entries = {0};
    list_unwind_entries(&entries, code->elf, 0);
    uint64_t address = entries.count ? entries.items->entry : 0;
    code->own_index = make_unwind_index(entries, address);
    code->index = (struct function_index){
        code->elf, address, {code->own_index.items, code->own_index.count}, entries.count};
    free(entries.items);
}

bool code_open(struct code *code, const struct elf *elf, bool (*wanted)(const char *text))
{
    *code = (struct code){elf, elf_function_index(elf)};
    if (!code->index.count)
        make_own_index(code);
    struct function_bounds last = function_bounds(&code->index, code->index.count - 1);
    code->start = function_bounds(&code->index, 0).address;
    code->end = last.address + last.size;
    code->functions = allocate(code->index.count + 1, sizeof(struct function *));
    struct span all = elf_at(elf, code->start);
    /* Code in several segments would be skimmed only in part. */
    if (!code->start || code->end < code->start || code->end - code->start > all.size)
        return false;
    all.size = code->end - code->start;
    struct skimming skimming = {code, wanted};
    if (skim_for_addresses(all, code->start, elf->header->e_type == ET_EXEC, note_address,
                           &skimming))
        return true;
    for (size_t number = 0; number < code->index.count; number++) {
        struct decoder function = decoder_for(code, function_bounds(&code->index, number));
        if (!follow_addresses(function.code, function.address, note_address, &skimming))
            return false;
    }
    return true;
}

void code_close(struct code *code)
{
    for (size_t i = 0; i < code->index.count; i++) {
        struct function *function = code->functions[i];
        if (function) {
            free(function->texts.items);
            free(function->targets.items);
            free(function->callees.items);
            free(function->labels.items);
            free(function);
        }
    }
    free(code->functions);
    free(code->own_index.items);
    free(code->references.items);
    free(code->tables.items);
    free(code->data);
}

static void relocate(struct code *code, struct span relocations)
{
    struct elf_symbols symbols = elf_symbols(code->elf, SHT_DYNSYM);
    Elf64_Rela relocation;
    for (size_t at = 0; at + sizeof relocation <= relocations.size; at += sizeof relocation) {
        memcpy(&relocation, relocations.bytes + at, sizeof relocation);
        uint64_t place = relocation.r_offset - code->data_start;
        size_t symbol = ELF64_R_SYM(relocation.r_info);
        uint64_t value = (uint64_t)relocation.r_addend +
                         (symbol && symbol < symbols.count ? symbols.items[symbol].st_value : 0);
        if (place < code->data_size)
            memcpy(code->data + place, &value, sizeof value);
    }
}

static void load_data(struct code *code)
{
    const struct elf *elf = code->elf;
    const Elf64_Phdr *end = elf->segments + elf->segment_count;
    for (const Elf64_Phdr *segment = elf->segments; segment < end; segment++) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        if (!code->data_size)
            code->data_start = segment->p_vaddr;
        uint64_t size = segment->p_vaddr + segment->p_filesz - code->data_start;
        if (size < elf->file.size + (4 << 20))
            code->data_size = size;
    }
    code->data = allocate(code->data_size + WORD, 1);
    for (const Elf64_Phdr *segment = elf->segments; segment < end; segment++) {
        uint64_t place = segment->p_vaddr - code->data_start;
        struct span contents = elf_at(elf, segment->p_vaddr);
        if (segment->p_type == PT_LOAD && place < code->data_size && contents.size)
            memcpy(code->data + place, contents.bytes,
                   LESSER(contents.size, code->data_size - place));
    }
    relocate(code, elf_section(elf, ".rela.dyn"));
    relocate(code, elf_section(elf, ".rela.plt"));
}

uint64_t code_word(struct code *code, uint64_t address)
{
    if (!code->data)
        load_data(code);
    uint64_t place = address - code->data_start;
    struct span bytes = place < code->data_size ? (struct span){code->data + place, WORD}
                                                : elf_at(code->elf, address);
    uint64_t value = 0;
    if (bytes.size >= WORD)
        memcpy(&value, bytes.bytes, WORD);
    return value;
}

/* Where a call ends up after any stub and import slot, if that is in this module. Otherwise the
 * call's own target. */
static uint64_t destination_of(struct code *code, const struct decoded *call)
{
    struct decoded last = *call;
    struct decoder stub = {elf_at(code->elf, call->target), call->target};
    if (is_direct_branch(call)) {
        bool is_decoded = decode_next(&stub, &last);
        if (is_decoded && last.instruction.kind == INSTRUCTION_LANDING_PAD)
            decode_next(&stub, &last);
    }
    bool is_through_slot = last.instruction.kind == INSTRUCTION_INDIRECT_JUMP || last.begins_stub ||
                           !is_direct_branch(call);
    uint64_t address = is_through_slot && last.target ? code_word(code, last.target) : 0;
    return is_code(code, address) ? address : call->target;
}

const char *function_text(const struct function *function, const char *patterns)
{
    EACH(text, function->texts) {
        if (matches_any(patterns, '|', *text))
            return *text;
    }
    return NULL;
}

bool function_refers_to(const struct function *function, uint64_t target)
{
    EACH(known, function->targets) {
        if (*known == target)
            return true;
    }
    return false;
}

bool function_says(const struct function *function, const char *text)
{
    EACH(known, function->texts) {
        if (same_text(*known, text))
            return true;
    }
    return false;
}

static void note_target(struct code *code, struct function *function, const struct decoded *decoded)
{
    enum instruction_kind kind = decoded->instruction.kind;
    bool calls = is_direct_branch(decoded) || kind == INSTRUCTION_INDIRECT_JUMP ||
                 kind == INSTRUCTION_INDIRECT_CALL;
    const char *text = calls ? NULL : text_at(code, decoded->target);
    uint64_t target = calls ? destination_of(code, decoded) : decoded->target;
    if (text && !function_says(function, text))
        APPEND(function->texts, text);
    if (text || function_refers_to(function, target))
        return;
    APPEND(function->targets, target);
    if (calls)
        APPEND(function->callees, target);
}

static bool holds(struct function_bounds bounds, uint64_t address)
{
    return address - bounds.address < bounds.size;
}

static struct function_bounds bounds_around(const struct code *code, uint64_t address)
{
    struct function_bounds bounds =
        function_bounds(&code->index, function_number(&code->index, address));
    return holds(bounds, address) ? bounds : (struct function_bounds){0};
}

struct pieces {
    struct function_bounds items[1 + MOST_FRAGMENTS];
    size_t count;
};

/* Whether a jump to `target` stays in the function. If it leads to a fragment that is not yet among
 * the function's pieces, the fragment is added to them. */
static bool stays_within(const struct code *code, struct pieces *pieces, uint64_t target)
{
    for (size_t i = 0; i < pieces->count; i++) {
        if (holds(pieces->items[i], target))
            return true;
    }
    struct function_bounds other = bounds_around(code, target);
    /* By their unwind entries the linker's stubs look like fragments too, but they come before all
     * other code. */
    if (!other.is_fragment || other.address <= code->start + 64 ||
        pieces->count == COUNT_OF(pieces->items))
        return false;
    pieces->items[pieces->count++] = other;
    return true;
}

struct reading {
    struct code *code;
    struct function *function;
};

static void note_used_address(void *data, uint64_t place, uint64_t address)
{
    const struct reading *reading = data;
    (void)place;
    note_target(reading->code, reading->function, &(struct decoded){.target = address});
}

static void read_function(struct code *code, struct function *function,
                          struct function_bounds bounds)
{
    struct pieces pieces = {{bounds}, 1};
    size_t instructions = 0;
    struct decoded decoded = {0};
    function->is_entry = !bounds.is_fragment;
    for (size_t i = 0; i < pieces.count; i++) {
        struct decoder decoder = decoder_for(code, pieces.items[i]);
        follow_addresses(decoder.code, decoder.address, note_used_address,
                         &(struct reading){code, function});
        while (decode_next(&decoder, &decoded)) {
            enum instruction_kind kind = decoded.instruction.kind;
            bool jumps = kind == INSTRUCTION_JUMP || kind == INSTRUCTION_CONDITIONAL_JUMP;
            instructions += kind != INSTRUCTION_LANDING_PAD;
            function->widens |= decoded.widens;
            function->has_jump_table |= kind == INSTRUCTION_INDIRECT_JUMP && !decoded.target;
            if (is_direct_branch(&decoded) && holds(bounds, decoded.target))
                APPEND(function->labels, decoded.target);
            if (decoded.target && !(jumps && stays_within(code, &pieces, decoded.target)))
                note_target(code, function, &decoded);
        }
        function->is_entry &= decoder.address == pieces.items[i].address + pieces.items[i].size;
    }
    function->is_bare_jump = instructions == 1 && function->callees.count == 1;
}

const struct function *function_numbered(struct code *code, size_t number)
{
    struct function_bounds bounds = function_bounds(&code->index, number);
    if (!bounds.size)
        return NULL;
    if (!code->functions[number]) {
        struct function *function = allocate(1, sizeof *function);
        code->functions[number] = function;
        *function = (struct function){number, bounds.address, bounds.size};
        read_function(code, function, bounds);
    }
    return code->functions[number];
}

static const struct function *function_around(struct code *code, uint64_t address)
{
    if (!bounds_around(code, address).size)
        return NULL;
    return function_numbered(code, function_number(&code->index, address));
}

const struct function *function_at(struct code *code, uint64_t address)
{
    if (bounds_around(code, address).address != address)
        return NULL;
    const struct function *function = function_around(code, address);
    return function && function->is_entry ? function : NULL;
}

const struct function *function_referring_to(struct code *code, const struct reference *reference)
{
    const struct function *function = function_around(code, reference->place);
    if (!function || !function_says(function, reference->text))
        return NULL;
    /* A fragment jumps back into the middle of its function. */
    for (size_t i = 0; !function->is_entry && i < function->callees.count; i++) {
        uint64_t target = function->callees.items[i];
        const struct function *whole = function_around(code, target);
        if (whole && whole->address != target && function_says(whole, reference->text))
            return whole;
    }
    return function;
}

function_list functions_with_text(struct code *code, const char *patterns)
{
    function_list found = {0};
    bool *is_listed = allocate(code->index.count + 1, sizeof *is_listed);
    EACH(reference, code->references) {
        if (!matches_any(patterns, '|', reference->text))
            continue;
        const struct function *function = function_referring_to(code, reference);
        if (function && !is_listed[function->number]) {
            is_listed[function->number] = true;
            APPEND(found, function);
        }
    }
    free(is_listed);
    return found;
}

function_list neighbouring_callers(struct code *code, const struct function *function)
{
    function_list callers = {0};
    for (size_t i = 0; i <= 2 * (size_t)NEIGHBOURS; i++) {
        const struct function *other = function_numbered(code, function->number + i - NEIGHBOURS);
        if (other && other != function && other->is_entry &&
            function_refers_to(other, function->address))
            APPEND(callers, other);
    }
    return callers;
}

void code_find_tables(struct code *code)
{
    for (size_t i = 0; !code->has_tables && i < code->elf->segment_count; i++) {
        const Elf64_Phdr *segment = &code->elf->segments[i];
        bool has_addresses = (segment->p_flags & PF_W) || code->elf->header->e_type == ET_EXEC;
        if (segment->p_type != PT_LOAD || !has_addresses)
            continue;
        uint64_t end = segment->p_vaddr + elf_at(code->elf, segment->p_vaddr).size;
        /* Only every SHORTEST_TABLE-th word is tested, since a table that is long enough must hold
         * one of those. */
        for (uint64_t at = round_up(segment->p_vaddr, WORD); at < end;
             at += SHORTEST_TABLE * (uint64_t)WORD) {
            if (is_code(code, at) || !is_code(code, code_word(code, at)))
                continue;
            uint64_t start = at;
            while (is_code(code, code_word(code, start - WORD)))
                start -= WORD;
            while (is_code(code, code_word(code, at)))
                at += WORD;
            if (at - start >= SHORTEST_TABLE * (uint64_t)WORD)
                APPEND(code->tables, (struct function_table){start, (at - start) / WORD});
        }
    }
    code->has_tables = true;
}

const struct function *table_function(struct code *code, const struct function_table *table,
                                      size_t slot)
{
    if (slot >= table->count)
        return NULL;
    return function_at(code, code_word(code, table->address + slot * WORD));
}
