/* The template engine, on findings that are made up here. */
#include "base/unit_test.h"
#include "findings/wording/wording.h"

static text_store texts;

START_TEST(figures_are_written_by_their_type_and_counted_with_their_noun)
{
    struct finding finding = {
        "single-stripe", .path = "/my dir/f",
        .figures = FIGURES(AS_COUNT("ranks", 1200), AS_COUNT("hosts", 1),
                           AS_BYTES("bytes", 3 << 19), AS_COUNT("new_stripe_count", 1000),
                           AS_BYTES("new_stripe_size", 64 << 10), AS_TEXT("directory", "/my dir"))};
    ck_assert_str_eq(
        finding_evidence(&texts, &finding),
        "1,200 ranks on 1 host used 1.50 MiB of the file that lie on one stripe, and so on "
        "one storage target.");
    ck_assert_str_eq(finding_fix(&texts, &finding),
                     "Spread the file over more stripes with `lfs migrate -c 1000 '/my dir/f'`. "
                     "For later files, have the file created "
                     "with more stripes, by `lfs setstripe -c 1000 -S 64K '/my dir'`.");
}
END_TEST

START_TEST(a_change_is_put_in_the_words_of_the_layer_and_the_language)
{
    struct finding finding = {
        "chunk-shape", "waste", .layer = LAYER_HDF5,
        .figures = FIGURES(AS_TEXT("new_chunk_shape", "4x20"), AS_FLAG("is_created", true))};
    ck_assert(strstr(finding_fix(&texts, &finding), "H5Pset_chunk the dimensions {4, 20}."));
    finding.language = LANGUAGE_FORTRAN;
    ck_assert(strstr(finding_fix(&texts, &finding), "[integer(hsize_t) :: 20, 4]."));
    finding.language = LANGUAGE_PYTHON;
    finding.figures = FIGURES(AS_TEXT("new_chunk_shape", "512"), AS_FLAG("is_created", true));
    ck_assert(strstr(finding_fix(&texts, &finding), "chunks=(512,))."));
    finding.layer = LAYER_POSIX;
    ck_assert_str_eq(finding_fix(&texts, &finding), "Give the dataset chunks of 512.");
}
END_TEST

START_TEST(a_second_choice_names_its_subject_and_small_chunks_are_to_be_larger)
{
    struct finding finding = {"chunk-shape",
                              "reloads",
                              .path = "f.h5",
                              .dataset = "/x",
                              .layer = LAYER_HDF5,
                              .figures = FIGURES(AS_TEXT("new_chunk_shape", "365x4x8"),
                                                 AS_FLAG("prefers_shape", true),
                                                 AS_FLAG("has_other_way", true))};
    const char *fix = finding_fix(&texts, &finding);
    ck_assert(strstr(fix, "If you read the dataset this way more than once, rechunk it to 365x4x8 "
                          "to match the reads"));
    ck_assert(strstr(fix, "warning. Alternatively, give the dataset a chunk cache"));
    finding.cause = "small";
    finding.figures = FIGURES(AS_TEXT("new_chunk_shape", "4x20"), AS_FLAG("is_created", true),
                              AS_FLAG("is_too_small", true));
    ck_assert(strstr(finding_fix(&texts, &finding), "Use larger chunks: give H5Pset_chunk"));
}
END_TEST

START_TEST(a_tool_may_have_other_words_for_one_layer)
{
    struct finding finding = {"small-requests", .layer = LAYER_HDF5, .tool = "pandas",
                              .language = LANGUAGE_PYTHON};
    ck_assert(strstr(finding_fix(&texts, &finding), "where="));
    finding.layer = LAYER_POSIX;
    ck_assert(strstr(finding_fix(&texts, &finding), "buffering="));
}
END_TEST

START_TEST(the_users_text_is_never_read_as_a_template)
{
    struct finding note = {"unmatched-pattern",
                           .figures = FIGURES(AS_TEXT("pattern", "{@relink}[?x:y"))};
    ck_assert(strstr(finding_evidence(&texts, &note), "The hints for [{@relink}[?x:y] were"));
    ck_assert_str_eq(finding_fix(&texts, &note), "");
}
END_TEST

START_TEST(a_figure_that_is_missing_or_unknown_is_not_zero)
{
    struct finding finding = {"short-write", .figures = FIGURES(AS_BYTES("unwritten", UNKNOWN))};
    ck_assert(strstr(finding_evidence(&texts, &finding), "the other unknown were"));
    finding.figures = NULL;
    ck_assert(strstr(finding_evidence(&texts, &finding), "the other unknown were"));
}
END_TEST

int main(void)
{
    return RUN_TESTS(figures_are_written_by_their_type_and_counted_with_their_noun,
                     a_change_is_put_in_the_words_of_the_layer_and_the_language,
                     a_second_choice_names_its_subject_and_small_chunks_are_to_be_larger,
                     a_tool_may_have_other_words_for_one_layer,
                     the_users_text_is_never_read_as_a_template,
                     a_figure_that_is_missing_or_unknown_is_not_zero);
}
