#include "views/groups.h"

#include "advise/findings_test.h"
#include "model/regions.h"
#include "views/workflow.h"

static text_store names;

/* Each group's name, files and POSIX bytes written. */
static const char *grouped(const struct report *report, enum group_kind kind)
{
    struct groups groups;
    const char *text = "";
    groups_build(&groups, report, kind);
    EACH(group, groups.list)
        text = format_in(&names, "%s%s %d %d; ", text, group->name, (int)group->files,
                         (int)group->layers[LAYER_POSIX].bytes[WRITING]);
    groups_free(&groups);
    return text;
}

static void moved(const char *path, uint64_t flags, uint64_t read, uint64_t written)
{
    USED(path, .flags = flags);
    POSIX(.access.bytes = {read, written}, .access.calls = {!!read, !!written});
}

static void make_workflow(void)
{
    PROCESS(.command.text = "make");
    moved("/work/store/zarr.json", 0, 0, 1);
    moved("/work/store/t/c/0", 0, 0, 10);
    moved("/work/between", FILE_REMOVED, 0, 100);
    moved("/work/scratch", FILE_REMOVED, 0, 1000);
    PROCESS(.command.text = "use");
    moved("/work/between", FILE_REMOVED, 100, 0);
}

START_TEST(a_store_is_one_directory_and_commands_keep_their_order)
{
    make_workflow();
    struct report report = whole_report(analysed());
    ck_assert_str_eq(grouped(&report, BY_DIRECTORY), "/work 2 1100; /work/store 2 11; ");
    ck_assert_str_eq(grouped(&report, BY_COMMAND), "make 4 1111; use 1 0; ");
}
END_TEST

START_TEST(files_with_the_same_users_are_one_node)
{
    make_workflow();
    struct report report = whole_report(analysed());
    node_list nodes = workflow_nodes(&found.texts, &report);
    ck_assert_uint_eq(nodes.count, 2);
    ck_assert_str_eq(nodes.items[0].users[READING].items->command, "use");
    ck_assert_uint_eq(nodes.items[1].users[WRITING].items->bytes, 1011);
    nodes_free(&nodes);
    struct file_fates fates = fates_of(&report);
    ck_assert(fates.wasted.bytes == 1000 && fates.passed_on.bytes == 100 &&
              fates.unread.bytes == 11);
}
END_TEST

START_TEST(a_region_includes_those_inside_it_and_none_that_only_begins_like_it)
{
    static const char *const regions[] = {"dump 2", "dump/header", "dump"};
    PROCESS(0);
    for (size_t i = 0; i < COUNT_OF(regions); i++)
        ROW(REGION, region, .name.text = regions[i], .entries = 1);
    moved("/other", 0, 0, 5000);
    moved("/out", 0, 0, 1000);
    for (size_t i = 0, bytes = 1; i < COUNT_OF(regions); i++, bytes *= 10)
        POSIX(.access.region.text = regions[i], .access.bytes = {0, bytes});
    struct report report = whole_report(analysed());
    ck_assert_str_eq(grouped(&report, BY_REGION), "dump 1 110; dump/header 1 10; dump 2 1 1; ");

    struct log part = log_of_region(report.profile->log, "dump");
    struct profile profile;
    profile_build(&profile, &part, NULL);
    ck_assert_uint_eq(profile.files.count, 1);
    ck_assert_uint_eq(profile.files.items->posix.bytes[WRITING], 110);
}
END_TEST

int main(void)
{
    return RUN_TESTS(a_store_is_one_directory_and_commands_keep_their_order,
                     files_with_the_same_users_are_one_node,
                     a_region_includes_those_inside_it_and_none_that_only_begins_like_it);
}
