share_with_runtime(busy.c clock.c packed_row.c recording.c spool.c stripes.c system_paths.c)
add_library(records STATIC busy.c clock.c codec.c compression.c digest.c format_1.c layout.c log.c
            log_read.c log_write.c packed_row.c recording.c recording_reader.c row_check.c
            schema.c spool.c spool_reader.c stripes.c system_paths.c translation.c words.c)
target_link_libraries(records PUBLIC base ZLIB::ZLIB pthread)

add_unit_test(compression_test.c records)
add_unit_test(log_test.c records)
add_unit_test(records_test.c records)
add_unit_test(spool_test.c records)
add_unit_test(stripes_test.c records)
add_unit_test(words_test.c records)
