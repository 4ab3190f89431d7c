# ioledger::ioledger links the profiler into a dynamically linked program, and ioledger::static
# into a fully static one.
get_filename_component(_ioledger_lib "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
set(_ioledger_keep "LINKER:--eh-frame-hdr,-u,ioledger_link_table")
if(NOT TARGET ioledger::ioledger)
  add_library(ioledger::ioledger INTERFACE IMPORTED)
  set_property(TARGET ioledger::ioledger PROPERTY INTERFACE_LINK_OPTIONS "${_ioledger_keep}"
    "${_ioledger_lib}/ioledger/table.o"
    "LINKER:--push-state,--no-as-needed,-Bdynamic,${_ioledger_lib}/libioledger.so,--pop-state"
    "LINKER:-rpath=${_ioledger_lib}")
  add_library(ioledger::static INTERFACE IMPORTED)
  set_property(TARGET ioledger::static PROPERTY INTERFACE_LINK_OPTIONS -static "${_ioledger_keep}"
    "${_ioledger_lib}/ioledger/static.o")
endif()
