# What the runtime uses too: no heap and no libc I/O.
set(runtime_part base/arena.c base/text.c clock.c job.c job_collector.c spool.c)
list(TRANSFORM runtime_part PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(RECORDS_FOR_RUNTIME ${runtime_part} PARENT_SCOPE)

add_library(records STATIC ${runtime_part} base/heap.c base/map.c base/output.c codec.c log_read.c
            log_write.c schema.c spool_reader.c)
target_link_libraries(records PUBLIC ZLIB::ZLIB)

add_unit_test(records_test records)
