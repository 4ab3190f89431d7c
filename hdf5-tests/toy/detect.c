#include "survey/survey.h"

static void identify(struct presence *toy, const struct survey *survey, const struct elf *elf,
                     const char *soname)
{
    (void)elf;
    (void)soname;
    toy->is_present = survey_find(survey, NAME_toy_open) != NULL;
}

const struct detector toy_detector = {"libtoy", NAME_toy_open, identify,
                                      .likely_sonames = "libtoy*"};
