/* Rules on collective buffering, sieving and hints. */
#include "base/sys.h"
#include "layers/mpiio/analysis/mpiio.h"
#include "tools/format/words.h"

enum {
    MANY_PER_RANK = 32,
    SMALL_REQUEST = 64 << 10,
    MANY_AGGREGATORS_PER_HOST = 8,
};

static bool uses_romio(const struct subject *subject)
{
    return !is_open_mpi(&subject->stack) || or_none(mpiio_in(subject->summary)->romio_opens);
}

static const char *how_to_be_collective(const struct subject *subject)
{
    const char *fix = layer_analyses[subject->top]->collective_fix;
    return fix ? fix : layer_analyses[LAYER_MPIIO]->collective_fix;
}

static void check_independent(const struct subject *subject, enum direction direction)
{
    LOCAL_POOL(texts);
    const struct mpiio_row *mpiio = mpiio_in(subject->summary);
    uint64_t ranks = subject->summary->layers[LAYER_MPIIO].balance.active;
    uint64_t metadata = overhead_calls(subject, direction);
    uint64_t calls = mpiio->access.calls[direction] - mpiio->collective_calls[direction];
    if (metadata == UNKNOWN || !sees_the_program(subject) ||
        was_advised(subject, "collective-not-honoured"))
        return;
    calls -= LESSER(calls, metadata);
    uint64_t bytes = mpiio->access.bytes[direction] - mpiio->access.collective_bytes[direction];
    if (calls && ranks > 1 && calls >= MANY_PER_RANK * ranks && bytes / calls < SMALL_REQUEST)
        add_advice(
            subject,
            (struct advice){
                "independent-shared-access",
                part_of(mpiio->access.time[direction], calls, mpiio->access.calls[direction]),
                pool_format(texts, "%s share it, and made %s independent %s of %s on average.",
                            counted(texts, ranks, "rank", "ranks"), count_text(texts, calls),
                            direction_noun(direction), size_text(texts, bytes / calls)),
                how_to_be_collective(subject)});
}

static void check_sieving(const struct subject *subject)
{
    LOCAL_POOL(texts);
    const struct mpiio_row *mpiio = mpiio_in(subject->summary);
    if (!has_layer(subject->seen, LAYER_POSIX) || !mpiio->sieve_bytes ||
        mpiio->sieve_bytes < mpiio->access.bytes[WRITING] / 10)
        return;
    bool is_collective = mpiio->access.collective_bytes[WRITING] > mpiio->access.bytes[WRITING] / 2;
    add_advice(
        subject,
        (struct advice){
            "read-modify-write", mpiio->sieve_time,
            pool_format(
                texts,
                "To write %s, MPI-IO read %s and wrote %s, because the pieces have holes "
                "between them.",
                size_text(texts, mpiio->access.bytes[WRITING]),
                size_text(texts, mpiio->sieve_bytes),
                size_text(texts,
                          subject->summary->layers[LAYER_POSIX].moved_for[LAYER_MPIIO][WRITING])),
            is_collective
                ? pool_format(
                      texts,
                      "Write the holes too, or lay the data out so that one call of all ranks "
                      "covers a whole range.%s",
                      !uses_romio(subject)
                          ? ""
                          : " Make sure that the hint romio_cb_write is not disable.")
                : pool_format(texts, "%s%s", how_to_be_collective(subject),
                              !uses_romio(subject) ? ""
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
    uint64_t bytes = both_ways(subject->rows[LAYER_POSIX]->collective_bytes);
    EACH(share, subject->summary->layers[LAYER_POSIX].shares)
        aggregators += share->collective_bytes != 0;
    if (!bytes || aggregators == 0)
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
    uint64_t time = part_of(both_ways(subject->rows[LAYER_MPIIO]->time),
                            both_ways(subject->rows[LAYER_MPIIO]->collective_bytes),
                            both_ways(subject->rows[LAYER_MPIIO]->bytes));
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
                (uintmax_t)hosts, !uses_romio(subject) ? "" : " and cb_config_list=*:1")});
}

static const char *why_ignored(text_pool *texts, const struct subject *subject,
                               const struct hint_row *hint, const char **fix)
{
    const char *key = hint->key.text;
    const struct file_row *file = &subject->summary->file->row;
    const char *meant = hint_meant(key);
    bool reports_back = (file->flags & FILE_HINTS_READ) && !is_open_mpi(&subject->stack);
    *fix = pool_format(texts, "Remove %s, or give it a value that this MPI accepts.", key);
    if (meant) {
        *fix = pool_format(texts, "Spell it %s.", meant);
        return "no MPI knows a hint of that name";
    }
    if (!uses_romio(subject) && matches_any("romio_* ind_* cb_config_list", ' ', key) &&
        !hint->in_effect.text[0]) {
        *fix = pool_format(
            texts,
            "Remove %s. Open MPI acts on cb_nodes, cb_buffer_size, collective_buffering "
            "and the striping hints.",
            key);
        return "it is ROMIO's, and this job used Open MPI's own OMPIO";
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

void mpiio_advise(const struct subject *subject)
{
    LOCAL_POOL(texts);
    check_independent(subject, READING);
    check_independent(subject, WRITING);
    check_sieving(subject);
    check_aggregators(subject);
    EACH(hint, subject->summary->hints) {
        const char *fix = NULL;
        const char *why = hint->layer == LAYER_MPIIO && hint->asked.text[0]
                              ? why_ignored(texts, subject, hint, &fix)
                              : NULL;
        if (why)
            add_advice(subject,
                       (struct advice){"hint-ignored", 0,
                                       pool_format(texts, "The hint %s=%s had no effect: %s.",
                                                   hint->key.text, hint->asked.text, why),
                                       fix});
    }
}
