/* Rules on collective buffering, sieving and hints. */
#include "base/sys.h"
#include "base/text.h"
#include "tools/analysis/advice.h"
#include "tools/analysis/hints.h"
#include "tools/format/words.h"

enum {
    MANY_PER_RANK = 32,
    SMALL_REQUEST = 64 << 10,
    MANY_AGGREGATORS_PER_HOST = 8,
};

static const char *how_to_be_collective(const struct subject *subject)
{
    return subject->top == LAYER_HDF5
               ? "Make the transfers collective: H5Pset_dxpl_mpio(dxpl, H5FD_MPIO_COLLECTIVE), and "
                 "pass dxpl to H5Dwrite and H5Dread."
               : "Describe each rank's pieces in MPI_File_set_view, and use MPI_File_write_all and "
                 "MPI_File_read_all.";
}

static bool has_broken_collectives(const struct subject *subject)
{
    bool has_them = false;
    EACH(dataset, subject->summary->datasets)
        has_them |= dataset->collective_broken != 0;
    return has_them;
}

static void check_independent(const struct subject *subject, enum direction direction)
{
    LOCAL_POOL(texts);
    const struct access_row *mpiio = subject->mpiio;
    uint64_t ranks = subject->summary->layers[LAYER_MPIIO].balance.active;
    uint64_t metadata = subject->hdf5->metadata_calls[direction];
    uint64_t calls = mpiio->calls[direction] - mpiio->collective_calls[direction];
    if (metadata == UNKNOWN || has_layer(subject->summary->missed, LAYER_HDF5) ||
        has_broken_collectives(subject))
        return;
    calls -= LESSER(calls, metadata);
    uint64_t bytes = mpiio->bytes[direction] - mpiio->collective_bytes[direction];
    if (calls && ranks > 1 && calls >= MANY_PER_RANK * ranks && bytes / calls < SMALL_REQUEST)
        add_advice(
            subject,
            (struct advice){
                "independent-shared-access",
                part_of(mpiio->time[direction], calls, mpiio->calls[direction]),
                pool_format(texts, "%s share it, and made %s independent %s of %s on average.",
                            counted(texts, ranks, "rank", "ranks"), count_text(texts, calls),
                            direction_noun(direction), size_text(texts, bytes / calls)),
                how_to_be_collective(subject)});
}

static void check_sieving(const struct subject *subject)
{
    LOCAL_POOL(texts);
    const struct access_row *mpiio = subject->mpiio;
    if (!has_layer(subject->seen, LAYER_POSIX) || !mpiio->sieve_bytes ||
        mpiio->sieve_bytes < mpiio->bytes[WRITING] / 10)
        return;
    bool is_collective = mpiio->collective_bytes[WRITING] > mpiio->bytes[WRITING] / 2;
    add_advice(
        subject,
        (struct advice){
            "read-modify-write", mpiio->sieve_time,
            pool_format(texts,
                        "To write %s, MPI-IO read %s and wrote %s, because the pieces have holes "
                        "between them.",
                        size_text(texts, mpiio->bytes[WRITING]),
                        size_text(texts, mpiio->sieve_bytes),
                        size_text(texts, subject->posix->for_mpiio[WRITING])),
            is_collective
                ? pool_format(
                      texts,
                      "Write the holes too, or lay the data out so that one call of all ranks "
                      "covers a whole range.%s",
                      subject->stack.is_open_mpi
                          ? ""
                          : " Make sure that the hint romio_cb_write is not disable.")
                : pool_format(texts, "%s%s", how_to_be_collective(subject),
                              subject->stack.is_open_mpi
                                  ? ""
                                  : " If the pieces are large, the hint "
                                    "romio_ds_write=disable is another way.")});
}

static uint64_t hosts_sharing(const struct subject *subject)
{
    const struct profile_file *file = subject->summary->file;
    struct map hosts = {0};
    for (size_t i = 0; i < file->member_count; i++)
        map_intern(&hosts, 0, process_of(subject->profile, &file->members[i])->host.text, 0);
    uint64_t count = hosts.count;
    map_free(&hosts);
    return count;
}

static void check_aggregators(const struct subject *subject)
{
    LOCAL_POOL(texts);
    uint64_t aggregators = 0;
    uint64_t bytes = both_ways(subject->posix->collective_bytes);
    EACH(share, subject->summary->layers[LAYER_POSIX].shares)
        aggregators += share->collective_bytes != 0;
    if (!has_layer(subject->seen, LAYER_MPIIO) || !bytes || aggregators == 0)
        return;
    uint64_t hosts = hosts_sharing(subject);
    bool was_asked = false;
    EACH(hint, subject->summary->hints)
        was_asked |=
            hint->asked.text[0] && matches_any("cb_nodes cb_config_list", ' ', hint->key.text);
    bool are_too_few =
        aggregators <= hosts / 2 && (was_asked || bytes / aggregators > (UINT64_C(256) << 20));
    if (!are_too_few && !(was_asked && aggregators >= MANY_AGGREGATORS_PER_HOST * hosts))
        return;
    uint64_t time =
        part_of(both_ways(subject->mpiio->time), both_ways(subject->mpiio->collective_bytes),
                both_ways(subject->mpiio->bytes));
    add_advice(
        subject,
        (struct advice){
            "aggregators", time / 2,
            pool_format(texts, "Its %s of collective I/O went through %s, for %s on %s.",
                        size_text(texts, bytes),
                        counted(texts, aggregators, "aggregator", "aggregators"),
                        counted(texts, subject->sharers, "rank", "ranks"),
                        counted(texts, hosts, "host", "hosts")),
            pool_format(
                texts,
                "Start from one aggregator on each host, with the hint cb_nodes=%ju%s, and let "
                "`ioledger tune` try others.",
                (uintmax_t)hosts, subject->stack.is_open_mpi ? "" : " and cb_config_list=*:1")});
}

static const char *why_ignored(text_pool *texts, const struct subject *subject,
                               const struct hint_row *hint, const char **fix)
{
    const char *key = hint->key.text;
    const struct file_row *file = &subject->summary->file->row;
    const char *meant = hint_meant(key);
    bool reports_back = (file->flags & FILE_HINTS_READ) && !subject->stack.is_open_mpi;
    *fix = pool_format(texts, "Remove %s, or give it a value that this MPI accepts.", key);
    if (meant) {
        *fix = pool_format(texts, "Spell it %s.", meant);
        return "no MPI knows a hint of that name";
    }
    if (subject->stack.is_open_mpi && matches_any("romio_* ind_* cb_config_list", ' ', key) &&
        !hint->in_effect.text[0]) {
        *fix = pool_format(
            texts,
            "Remove %s. Open MPI acts on cb_nodes, cb_buffer_size, collective_buffering "
            "and the striping hints.",
            key);
        return "it is ROMIO's, and this job used Open MPI";
    }
    if (starts_with(key, "strip") &&
        matches_any("ext? xfs tmpfs overlay btrfs nfs*", ' ', file->file_system.text)) {
        *fix = pool_format(texts, "Remove %s, or put the file on a file system with stripes.", key);
        return pool_format(texts, "%s has no stripes", file->file_system.text);
    }
    if (reports_back && hint->in_effect.text[0] &&
        strcasecmp(hint->in_effect.text, hint->asked.text) != 0) {
        if (same_text(key, "cb_nodes"))
            *fix = "There is one aggregator on each host at most, unless cb_config_list=*:* allows "
                   "more.";
        return pool_format(texts, "MPI used %s instead", hint->in_effect.text);
    }
    if (reports_back && !hint->in_effect.text[0])
        return "MPI dropped it";
    return hint_is_known(key) || reports_back ? NULL : "this MPI does not know it";
}

void advise_on_mpiio(const struct subject *subject)
{
    LOCAL_POOL(texts);
    if (!has_layer(subject->seen, LAYER_MPIIO))
        return;
    check_independent(subject, READING);
    check_independent(subject, WRITING);
    check_sieving(subject);
    check_aggregators(subject);
    EACH(hint, subject->summary->hints) {
        const char *fix = NULL;
        const char *why = hint->asked.text[0] ? why_ignored(texts, subject, hint, &fix) : NULL;
        if (why)
            add_advice(subject,
                       (struct advice){"hint-ignored", 0,
                                       pool_format(texts, "The hint %s=%s had no effect: %s.",
                                                   hint->key.text, hint->asked.text, why),
                                       fix});
    }
}
