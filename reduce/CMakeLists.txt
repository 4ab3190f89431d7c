add_part(reduce USES model planner sampler supc++)
if(DW_LIBRARY AND DW_INCLUDE_DIR)
  target_compile_definitions(reduce PRIVATE IOLEDGER_HAS_LIBDW)
  target_include_directories(reduce PRIVATE ${DW_INCLUDE_DIR})
  # libdw is loaded at run time. Naming it here puts its directory on the command's RPATH.
  target_link_libraries(reduce PUBLIC ${DW_LIBRARY} ${CMAKE_DL_LIBS})
endif()
