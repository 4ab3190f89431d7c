#include "base/sys.h"
#include "base/unit_test.h"
#include "runtime/attach/decoder.h"
#include "runtime/attach/trampoline.h"
#include "survey/catalog.h"

#include <string.h>

typedef int int_function(int);

static struct page {
    _Alignas(16) uint8_t code[64];
    struct trampoline trampoline;
} * page;

static int hooked_calls;

static int wrapper(int argument)
{
    hooked_calls++;
    return ((int_function *)page->trampoline.original)(argument);
}

/* Returns the refusal, or NULL with the code patched. Padding follows it, as a linker leaves it. */
static const char *patch(const char *code, size_t size, size_t function_size)
{
    static int_function *const hook = wrapper;
    page = sys_map(NULL, sizeof *page, PROT_READ | PROT_WRITE | PROT_EXEC,
                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_nonnull(page);
    memset(page->code, 0x90, sizeof page->code);
    memcpy(page->code, code, size);
    ck_assert_int_eq(decoder_open(), OBSTACLE_NONE);
    const char *refusal = trampoline_build(&page->trampoline, page->code, function_size, &hook);
    if (!refusal)
        trampoline_connect(&page->trampoline, page->code);
    return refusal;
}

#define PATCH(code) patch(code, sizeof(code) - 1, sizeof(code) - 1)

static int call(int argument)
{
    int before = hooked_calls;
    int result = ((int_function *)page->code)(argument);
    ck_assert_int_eq(hooked_calls, before + 1);
    return result;
}

START_TEST(moved_instructions_still_do_their_work)
{
    /* test edi, edi; je +4; lea eax, [rdi + 1]; ret; mov eax, 9; ret */
    ck_assert(!PATCH("\x85\xff\x74\x04\x8d\x47\x01\xc3\xb8\x09\0\0\0\xc3") && call(0) == 9 &&
              call(4) == 5);
    /* mov eax, [rip + 1]; ret; and the number 7 */
    ck_assert(!patch("\x8b\x05\x01\0\0\0\xc3\x07\0\0\0", 11, 7) && call(0) == 7);
    /* call +3; inc eax; ret; mov eax, edi; ret */
    ck_assert(!PATCH("\xe8\x03\0\0\0\xff\xc0\xc3\x89\xf8\xc3") && call(20) == 21);
    /* endbr64; mov eax, edi; ret */
    ck_assert(!PATCH("\xf3\x0f\x1e\xfa\x89\xf8\xc3") && call(3) == 3 && page->code[0] == 0xf3);
}
END_TEST

START_TEST(what_is_not_provably_safe_is_refused)
{
    /* xor eax, eax; inc eax; dec edi; jne back to the inc; ret */
    ck_assert(strstr(PATCH("\x31\xc0\xff\xc0\xff\xcf\x75\xfa\xc3"), "branches into"));
    ck_assert(strstr(PATCH("\xb8\x01\0\0\0\x06\xc3"), "could not be decoded"));
    ck_assert(strstr(PATCH("\xcc\x01\0\0\0\xc3"), "breakpoint"));
    ck_assert(strstr(PATCH("\xff\xd7\x31\xc0\x90\xc3"), "cannot be moved"));
    /* mov eax, edi; ret; and the next function at once */
    ck_assert(strstr(patch("\x89\xf8\xc3\x31\xc0\xc3", 6, 3), "too short"));
}
END_TEST

START_TEST(the_catalog_finds_every_name_and_all_62_data_calls)
{
    unsigned data_calls = 0;
    for (enum name name = 0; name < NAMES; name++) {
        const char *text = catalog[name].name;
        ck_assert_uint_eq(catalog_find(text), name);
        ck_assert_uint_lt(strlen(text), sizeof((struct link_entry *)0)->name);
        data_calls += catalog[name].group == LAYER_MPIIO &&
                      (strstr(text, "read") || strstr(text, "write")) && strstr(text, "_File_");
    }
    ck_assert_uint_eq(data_calls, 62);
    ck_assert(catalog_find("MPI_File_open") == NAME_PMPI_File_open &&
              catalog_find("writer") == NAMES);
}
END_TEST

int main(void)
{
    return RUN_TESTS(moved_instructions_still_do_their_work, what_is_not_provably_safe_is_refused,
                     the_catalog_finds_every_name_and_all_62_data_calls);
}
