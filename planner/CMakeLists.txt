set(decoder decoder_none.c)
if(IOLEDGER_HAS_DECODER)
  file(GLOB decoder CONFIGURE_DEPENDS ${CMAKE_SYSTEM_PROCESSOR}/*.c)
  # A program waits only so long for its plan, whatever kind of build this is.
  set_source_files_properties(${decoder} code.c PROPERTIES COMPILE_OPTIONS -O2)
endif()
layer_sources(searchers search.c)
add_library(planner STATIC ${decoder} ${searchers} code.c library_search.c prologues.c prediction.c search.c
  static_program.c system_calls.c)
target_link_libraries(planner PUBLIC job survey $<TARGET_NAME_IF_EXISTS:zydis>)
target_compile_definitions(planner PRIVATE IOLEDGER_HAS_DECODER=${IOLEDGER_HAS_DECODER})

add_unit_test(prediction_test.c planner)
