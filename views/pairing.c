#include "views/pairing.h"

#include "base/map.h"
#include "base/text.h"
#include "model/names.h"
#include "model/summary.h"

#define DIGITS "0123456789"

/* The passes, in their order. A family is the files whose names differ only in their numbers. */
enum pass {
    PASS_FAMILIES_OF_OTHER_SIZE,
    PASS_PATH,
    PASS_DIRECTORY_AND_NAME,
    PASS_NAME,
    PASS_FAMILY,
    PASS_STEM,
    PASS_CONTENTS,
    PASS_ENDING,
    PASS_SHARED_OR_NUMBERED,
    PASSES
};

const char *without_numbers(text_store *texts, const char *name)
{
    char *family = (char *)format_in(texts, "%s", name);
    /* The 5 of ".h5" is no number. */
    const char *dot = strrchr(name, '.');
    const char *extension = dot && !strspn(dot + 1, DIGITS) ? dot : name + strlen(name);
    char *to = family;
    while (*name) {
        size_t digits = name < extension ? strspn(name, DIGITS) : 0;
        *to++ = *(digits ? "#" : name);
        name += digits ? digits : 1;
    }
    *to = '\0';
    return family;
}

/* The name without its numbers and separators, which "out.h5" and "out_3.h5" have in common. */
static const char *stem_of(text_store *texts, const char *name)
{
    char *stem = (char *)without_numbers(texts, name);
    char *to = stem;
    for (const char *at = stem; *at; at++) {
        if (!strchr(DIGITS "#._-", *at))
            *to++ = *at;
    }
    *to = '\0';
    return stem;
}

static bool is_used_by_several_ranks(const struct profile *profile, const struct profile_file *file)
{
    for (size_t i = 1; i < file->use_count; i++) {
        uint64_t rank = rank_of(profile, &file->uses[i]);
        if (rank != NO_RANK && rank != rank_of(profile, file->uses))
            return true;
    }
    return false;
}

/* A hash of the names of the file's datasets, or else of the functions that moved its data. Their
 * order does not matter. */
static uint64_t hash_contents(const struct profile *profile, const struct profile_file *file)
{
    struct summary summary = {0};
    uint64_t hash = 0;
    summarise(&summary, profile, file);
    EACH_DATASET(row, summary.datasets)
        hash += hash_text(row->dataset.layer, row->dataset.name.text);
    EACH(line, summary.call_sites.lines) {
        const struct site_row *site = &line->total.row;
        if (!summary.datasets.count && both_ways(site->calls))
            hash |= hash_text(site->layer, site->function.text);
    }
    summary_free(&summary);
    return hash;
}

/* A hash that is the same for files that this pass takes to be alike. */
static uint64_t likeness(enum pass pass, const struct profile *profile,
                         const struct profile_file *file)
{
    LOCAL_TEXTS(texts);
    const char *path = file->row.path.text;
    const char *name = base_name(path);
    const char *directory = name > path ? name - 1 : path;
    while (directory > path && directory[-1] != '/')
        directory--;
    /* Where names say little, an output is paired only with an output, and an input with an
     * input. */
    uint64_t is_output = file->posix.bytes[WRITING] != 0;
    const char *ending = strrchr(name, '.');
    switch (pass) {
    case PASS_PATH:
        return hash_text(0, path);
    case PASS_DIRECTORY_AND_NAME:
        return hash_text(0, directory);
    case PASS_NAME:
        return hash_text(0, name);
    case PASS_CONTENTS:
        return hash_pair(is_output, hash_contents(profile, file));
    case PASS_ENDING:
        return hash_text(is_output, ending ? ending : "");
    case PASS_STEM:
        return hash_text(is_output, stem_of(texts, name));
    case PASS_SHARED_OR_NUMBERED:
        if (is_used_by_several_ranks(profile, file) || strchr(without_numbers(texts, name), '#'))
            return is_output;
        return (uintptr_t)file;
    default:
        return hash_text(0, without_numbers(texts, name));
    }
}

static bool is_one_family(file_list files)
{
    LOCAL_TEXTS(texts);
    const char *family = without_numbers(texts, base_name(files.items[0]->row.path.text));
    EACH(file, files) {
        if (!same_text(family, without_numbers(texts, base_name((*file)->row.path.text))))
            return false;
    }
    return true;
}

/* Whether one side is a single file and the other a family. Unless their names are alike, the
 * single file must be one that ranks shared. */
static bool is_file_and_family(enum pass pass, const struct profile *const profiles[SIDES],
                               const struct pair *group)
{
    size_t single = group->sides[1].count == 1;
    if (group->sides[single].count != 1 || group->sides[!single].count < 2 ||
        !is_one_family(group->sides[!single]))
        return false;
    return pass == PASS_STEM ||
           is_used_by_several_ranks(profiles[single], group->sides[single].items[0]);
}

static bool is_match(enum pass pass, const struct profile *const profiles[SIDES],
                     const struct pair *group)
{
    size_t before = group->sides[0].count;
    size_t after = group->sides[1].count;
    switch (pass) {
    case PASS_FAMILIES_OF_OTHER_SIZE:
        return before && after && before != after;
    case PASS_FAMILY:
        return before && after;
    case PASS_STEM:
    case PASS_SHARED_OR_NUMBERED:
        return is_file_and_family(pass, profiles, group);
    case PASS_CONTENTS:
    case PASS_ENDING:
        return (before == 1 && after == 1) || is_file_and_family(pass, profiles, group);
    default:
        return before == 1 && after == 1;
    }
}

/* Moves the files that this pass can pair from `unpaired` to `pairs`. */
static void pair_by(enum pass pass, const struct profile *const profiles[SIDES],
                    struct pair *unpaired, pair_list *pairs)
{
    pair_list groups = {0};
    RESERVE(groups, 1);
    struct map slots = {0};
    for (size_t side = 0; side < SIDES; side++) {
        EACH(file, unpaired->sides[side]) {
            size_t slot =
                map_intern(&slots, likeness(pass, profiles[side], *file), "", groups.count);
            if (slot == groups.count)
                APPEND(groups, (struct pair){0});
            APPEND(groups.items[slot].sides[side], *file);
        }
        unpaired->sides[side].count = 0;
    }
    EACH(group, groups) {
        if (is_match(pass, profiles, group)) {
            APPEND(*pairs, *group);
            *group = (struct pair){0};
        }
        for (size_t side = 0; side < SIDES; side++) {
            EACH(file, group->sides[side])
                APPEND(unpaired->sides[side], *file);
        }
    }
    pairs_free(&groups);
    map_free(&slots);
}

static uint64_t pair_time(const struct pair *pair)
{
    uint64_t time = 0;
    for (size_t side = 0; side < SIDES; side++) {
        EACH(file, pair->sides[side])
            time += file_time(*file);
    }
    return time;
}

static int by_time(const void *a, const void *b)
{
    return order_of(pair_time(b), pair_time(a));
}

pair_list pair_files(const struct profile *before, const struct profile *after)
{
    pair_list pairs = {0};
    struct pair unpaired = {0};
    const struct profile *const profiles[SIDES] = {before, after};
    for (size_t side = 0; side < SIDES; side++) {
        EACH(file, profiles[side]->files) {
            if (file_matters(file))
                APPEND(unpaired.sides[side], file);
        }
    }
    for (enum pass pass = 0; pass < PASSES && unpaired.sides[0].count && unpaired.sides[1].count;
         pass++)
        pair_by(pass, profiles, &unpaired, &pairs);
    for (size_t side = 0; side < SIDES; side++) {
        EACH(file, unpaired.sides[side]) {
            struct pair alone = {0};
            APPEND(alone.sides[side], *file);
            APPEND(pairs, alone);
        }
        free(unpaired.sides[side].items);
    }
    SORT(pairs, by_time);
    return pairs;
}

void pairs_free(pair_list *pairs)
{
    EACH(pair, *pairs) {
        free(pair->sides[0].items);
        free(pair->sides[1].items);
    }
    free(pairs->items);
}

const char *side_path(text_store *texts, file_list side)
{
    if (side.count <= 1)
        return side.count ? side.items[0]->row.path.text : NULL;
    const char *path = side.items[0]->row.path.text;
    return format_in(texts, "%.*s%s", (int)(base_name(path) - path), path,
                     without_numbers(texts, base_name(path)));
}
