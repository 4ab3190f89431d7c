/* `ioledger jobs`: lists and ranks the logs in directory trees.
 *
 * It walks the trees and reads only the digest at the head of each log, so that thousands of logs
 * take little time. A log that cannot be read is named and left out. views/job_table.h does the
 * filtering, grouping and ranking. */
#include "tools/command.h"
#include "tools/render/job_list.h"

#include <fts.h>

/* Sets `start` to the start of the day that is `days_later` than the one that the option names, or
 * leaves it alone if the option was not given. Returns false after a complaint. */
static bool day_option(const struct invocation *invocation, const char *name, int days_later,
                       uint64_t *start)
{
    enum {
        MOST_DAYS = 36500
    };
    const char *value = option(invocation, name);
    if (!value)
        return true;
    struct tm day = {0};
    uint64_t days_ago = 0;
    const char *unit = parse_number(value, &days_ago);
    if (unit && same_text(unit, "d") && days_ago <= MOST_DAYS) {
        localtime_r(&(time_t){time(NULL)}, &day);
        day.tm_mday -= (int)days_ago;
    } else {
        const char *end = strptime(value, "%Y-%m-%d", &day);
        struct tm valid = day;
        timegm(&valid);
        if (!end || *end || valid.tm_mday != day.tm_mday) {
            complain("--%s needs a day such as 2025-03-31, or 7d for a week ago, not '%s'", name,
                     value);
            return false;
        }
    }
    time_t seconds = mktime(&(struct tm){.tm_year = day.tm_year,
                                         .tm_mon = day.tm_mon,
                                         .tm_mday = day.tm_mday + days_later,
                                         .tm_isdst = -1});
    *start = LESSER((uint64_t)GREATER(seconds, 0), UINT64_MAX / NANOSECONDS) * NANOSECONDS;
    return true;
}

struct search {
    struct job_table job_table;
    struct job_table_filter filter;
    struct map seen; /* by device and inode, because paths may overlap */
    text_store skipped;
};

static void take_log(struct search *search, const FTSENT *entry)
{
    size_t known = search->seen.count;
    if (map_intern(&search->seen, hash_pair(entry->fts_statp->st_dev, entry->fts_statp->st_ino), "",
                   known) != known)
        return;
    byte_array digest = {0};
    struct error error;
    if (digest_read(&digest, entry->fts_path, &error)) {
        job_table_add(&search->job_table, &search->filter, entry->fts_path, digest);
    } else {
        format_in(&search->skipped, "%s", error.message);
        free(digest.items);
    }
}

/* Adds the logs in the trees to the table. Returns false after a complaint if one of the given
 * paths itself cannot be read. */
static bool walk(struct search *search, char **paths)
{
    FTS *tree = fts_open(paths, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!tree) {
        complain("cannot read the paths: %s", strerror(errno));
        return false;
    }
    for (FTSENT *entry = fts_read(tree); entry; entry = fts_read(tree)) {
        bool is_given = entry->fts_level == FTS_ROOTLEVEL;
        bool is_log = is_given || matches_any("*.iol *.darshan", ' ', entry->fts_name);
        int error = entry->fts_info == FTS_SLNONE ? ENOENT : entry->fts_errno;
        if (error && is_given) {
            complain("cannot read %s: %s", entry->fts_path, strerror(error));
            fts_close(tree);
            return false;
        }
        /* A staging directory holds parts that are still to be merged into a log. */
        if (!is_given && starts_with(entry->fts_name, ".ioledger-"))
            fts_set(tree, entry, FTS_SKIP);
        else if (error && (is_log || entry->fts_info == FTS_DNR))
            format_in(&search->skipped, "cannot read %s: %s", entry->fts_path, strerror(error));
        else if (is_log && entry->fts_info == FTS_F)
            take_log(search, entry);
    }
    fts_close(tree);
    return true;
}

static void print_list(const struct invocation *invocation, const struct job_list *list)
{
    if (option(invocation, "json"))
        job_list_json(stdout, list);
    else if (option(invocation, "csv"))
        job_list_csv(stdout, list);
    else
        job_list_text(stdout, list);
}

static int run(struct invocation *invocation)
{
    struct search search = {.filter = {option(invocation, "user"), option(invocation, "program"),
                                       option(invocation, "file-system"), .until = UINT64_MAX,
                                       option(invocation, "finding")}};
    unsigned ranking = RANK_BY_BYTES;
    unsigned grouping = NO_GROUPS;
    uint64_t limit = SIZE_MAX;
    if (option(invocation, "json") && option(invocation, "csv"))
        return complain("choose one of --json and --csv");
    if (!choice_option(invocation, "sort", RANKINGS, &ranking) ||
        !choice_option(invocation, "group", GROUPINGS, &grouping) ||
        !day_option(invocation, "since", 0, &search.filter.since) ||
        !day_option(invocation, "until", 1, &search.filter.until) ||
        !whole_option(invocation, "limit", &limit))
        return STATUS_ERROR;
    bool is_done = walk(&search, invocation->words);
    if (is_done) {
        job_table_rank(&search.job_table, grouping, ranking);
        EACH(problem, search.skipped)
            complain("%s; it is left out", *problem);
        print_list(invocation, &(struct job_list){&search.job_table, option(invocation, "group"),
                                                  limit, search.skipped});
    }
    job_table_free(&search.job_table);
    map_free(&search.seen);
    text_store_free(&search.skipped);
    return is_done ? 0 : STATUS_ERROR;
}

const struct command jobs_command = {
    "jobs",
    "[--json | --csv] [OPTIONS] PATH...",
    "list and rank the logs in directory trees",
    "Gives one row for each *.iol and *.darshan file, the worst first. Bytes "
    "are those that POSIX moved in data files, and >= marks a number that is only a lower bound. A "
    "log that cannot be read is named and left out. Patterns take * and ?, and commas separate "
    "several.",
    "0; 2 on error.",
    1,
    SIZE_MAX,
    {{"json", NULL, "print JSON"},
     {"csv", NULL, "print one table"},
     {"sort", "KEY", "bytes (the default), io for the time in I/O, missed, finding or date"},
     {"group", "KEY", "give totals by user, program, date, file-system or finding"},
     {"limit", "N", "only the first N rows"},
     {"user", "PATTERN", "only these users' jobs", .separator = ','},
     {"program", "PATTERN", "only the jobs of these programs", .separator = ','},
     {"file-system", "PATTERN", "only jobs with data on this mount point or type",
      .separator = ','},
     {"finding", "PATTERN", "only jobs with this advice, as in small-requests", .separator = ','},
     {"since", "DAY", "only jobs that began on this day or later: 2025-03-31, or 7d ago"},
     {"until", "DAY", "only jobs that began on this day or earlier"}},
    run,
    {{"List the ten jobs that spent longest in I/O", "ioledger jobs --sort io --limit 10 logs/"},
     {"Total the last week's jobs by user", "ioledger jobs --since 7d --group user logs/"},
     {"Put one program's jobs in a table", "ioledger jobs --csv --program app logs/ > jobs.csv"}},
};
