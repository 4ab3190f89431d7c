#include "survey/unwind_index.h"

#include <string.h>

/* How an entry of .eh_frame begins. */
struct entry_start {
    uint32_t size;        /* of what follows this member; 0 ends the section */
    uint32_t common_part; /* 0 in a common information entry, which is for no one function */
    int32_t function;     /* from this member's own address */
};

static bool is_in_code(const struct elf *elf, uint64_t address)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
            address - segment->p_vaddr < segment->p_filesz)
            return true;
    }
    return false;
}

void list_unwind_entries(unwind_entries *entries, const struct elf *elf, uint64_t bias)
{
    struct span section = elf_section(elf, ".eh_frame");
    uint64_t address = section.size ? elf_address_of(elf, section.bytes) : 0;
    struct entry_start start;
    for (size_t at = 0; at + sizeof start <= section.size; at += sizeof start.size + start.size) {
        memcpy(&start, section.bytes + at, sizeof start);
        uint64_t function =
            address + at + offsetof(struct entry_start, function) + (uint64_t)start.function;
        if (start.size && start.common_part && is_in_code(elf, function))
            APPEND(*entries, (struct unwind_entry){bias + function, bias + address + at});
    }
}

static int by_function(const void *a, const void *b)
{
    return order_of(((const struct unwind_entry *)a)->function,
                    ((const struct unwind_entry *)b)->function);
}

static void append_number(byte_array *index, uint64_t number)
{
    append_bytes(index, &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
}

byte_array make_unwind_index(unwind_entries entries, uint64_t address)
{
    byte_array index = {0};
    SORT(entries, by_function);
    append_bytes(&index, USUAL_UNWIND_HEADING, sizeof USUAL_UNWIND_HEADING - 1);
    append_number(&index, entries.count ? entries.items->entry - (address + index.count) : 0);
    append_number(&index, entries.count);
    EACH(entry, entries) {
        append_number(&index, entry->function - address);
        append_number(&index, entry->entry - address);
    }
    return index;
}
