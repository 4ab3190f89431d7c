set(sources catalog.c debug_file.c elf.c survey.c)
share_with_runtime(${sources})
add_library(survey STATIC ${sources})
target_link_libraries(survey PUBLIC records)
