share_with_runtime(clock.c layout.c spool.c)
add_library(records STATIC clock.c codec.c format_1.c layout.c log_read.c log_write.c schema.c
            spool.c spool_reader.c translation.c)
target_link_libraries(records PUBLIC base ZLIB::ZLIB)

add_unit_test(records_test records)
