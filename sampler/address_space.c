#include "sampler/address_space.h"

#include "base/sys.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

bool address_space_read(struct address_space *space, const char *wanted)
{
    LOCAL_TEXTS(texts);
    FILE *maps = fopen(format_in(texts, "/proc/%" PRIu64 "/maps", space->pid), "re");
    char *line = NULL;
    size_t capacity = 0;
    bool has_wanted = false;
    address_space_free(space);
    while (maps && getline(&line, &capacity, maps) > 0) {
        char *path = strchr(line, '/');
        if (!path)
            continue;
        path[strcspn(path, "\n")] = '\0';
        has_wanted |= same_text(base_name(path), wanted);

        /* START-END rwxp OFFSET DEVICE INODE PATH */
        char *at = line;
        struct code_mapping mapping = {strtoull(at, &at, 16)};
        mapping.end = strtoull(at + 1, &at, 16);
        if (at[strlen(" rw")] != 'x')
            continue;
        mapping.offset = strtoull(at + strlen(" rwxp"), NULL, 16);
        mapping.path = copy_text(path);
        APPEND(space->mappings, mapping);
    }
    free(line);
    if (maps)
        fclose(maps);
    /* Generated code is in no file however often the mappings are read, so the pause grows. */
    space->next_reading = sys_clock(CLOCK_MONOTONIC) + ++space->readings * (NANOSECONDS / 100);
    return has_wanted;
}

bool address_space_has_names(struct address_space *space, struct code_files *files)
{
    EACH(mapping, space->mappings) {
        if (!mapping->file)
            mapping->file = code_file_for(files, mapping->path);
        if (code_file_has_names(mapping->file))
            return true;
    }
    return false;
}

void address_space_free(struct address_space *space)
{
    EACH(mapping, space->mappings)
        free(mapping->path);
    free(space->mappings.items);
    space->mappings.items = NULL;
    space->mappings.count = space->mappings.capacity = 0;
}

static struct code_mapping *mapping_at(const struct address_space *space, uint64_t address)
{
    EACH(mapping, space->mappings) {
        if (address - mapping->start < mapping->end - mapping->start)
            return mapping;
    }
    return NULL;
}

static struct code_facts facts_at(struct address_space *space, struct code_files *files,
                                  uint64_t address, uint64_t now)
{
    struct code_mapping *mapping = mapping_at(space, address);
    if (!mapping && now >= space->next_reading) {
        address_space_read(space, "");
        mapping = mapping_at(space, address);
    }
    if (!mapping)
        return (struct code_facts){0};
    if (!mapping->file)
        mapping->file = code_file_for(files, mapping->path);
    return code_facts_at(mapping->file, address - mapping->start + mapping->offset);
}

static bool read_stack(const struct sample *sample, uint64_t address, uint64_t *value)
{
    uint64_t offset = address - sample->stack_pointer;
    if (offset >= sample->stack_size || sample->stack_size - offset < sizeof *value)
        return false;
    memcpy(value, sample->stack + offset, sizeof *value);
    return true;
}

size_t unwind_sample(struct address_space *space, struct code_files *files,
                     const struct sample *sample, activity_set frames[MOST_SAMPLED_FRAMES])
{
    uint64_t address = sample->address;
    uint64_t stack_pointer = sample->stack_pointer;
    uint64_t frame_pointer = sample->frame_pointer;
    for (size_t count = 1;; count++) {
        struct code_facts facts = facts_at(space, files, address, sample->time);
        const struct unwind_rules *rules = &facts.rules;
        if ((facts.activities & CALLS_BACK) && count > 1)
            return count - 1;
        frames[count - 1] = facts.activities & CALLS_BACK ? IN_RUNTIME : facts.activities;
        if (count == MOST_SAMPLED_FRAMES || !facts.has_rules || rules->is_first)
            return count;

        stack_pointer = (uint64_t)rules->offset +
                        (rules->base == DWARF_FRAME_POINTER ? frame_pointer : stack_pointer);
        /* Only the innermost function can still have its return address in a register. */
        address = count == 1 ? sample->link_register : 0;
        if (rules->return_address &&
            !read_stack(sample, stack_pointer + (uint64_t)rules->return_address, &address))
            return count;
        if (!address)
            return count;
        /* In an epilogue the frame pointer has been restored, and its slot is below the copy. */
        if (rules->frame_pointer)
            read_stack(sample, stack_pointer + (uint64_t)rules->frame_pointer, &frame_pointer);
        /* A return address may lie just behind its function. */
        address = (address & UINT64_MAX >> (64 - CODE_ADDRESS_BITS)) - 1;
    }
}
