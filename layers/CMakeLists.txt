set(survey_part attach/catalog.c attach/debug_file.c attach/elf.c attach/survey.c)
add_library(survey STATIC ${survey_part})
target_link_libraries(survey PUBLIC records)
if(IOLEDGER_FUZZERS)
  return()
endif()

# The runtime lives inside other people's programs. It must not need their stack protector or leave
# them without unwind tables. Vector loads of counters that were just stored would stall.
set(runtime_options -fasynchronous-unwind-tables -fno-stack-protector -U_FORTIFY_SOURCE -fno-plt
    -fno-lto -fno-tree-vectorize -ffunction-sections)

if(IOLEDGER_HAS_DECODER)
  set(decoder attach/decoder_zydis.c)
  set_source_files_properties(${decoder} PROPERTIES
    COMPILE_DEFINITIONS IOLEDGER_ZYDIS_LIBRARY="${ZYDIS_LIBRARY}"
    COMPILE_OPTIONS "-idirafter;${ZYDIS_INCLUDE_DIR}")
else()
  set(decoder attach/decoder_none.c)
endif()

add_library(runtime OBJECT ${RECORDS_FOR_RUNTIME} ${survey_part} ${decoder}
  attach/attach.c attach/entries.c attach/gates.S attach/hooks.c attach/imports.c
  attach/libraries.c attach/module.c attach/trampoline.c
  core/books.c core/files.c core/handles.c core/index.c core/lane.c core/paths.c core/runtime.c
  core/settings.c core/sites.c
  posix/bypasses.c posix/calls.c posix/data.c posix/descriptors.c posix/metadata.c posix/opening.c
  mpiio/calls.c mpiio/data.c mpiio/files.c mpiio/hints.c mpiio/requests.c mpiio/setup.c
  hdf5/calls.c hdf5/data.c hdf5/describe.c hdf5/labels.c hdf5/metadata.c hdf5/objects.c hdf5/sizes.c
  process/attachments.c process/calls.c process/children.c process/end.c process/witness.c)
target_compile_options(runtime PRIVATE ${runtime_options})

add_library(preload SHARED process/start.c $<TARGET_OBJECTS:runtime>)
target_compile_options(preload PRIVATE ${runtime_options})
target_link_options(preload PRIVATE -static-libgcc
  "LINKER:-z,initfirst,-z,now,-z,nodelete,--gc-sections,--exclude-libs,ALL")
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
  add_unit_test(attach_test survey attach/trampoline.c ${decoder})
endif()
add_custom_target(link_time ALL DEPENDS ${link_time_objects})
install(FILES ${link_time_objects} DESTINATION lib/ioledger)
