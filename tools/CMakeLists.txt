set(public_commands run report check advise diff tune inspect cc top merge export)
set(command_sources ${public_commands} collect manual)
list(TRANSFORM command_sources REPLACE "(.+)" "commands/\\1.c")

add_library(tools STATIC command.c environment.c launch.c ${command_sources}
  analysis/advice.c analysis/advice_hdf5.c analysis/advice_job.c analysis/advice_mpiio.c
  analysis/advice_requests.c analysis/binary.c analysis/heat.c analysis/hints.c analysis/ledger.c
  analysis/library_search.c analysis/obstacles.c analysis/pairing.c analysis/site_names.c
  analysis/analysis.c analysis/verdict.c analysis/verdict_files.c analysis/verdict_processes.c
  render/export_darshan.c render/export_trace.c render/html_charts.c format/json.c
  render/report_html.c render/report_json.c render/report_table.c render/report_text.c
  render/verdict_output.c format/words.c)
target_link_libraries(tools PUBLIC reduce survey m)
target_compile_definitions(tools PRIVATE IOLEDGER_HAS_DECODER=${IOLEDGER_HAS_DECODER}
                           IOLEDGER_SOURCE="${PROJECT_SOURCE_DIR}")
set_source_files_properties(render/report_html.c PROPERTIES OBJECT_DEPENDS
  "${CMAKE_CURRENT_SOURCE_DIR}/render/report.css;${CMAKE_CURRENT_SOURCE_DIR}/render/report.js")
if(DW_LIBRARY AND DW_INCLUDE_DIR)
  target_compile_definitions(tools PRIVATE IOLEDGER_HAS_LIBDW)
  target_include_directories(tools PRIVATE ${DW_INCLUDE_DIR})
  target_link_libraries(tools PUBLIC ${DW_LIBRARY})
endif()
add_unit_test(tools_test tools)
if(IOLEDGER_FUZZERS)
  return()
endif()

add_executable(ioledger main.c)
target_link_libraries(ioledger tools)
set_target_properties(ioledger PROPERTIES ENABLE_EXPORTS ON INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ioledger DESTINATION bin)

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
