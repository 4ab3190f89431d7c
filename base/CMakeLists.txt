share_with_runtime(arena.c text.c)
add_library(base STATIC arena.c heap.c map.c output.c sideline.c text.c)
target_link_libraries(base PUBLIC pthread)
