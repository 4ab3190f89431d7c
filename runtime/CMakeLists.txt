# The runtime lives inside other people's programs. It must not need their stack protector or leave
# them without unwind tables. Vector loads of counters that were just stored would stall.
set(runtime_options -fasynchronous-unwind-tables -fno-stack-protector -U_FORTIFY_SOURCE -fno-plt
    -fno-lto -ftls-model=initial-exec -fno-tree-vectorize -ffunction-sections)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  list(APPEND runtime_options -mbranch-protection=bti)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  # GCC would fill and copy structures with `rep` instructions, which are slow to start.
  list(APPEND runtime_options -mstringop-strategy=vector_loop)
endif()

set(processor attach/${CMAKE_SYSTEM_PROCESSOR})
get_property(shared_sources GLOBAL PROPERTY SHARED_WITH_RUNTIME)
layer_sources(wrappers runtime/*.c)
file(GLOB hints CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/hints/runtime/*.c)
add_library(runtime OBJECT ${shared_sources} ${wrappers} ${hints} ${processor}/trampoline.c
  attach/attach.c attach/entries.c attach/plans.c attach/gates.S attach/hooks.c attach/imports.c attach/libraries.c attach/module.c
  attach/loader_lock.c attach/unwind.c ../base/runtime_strings.c
  core/counters.c core/collectives.c core/directories.c core/files.c core/generations.c core/handles.c core/helper_threads.c core/index.c
  core/inodes.c core/live_totals.c core/merge_rules.c core/thread.c core/page_faults.c core/paths.c core/recent_datasets.c core/recorder.c
  core/regions.c core/requests.c core/runtime.c core/python.c core/settings.c core/sites.c core/stacks.c
  core/thread_stack.c core/waits.c
  process/attachments.c process/calls.c process/children.c process/end.c process/slurm.c
  process/kernel_counts.c process/sandbox.c process/system_calls.c)
# The compiler must not turn their loops into calls of themselves.
set_source_files_properties(../base/runtime_strings.c PROPERTIES COMPILE_OPTIONS
  "-ffreestanding;$<$<C_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns>")
target_include_directories(runtime PRIVATE ${processor})
target_compile_definitions(runtime PRIVATE IOLEDGER_HAS_DECODER=${IOLEDGER_HAS_DECODER})
target_compile_options(runtime PRIVATE ${runtime_options})

add_unit_test(core/handles_test.c base core/handles.c)
add_unit_test(core/index_test.c base core/index.c)

add_library(preload SHARED process/start.c $<TARGET_OBJECTS:runtime>)
target_compile_options(preload PRIVATE ${runtime_options})
target_link_options(preload PRIVATE
  "LINKER:-z,initfirst,-z,now,-z,norelro,-z,nodelete,--gc-sections,--exclude-libs,ALL")
set_target_properties(preload PROPERTIES OUTPUT_NAME ioledger)
install(TARGETS preload DESTINATION lib)

# The link-time route: a table of addresses for any program, and a whole runtime for a static one.
set(link_time ${PROJECT_BINARY_DIR}/lib/ioledger)
file(MAKE_DIRECTORY ${link_time})
add_library(link_table OBJECT attach/link_table.c)
add_custom_command(OUTPUT ${link_time}/table.o
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:link_table> ${link_time}/table.o
  DEPENDS link_table $<TARGET_OBJECTS:link_table>)
set(link_time_objects ${link_time}/table.o)

if(IOLEDGER_HAS_DECODER)
  add_library(static_start OBJECT process/start.c attach/link_table.c)
  target_compile_definitions(static_start PRIVATE IOLEDGER_STATIC
    IOLEDGER_COMMAND="${CMAKE_INSTALL_PREFIX}/bin/ioledger")
  target_compile_options(static_start PRIVATE ${runtime_options})
  add_custom_command(OUTPUT ${link_time}/static.o
    COMMAND ${CMAKE_LINKER} -r -o ${link_time}/static.o $<TARGET_OBJECTS:static_start>
            $<TARGET_OBJECTS:runtime>
    COMMAND ${CMAKE_OBJCOPY} --keep-global-symbol=ioledger_link_table ${link_time}/static.o
    DEPENDS runtime static_start $<TARGET_OBJECTS:static_start> $<TARGET_OBJECTS:runtime>
    COMMAND_EXPAND_LISTS)
  list(APPEND link_time_objects ${link_time}/static.o)
  add_unit_test(${processor}/trampoline_test.c planner ${processor}/trampoline.c)
endif()

# The runtime that `ioledger inject` loads into a static program. It uses no library at all.
if(IOLEDGER_HAS_DECODER AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_library(injected MODULE process/start.c process/injected.c $<TARGET_OBJECTS:runtime>)
  target_compile_definitions(injected PRIVATE IOLEDGER_STATIC IOLEDGER_INJECTED)
  target_compile_options(injected PRIVATE ${runtime_options})
  target_link_options(injected PRIVATE -nostdlib
    "LINKER:-e,handover,-Bsymbolic,-z,defs,-z,now,-z,norelro,--gc-sections")
  target_link_libraries(injected PRIVATE gcc)
  set_target_properties(injected PROPERTIES OUTPUT_NAME ioledger SUFFIX .injected
                        LIBRARY_OUTPUT_DIRECTORY ${link_time})
  add_dependencies(preload injected)
  install(TARGETS injected DESTINATION lib/ioledger)
endif()
add_custom_target(link_time ALL DEPENDS ${link_time_objects})
install(FILES ${link_time_objects} DESTINATION lib/ioledger)
