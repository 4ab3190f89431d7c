/* Tests, on made-up logs, which rows are taken for one file: through renames, reused inodes, and
 * local and shared disks. */
#include "model/profile.h"
#include "records/made_up_test.h"

#define WROTE(bytes, ...) (USED(__VA_ARGS__), made_up_write(LAYER_POSIX, bytes))

/* Returns "PATH[@HOST][(removed)]=BYTES" for each file, the largest first. */
static const char *files_of(const struct selection *selection)
{
    static text_store texts;
    const char *text = "";
    struct profile profile;
    profile_build(&profile, made_up_log(), selection);
    EACH(file, profile.files)
        text = format_in(&texts, "%s%s%s%s%s%s=%ju", text, text[0] ? " " : "", file->row.path.text,
                         file->host ? "@" : "", file->host ? file->host : "",
                         file->row.flags & FILE_REMOVED ? "(removed)" : "",
                         (uintmax_t)file->posix.bytes[WRITING]);
    profile_free(&profile);
    return text;
}

START_TEST(a_file_is_known_by_its_identity_or_its_last_path)
{
    PROCESS(.host.text = "a");
    WROTE(1, "/draft", .identity = 77);
    PROCESS(.host.text = "a");
    WROTE(2, "/final", .identity = 77);
    PROCESS(.host.text = "a");
    WROTE(4, "/final");
    WROTE(8, "/draft", .identity = 78);
    ck_assert_str_eq(files_of(NULL), "/draft=8 /final=7");
}
END_TEST

START_TEST(a_local_file_belongs_to_its_host)
{
    PROCESS(.host.text = "a");
    WROTE(1, "/tmp/x", .volume = 1, .inode = 5);
    ck_assert_str_eq(files_of(NULL), "/tmp/x=1");
    PROCESS(.host.text = "b");
    WROTE(2, "/tmp/x", .volume = 2, .inode = 5);
    ck_assert_str_eq(files_of(NULL), "/tmp/x@b=2 /tmp/x@a=1");
}
END_TEST

START_TEST(a_disk_that_two_hosts_use_is_shared)
{
    PROCESS(.host.text = "a");
    WROTE(1, "/work/x", .volume = 1);
    PROCESS(.host.text = "b");
    WROTE(2, "/work/x", .volume = 1);
    ck_assert_str_eq(files_of(NULL), "/work/x=3");
}
END_TEST

START_TEST(a_servers_disk_is_its_clients_shared_one)
{
    PROCESS(.host.text = "server");
    WROTE(1, "/home/x", .volume = 1, .inode = 5, .identity = 77);
    PROCESS(.host.text = "client");
    WROTE(2, "/home/x", .inode = 5, .identity = 78);
    ck_assert_str_eq(files_of(NULL), "/home/x=3");
}
END_TEST

START_TEST(a_rename_on_one_host_holds_for_all)
{
    PROCESS(.host.text = "a", .rank = 0, .ranks = 2);
    WROTE(1, "/draft", .inode = 5, .identity = 77, .named = SECOND);
    WROTE(4, "/draft", .inode = 6, .identity = 78, .named = 5 * SECOND);
    PROCESS(.host.text = "b", .rank = 1, .ranks = 2);
    WROTE(2, "/final", .inode = 5, .identity = 87, .named = 2 * SECOND);
    ROW(ALIAS, alias, .path.text = "/draft", .until = 2 * SECOND);
    ck_assert_str_eq(files_of(NULL), "/draft=4 /final=3");
    ck_assert_str_eq(files_of(&(struct selection){ALL_STEPS, {&(struct rank_range){0, 0}, 1}}),
                     "/draft=4 /final=1");
}
END_TEST

START_TEST(an_inode_that_comes_round_again_is_another_file)
{
    PROCESS(.host.text = "a", .started = SECOND);
    WROTE(1, "/draft", .inode = 5, .named = 1);
    WROTE(4, "/draft", .inode = 5, .named = 4);
    PROCESS(.host.text = "b", .started = SECOND);
    WROTE(2, "/first", .inode = 5, .named = 2, .removed = 3, .flags = FILE_REMOVED);
    ROW(ALIAS, alias, .path.text = "/draft", .until = 2);
    WROTE(8, "/second", .inode = 5, .named = 5);
    ROW(ALIAS, alias, .path.text = "/draft", .until = 5);
    ck_assert_str_eq(files_of(NULL), "/second=12 /first(removed)=3");
}
END_TEST

START_TEST(a_generation_without_a_row_of_its_own_is_recognised_on_any_host)
{
    PROCESS(.host.text = "a", .started = SECOND);
    WROTE(1, "/final", .inode = 5, .identity = 70, .named = 2, .removed = 3, .flags = FILE_REMOVED);
    ROW(GENERATION, generation, .inode = 6, .identity = 71, .named = 20, .removed = 30,
        .first_path.text = "/draft");
    ROW(GENERATION, generation, .inode = 7, .identity = 72, .named = 50, .removed = 60,
        .first_path.text = "/draft");
    PROCESS(.host.text = "a", .started = SECOND);
    WROTE(2, "/draft", .inode = 6, .identity = 71, .named = 10);
    ck_assert_str_eq(files_of(NULL), "/final(removed)=3");
    PROCESS(.host.text = "b", .started = SECOND);
    WROTE(4, "/draft", .inode = 7, .identity = 82, .named = 40);
    WROTE(8, "/draft", .inode = 7, .identity = 83, .named = 70);
    ck_assert_str_eq(files_of(NULL), "/draft=8 /final(removed)=7");
}
END_TEST

START_TEST(a_generation_that_joins_no_row_is_no_file)
{
    PROCESS(.host.text = "a", .started = SECOND);
    WROTE(1, "/x", .inode = 5, .identity = 70, .named = 1, .removed = 2, .flags = FILE_REMOVED);
    ROW(GENERATION, generation, .inode = 6, .identity = 71, .named = 3, .removed = 4);
    PROCESS(.host.text = "a", .started = SECOND);
    WROTE(2, "/kept", .inode = 5, .identity = 70, .named = 10);
    PROCESS(.host.text = "b", .started = SECOND);
    WROTE(4, "/y", .inode = 6, .identity = 80, .named = 20);
    ck_assert_str_eq(files_of(NULL), "/y=4 /kept(removed)=3");
}
END_TEST

START_TEST(a_directorys_rename_takes_only_the_files_that_were_in_it)
{
    PROCESS(.host.text = "a");
    WROTE(1, "/d/shared");
    WROTE(2, "/d/local", .volume = 1);
    WROTE(4, "/d/later", .named = 9 * SECOND);
    PROCESS(.host.text = "b");
    ROW(MOVE, move, SECOND, {.text = "/d"}, {.text = "/e"});
    WROTE(8, "/d/local", .volume = 2);
    ck_assert_str_eq(files_of(NULL), "/e/local@b=8 /d/later=4 /d/local@a=2 /e/shared=1");
}
END_TEST

/* Makes up a job whose processes have a few paths, identities and inodes in common. A directory's
 * rename that moves nothing keeps any row from being taken as alone. */
static const char *files_of_random_job(unsigned seed, bool has_idle_rename)
{
    static const char *const paths[] = {"/a", "/b", "/c", "/d", "/e", "/f",
                                        "/g", "/h", "/i", "/j", "/k", "/l"};
#define BELOW(limit) ((uint64_t)rand_r(&seed) % (limit))
    made_up_afresh();
    uint64_t bytes = 1;
    bool has_identities = BELOW(2); /* without which no process keeps generations */
    for (int process = 0; process < 3; process++) {
        uint64_t host = BELOW(2);
        PROCESS(.host.text = host ? "b" : "a");
        if (has_idle_rename)
            ROW(MOVE, move, SECOND, {.text = "/old"}, {.text = "/new"});
        for (int file = 0; file < 3; file++, bytes *= 2) {
            bool is_removed = !BELOW(3);
            WROTE(bytes, paths[BELOW(COUNT_OF(paths))],
                  .identity = has_identities * (1 + BELOW(16)), .inode = 1 + BELOW(3),
                  .named = BELOW(5) * SECOND, .volume = BELOW(2) ? 1 + host * BELOW(2) : 0,
                  .flags = is_removed ? FILE_REMOVED : 0);
            if (!BELOW(4))
                ROW(ALIAS, alias, .path.text = paths[BELOW(COUNT_OF(paths))], .until = SECOND);
            if (has_identities && is_removed && BELOW(2))
                ROW(GENERATION, generation, .removed = 9 * SECOND, .identity = 1 + BELOW(16),
                    .inode = 1 + BELOW(3), .named = 6 * SECOND,
                    .first_path.text = paths[BELOW(COUNT_OF(paths))]);
        }
    }
    return files_of(NULL);
}

START_TEST(passing_over_the_rows_that_are_alone_changes_no_file)
{
    for (unsigned seed = 0; seed < 2000; seed++) {
        const char *quickly = files_of_random_job(seed, false);
        const char *in_full = files_of_random_job(seed, true);
        ck_assert_msg(same_text(quickly, in_full), "seed %u: '%s', and not '%s'", seed, quickly,
                      in_full);
    }
}
END_TEST

int main(void)
{
    return RUN_TESTS(a_file_is_known_by_its_identity_or_its_last_path,
                     a_local_file_belongs_to_its_host, a_disk_that_two_hosts_use_is_shared,
                     a_servers_disk_is_its_clients_shared_one, a_rename_on_one_host_holds_for_all,
                     an_inode_that_comes_round_again_is_another_file,
                     a_generation_without_a_row_of_its_own_is_recognised_on_any_host,
                     a_generation_that_joins_no_row_is_no_file,
                     a_directorys_rename_takes_only_the_files_that_were_in_it,
                     passing_over_the_rows_that_are_alone_changes_no_file);
}
