share_with_runtime(arena.c helper.c text.c)
add_library(base STATIC arena.c heap.c helper.c map.c output.c text.c)

add_unit_test(text_test.c base)
