/* Tests MPI-IO's rules on collective buffering, data sieving, aggregators and hints, on each side
 * of the thresholds in docs/advice.md. */
#include "advise/findings_test.h"

static const char *advice_on_two_writers(uint64_t steps)
{
    made_up_afresh();
    for (uint64_t i = 0; i < 2; i++) {
        PROCESS(.step = 1 + i % steps, .rank = i / steps, .ranks = 2 / steps);
        USED("/out");
        MPIIO(.access.bytes = {0, MIB}, .access.calls = {0, 64});
        made_up_flow(LAYER_MPIIO, LAYER_POSIX, MIB);
    }
    return advice();
}

START_TEST(only_the_ranks_of_one_step_can_be_collective)
{
    ck_assert_str_eq(advice_on_two_writers(1), "independent-shared-access");
    ck_assert_str_eq(advice_on_two_writers(2), "");
}
END_TEST

START_TEST(a_hint_without_effect_is_given_its_reason)
{
    PROCESS(.ranks = 1);
    USED("/out", .flags = FILE_HINTS_READ, .file_system.text = "xfs");
    MPIIO(.views = 1);
    ROW(HINT, hint, 0, LAYER_MPIIO, {.text = "cb_buffer_size"}, {.text = "4096"}, {.text = "4096"});
    ROW(HINT, hint, 0, LAYER_MPIIO, {.text = "cb_nodes"}, {.text = "4"}, {.text = "1"});
    ROW(HINT, hint, 0, LAYER_MPIIO, {.text = "romio_cb_wirte"}, {.text = "enable"});
    ROW(HINT, hint, 0, LAYER_MPIIO, {.text = "striping_factor"}, {.text = "8"});
    ck_assert_str_eq(
        advice(), "hint-ignored/one-for-each-host hint-ignored/misspelt hint-ignored/no-stripes");
    const char *evidence = "";
    EACH(each, found.advice.advice)
        evidence = joined(evidence, finding_evidence(&found.texts, each));
    ASSERT_HAS(evidence, "cb_nodes=4 had no effect: MPI used 1 instead");
    ASSERT_HAS(evidence, "no MPI knows a hint of that name");
    ASSERT_HAS(evidence, "xfs has no stripes");
}
END_TEST

static const char *advice_on_hint(const char *key, const char *file_system, uint64_t found_size)
{
    made_up_afresh();
    PROCESS(.ranks = 1);
    USED("/out", .flags = FILE_HINTS_READ, .file_system.text = file_system);
    MPIIO(.access.calls = {0, 1}, .found_size = found_size);
    ROW(PNETCDF, pnetcdf, .access.layer = LAYER_PNETCDF, .access.opens = 1);
    ROW(HINT, hint, 0, LAYER_MPIIO, {.text = key}, {.text = "8"},
        {.text = starts_with(key, "strip") ? "8" : ""});
    return advice()[0] ? joined(finding_evidence(&found.texts, found.advice.advice.items),
                                finding_fix(&found.texts, found.advice.advice.items))
                       : "";
}

START_TEST(only_hints_that_are_mpis_and_cannot_act_are_blamed)
{
    ck_assert_str_eq(advice_on_hint("nc_header_align_size", "xfs", 0), "");
    ck_assert_str_eq(advice_on_hint("striping_factor", "lustre", 0), "");
    ASSERT_HAS(advice_on_hint("striping_factor", "lustre", 100), "the file existed");
    ASSERT_HAS(advice_on_hint("romio_cb_fr_types", "xfs", 0), "Spell it romio_cb_fr_type.");
}
END_TEST

/* Begins the part of one of two ranks in a shared file. */
static void rank_opens(uint64_t rank, const char *library)
{
    if (rank == 0)
        made_up_afresh();
    PROCESS(.step = 8, .rank = rank, .ranks = 2);
    HOOKED(MPIIO, library, "");
    USED("/out");
}

/* Each of two ranks makes one collective write, which becomes so many POSIX writes of 1 KiB. */
static void wrote_collectively(const char *library, const char *algorithm, uint64_t pieces)
{
    uint64_t bytes = pieces * KIB;
    for (uint64_t rank = 0; rank < 2; rank++) {
        rank_opens(rank, library);
        MPIIO(.access.calls = {0, 1}, .collective_calls = {0, 1}, .access.bytes = {0, bytes},
              .access.collective_bytes = {0, bytes}, .algorithm[WRITING].text = algorithm);
        POSIX(.access.calls = {0, pieces}, .access.collective_bytes = {0, bytes});
        made_up_transfer(LAYER_MPIIO, LAYER_POSIX, 0, bytes);
    }
}

static const char *advice_on_collective_writes(uint64_t pieces, const char *key, const char *value)
{
    wrote_collectively("MPICH", "", pieces);
    HINT(MPIIO, key, value, value, false);
    return advice();
}

START_TEST(collective_calls_are_not_aggregated_from_100_pieces)
{
    ck_assert_str_eq(advice_on_collective_writes(49, "romio_cb_write", "disable"), "");
    ck_assert_str_eq(advice_on_collective_writes(50, "romio_cb_write", "disable"),
                     "collective-not-aggregated/disabled");
    ck_assert_str_eq(advised_hints(), "romio_cb_write=enable");
    ck_assert(advised_figure("pieces") == 100 && advised_figure("piece_size") == KIB);
    ck_assert(first_advice()->forecast.before == 100 && first_advice()->forecast.after == 2);
}
END_TEST

START_TEST(pieces_are_blamed_on_a_buffer_under_64_kib_or_on_ompios_component)
{
    ck_assert_str_eq(advice_on_collective_writes(50, "cb_buffer_size", "65536"), "");
    ck_assert_str_eq(advice_on_collective_writes(50, "cb_buffer_size", "65535"),
                     "collective-not-aggregated/small-buffer");
    ck_assert_str_eq(advised_hints(), "cb_buffer_size=16777216");
    wrote_collectively("Open MPI", "vulcan", 50);
    ck_assert_str_eq(advice(), "");
    wrote_collectively("Open MPI", "individual", 50);
    ck_assert_str_eq(advice(), "collective-not-aggregated/individual");
    ck_assert_str_eq(advised_hints(), "ompi_fcoll=vulcan");
}
END_TEST

static const char *advice_on_independent_writes(uint64_t calls, uint64_t size)
{
    for (uint64_t rank = 0; rank < 2; rank++) {
        rank_opens(rank, "MPICH");
        MPIIO(.access.calls = {0, calls}, .access.bytes = {0, calls * size},
              .access.time = {0, SECOND});
        made_up_transfer(LAYER_MPIIO, LAYER_POSIX, 0, calls * size);
    }
    return advice();
}

START_TEST(the_size_of_independent_writes_leaves_out_hdf5s_metadata)
{
    for (uint64_t rank = 0; rank < 2; rank++) {
        rank_opens(rank, "MPICH");
        HDF5(.access.calls = {0, 50}, .access.bytes = {0, 4000}, .raw_bytes = {0, 4000},
             .metadata_calls = {0, 10}, .metadata_bytes = {0, 9000});
        MPIIO(.access.calls = {0, 60}, .access.bytes = {0, 13000});
        ROW(FLOW, flow, .layer = LAYER_MPIIO, .caller = LAYER_HDF5, .bytes = {0, 13000});
        made_up_transfer(LAYER_MPIIO, LAYER_POSIX, 0, 13000);
    }
    ck_assert_str_eq(advice(), "independent-shared-access");
    ASSERT_HAS(advised_evidence(), "100 independent writes of 80 B");
}
END_TEST

START_TEST(independent_access_is_a_fault_from_32_calls_for_each_rank_of_under_64_kib)
{
    ck_assert_str_eq(advice_on_independent_writes(31, 64 * KIB - 1), "");
    ck_assert_str_eq(advice_on_independent_writes(32, 64 * KIB), "");
    ck_assert_str_eq(advice_on_independent_writes(32, 64 * KIB - 1), "independent-shared-access");
    ck_assert(advised_figure("calls") == 64 && first_advice()->time == SECOND);
    ASSERT_HAS(advised_fix(), "MPI_File_write_all");
}
END_TEST

/* Each of two ranks reads 1 MiB through a view, in one independent call. */
static const char *advice_on_sieved_reads(uint64_t bytes_below)
{
    for (uint64_t rank = 0; rank < 2; rank++) {
        rank_opens(rank, "MPICH");
        MPIIO(.access.calls = {1, 0}, .access.bytes = {MIB, 0}, .views = 1,
              .posix_in_independent = {bytes_below, 0});
        POSIX(.access.calls = {3, 0});
        made_up_transfer(LAYER_MPIIO, LAYER_POSIX, bytes_below, 0);
    }
    return advice();
}

START_TEST(independent_reads_are_a_fault_if_sieving_reads_half_as_much_again)
{
    ck_assert_str_eq(advice_on_sieved_reads(3 * MIB / 2 - 1), "");
    ck_assert_str_eq(advice_on_sieved_reads(3 * MIB / 2), "independent-shared-access");
    ck_assert(advised_figure("sieved_bytes") == 3 * MIB && advised_figure("pieces") == 6);
}
END_TEST

/* MPI-IO writes 1,000,000 bytes in pieces, in three seconds. Any reads inside take one of them. */
static const char *advice_on_sieved_writes(uint64_t read, uint64_t written, uint64_t piece)
{
    made_up_one_file();
    MPIIO(.access.bytes = {0, 1000000}, .access.time = {0, 3 * SECOND},
          .access.lower_time = read ? SECOND : 0, .sieve_bytes = read, .sieve_time = 3 * SECOND,
          .sieved_piece = piece, .found_size = read, .views = 1,
          .posix_in_independent = {0, written});
    POSIX(.access.time = {read ? SECOND : 0, 0});
    made_up_transfer(LAYER_MPIIO, LAYER_POSIX, read, written);
    return advice();
}

START_TEST(sieved_writes_are_a_fault_if_they_read_a_tenth_or_write_half_as_much_again)
{
    ck_assert_str_eq(advice_on_sieved_writes(99999, 1000000, 16 * KIB), "");
    ck_assert_str_eq(advice_on_sieved_writes(100000, 1000000, 16 * KIB), "read-modify-write");
    ck_assert(!advised_figure("has_holes") && first_advice()->forecast.after == 0);
    ck_assert_str_eq(advice_on_sieved_writes(0, 1499999, 16 * KIB), "");
    ck_assert_str_eq(advice_on_sieved_writes(0, 1500000, 16 * KIB), "read-modify-write");
    ck_assert(advised_figure("has_holes") && first_advice()->forecast.after == 1000000);
}
END_TEST

START_TEST(sieving_is_turned_off_only_for_pieces_16_kib_apart)
{
    ck_assert_str_eq(advice_on_sieved_writes(2000000, 2000000, 8 * KIB - 1), "read-modify-write");
    ck_assert_str_eq(advised_hints(), "");
    ck_assert_str_eq(advice_on_sieved_writes(2000000, 2000000, 8 * KIB), "read-modify-write");
    ck_assert_str_eq(advised_hints(), "romio_ds_write=disable");
    /* The second of reading is lost, and so is half of the two seconds of writing. */
    ck_assert_uint_eq(first_advice()->time, 2 * SECOND);
}
END_TEST

/* A collective write, in which the first few ranks are the aggregators. */
struct aggregation {
    uint64_t ranks;
    uint64_t hosts;
    uint64_t aggregators;
    uint64_t bytes;   /* of each aggregator */
    uint64_t stripes; /* of 1 MiB on Lustre; 0 for none */
    bool has_hint;    /* for the number of aggregators */
};

static const char *advice_on_aggregators(struct aggregation job)
{
    made_up_afresh();
    for (uint64_t rank = 0; rank < job.ranks; rank++) {
        uint64_t bytes = rank < job.aggregators ? job.bytes : 0;
        PROCESS(.step = 8, .rank = rank, .ranks = job.ranks,
                .host.text = number_text(&found.texts, rank % job.hosts));
        USED("/scratch/out");
        MPIIO(.access.bytes = {0, bytes}, .access.collective_bytes = {0, bytes});
        POSIX(.access.collective_bytes = {0, bytes});
        made_up_transfer(LAYER_MPIIO, LAYER_POSIX, 0, bytes);
    }
    if (job.stripes)
        ROW(STRIPES, stripes, .end = UNKNOWN, .count = job.stripes, .size = MIB);
    if (job.has_hint)
        HINT(MPIIO, "cb_nodes", number_text(&found.texts, job.aggregators), "", false);
    return advice();
}

#define AGGREGATED(...) advice_on_aggregators((struct aggregation){__VA_ARGS__})

START_TEST(half_the_hosts_without_an_aggregator_is_a_fault_by_a_hint_or_over_256_mib_each)
{
    ck_assert_str_eq(AGGREGATED(4, 4, .aggregators = 2, .bytes = 256 * MIB), "");
    ck_assert_str_eq(AGGREGATED(4, 4, .aggregators = 3, .bytes = 256 * MIB + 1), "");
    ck_assert_str_eq(AGGREGATED(4, 4, .aggregators = 2, .bytes = 256 * MIB + 1), "aggregators");
    ck_assert_str_eq(AGGREGATED(4, 4, .aggregators = 2, .bytes = MIB, .has_hint = true),
                     "aggregators");
    ck_assert_str_eq(advised_hints(), "cb_nodes=4 cb_config_list=*:1");
}
END_TEST

START_TEST(eight_aggregators_on_a_host_are_too_many_if_a_hint_asked_for_them)
{
    ck_assert_str_eq(AGGREGATED(8, 1, .aggregators = 7, .bytes = MIB, .has_hint = true), "");
    ck_assert_str_eq(AGGREGATED(8, 1, .aggregators = 8, .bytes = MIB), "");
    ck_assert_str_eq(AGGREGATED(8, 1, .aggregators = 8, .bytes = MIB, .has_hint = true),
                     "aggregators");
}
END_TEST

START_TEST(few_stripes_limit_romios_aggregators_from_four_stripes_of_data_for_each_host)
{
    ck_assert_str_eq(AGGREGATED(4, 4, .aggregators = 2, .bytes = 8 * MIB - 1, .stripes = 2), "");
    ck_assert_str_eq(AGGREGATED(4, 4, .aggregators = 2, .bytes = 8 * MIB, .stripes = 2),
                     "aggregators/few-stripes");
    ck_assert_str_eq(advised_hints(), "striping_factor=4");
}
END_TEST

START_TEST(the_numbers_of_aggregators_and_stripes_should_divide_each_other)
{
    ck_assert_str_eq(AGGREGATED(3, 3, .aggregators = 3, .bytes = 8 * MIB, .stripes = 6), "");
    ck_assert_str_eq(AGGREGATED(3, 3, .aggregators = 3, .bytes = 8 * MIB, .stripes = 4),
                     "aggregators/uneven-stripes");
    ck_assert_str_eq(advised_hints(), "cb_nodes=2");
    ASSERT_HAS(advised_fix(), "lfs setstripe -c 3 -S 1M /scratch");
}
END_TEST

/* Begins a new file that this MPI writes, and for which it was asked which hints were in effect. */
static void opened_with(const char *library, const char *version, const char *component)
{
    made_up_afresh();
    PROCESS(.ranks = 1);
    HOOKED(MPIIO, library, version);
    USED("/scratch/out", .flags = FILE_HINTS_READ, .file_system.text = "lustre");
    MPIIO(.access.calls = {0, 1}, .component.text = component,
          .romio_opens = same_text(component, "ROMIO"));
}

static const char *advice_from_mpich(const char *key, const char *asked, const char *in_effect)
{
    opened_with("MPICH", "4.0", "");
    HINT(MPIIO, key, asked, in_effect, false);
    return advice();
}

START_TEST(mpich_reports_back_which_hints_it_took)
{
    ck_assert_str_eq(advice_from_mpich("romio_cb_write", "ENABLE", "enable"), "");
    ck_assert_str_eq(advice_from_mpich("romio_cb_write", "yes", "automatic"),
                     "hint-ignored/other-value");
    ck_assert_str_eq(advice_from_mpich("colour_of_the_file", "red", ""), "hint-ignored/dropped");
    ck_assert_str_eq(advice_from_mpich("ompi_fcoll", "vulcan", ""), "hint-ignored/not-open-mpi");
    ck_assert_str_eq(advice_from_mpich("romio_filesystem_type", "UFS", ""), "");
}
END_TEST

/* Open MPI reports back every hint as it was given. */
static const char *advice_from_open_mpi(const char *version, const char *component, const char *key,
                                        const char *asked)
{
    opened_with("Open MPI", version, component);
    HINT(MPIIO, key, asked, asked, false);
    return advice();
}

START_TEST(open_mpis_hints_are_judged_by_what_each_component_reads)
{
    ck_assert_str_eq(advice_from_open_mpi("5.0.0", "ROMIO", "romio_cb_write", "enable"), "");
    ck_assert_str_eq(advice_from_open_mpi("5.0.0", "OMPIO", "romio_cb_write", "enable"),
                     "hint-ignored/not-romio");
    ck_assert_str_eq(advice_from_open_mpi("5.0.0", "ROMIO", "ompi_io", "romio"), "");
    ck_assert_str_eq(advice_from_open_mpi("5.0.0", "OMPIO", "ompi_io", "romio"),
                     "hint-ignored/other-component");
    ck_assert_str_eq(advice_from_open_mpi("5.0.0", "OMPIO", "colour_of_the_file", "red"),
                     "hint-ignored/unknown-key");
    ck_assert_str_eq(advice_from_open_mpi("4.1.6", "OMPIO", "striping_factor", "8"), "");
    ck_assert_str_eq(advice_from_open_mpi("4.1.5", "OMPIO", "striping_factor", "8"),
                     "hint-ignored/old-ompio");
    ASSERT_HAS(advised_fix(), "stripe_width");
}
END_TEST

/* The file has four stripes of 1 MiB. */
static const char *advice_on_striping_hint(const char *key, const char *value)
{
    opened_with("MPICH", "4.0", "");
    ROW(STRIPES, stripes, .end = UNKNOWN, .count = 4, .size = MIB);
    HINT(MPIIO, key, value, value, false);
    return advice();
}

START_TEST(a_striping_hint_is_held_against_the_stripes_that_the_file_got)
{
    ck_assert_str_eq(advice_on_striping_hint("striping_factor", "4"), "");
    ck_assert_str_eq(advice_on_striping_hint("striping_factor", "8"), "hint-ignored/other-stripes");
    ASSERT_HAS(advised_fix(), "lfs setstripe -c 8 -S 1M /scratch");
    ck_assert_str_eq(advice_on_striping_hint("striping_unit", "100000"),
                     "hint-ignored/other-stripes");
    ASSERT_HAS(advised_fix(), "lfs setstripe -c 4 -S 128K /scratch");
}
END_TEST

int main(void)
{
    return RUN_TESTS(only_the_ranks_of_one_step_can_be_collective,
                     a_hint_without_effect_is_given_its_reason,
                     only_hints_that_are_mpis_and_cannot_act_are_blamed,
                     collective_calls_are_not_aggregated_from_100_pieces,
                     pieces_are_blamed_on_a_buffer_under_64_kib_or_on_ompios_component,
                     the_size_of_independent_writes_leaves_out_hdf5s_metadata,
                     independent_access_is_a_fault_from_32_calls_for_each_rank_of_under_64_kib,
                     independent_reads_are_a_fault_if_sieving_reads_half_as_much_again,
                     sieved_writes_are_a_fault_if_they_read_a_tenth_or_write_half_as_much_again,
                     sieving_is_turned_off_only_for_pieces_16_kib_apart,
                     half_the_hosts_without_an_aggregator_is_a_fault_by_a_hint_or_over_256_mib_each,
                     eight_aggregators_on_a_host_are_too_many_if_a_hint_asked_for_them,
                     few_stripes_limit_romios_aggregators_from_four_stripes_of_data_for_each_host,
                     the_numbers_of_aggregators_and_stripes_should_divide_each_other,
                     mpich_reports_back_which_hints_it_took,
                     open_mpis_hints_are_judged_by_what_each_component_reads,
                     a_striping_hint_is_held_against_the_stripes_that_the_file_got);
}
