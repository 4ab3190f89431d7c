#include "model/storage.h"

#include "base/text.h"

bool is_in_memory(const struct brief_file_row *file)
{
    return matches_any("tmpfs ramfs", ' ', file->file_system.text);
}

/* The kernel counts a block as it is asked of a local device. A client of a network file system, or
 * a file system with a cache of its own, may count some reads and not others. */
bool counts_fetches(const struct brief_file_row *file)
{
    return is_in_memory(file) ||
           matches_any("ext2 ext3 ext4 xfs f2fs vfat exfat", ' ', file->file_system.text);
}

struct latest_syncs latest_syncs_of(const struct profile *profile, const struct profile_file *file)
{
    struct latest_syncs syncs = {0};
    for (size_t i = 0; file->has_syncs && file->use_count > 1 && i < file->use_count; i++) {
        const struct process_row *process = process_of(profile, &file->uses[i]);
        struct reader rows = file->uses[i].rows;
        enum table table;
        struct reader body;
        struct posix_row row;
        while (next_row(&rows, &table, &body)) {
            if (table != TABLE_POSIX || !decode_row(body, table, &row) || !row.last_sync)
                continue;
            size_t slot = map_intern(&syncs.hosts, 0, process->host.text, syncs.times.count);
            if (slot == syncs.times.count)
                APPEND(syncs.times, 0);
            syncs.times.items[slot] =
                GREATER(syncs.times.items[slot], process->started + row.last_sync);
        }
    }
    return syncs;
}

void latest_syncs_free(struct latest_syncs *syncs)
{
    free(syncs->times.items);
    map_free(&syncs->hosts);
}

void share_page_faults(struct posix_row *row, const struct process_row *process,
                       const struct brief_file_row *file)
{
    const uint64_t may_fill_memory = 256 << 20;
    if (!or_none(row->mapped_bytes))
        return;
    row->fault_time = row->mapped_storage_bytes = UNKNOWN;
    if (process->fault_time != UNKNOWN)
        row->fault_time = part_of(process->fault_time, row->mapped_bytes, process->mapped_bytes);
    if (process->mapped_storage_bytes != UNKNOWN && (process->flags & PROCESS_COUNTS_BLOCKS) &&
        counts_fetches(file))
        row->mapped_storage_bytes =
            part_of(process->mapped_storage_bytes, row->mapped_bytes, process->mapped_bytes);
    /* Pages that the kernel has evicted were not counted as in use, but had been fetched. */
    uint64_t fetched = or_none(row->mapped_storage_bytes);
    if (fetched >= may_fill_memory)
        row->mapped_bytes = GREATER(row->mapped_bytes, fetched);
}

void complete_storage(struct posix_row *row, const struct profile *profile,
                      const struct profile_file *file, const struct file_use *use,
                      const struct latest_syncs *syncs)
{
    const struct process_row *process = process_of(profile, use);
    const uint64_t needed = PROCESS_MEASURES_WAITS | PROCESS_COUNTS_BLOCKS;
    uint64_t written = row->access.bytes[WRITING];
    if (row->access.bytes[READING] &&
        ((process->flags & needed) != needed || !counts_fetches(&file->row)))
        row->storage_bytes = UNKNOWN;
    /* The kernel's own threads may fetch what a queued request reads. */
    if (row->access.bytes[READING] && (use->flags & FILE_QUEUED))
        row->storage_bytes = use->flags & FILE_DIRECT ? row->access.bytes[READING] : UNKNOWN;

    share_page_faults(row, process, &file->row);

    size_t host = map_get(&syncs->hosts, 0, process->host.text);
    bool is_synced_later =
        host != MAP_ABSENT &&
        syncs->times.items[host] >= process->started + row->access.last_transfer[WRITING];
    if (is_synced_later || (use->flags & (FILE_SYNCHRONOUS | FILE_DIRECT)))
        row->synced_bytes = row->synced_bytes == UNKNOWN ? UNKNOWN : written;
    else if (profile->has_synced_all && row->synced_bytes < written)
        row->synced_bytes = UNKNOWN;

    uint64_t shift = less(process->started, profile->participants.started);
    row->last_sync += row->last_sync ? shift : 0;
}
