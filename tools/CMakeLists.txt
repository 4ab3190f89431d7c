set(public_commands run report check advise diff tune replay inspect cc top merge recover export jobs)

layer_tables(tables darshan layer_darshans tools/convert/darshan/records.h
             tools/convert/darshan/KEY.c)
add_part(tools USES library reduce replay resolv SOURCES ${tables}
         FOLDERS commands convert convert/darshan injecting render render/html replaying)
target_compile_definitions(tools PRIVATE IOLEDGER_HAS_DECODER=${IOLEDGER_HAS_DECODER}
                           IOLEDGER_SOURCE="${PROJECT_SOURCE_DIR}")
set_source_files_properties(render/html/page.c PROPERTIES OBJECT_DEPENDS
  "${CMAKE_CURRENT_SOURCE_DIR}/render/html/page.css;${CMAKE_CURRENT_SOURCE_DIR}/render/html/page.js")
if(IOLEDGER_FUZZERS)
  return()
endif()

add_executable(ioledger main.c)
target_link_libraries(ioledger tools)
# Each library that is loaded lengthens the start of every job.
target_link_options(ioledger PRIVATE LINKER:--as-needed)
add_dependencies(ioledger ioledger-replayer)
set_target_properties(ioledger PROPERTIES ENABLE_EXPORTS ON INSTALL_RPATH_USE_LINK_PATH ON
                      BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS ioledger DESTINATION bin)

if(MPI_C_FOUND)
  add_executable(ioledger-reduce mpi_reducer.c)
  target_link_libraries(ioledger-reduce tools MPI::MPI_C)
  set_target_properties(ioledger-reduce PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
                      BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS ioledger-reduce DESTINATION bin)
endif()

if(NOT CMAKE_CROSSCOMPILING)
  set(share ${PROJECT_BINARY_DIR}/share)
  file(MAKE_DIRECTORY ${share}/man/man1 ${share}/bash-completion/completions)
  add_custom_command(TARGET ioledger POST_BUILD
    COMMAND ioledger manual ioledger > ${share}/man/man1/ioledger.1
    COMMAND ioledger manual completion > ${share}/bash-completion/completions/ioledger)
  foreach(command ${public_commands})
    add_custom_command(TARGET ioledger POST_BUILD
      COMMAND ioledger manual ${command} > ${share}/man/man1/ioledger-${command}.1)
  endforeach()
  install(DIRECTORY ${share}/man ${share}/bash-completion DESTINATION share)
endif()
