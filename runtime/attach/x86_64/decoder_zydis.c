#include "runtime/attach/decoder.h"

#include "base/sys.h"
#include "base/text.h"
#include "survey/elf.h"

#include <Zydis/Decoder.h>

/* The library, with room behind it for its writable segment to move to its address. */
__asm__(".pushsection .data.ioledger_zydis,\"aw\"\n.balign 4096\n"
        "zydis_start: .incbin \"" IOLEDGER_ZYDIS_LIBRARY "\"\n"
        "zydis_end: .skip 16384\n.balign 4096\n"
        "zydis_room_end:\n.popsection");
extern uint8_t zydis_start[] __attribute__((visibility("hidden")));
extern uint8_t zydis_end[] __attribute__((visibility("hidden")));
extern uint8_t zydis_room_end[] __attribute__((visibility("hidden")));

enum {
    PAGE = 4096,
};

static ZydisDecoder decoder;
static __typeof__(ZydisDecoderDecodeInstruction) *decode_instruction;
static struct span read_only_part;

static void trap(void)
{
    __builtin_trap();
}

/* Beyond these, Zydis imports only what reports a failed assertion. */
static uintptr_t import_address(const char *name)
{
    return same_text(name, "memcpy")    ? (uintptr_t)memcpy
           : same_text(name, "memmove") ? (uintptr_t)memmove
           : same_text(name, "memset")  ? (uintptr_t)memset
           : same_text(name, "strlen")  ? (uintptr_t)strlen
                                        : (uintptr_t)trap;
}

static bool relocate(struct span table, struct elf_symbols symbols)
{
    const Elf64_Rela *relocations = (const Elf64_Rela *)table.bytes;
    for (size_t i = 0; i < table.size / sizeof *relocations; i++) {
        const Elf64_Sym *symbol = &symbols.items[ELF64_R_SYM(relocations[i].r_info)];
        uint64_t type = ELF64_R_TYPE(relocations[i].r_info);
        uintptr_t value = (uintptr_t)zydis_start + symbol->st_value;
        if (type != R_X86_64_RELATIVE && type != R_X86_64_64 && type != R_X86_64_GLOB_DAT &&
            type != R_X86_64_JUMP_SLOT)
            return false;
        if (type != R_X86_64_RELATIVE && symbol->st_shndx == SHN_UNDEF)
            value = import_address(span_string(symbols.names, symbol->st_name));
        value += (uintptr_t)relocations[i].r_addend;
        memcpy(zydis_start + relocations[i].r_offset, &value, sizeof value);
    }
    return true;
}

static uintptr_t export_address(struct elf_symbols symbols, const char *name)
{
    for (size_t i = 0; i < symbols.count; i++) {
        if (same_text(span_string(symbols.names, symbols.items[i].st_name), name))
            return (uintptr_t)zydis_start + symbols.items[i].st_value;
    }
    return 0;
}

/* Turns the file into its image, in given. The tables that linking needs do not move. */
static enum obstacle lay_out(const struct elf *elf)
{
    for (size_t i = elf->segment_count; i-- > 0;) {
        const Elf64_Phdr *segment = &elf->segments[i];
        uint8_t *start = zydis_start + segment->p_vaddr;
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_vaddr + segment->p_memsz > (size_t)(zydis_room_end - zydis_start) ||
            (!(segment->p_flags & PF_W) && segment->p_vaddr != segment->p_offset))
            return OBSTACLE_NO_DECODER;
        if (segment->p_flags & PF_W) {
            memmove(start, zydis_start + segment->p_offset, segment->p_filesz);
            memset(start + segment->p_filesz, 0, segment->p_memsz - segment->p_filesz);
            read_only_part = (struct span){zydis_start, segment->p_vaddr / PAGE * PAGE};
        } else if ((segment->p_flags & PF_X) &&
                   SYS(mprotect, start, round_up(segment->p_memsz, PAGE), PROT_READ | PROT_EXEC)) {
            return OBSTACLE_CODE_READ_ONLY;
        }
    }
    return OBSTACLE_NONE;
}

static enum obstacle link_zydis(void)
{
    struct elf elf;
    if (elf_parse(&elf, (struct span){zydis_start, (size_t)(zydis_end - zydis_start)}) !=
            ELF_SOUND ||
        elf_section(&elf, ".relr.dyn").size)
        return OBSTACLE_NO_DECODER;
    struct elf_symbols symbols = elf_symbols(&elf, SHT_DYNSYM);
    struct span data = elf_section(&elf, ".rela.dyn");
    struct span calls = elf_section(&elf, ".rela.plt");
    enum obstacle obstacle = lay_out(&elf);
    if (obstacle)
        return obstacle;

    __typeof__(ZydisDecoderInit) *start = (void *)export_address(symbols, "ZydisDecoderInit");
    __typeof__(ZydisDecoderEnableMode) *enable =
        (void *)export_address(symbols, "ZydisDecoderEnableMode");
    decode_instruction = (void *)export_address(symbols, "ZydisDecoderDecodeInstruction");
    bool is_ready =
        start && enable && decode_instruction && relocate(data, symbols) &&
        relocate(calls, symbols) &&
        ZYAN_SUCCESS(start(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64)) &&
        ZYAN_SUCCESS(enable(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE));
    return is_ready ? OBSTACLE_NONE : OBSTACLE_NO_DECODER;
}

enum obstacle decoder_open(void)
{
    static enum obstacle obstacle = OBSTACLES;
    if (obstacle == OBSTACLES)
        obstacle = link_zydis();
    return obstacle;
}

void decoder_rest(void)
{
    /* Nothing there was written, so the pages come back from the file when they are needed. */
    SYS(madvise, read_only_part.bytes, read_only_part.size, MADV_DONTNEED);
}

static enum instruction_kind branch_kind(const ZydisDecodedInstruction *decoded)
{
    if (decoded->mnemonic == ZYDIS_MNEMONIC_CALL)
        return INSTRUCTION_CALL;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_JMP)
        return INSTRUCTION_JUMP;
    unsigned family = decoded->opcode & 0xf0U;
    return family == 0x70 || family == 0x80 ? INSTRUCTION_CONDITIONAL_JUMP
                                            : INSTRUCTION_OTHER_BRANCH;
}

bool decode(const uint8_t *code, size_t size, struct instruction *instruction)
{
    ZydisDecodedInstruction decoded;
    if (!ZYAN_SUCCESS(decode_instruction(&decoder, NULL, code, size, &decoded)))
        return false;
    *instruction = (struct instruction){.length = decoded.length};
    if (decoded.raw.imm[0].is_relative) {
        instruction->kind = branch_kind(&decoded);
        instruction->condition = decoded.opcode & 0x0fU;
        instruction->distance = decoded.raw.imm[0].value.s;
    } else if (decoded.mnemonic == ZYDIS_MNEMONIC_CALL) {
        instruction->kind = INSTRUCTION_INDIRECT_CALL;
    } else if (decoded.mnemonic == ZYDIS_MNEMONIC_RET) {
        instruction->kind = INSTRUCTION_RETURN;
    } else if (decoded.mnemonic == ZYDIS_MNEMONIC_NOP || decoded.mnemonic == ZYDIS_MNEMONIC_INT3) {
        instruction->kind = INSTRUCTION_PADDING;
    } else if ((decoded.attributes & ZYDIS_ATTRIB_HAS_MODRM) && decoded.raw.modrm.mod == 0 &&
               decoded.raw.modrm.rm == 5) {
        instruction->kind = INSTRUCTION_RELATIVE_OPERAND;
        instruction->displacement_at = decoded.raw.disp.offset;
        instruction->distance = decoded.raw.disp.value;
    }
    return true;
}
