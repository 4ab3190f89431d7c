find_package(ZLIB REQUIRED)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT IOLEDGER_WITHOUT_ZYDIS)
  find_file(ZYDIS_LIBRARY libZydis.so PATH_SUFFIXES lib/${CMAKE_LIBRARY_ARCHITECTURE} lib64 lib
            DOC "Zydis 4 as a shared library, which the runtime embeds")
  find_path(ZYDIS_INCLUDE_DIR Zydis/Decoder.h)
  if(NOT ZYDIS_LIBRARY OR NOT ZYDIS_INCLUDE_DIR)
    message(FATAL_ERROR
      "Zydis 4 was not found as a shared library. Install it (Debian and Ubuntu: libzydis-dev "
      "libzycore-dev), name its prefix in CMAKE_PREFIX_PATH, or use the binary package. "
      "-DIOLEDGER_WITHOUT_ZYDIS=ON builds without it, and loses static layers and stdio.")
  endif()
  set(IOLEDGER_HAS_DECODER 1)
else()
  message(WARNING "This build has only the import route. It will not see statically linked HDF5 "
                  "or MPI, fully static programs or stdio; `ioledger check` will say when they occur.")
  set(IOLEDGER_HAS_DECODER 0)
endif()

if(NOT CMAKE_CROSSCOMPILING)
  find_library(DW_LIBRARY dw)
  find_path(DW_INCLUDE_DIR elfutils/libdw.h)
  find_program(MPI_C_COMPILER NAMES mpicc.mpich mpicc)
  find_package(MPI QUIET COMPONENTS C)
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(CHECK QUIET IMPORTED_TARGET check)
  endif()
endif()
if(NOT DW_LIBRARY OR NOT DW_INCLUDE_DIR)
  message(STATUS "Without elfutils' libdw, call sites will have symbols but no files and lines")
endif()
if(NOT MPI_C_FOUND)
  message(STATUS "Without MPI, ioledger-reduce is not built; nothing else needs one")
endif()
if(NOT CHECK_FOUND)
  message(STATUS "Without Check, the unit tests are not built")
endif()

# add_unit_test(NAME LIBRARY [SOURCES...]): a Check program beside the module that it tests.
function(add_unit_test stem library)
  get_filename_component(name ${stem} NAME)
  if(CHECK_FOUND AND NOT IOLEDGER_FUZZERS)
    add_executable(${name} ${stem}.c ${ARGN})
    target_link_libraries(${name} ${library} PkgConfig::CHECK)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_test(NAME ${name} COMMAND ${name})
  endif()
endfunction()
