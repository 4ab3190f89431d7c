layer_sources(detectors detect.c)
set(sources catalog.c debug_file.c elf.c injection.c prologue.c plan.c python_layout.c survey.c
    unwind_rules.c ${detectors})
share_with_runtime(${sources})
add_library(survey STATIC ${sources} unwind_index.c)
target_link_libraries(survey PUBLIC records)
add_unit_test(catalog_test.c survey)
add_unit_test(survey_test.c survey)
