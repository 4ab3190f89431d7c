/* The layers, and sets of them.
 *
 * Everything here is generated from the rows of layers/layers.def, so that shared code need not
 * name a layer. POSIX is the bottom layer, and the others are called upper layers. */
#ifndef IOLEDGER_RECORDS_LAYERS_H
#define IOLEDGER_RECORDS_LAYERS_H

#include <stdbool.h>

enum layer {
#define LAYER(key, TAG, ...) LAYER_##TAG,
#include "layers/layers.def"
    LAYERS
};

/* The bottom layer calls no other, so as a caller its number stands for the program itself. */
#define NO_CALLER LAYER_POSIX

/* A bit for each layer. */
typedef unsigned layer_set;

#define ON(TAG) (1U << LAYER_##TAG)
#define ALL_LAYERS ((1U << LAYERS) - 1)
#define UPPER_LAYERS (ALL_LAYERS & ~ON(POSIX))

#define EACH_LAYER(name) for (enum layer name = 0; name < LAYERS; name++)
#define EACH_UPPER_LAYER(name) for (enum layer name = LAYER_POSIX + 1; name < LAYERS; name++)
#define EACH_LAYER_DOWNWARDS(name) for (enum layer name = LAYERS; name-- > 0;)

enum layer_trait {
    EVERY_LAYER = 0,
    ALWAYS_LISTED = 1 << 0, /* outputs name the layer even for a job that does not have it */
    BY_OFFSET = 1 << 1,     /* the layer's calls address a file as a run of bytes */
    CALLS_OTHERS = 1 << 2,  /* set for each layer whose row names layers below it */
    /* A call works on one file, so any other file that it opens is the library's own. */
    ONE_FILE_A_CALL = 1 << 3,
    REPLAYED = 1 << 4, /* its calls can be recorded and made again */
};

_Static_assert(LAYER_POSIX == 0 && LAYERS < 16, "POSIX comes first, and a set has room for all");
#define LAYER(key, TAG, title, below, traits)                                    \
    _Static_assert((below) < ON(TAG) && ((below) || LAYER_##TAG == LAYER_POSIX), \
                   #key " must call some layer, and come after those that it calls");
#include "layers/layers.def"

static inline bool has_layer(layer_set layers, enum layer layer)
{
    return layers & (1U << layer);
}

/* The layer of the set that is nearest to the application, or POSIX if the set is empty. */
static inline enum layer highest_layer(layer_set layers)
{
    EACH_LAYER_DOWNWARDS(layer) {
        if (has_layer(layers, layer))
            return layer;
    }
    return LAYER_POSIX;
}

/* Returns the layer's name as JSON keys and options spell it. */
static inline const char *layer_key(enum layer layer)
{
    static const char *const keys[] = {
#define LAYER(key, ...) #key,
#include "layers/layers.def"
    };
    return keys[layer];
}

/* Returns the layer's name as prose spells it. */
static inline const char *layer_title(enum layer layer)
{
    static const char *const titles[] = {
#define LAYER(key, TAG, title, ...) title,
#include "layers/layers.def"
    };
    return titles[layer];
}

/* Returns the layers that this layer may call directly. */
static inline layer_set layer_callees(enum layer layer)
{
    static const layer_set callees[] = {
#define LAYER(key, TAG, title, below, traits) below,
#include "layers/layers.def"
    };
    return callees[layer];
}

static inline layer_set layers_with(enum layer_trait trait)
{
    layer_set layers = 0;
#define LAYER(key, TAG, title, below, traits)                                                   \
    if (trait == EVERY_LAYER || (trait & (traits)) || ((trait & CALLS_OTHERS) && (below) != 0)) \
        layers |= ON(TAG);
#include "layers/layers.def"
    return layers;
}

/* Returns the layers that this layer's calls may reach, directly or through others. */
static inline layer_set layers_below(enum layer layer)
{
    layer_set below = layer_callees(layer);
    EACH_LAYER_DOWNWARDS(lower)
        below |= has_layer(below, lower) ? layer_callees(lower) : 0;
    return below;
}

#endif
