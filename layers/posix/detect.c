#include "survey/survey.h"

static void identify(struct presence *posix, const struct survey *survey, const struct elf *elf,
                     const char *soname)
{
    (void)elf;
    posix->is_present = is_c_library(soname) || survey->is_fully_static;
}

const struct detector posix_detector = {"glibc", NAME_write, identify,
                                        .likely_sonames = "libaio* liburing*"};
