#include "model/split.h"

#include "base/sys.h"
#include "base/text.h"

#include <string.h>

/* Says which part of a file a use belongs to. */
struct grouping {
    const struct profile *profile;
    uint64_t (*group)(const struct profile *profile, const struct file_use *use);
};

static int by_group(const void *a, const void *b, void *data)
{
    const struct grouping *grouping = data;
    const struct profile *profile = grouping->profile;
    int order = order_of(rank_of(profile, a), rank_of(profile, b));
    if (!order)
        order = order_of(grouping->group(profile, a), grouping->group(profile, b));
    return order ? order
                 : order_of(((const struct file_use *)a)->process,
                            ((const struct file_use *)b)->process);
}

/* Makes a copy of the file for each value of `group`, which must keep neighbouring ranks together.
 */
static struct file_split split(const struct profile *profile, const struct profile_file *file,
                               uint64_t (*group)(const struct profile *, const struct file_use *))
{
    struct file_split parts = {.uses = allocate(file->use_count, sizeof *parts.uses)};
    memcpy(parts.uses, file->uses, file->use_count * sizeof *parts.uses);
    qsort_r(parts.uses, file->use_count, sizeof *parts.uses, by_group,
            &(struct grouping){profile, group});
    struct profile_file *part = NULL;
    for (const struct file_use *use = parts.uses; use < parts.uses + file->use_count; use++) {
        if (!part || group(profile, use) != group(profile, part->uses)) {
            APPEND(parts.files, *file);
            part = &parts.files.items[parts.files.count - 1];
            part->is_of_one_step = true;
            part->uses = use;
            part->use_count = 0;
            part->blocked = file->is_imported ? file->blocked : 0;
        }
        part->blocked |= profile->processes[use->process].blocked;
        part->use_count++;
    }
    return parts;
}

static uint64_t step_of_use(const struct profile *profile, const struct file_use *use)
{
    if (profile->participants.source)
        return 0;
    return step_number(&profile->participants, rank_of(profile, use));
}

/* All Python scripts have one executable, so the command up to the script's name counts too. */
static uint64_t program_of_use(const struct profile *profile, const struct file_use *use)
{
    if (rank_of(profile, use) != NO_RANK || profile->participants.source)
        return step_of_use(profile, use);
    const struct process_row *process = process_of(profile, use);
    const char *script = strstr(process->command.text, ".py");
    uint64_t program = hash_text(0, process->program.text);
    for (const char *at = process->command.text; script && at < script; at++)
        program = hash_pair(program, (uint8_t)*at);
    return program;
}

struct file_split split_by_rank(const struct profile *profile, const struct profile_file *file)
{
    return split(profile, file, rank_of);
}

struct file_split split_by_step(const struct profile *profile, const struct profile_file *file)
{
    return split(profile, file, step_of_use);
}

struct file_split split_by_program(const struct profile *profile, const struct profile_file *file)
{
    return split(profile, file, program_of_use);
}

void file_split_free(struct file_split *split)
{
    free(split->files.items);
    free(split->uses);
}
