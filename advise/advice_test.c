/* Tests how advice is joined, ranked and kept to what was counted whole, and the rules on the job
 * as a whole. */
#include "advise/findings_test.h"

#define CALLS(...)                                                             \
    ROW(POSIX, posix, .access.time = {SECOND, SECOND}, .access.first_time = 1, \
        .access.last_time = 9 * SECOND, __VA_ARGS__)

static void small_writes(uint64_t calls)
{
    CALLS(.access.calls = {0, calls}, .access.bytes = {0, 8 * calls},
          .access.sizes[WRITING][0] = calls);
}

static void rank_wrote(uint64_t step, uint64_t rank, uint64_t ranks, uint64_t bytes, uint64_t time)
{
    PROCESS(.step = step, .rank = rank, .ranks = ranks);
    USED("/out");
    ROW(POSIX, posix, .access.bytes = {0, bytes}, .access.time = {0, time}, .access.first_time = 1,
        .access.last_time = 1 + time);
    ROW(SITE, site, .bytes = {0, bytes}, .time = time, .function.text = "save",
        .source.text = "/src/io.c:7");
}

START_TEST(small_requests_must_be_many)
{
    PROCESS(.ranks = 0);
    USED("/few");
    small_writes(19);
    ck_assert_str_eq(advice(), "");
    PROCESS(.ranks = 0);
    USED("/many");
    small_writes(200);
    ck_assert_str_eq(advice(), "small-requests");
    const struct finding *given = found.advice.advice.items;
    ck_assert(same_text(given->path, "/many") && given->time == SECOND &&
              severity_of(given) == SEVERITY_MEDIUM);
    ASSERT_HAS(finding_evidence(&found.texts, given), "200 POSIX writes of the file, of 8 B");
}
END_TEST

START_TEST(no_advice_rests_on_a_layer_with_holes)
{
    PROCESS(.ranks = 0);
    USED("/out", .flags = FILE_RAW_CALLS);
    small_writes(200);
    ck_assert_str_eq(advice(), "");
}
END_TEST

START_TEST(a_mapped_files_flushes_are_judged_and_its_requests_are_not)
{
    PROCESS(.ranks = 0);
    USED("/out", .flags = FILE_MAPPED);
    small_writes(200);
    CALLS(.access.syncs = 200);
    ck_assert_str_eq(advice(), "too-many-flushes");
}
END_TEST

START_TEST(one_small_write_in_each_of_many_processes_cannot_be_gathered)
{
    for (int process = 0; process < 300; process++) {
        PROCESS(.ranks = 0);
        USED("/out");
        small_writes(1);
        ROW(SITE, site, .calls = {0, 1}, .bytes = {0, 10});
    }
    ck_assert_ptr_null(strstr(advice(), "small-requests"));
    made_up_afresh();
    for (int process = 0; process < 300; process++) {
        PROCESS(.ranks = 0);
        USED("/out");
        small_writes(process ? 0 : 300);
        ROW(SITE, site, .calls = {0, process ? 0 : 300}, .bytes = {0, process ? 0 : 3000});
    }
    ASSERT_HAS(advice(), "small-requests");
}
END_TEST

START_TEST(a_lost_rank_silences_only_its_own_step)
{
    for (uint64_t step = 1; step <= 2; step++) {
        PROCESS(.step = step, .ranks = step);
        USED("/out");
        small_writes(200);
    }
    ck_assert_str_eq(advice(), "small-requests");
    ck_assert_uint_eq(found.advice.advice.items->step, 0);
    ck_assert_uint_eq(
        partial_layers(&found.analysis.validation, found.analysis.profile.files.items), ON(POSIX));
}
END_TEST

START_TEST(what_one_step_repeats_is_a_fault_and_what_each_does_once_is_not)
{
    for (uint64_t step = 1; step <= 60; step++) {
        PROCESS(.step = step, .ranks = 1);
        USED("/input");
        CALLS(.access.bytes = {MIB, 0}, .extent = {MIB, 0}, .access.opens = 1);
    }
    ck_assert_str_eq(advice(), "");
    PROCESS(.step = 61, .ranks = 1);
    USED("/input");
    CALLS(.access.bytes = {60 * MIB, 0}, .extent = {MIB, 0}, .access.opens = 60,
          .access.syncs = 60);
    ck_assert_str_eq(advice(), "repeated-access too-many-flushes too-many-opens");
    ck_assert_uint_eq(found.advice.advice.items->step, 60);
}
END_TEST

START_TEST(balance_is_within_a_step)
{
    rank_wrote(7, 0, 1, 100 * MIB, SECOND);
    for (uint64_t rank = 0; rank < 4; rank++)
        rank_wrote(8, rank, 4, MIB, SECOND);
    ck_assert_str_eq(advice(), "");
    rank_wrote(9, 0, 2, MIB, SECOND);
    rank_wrote(9, 1, 2, 3 * MIB, 3 * SECOND);
    ck_assert_str_eq(advice(), "rank-imbalance");
    const struct finding *given = found.advice.advice.items;
    ck_assert_str_eq(finding_evidence(&found.texts, given),
                     "Rank 1 of step 2 moved 3.00 MiB, and the other ranks 1.00 MiB on average.");
    ck_assert_str_eq(given->site, "save (io.c:7)");
    ck_assert_double_eq_tol((double)given->time, SECOND, 1.5);
}
END_TEST

START_TEST(a_slow_rank_with_a_like_share_is_a_straggler)
{
    rank_wrote(7, 0, 2, MIB, SECOND);
    rank_wrote(7, 1, 2, MIB, 5 * SECOND);
    ck_assert_str_eq(advice(), "straggler");
    ck_assert(found.advice.advice.items->time == 4 * SECOND &&
              severity_of(found.advice.advice.items) == SEVERITY_HIGH);
    struct summary summary = summed_up();
    const struct balance *balance = &summary.layers[LAYER_POSIX].balance;
    ck_assert(balance->fastest->rank == 0 && balance->slowest->rank == 1);
    ck_assert(balance->time_variance == 4 && balance->bytes_variance == 0);
}
END_TEST

START_TEST(a_rank_that_waited_for_a_processor_is_no_straggler)
{
    rank_wrote(7, 0, 2, MIB, SECOND);
    rank_wrote(7, 1, 2, MIB, 5 * SECOND);
    ROW(SPLIT, split, .calls = SPLIT_OF_SITE, .runnable = 4 * SECOND);
    ck_assert_ptr_null(strstr(advice(), "straggler"));
}
END_TEST

START_TEST(a_stragglers_line_is_not_the_one_that_waited_for_a_processor)
{
    rank_wrote(7, 0, 2, MIB, SECOND);
    rank_wrote(7, 1, 2, MIB, 4 * SECOND);
    ROW(SITE, site, .stack = 9, .calls = {0, 1}, .time = 5 * SECOND, .function.text = "log",
        .source.text = "log.c:3");
    ROW(SPLIT, split, .calls = SPLIT_OF_SITE, .stack = 9, .runnable = 5 * SECOND - 1);
    ck_assert_str_eq(advice(), "straggler");
    ck_assert_str_eq(found.advice.advice.items->site, "save (io.c:7)");
}
END_TEST

START_TEST(many_files_with_one_fault_get_one_piece_of_advice)
{
    PROCESS(.ranks = 0);
    for (int i = 0; i < 1000; i++) {
        USED(format_in(&found.texts, "/out-%d", i));
        small_writes(200);
        ROW(SITE, site, .calls = {0, 200}, .time = SECOND, .function.text = "save",
            .source.text = "io.c:7");
    }
    ASSERT_HAS(advice(), "too-many-files");
    ck_assert_uint_eq(found.advice.advice.count, 2);
    EACH(given, found.advice.advice) {
        ck_assert_uint_eq(given->files, 1000);
        ck_assert_uint_le(given->time, 9 * SECOND);
    }
}
END_TEST

static const char *advice_on_two_ranks(uint64_t first_bytes, uint64_t second_bytes,
                                       uint64_t first_time, uint64_t second_time)
{
    made_up_afresh();
    rank_wrote(8, 0, 2, first_bytes, first_time);
    rank_wrote(8, 1, 2, second_bytes, second_time);
    return advice();
}

START_TEST(imbalance_is_twice_the_others_bytes_and_64_kib_more)
{
    ck_assert_str_eq(advice_on_two_ranks(MIB, 2 * MIB - 1, SECOND, SECOND), "");
    ck_assert_str_eq(advice_on_two_ranks(MIB, 2 * MIB, SECOND, SECOND), "rank-imbalance");
    ck_assert_str_eq(advice_on_two_ranks(KIB, 65 * KIB - 1, SECOND, SECOND), "");
    ck_assert_str_eq(advice_on_two_ranks(KIB, 65 * KIB, SECOND, SECOND), "rank-imbalance");
}
END_TEST

START_TEST(a_straggler_takes_three_times_as_long_and_a_quarter_of_a_second_more)
{
    ck_assert_str_eq(advice_on_two_ranks(MIB, MIB, SECOND, 3 * SECOND - 1), "");
    ck_assert_str_eq(advice_on_two_ranks(MIB, MIB, SECOND, 3 * SECOND), "straggler");
    ck_assert_str_eq(advice_on_two_ranks(MIB, MIB, MILLISECONDS(10), MILLISECONDS(259)), "");
    ck_assert_str_eq(advice_on_two_ranks(MIB, MIB, MILLISECONDS(10), MILLISECONDS(260)),
                     "straggler");
}
END_TEST

static const char *advice_on_files(int count, uint64_t size, uint64_t time)
{
    made_up_afresh();
    PROCESS(.ranks = 0);
    for (int i = 0; i < count; i++) {
        USED(format_in(&found.texts, "/out-%d", i));
        POSIX(.access.bytes = {0, size}, .access.meta_time = time);
    }
    return advice();
}

START_TEST(files_with_under_1_mib_each_are_too_many_from_1000_or_from_32_that_are_expensive)
{
    ck_assert_str_eq(advice_on_files(999, MIB - 1, 0), "");
    ck_assert_str_eq(advice_on_files(1000, MIB, 0), "");
    ck_assert_str_eq(advice_on_files(1000, MIB - 1, 0), "too-many-files");
    ck_assert_str_eq(advice_on_files(31, KIB, MILLISECONDS(10)), "");
    ck_assert_str_eq(advice_on_files(32, KIB, MILLISECONDS(7)), "");
    ck_assert_str_eq(advice_on_files(32, KIB, MILLISECONDS(10)), "too-many-files");
    ck_assert_uint_eq(first_advice()->time, MILLISECONDS(320));
}
END_TEST

/* Each file gets 40 small writes from one line, in 10 ms. */
static const char *advice_on_a_few_writes_to_each(uint64_t ranks, int files_of_each)
{
    made_up_afresh();
    for (uint64_t rank = 0; rank < ranks; rank++) {
        PROCESS(.step = 1, .rank = rank, .ranks = ranks);
        for (int i = 0; i < files_of_each; i++) {
            USED(format_in(&found.texts, "/out-%ju-%d", (uintmax_t)rank, i));
            POSIX(.access.calls = {0, 40}, .access.bytes = {0, MIB},
                  .access.time = {0, MILLISECONDS(10)});
            ROW(SITE, site, .calls = {0, 40}, .bytes = {0, 320}, .time = MILLISECONDS(10),
                .source.text = "io.c:7");
        }
    }
    return advice();
}

START_TEST(a_fault_that_is_small_in_each_file_adds_up_within_a_rank_and_not_across_ranks)
{
    ck_assert_str_eq(advice_on_a_few_writes_to_each(1, 24), "");
    ck_assert_str_eq(advice_on_a_few_writes_to_each(25, 1), "");
    ck_assert_str_eq(advice_on_a_few_writes_to_each(2, 25), "small-requests");
    ck_assert(first_advice()->files == 50 && first_advice()->time == MILLISECONDS(250));
}
END_TEST

START_TEST(one_program_does_not_answer_for_anothers_use_of_a_file)
{
    for (int i = 0; i < 3; i++) {
        PROCESS(.program.text = format_in(&found.texts, "/bin/tool%d", i));
        USED("/input");
        CALLS(.access.bytes = {MIB, 0}, .extent = {MIB, 0});
    }
    ck_assert_str_eq(advice(), "");
    for (int i = 0; i < 2; i++) {
        PROCESS(.program.text = "/bin/tool0");
        USED("/input");
        CALLS(.access.bytes = {MIB, 0}, .extent = {MIB, 0});
    }
    ck_assert_str_eq(advice(), "repeated-access");
    ck_assert_uint_eq(advised_figure("bytes"), 3 * MIB);
}
END_TEST

static enum severity severity_of_opens(uint64_t time, uint64_t duration)
{
    made_up_afresh();
    PROCESS(.ended = duration);
    USED("/out", .flags = FILE_WRITABLE);
    POSIX(.access.opens = 50, .access.meta_time = time);
    ck_assert_str_eq(advice(), "too-many-opens");
    return severity_of(first_advice());
}

START_TEST(severity_is_high_from_a_fifth_of_the_run_and_medium_from_a_twentieth)
{
    ck_assert_int_eq(severity_of_opens(2 * SECOND, 10 * SECOND), SEVERITY_HIGH);
    ck_assert_int_eq(severity_of_opens(2 * SECOND - 1, 10 * SECOND), SEVERITY_MEDIUM);
    ck_assert_int_eq(severity_of_opens(SECOND / 2, 10 * SECOND), SEVERITY_MEDIUM);
    ck_assert_int_eq(severity_of_opens(SECOND / 2 - 1, 10 * SECOND), SEVERITY_INFO);
}
END_TEST

START_TEST(in_a_short_run_high_takes_100_ms_and_medium_10)
{
    ck_assert_int_eq(severity_of_opens(MILLISECONDS(100), MILLISECONDS(100)), SEVERITY_HIGH);
    ck_assert_int_eq(severity_of_opens(MILLISECONDS(99), MILLISECONDS(100)), SEVERITY_MEDIUM);
    ck_assert_int_eq(severity_of_opens(MILLISECONDS(10), MILLISECONDS(100)), SEVERITY_MEDIUM);
    ck_assert_int_eq(severity_of_opens(MILLISECONDS(9), MILLISECONDS(100)), SEVERITY_INFO);
}
END_TEST

/* The small writes take four seconds. */
static const char *advice_on_opens_and_small_writes(uint64_t opening_time)
{
    made_up_one_file();
    POSIX(.access.opens = 200, .access.meta_time = opening_time, .access.calls = {0, 200},
          .access.sizes[WRITING][0] = 200, .access.time = {0, 4 * SECOND});
    return advice();
}

START_TEST(a_cause_hides_its_symptom_unless_that_takes_over_four_times_as_long)
{
    ck_assert_str_eq(advice_on_opens_and_small_writes(SECOND), "too-many-opens");
    ck_assert_str_eq(advice_on_opens_and_small_writes(SECOND - 1), "small-requests too-many-opens");
}
END_TEST

static enum language language_of(const char *module, const char *function)
{
    made_up_one_file();
    small_writes(200);
    ROW(SITE, site, .calls = {0, 200}, .time = 2 * SECOND, .module.text = module,
        .function.text = function);
    ck_assert_str_eq(advice(), "small-requests");
    return first_advice()->language;
}

START_TEST(without_a_source_the_language_shows_in_the_names_of_the_function_and_module)
{
    ck_assert_int_eq(language_of("/app", "save"), LANGUAGE_C);
    ck_assert_int_eq(language_of("/app", "__io_MOD_save"), LANGUAGE_FORTRAN);
    ck_assert_int_eq(language_of("/app", "save_"), LANGUAGE_FORTRAN);
    ck_assert_int_eq(language_of("/usr/bin/python3", "save"), LANGUAGE_PYTHON);
}
END_TEST

START_TEST(all_findings_hints_are_joined_with_those_for_all_files_first_and_the_larger_value)
{
    struct advice_list list = {0};
    APPEND(list.advice, (struct finding){.hints = {{"size", "900"}, "*/a"}});
    APPEND(list.advice, (struct finding){"without a hint"});
    APPEND(list.advice, (struct finding){.hints = {{"size", "1000", "slots", "7"}, "*/a"}});
    APPEND(list.advice, (struct finding){.hints = {{"size", "20"}, "*/a"}});
    APPEND(list.advice, (struct finding){.hints = {{"size", "5"}, "*"}});
    ck_assert_str_eq(hints_as_text(hints_of_advice(&list), "=", " "),
                     "size=5 [*/a] size=1000 slots=7 ");
}
END_TEST

int main(void)
{
    return RUN_TESTS(
        small_requests_must_be_many, no_advice_rests_on_a_layer_with_holes,
        a_mapped_files_flushes_are_judged_and_its_requests_are_not,
        one_small_write_in_each_of_many_processes_cannot_be_gathered,
        a_lost_rank_silences_only_its_own_step,
        what_one_step_repeats_is_a_fault_and_what_each_does_once_is_not, balance_is_within_a_step,
        a_slow_rank_with_a_like_share_is_a_straggler,
        a_rank_that_waited_for_a_processor_is_no_straggler,
        a_stragglers_line_is_not_the_one_that_waited_for_a_processor,
        many_files_with_one_fault_get_one_piece_of_advice,
        imbalance_is_twice_the_others_bytes_and_64_kib_more,
        a_straggler_takes_three_times_as_long_and_a_quarter_of_a_second_more,
        files_with_under_1_mib_each_are_too_many_from_1000_or_from_32_that_are_expensive,
        a_fault_that_is_small_in_each_file_adds_up_within_a_rank_and_not_across_ranks,
        one_program_does_not_answer_for_anothers_use_of_a_file,
        severity_is_high_from_a_fifth_of_the_run_and_medium_from_a_twentieth,
        in_a_short_run_high_takes_100_ms_and_medium_10,
        a_cause_hides_its_symptom_unless_that_takes_over_four_times_as_long,
        without_a_source_the_language_shows_in_the_names_of_the_function_and_module,
        all_findings_hints_are_joined_with_those_for_all_files_first_and_the_larger_value);
}
