share_with_runtime(arena.c helper.c seccomp.c text.c)
add_library(base STATIC arena.c heap.c helper.c map.c output.c parallel.c seccomp.c sort.c text.c)
target_link_libraries(base PUBLIC pthread)

add_unit_test(text_test.c base)
add_unit_test(parallel_test.c base)
add_unit_test(map_test.c base)
add_unit_test(seccomp_test.c base)
add_unit_test(sort_test.c base)
