/* What HDF5's rules share. Most of them look at one dataset's use in one direction. */
#ifndef IOLEDGER_HDF5_ADVISE_RULES_H
#define IOLEDGER_HDF5_ADVISE_RULES_H

#include "advise/layer.h"
#include "hints/hdf5.h"
#include "layers/hdf5/model.h"
#include "model/shapes.h"

/* A dataset's use in one direction. */
struct dataset_use {
    const struct subject *subject;
    const struct hdf5_dataset_row *row;
    const char *name;
    enum direction direction;
    uint64_t calls;
    uint64_t asked;      /* bytes, at the size of the file's type */
    uint64_t time;       /* with the closes that finish its writes */
    uint64_t whole_time; /* in both directions, as the times of filters and conversion are */
    uint64_t element;    /* its size */
    struct shape shape;
    struct shape box; /* around a typical selection; of rank 0 if either is not known */
    /* With its share, by bytes, of what the file's flushes and close did for filtered datasets. */
    uint64_t filter_time;
    uint64_t packed; /* the bytes that went below */
};

/* The most expensive site of the use. It is looked up only for a finding, since a file may have a
 * million datasets. */
static inline const struct site *site_of_use(const struct dataset_use *use)
{
    return data_site(use->subject, use->name, use->direction);
}

/* The time of its data calls that went neither below nor to filters and conversion, or 0. */
uint64_t time_on_selections(const struct dataset_use *use);

enum {
    WASTE = 4, /* times what the program asked for */
    WORTH_SAVING = 4 << 20,
    LEAST_WASTE = 64 << 10, /* in one file, for the sum over many to count */
};

/* Of a pair of counters, what the use caused: writes may load chunks as well as store them. */
uint64_t caused(const struct dataset_use *use, const uint64_t pair[DIRECTIONS]);

/* The raw data that HDF5 moved for the use, leaving out fill values. */
uint64_t bytes_moved(const struct dataset_use *use);

/* A chunk that is shaped like the use's typical selection, and has at least so many bytes. */
struct shape better_chunk(const struct dataset_use *use, uint64_t least);

/* Adds the figures that the phrase "reshape" needs. `better` may have rank 0, if it is not known.
 */
void add_new_chunk(const struct dataset_use *use, struct finding *finding,
                   const struct shape *better);

void check_layout(const struct dataset_use *use);     /* layout.c */
void check_chunks(const struct dataset_use *use);     /* chunks.c */
void check_work(const struct dataset_use *use);       /* work.c */
void check_objects(const struct subject *subject);    /* objects.c */
void check_selections(const struct subject *subject); /* objects.c */

#endif
