/* Tests reading and writing hints files, and the patterns that choose files for a hint. */
#include "hints/hints.h"
#include "records/files_test.h"

static text_store texts;

/* "KEY=VALUE;" for each hint of a file with this text, or else the error behind the file's name. */
static const char *read_from(const char *text)
{
    hint_list hints = {0};
    struct error error;
    const char *path = scratch_file("hints", text, strlen(text));
    const char *result = hints_read(&hints, path, &error)
                             ? keep_text(&texts, hints_as_text(hints, "=", ";"))
                             : format_in(&texts, "%s", error.message + strlen(path));
    hints_free(&hints);
    return result;
}

START_TEST(a_file_is_read_however_it_was_typed_and_saved)
{
    ck_assert_str_eq(
        read_from("\xef\xbb\xbf# a comment\r\n\r\n  cb_nodes = 4 # more\rname\t'a b#c'"),
        "cb_nodes=4;name=a b#c;");
}
END_TEST

START_TEST(a_later_value_replaces_an_earlier_one_for_the_same_files)
{
    ck_assert_str_eq(read_from("k 1\nk 2\n[ ./out.h5 ]\nk 3\n[/scratch/*]\nk 4\n"),
                     "k=2;[*/out.h5];k=3;[/scratch/*];k=4;");
}
END_TEST

START_TEST(a_line_that_cannot_be_meant_is_refused_by_its_number)
{
    static const char *const lines[] = {"[*.h5",
                                        "[ ]",
                                        "cb_nodes",
                                        "cb_nodes 4 5",
                                        "cb_nodes: 4",
                                        "cb_nodes 4\xc2\xa0",
                                        "a_key_of_thirty_six_letters_in_all__ 1",
                                        "hdf5_colour red",
                                        "hdf5_alignment 0",
                                        "hdf5_alignment 2G",
                                        "hdf5_collective_metadata_writes 1",
                                        "ompi_colour red",
                                        "ompi_io mpich"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        ASSERT_HAS(read_from(format_in(&texts, "k 1\n%s\n", lines[i])), ", line 2: ");
    ASSERT_HAS(read_from("[*.h5]\nompi_io romio"), ", line 2: ");
    ck_assert_str_eq(read_from("ompi_io romio\nhdf5_alignment 1G"),
                     "ompi_io=romio;hdf5_alignment=1G;");
}
END_TEST

START_TEST(hints_that_are_written_are_read_back)
{
    hint_list hints = {0};
    hint_list read = {0};
    struct error error;
    hints_change(&hints, &(struct hint_change){{"cb_nodes", "4", "cb_config_list", "*:1"}});
    hints_change(&hints, &(struct hint_change){{"cb_nodes", "2"}, "*/out.h5"});
    ck_assert(hints_write(hints, scratch_path("hints"), "a heading", &error));
    ck_assert(hints_read(&read, scratch_path("hints"), &error));
    ck_assert_str_eq(keep_text(&texts, hints_as_text(read, "=", ";")),
                     "cb_nodes=4;cb_config_list=*:1;[*/out.h5];cb_nodes=2;");
}
END_TEST

START_TEST(a_pattern_has_wildcards_for_what_a_hints_file_cannot_hold)
{
    ck_assert_str_eq(pattern_for(&texts, "/work/my #1.h5"), "*/my??1.h5");
    ck_assert_str_eq(pattern_for_both(&texts, "*/out-1.h5", "*/out-22.h5"), "*/out-*.h5");
    ck_assert_str_eq(pattern_for_both(&texts, "*/out-*.h5", "*/out-3.h5"), "*/out-*.h5");
}
END_TEST

START_TEST(a_hint_was_dropped_only_if_mpi_was_asked_and_did_not_report_it)
{
    struct brief_file_row asked = {.flags = FILE_HINTS_READ};
    struct hint_row hint = {.layer = LAYER_MPIIO, .in_effect.text = ""};
    ck_assert_str_eq(hint_effect(&asked, &hint), "dropped");
    ck_assert_str_eq(hint_effect(&(struct brief_file_row){0}, &hint), "unknown");
    hint.layer = LAYER_HDF5;
    ck_assert_str_eq(hint_effect(&asked, &hint), "unknown");
    hint.in_effect.text = "4";
    ck_assert_str_eq(hint_effect(&asked, &hint), "4");
}
END_TEST

int main(void)
{
    return RUN_TESTS(a_file_is_read_however_it_was_typed_and_saved,
                     a_later_value_replaces_an_earlier_one_for_the_same_files,
                     a_line_that_cannot_be_meant_is_refused_by_its_number,
                     hints_that_are_written_are_read_back,
                     a_pattern_has_wildcards_for_what_a_hints_file_cannot_hold,
                     a_hint_was_dropped_only_if_mpi_was_asked_and_did_not_report_it);
}
