/* Recognising the POSIX layer, which is glibc itself or a fully static program that contains it. A
 * Go program makes its system calls without libc, and so is noted as one that cannot be hooked. */
#include "base/text.h"
#include "survey/survey.h"

static void identify(struct presence *posix, const struct survey *survey, const struct elf *elf,
                     const char *soname)
{
    bool is_go = survey->is_program && elf_section(elf, ".go.buildinfo").size;
    bool has_symbols = survey->is_relinked || survey_find(survey, NAME_write);
    posix->is_present = is_c_library(soname) || (survey->is_fully_static && has_symbols) || is_go;
    if (is_go) {
        TEXT_SET(posix->library, "Go's runtime");
        posix->obstacle = OBSTACLE_GO;
    }
}

static bool is_hidden(struct presence *posix, const struct elf *elf)
{
    (void)posix;
    return !elf_segment(elf, PT_INTERP);
}

const struct detector posix_detector = {
    .library = "glibc",
    .telling_name = NAME_write,
    .identify = identify,
    .is_hidden = is_hidden,
    .likely_sonames = "libaio* liburing*",
    .telling_export = "io_uring_queue_init", /* of a liburing that was linked into the library */
    .family_sonames = "libstdc++* libc++* libgcc_s* libgfortran* libifcore* libflang* libnvf.* "
                      "libgomp* libomp.* libiomp* libz.* libbz2* liblzma* libzstd* libfmt* "
                      "libboost_iostreams* libpython* libaio* liburing*",
    .family_functions = "std::* __gnu_cxx::* fmt::* __libc_* _start start_thread *clone3 __clone "
                        "GOMP_* gomp_* __kmp*",
};
