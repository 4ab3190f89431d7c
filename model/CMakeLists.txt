layer_tables(tables model layer_models model/layer.h layers/KEY/model.c)
add_part(model USES darshan job survey m SOURCES ${tables})
