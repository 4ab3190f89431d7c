#include "survey/unwind_rules.h"

#include "base/sys.h"

#include <stdatomic.h>
#include <string.h>

enum {
    MOST_REMEMBERED = 4,
    LONG_ENTRY = 512,    /* bytes of instructions */
    SORTED_TABLE = 0x3b, /* DW_EH_PE_datarel | DW_EH_PE_sdata4 */
};

/* DWARF's DW_CFA_ codes. The last three carry an operand in their low bits. */
enum frame_instruction {
    NOTHING = 0x00,
    ADVANCE_1 = 0x02,
    ADVANCE_2 = 0x03,
    ADVANCE_4 = 0x04,
    SAVED_EXTENDED = 0x05,
    RESTORE_EXTENDED = 0x06,
    UNDEFINED = 0x07,
    SAME_VALUE = 0x08,
    IN_REGISTER = 0x09,
    REMEMBER = 0x0a,
    RECALL = 0x0b,
    BASE_AND_OFFSET = 0x0c,
    BASE = 0x0d,
    OFFSET = 0x0e,
    SAVED_SIGNED = 0x11,
    TOGGLE_SIGNING = 0x2d,
    ARGUMENTS_SIZE = 0x2e,
    ADVANCE = 0x40,
    SAVED = 0x80,
    RESTORE = 0xc0,
};

/* The state of the interpreter of DWARF's call frame instructions. */
struct machine {
    const uint8_t *at;
    uintptr_t location;
    uint64_t code_unit;
    int64_t data_unit;
    uint64_t return_register;
    struct unwind_rules rules;
    struct unwind_rules initial;
    struct unwind_rules remembered[MOST_REMEMBERED];
    unsigned depth;
};

static uint64_t take(const uint8_t **at, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, *at, size);
    *at += size;
    return value;
}

/* Reads a LEB128 number. */
static uint64_t take_leb128(const uint8_t **at, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 57; shift += 7) {
        uint8_t byte = *(*at)++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed && byte >= 0x40 ? value | UINT64_MAX << shift << 7 : value;
    }
    return value;
}

static size_t pointer_size(uint8_t encoding)
{
    switch (encoding & 7) {
    case 2: /* DW_EH_PE_udata2 */
        return 2;
    case 3: /* DW_EH_PE_udata4 */
        return 4;
    default:
        return 8;
    }
}

static void set_place(struct machine *machine, uint64_t number, int64_t place)
{
    if (number == DWARF_FRAME_POINTER)
        machine->rules.frame_pointer = place;
    if (number == machine->return_register)
        machine->rules.return_address = place;
}

static void restore(struct machine *machine, uint64_t number)
{
    set_place(machine, number,
              number == DWARF_FRAME_POINTER ? machine->initial.frame_pointer
                                            : machine->initial.return_address);
}

/* Carries out one instruction. False if it is one that this unwinder cannot follow. */
static bool execute_instruction(struct machine *machine)
{
    const uint8_t **at = &machine->at;
    uint8_t byte = *(*at)++;
    enum frame_instruction instruction = byte >= ADVANCE ? byte & RESTORE : byte;
    uint64_t operand = byte & ~(unsigned)RESTORE;
    switch (instruction) {
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        operand = take(at, (size_t)1 << (instruction - ADVANCE_1));
        __attribute__((fallthrough));
    case ADVANCE:
        machine->location += operand * machine->code_unit;
        return true;
    case SAVED_EXTENDED:
    case SAVED_SIGNED:
        operand = take_leb128(at, false);
        __attribute__((fallthrough));
    case SAVED:
        set_place(machine, operand,
                  (int64_t)take_leb128(at, instruction == SAVED_SIGNED) * machine->data_unit);
        return true;
    case RESTORE_EXTENDED:
        operand = take_leb128(at, false);
        __attribute__((fallthrough));
    case RESTORE:
        restore(machine, operand);
        return true;
    case UNDEFINED:
    case SAME_VALUE:
        operand = take_leb128(at, false);
        set_place(machine, operand, 0);
        machine->rules.is_first |= instruction == UNDEFINED && operand == machine->return_register;
        return true;
    case IN_REGISTER:
        set_place(machine, take_leb128(at, false), 0);
        take_leb128(at, false);
        return true;
    case BASE:
    case BASE_AND_OFFSET:
        machine->rules.base = take_leb128(at, false);
        if (instruction == BASE)
            return true;
        __attribute__((fallthrough));
    case OFFSET:
        machine->rules.offset = (int64_t)take_leb128(at, false);
        return true;
    case REMEMBER:
        machine->remembered[machine->depth % MOST_REMEMBERED] = machine->rules;
        return machine->depth++ < MOST_REMEMBERED;
    case RECALL:
        machine->rules = machine->remembered[(machine->depth - 1) % MOST_REMEMBERED];
        return machine->depth-- > 0;
    case ARGUMENTS_SIZE:
        take_leb128(at, false);
        return true;
    case NOTHING:
    case TOGGLE_SIGNING:
        return true;
    }
    return false;
}

static bool run(struct machine *machine, const uint8_t *end, uintptr_t address)
{
    while (machine->at < end && machine->location <= address) {
        if (!execute_instruction(machine))
            return false;
    }
    return true;
}

/* Runs a common information entry (CIE), which many functions' entries share. Returns the size of
 * the addresses in those entries, or 0 if it is not understood. */
static size_t run_common_entry(struct machine *machine, const uint8_t *at)
{
    size_t length = take(&at, sizeof(uint32_t));
    const uint8_t *end = at + length;
    const char *letter = (const char *)at + sizeof(uint32_t) + 1;
    size_t size = sizeof(uintptr_t);
    if (*letter != 'z')
        return 0;
    at = (const uint8_t *)letter + strlen(letter) + 1;
    machine->code_unit = take_leb128(&at, false);
    machine->data_unit = (int64_t)take_leb128(&at, true);
    machine->return_register = take_leb128(&at, false);
    length = take_leb128(&at, false);
    machine->at = at + length;
    for (letter++; *letter; letter++) {
        if (*letter == 'R')
            size = pointer_size(*at++);
        else if (*letter == 'P')
            at += 1 + pointer_size(*at);
        else if (*letter == 'L')
            at++;
        else if (*letter != 'B')
            return 0;
    }
    bool is_understood = run(machine, end, UINTPTR_MAX);
    machine->initial = machine->rules;
    return is_understood ? size : 0;
}

/* The entry of the last function that starts at or before the address, or NULL. */
static const uint8_t *find_entry(const void *index, uintptr_t address, uintptr_t *start)
{
    const struct {
        uint8_t version, frames_encoding, count_encoding, table_encoding;
        int32_t frames;
        uint32_t count;
        struct {
            int32_t start, entry;
        } table[];
    } *header = index;
    if (!header || header->table_encoding != SORTED_TABLE ||
        pointer_size(header->frames_encoding) != 4 || pointer_size(header->count_encoding) != 4)
        return NULL;
    size_t low = 0;
    for (size_t high = header->count; low < high;) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)header + (uintptr_t)header->table[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return NULL;
    *start = (uintptr_t)header + (uintptr_t)header->table[low - 1].start;
    return (const uint8_t *)header + header->table[low - 1].entry;
}

/* Where the last run through a long entry stopped. A long function may have thousands of call
 * sites, which are met in order, and the run for each can go on from the one before. */
struct bookmark {
    atomic_flag is_in_use; /* by a thread or a signal handler; any other then does without */
    unsigned unloads;      /* as that count was then */
    const uint8_t *end;    /* of the entry */
    uintptr_t start;       /* of the function */
    uintptr_t address;
    struct machine machine;
};

static atomic_uint unloads;

void unwind_rules_note_unload(void)
{
    unloads++;
}

/* Like run(), for a machine at the start of a function's long entry. */
static bool run_from_bookmark(struct machine *machine, const uint8_t *end, uintptr_t address)
{
    static struct bookmark bookmarks[7];
    struct bookmark *bookmark = &bookmarks[(uintptr_t)end % COUNT_OF(bookmarks)];
    uintptr_t start = machine->location;
    if (atomic_flag_test_and_set(&bookmark->is_in_use))
        return run(machine, end, address);
    if (bookmark->unloads == unloads && bookmark->end == end && bookmark->start == start &&
        bookmark->address <= address)
        *machine = bookmark->machine;
    bool is_understood = run(machine, end, address);
    bookmark->end = is_understood ? end : NULL;
    bookmark->unloads = unloads;
    bookmark->start = start;
    bookmark->address = address;
    bookmark->machine = *machine;
    atomic_flag_clear(&bookmark->is_in_use);
    return is_understood;
}

bool unwind_rules_at(const void *index, uintptr_t address, struct unwind_rules *rules)
{
    uintptr_t start = 0;
    const uint8_t *at = find_entry(index, address, &start);
    if (!at)
        return false;
    size_t length = take(&at, sizeof(uint32_t));
    const uint8_t *end = at + length;
    size_t back = take(&at, sizeof(uint32_t)) + sizeof(uint32_t);
    struct machine machine = {0};
    if (length == UINT32_MAX) /* the 64-bit format */
        return false;
    size_t size = run_common_entry(&machine, at - back);
    if (!size)
        return false;
    at += size;
    uint64_t function_size = take(&at, size);
    if (address - start >= function_size)
        return false;
    length = take_leb128(&at, false);
    machine.at = at + length;
    machine.location = start;
    bool is_understood = end - machine.at > LONG_ENTRY ? run_from_bookmark(&machine, end, address)
                                                       : run(&machine, end, address);
    *rules = machine.rules;
    return is_understood;
}
