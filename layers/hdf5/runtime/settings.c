/* Recording the settings with which a file was opened, such as alignment and buffer sizes.
 *
 * They are read from the file access list. For H5P_DEFAULT, which is 0, HDF5's defaults are
 * assumed. */
#include "base/text.h"
#include "layers/hdf5/runtime/objects.h"

enum {
    DEFAULT_SIEVE_BUFFER = 64 << 10,
    DEFAULT_METADATA_BLOCK = 2 << 10,
    CLOSE_STRONG = 3, /* H5F_CLOSE_STRONG */
};

/* Calls a getter on `list`, unless that is the default list or the program lacks the getter. */
#define ASK(getter, ...)                                     \
    do {                                                     \
        if (list && HAS(library, getter))                    \
            CALL_HELPER(library, getter, list, __VA_ARGS__); \
    } while (0)

bool allows_swmr(const struct library *library, hdf5_id list)
{
    enum {
        FORMAT_1_10 = 2 /* H5F_LIBVER_V110 */
    };
    int oldest_format = 0;
    ASK(H5Pget_libver_bounds, &oldest_format, NULL);
    return oldest_format >= FORMAT_1_10;
}

struct file_access note_file_settings(const struct library *library, hdf5_id list,
                                      bool is_read_only, struct hdf5_row *row)
{
    /* From HDF5 2.0 on, the default is no longer the earliest file format. */
    int oldest_format = !starts_with(library->presence.version, "1.");
    unsigned collective_reads = false; /* wide enough for any version's hbool_t */
    unsigned collective_writes = false;
    /* Alignment and the metadata block size affect only writing, so a later read-only open does not
     * replace them. */
    if (!is_read_only || !row->alignment) {
        row->alignment = row->alignment_threshold = list ? UNKNOWN : 1;
        row->metadata_block = list ? UNKNOWN : DEFAULT_METADATA_BLOCK;
        ASK(H5Pget_alignment, &row->alignment_threshold, &row->alignment);
        ASK(H5Pget_meta_block_size, &row->metadata_block);
    }
    row->sieve_buffer = list ? UNKNOWN : DEFAULT_SIEVE_BUFFER;
    ASK(H5Pget_sieve_buf_size, &row->sieve_buffer);
    row->largest_sieve = GREATER(row->largest_sieve, row->sieve_buffer);
    size_t page_buffer = 0;
    ASK(H5Pget_page_buffer_size, &page_buffer, NULL, NULL);
    if (page_buffer)
        row->settings |= SETTING_PAGE_BUFFER;
    ASK(H5Pget_libver_bounds, &oldest_format, NULL);
    ASK(H5Pget_all_coll_metadata_ops, &collective_reads);
    ASK(H5Pget_coll_metadata_write, &collective_writes);
    if (oldest_format)
        row->settings |= SETTING_NEW_FORMAT;
    if (collective_reads)
        row->settings |= SETTING_COLLECTIVE_METADATA_READS;
    if (collective_writes)
        row->settings |= SETTING_COLLECTIVE_METADATA_WRITES;
    if (is_read_only)
        row->settings |= SETTING_READ_ONLY;
    int close_degree = 0;
    ASK(H5Pget_fclose_degree, &close_degree);
    /* A static program may have the setter for collective metadata reads, but not the getter. */
    bool is_known = !list || HAS(library, H5Pget_all_coll_metadata_ops) ||
                    !HAS(library, H5Pset_all_coll_metadata_ops);
    return (struct file_access){is_read_only, is_known && !collective_reads,
                                !is_read_only && allows_swmr(library, list),
                                .closes_strongly = close_degree == CLOSE_STRONG};
}
