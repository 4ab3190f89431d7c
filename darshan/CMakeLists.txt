layer_tables(tables modules darshan_layers darshan/modules.h darshan/KEY.c)
add_part(darshan USES records m SOURCES ${tables})
