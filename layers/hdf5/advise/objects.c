/* Rules on HDF5's calls that move no data: selections, attributes, links and openings. */
#include "layers/hdf5/advise/rules.h"
#include "model/names.h"

#define LEAST_TIME MILLISECONDS(20)

enum {
    /* A rank that resizes datasets or makes objects this often is at fault by the number alone. */
    MANY = 1000,
    /* With fewer selections, attributes or openings than this, their cost is not looked at. */
    SOME = 100,
    SMALL_DATASET = 16 << 10,
    SLOW_SELECTION = 2000, /* nanoseconds; one hyperslab takes a tenth of that */
    SLOW_LOOKUP = 20000,
};

/* A space is tied to a dataset only if it was taken from one. Otherwise, it is for the one that the
 * same function moves, if there is just one. */
static const char *dataset_selected_at(const struct subject *subject, const struct site *selecting)
{
    const char *name = NULL;
    EACH(site, subject->summary->call_sites.sites) {
        if (!selecting || site->call || !site->row.function.text[0] ||
            !same_text(site->row.function.text, selecting->row.function.text))
            continue;
        if (name && !same_text(name, site->row.dataset.text))
            return NULL;
        name = site->row.dataset.text;
    }
    return name && name[0] && !selecting->row.dataset.text[0] ? name : NULL;
}

void check_selections(const struct subject *subject)
{
    struct call_totals totals = calls_of(subject, LAYER_HDF5, "H5S*");
    /* A few calls are slow merely because the processor's caches are cold. */
    if (totals.calls < SOME || totals.time < MILLISECONDS(2) ||
        !each_computed_for(subject, &totals, SLOW_SELECTION))
        return;
    struct finding advice = {"selection-time",
                             .dataset = dataset_selected_at(subject, totals.site),
                             .time = totals.time,
                             .figures = FIGURES(COST_FIGURES(totals)),
                             .explains = "strided-access sieve-buffer",
                             .cuts_around = CUTS_CALLS,
                             .least_time = MILLISECONDS(5)};
    add_advice(subject, totals.site, advice);
}

static void check_attributes(const struct subject *subject)
{
    struct call_totals totals = calls_of(subject, LAYER_HDF5, "H5A*");
    uint64_t attributes =
        calls_of(subject, LAYER_HDF5, "H5Acreate* H5Aopen*").calls / subject->sharers;
    if (attributes < SOME)
        return;
    /* HDF5's oldest format keeps an object's attributes in a list. netCDF never uses that format.
     */
    bool has_old_format = each_computed_for(subject, &totals, SLOW_LOOKUP) &&
                          subject->top == LAYER_HDF5 &&
                          !(hdf5_in(subject->summary)->settings & SETTING_NEW_FORMAT);
    struct finding advice = {"many-attributes",
                             .time = totals.time,
                             .figures =
                                 FIGURES(AS_COUNT("attributes", attributes), COST_FIGURES(totals),
                                         AS_FLAG("has_old_format", has_old_format)),
                             .explains = "metadata-* random-access",
                             .cuts_around = CUTS_CALLS,
                             .least_time = LEAST_TIME};
    add_advice(subject, totals.site, advice);
}

static void check_lookups(const struct subject *subject)
{
    struct call_totals totals =
        calls_of(subject, LAYER_HDF5,
                 "H5*_by_idx H5Aopen_idx H5Gget_* H5Dget_*chunk* H5Iget_name H5Rget_name");
    if (totals.calls < SOME / 5 || !each_computed_for(subject, &totals, SLOW_LOOKUP))
        return;
    struct finding advice = {"slow-lookups",
                             "entries",
                             .time = totals.time,
                             .figures = FIGURES(COST_FIGURES(totals)),
                             .explains = "many-* metadata-* random-access dataset-reopened",
                             .cuts_around = CUTS_CALLS,
                             .least_time = LEAST_TIME};
    if (matches_any("H5?get_name", ' ', totals.costliest))
        advice.cause = "names";
    else if (starts_with(totals.costliest, "H5D"))
        advice.cause = "chunks";
    add_advice(subject, totals.site, advice);
}

struct dataset_counts {
    uint64_t all;
    uint64_t unused; /* opened, and neither created, read nor written */
    /* Of those opened often, the one for which that took longest. All zeros if there is none. */
    struct dataset_row reopened;
};

static struct dataset_counts count_datasets(const struct subject *subject)
{
    struct dataset_counts counts = {0};
    EACH_DATASET(row, subject->summary->datasets) {
        if (!as_hdf5(row))
            continue;
        counts.all++;
        counts.unused += !both_ways(row->dataset.calls) && !(as_hdf5(row)->flags & DATASET_CREATED);
        if (row->dataset.opens / subject->sharers >= SOME &&
            (!counts.reopened.opens || row->dataset.meta_time > counts.reopened.meta_time))
            counts.reopened = row->dataset;
    }
    return counts;
}

/* HDF5's oldest format keeps all of a group's names in one block. Once that is too large for the
 * metadata cache, it is written and read again for each new link. */
static void note_old_groups(const struct subject *subject, struct finding *advice, uint64_t made)
{
    const struct hdf5_row *hdf5 = hdf5_in(subject->summary);
    uint64_t traffic = or_none(both_ways(hdf5->metadata_bytes));
    if (made && traffic / made / subject->sharers >= SMALL_DATASET && subject->top == LAYER_HDF5 &&
        !(hdf5->settings & SETTING_NEW_FORMAT))
        add_figures(subject->texts, advice, FIGURES(AS_BYTES("old_format_bytes", traffic)));
}

/* Making, opening and closing objects: too many unused ones, too many small ones, or one too often.
 */
static void check_openings(const struct subject *subject)
{
    const struct access_row *hdf5 = subject->rows[LAYER_HDF5];
    struct call_totals totals = calls_of(
        subject, LAYER_HDF5,
        "H5?create* H5?open* H5Rdereference* H5?close* H5Idec_ref H5L* H5Ovisit* H5Giterate");
    totals.time = less(totals.time, calls_of(subject, LAYER_HDF5, "H5A* H5Fopen* H5Fcreate*").time);
    uint64_t made =
        calls_of(subject, LAYER_HDF5, "H5Dcreate* H5Gcreate* H5Lcreate*").calls / subject->sharers;
    struct dataset_counts datasets = count_datasets(subject);
    uint64_t objects = GREATER(made, datasets.all);
    uint64_t mean_size = both_ways(hdf5->bytes) / GREATER(objects, 1);
    const struct dataset_row *reopened = &datasets.reopened;

    if (datasets.unused >= SOME && datasets.unused >= datasets.all / 10 * 9 && !made) {
        struct finding advice = {
            "unused-objects",
            .time = totals.time,
            .figures = FIGURES(AS_COUNT("datasets", datasets.unused), AS_TIME("time", totals.time),
                               AS_FLAG("is_netcdf", subject->top != LAYER_HDF5)),
            .explains = "many-attributes metadata-* random-access",
            .cuts_around = CUTS_CALLS,
            .least_time = LEAST_TIME,
            .is_of_the_file = true};
        add_advice(subject, totals.site, advice);
    } else if (objects >= MANY / 2 && mean_size <= SMALL_DATASET * subject->sharers) {
        struct finding advice = {"many-objects",
                                 .time = totals.time + both_ways(hdf5->time),
                                 .figures = FIGURES(AS_COUNT("objects", objects),
                                                    AS_BYTES("mean_size", mean_size),
                                                    AS_TIME("time", totals.time)),
                                 .explains = SYMPTOMS " metadata-*",
                                 .cuts_around = CUTS_CALLS,
                                 .least_time = least_time_for(objects, MANY, LEAST_TIME),
                                 .is_of_the_file = true};
        note_old_groups(subject, &advice, made);
        add_advice(subject, totals.site, advice);
    } else if (reopened->opens && !was_advised(subject, "dataset-reopened")) {
        struct finding advice = {"dataset-reopened",
                                 .dataset = reopened->name.text,
                                 .time = reopened->meta_time,
                                 .figures = FIGURES(AS_COUNT("opens", reopened->opens),
                                                    AS_TIME("time", reopened->meta_time)),
                                 .cuts_around = CUTS_CALLS,
                                 .least_time = LEAST_TIME};
        add_advice(subject, call_site(subject, "H5?open*", reopened->name.text), advice);
    }
}

static void check_resizing(const struct subject *subject)
{
    struct call_totals totals = calls_of(subject, LAYER_HDF5, "H5Dset_extent* H5Dextend");
    /* netCDF grows a dataset by itself, and its user has no say. */
    if (called_layer(subject, totals.site) != LAYER_HDF5 ||
        totals.calls / subject->sharers < MANY || was_advised(subject, "fill-values"))
        return;
    struct finding advice = {"too-many-resizes", .time = totals.time,
                             .figures = FIGURES(COST_FIGURES(totals)), .cuts_around = CUTS_CALLS,
                             .least_time = LEAST_TIME};
    add_advice(subject, totals.site, advice);
}

void check_objects(const struct subject *subject)
{
    check_selections(subject);
    check_attributes(subject);
    check_lookups(subject);
    check_openings(subject);
    check_resizing(subject);
}
