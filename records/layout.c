#include "records/layout.h"

#include "records/spool_format.h"

#define SPELLING_OF(number) #number

const char our_layout[] =
#define LAYER(key, ...) "@layer:" #key " "
#include "layers/layers.def"
#define TABLE(table, ...) "@table:" #table " "
#define EXTENSION(table, TAG, base, ...) "@table:" #table ":" #base " "
#define ONE(field, name, unit, ...) name ":" #unit " "
#define PAIR(field, reading, writing, unit, ...) reading ":" #unit " " writing ":" #unit " "
#define SERIES(field, first, second, length, unit, ...) \
    first ":" #unit ":" SPELLING_OF(length) " " second ":" #unit ":" SPELLING_OF(length) " "
#define BY_LAYER(field, reading, writing, unit, ...) reading ":" #unit ":" writing " "
#include "records/tables.def"
    ;

_Static_assert(sizeof our_layout < SPOOL_LONGEST_TEXT, "a spool holds the layout as one text");

const unsigned our_layout_size = sizeof our_layout;
